/* ALTER TABLE: its forms, and those of them that change properties, partitioning and the sort order. */
#include "sql/ddl/alter_table.h"

#include "io/location.h"
#include "metadata/evolve.h"
#include "metadata/table_properties.h"
#include "sql/ddl/clauses.h"
#include "sql/names.h"
#include "sql/statement_table.h"

/* What is left zero stays as it is. */
typedef struct table_edit {
    properties set;
    string_list unset;
    const char *location;
    term_list dropped_fields;
    term_list added_fields;
    const term_list *spec;
    const term_list *order;
} table_edit;

static serac_status edit_table(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                               serac_error *error)
{
    const table_edit *edit = argument;
    if (edit->set.count > 0 || edit->unset.count > 0)
        TRY(evolve_properties(arena, base, &edit->set, &edit->unset, changes, error));
    if (edit->location)
        TRY(changes_add(arena, changes, (metadata_update){UPDATE_SET_LOCATION, .text = edit->location}, error));
    if (edit->dropped_fields.count > 0 || edit->added_fields.count > 0)
        TRY(evolve_spec(arena, base, &edit->dropped_fields, &edit->added_fields, changes, error));
    if (edit->spec)
        TRY(evolve_set_spec(arena, base, edit->spec, changes, error));
    return edit->order ? evolve_sort_order(arena, base, edit->order, changes, error) : SERAC_OK;
}

static serac_status commit_edit(sql_statement *statement, serac_table *table, table_edit *edit, serac_error *error)
{
    TRY(sql_expect_end(&statement->in, error));
    return table_commit_action(table, edit_table, edit, error);
}

static serac_status set_properties(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_properties(&statement->in, &edit.set, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status unset_properties(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_keys(&statement->in, &edit.unset, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status set_location(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_string(&statement->in, &edit.location, error));
    TRY(location_absolute(statement->arena, edit.location, &edit.location, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status add_partition_field(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_partition_terms(&statement->in, "", &edit.added_fields, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status drop_partition_field(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_partition_terms(&statement->in, "", &edit.dropped_fields, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status replace_partition_field(sql_statement *statement, serac_table *table, serac_error *error)
{
    table_edit edit = {0};
    TRY(sql_parse_partition_terms(&statement->in, "WITH", &edit.dropped_fields, error));
    TRY(sql_expect(&statement->in, "WITH", error));
    TRY(sql_parse_partition_terms(&statement->in, "", &edit.added_fields, error));
    return commit_edit(statement, table, &edit, error);
}

static serac_status set_partition_spec(sql_statement *statement, serac_table *table, serac_error *error)
{
    term_list terms = {0};
    TRY(sql_parse_partition_terms(&statement->in, "", &terms, error));
    return commit_edit(statement, table, &(table_edit){.spec = &terms}, error);
}

/* As in Spark, each form sets the whole order, and all but LOCALLY ORDERED alone set the distribution mode too. */
static serac_status set_write_order(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    term_list terms = {0};
    table_edit edit = {.order = &terms};
    bool by_partition = sql_accept(in, "DISTRIBUTED BY PARTITION");
    const char *mode = NULL;
    if (sql_accept(in, "UNORDERED")) {
        mode = "none";
    } else if (!by_partition || in->at->kind != SQL_END) {
        mode = sql_accept(in, "LOCALLY") ? NULL : "range";
        if (!sql_accept(in, "ORDERED BY"))
            return sql_fail_expected(in, "ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION", error);
        TRY(sql_parse_sort_terms(in, "DISTRIBUTED", &terms, error));
    }
    if (by_partition || sql_accept(in, "DISTRIBUTED BY PARTITION"))
        mode = "hash";
    if (mode)
        TRY_ALLOC(properties_set(in->arena, &edit.set, table_property_name(PROPERTY_DISTRIBUTION_MODE), mode), error);
    return commit_edit(statement, table, &edit, error);
}

/* The first match wins. */
static const struct {
    const char *keywords;
    table_alteration *run;
    bool keeps_keywords; /* it parses them itself */
} alterations[] = {
    {"SET TBLPROPERTIES", set_properties},
    {"UNSET TBLPROPERTIES", unset_properties},
    {"SET LOCATION", set_location},
    {"ADD PARTITION FIELD", add_partition_field},
    {"DROP PARTITION FIELD", drop_partition_field},
    {"REPLACE PARTITION FIELD", replace_partition_field},
    {"SET PARTITION SPEC", set_partition_spec},
    {"WRITE", set_write_order},
    {"SET IDENTIFIER FIELDS", sql_alter_identifiers, true},
    {"DROP IDENTIFIER FIELDS", sql_alter_identifiers, true},
    {"CREATE", sql_set_ref, true},
    {"REPLACE BRANCH", sql_set_ref, true},
    {"REPLACE TAG", sql_set_ref, true},
    {"DROP BRANCH", sql_drop_ref, true},
    {"DROP TAG", sql_drop_ref, true},
    {"ADD COLUMNS", sql_add_columns},
    {"ADD COLUMN", sql_add_columns},
    {"ADD", sql_add_columns},
    {"DROP COLUMNS", sql_drop_columns},
    {"DROP COLUMN", sql_drop_columns},
    {"RENAME COLUMN", sql_rename_column},
    {"ALTER COLUMN", sql_alter_columns},
    {"ALTER", sql_alter_columns},
    {"CHANGE COLUMN", sql_alter_columns},
    {"CHANGE", sql_alter_columns},
};

serac_status sql_alter_table(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    sql_name name;
    TRY(sql_parse_name(in, &name, error));
    if (sql_accept(in, "RENAME TO"))
        return sql_rename(statement, &name, ENTRY_TABLE, error);
    for (size_t i = 0; i < COUNT_OF(alterations); i++) {
        const char *keywords = alterations[i].keywords;
        if (!(alterations[i].keeps_keywords ? sql_sees(in, keywords) : sql_accept(in, keywords)))
            continue;
        serac_table *table;
        TRY(sql_open_table(statement, &name, true, &table, error));
        TRY(alterations[i].run(statement, table, error));
        sql_summarize(statement, "Altered table %s", table_name_text(table->name).text);
        return SERAC_OK;
    }
    static const char *const followers[][2] = {
        {"SET", "TBLPROPERTIES, PARTITION SPEC, IDENTIFIER FIELDS or LOCATION"},
        {"UNSET", "TBLPROPERTIES"},
        {"DROP", "COLUMN, PARTITION FIELD, IDENTIFIER FIELDS, BRANCH or TAG"},
        {"RENAME", "TO or COLUMN"},
        {"REPLACE", "PARTITION FIELD, BRANCH or TAG"},
    };
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        if (sql_accept(in, followers[i][0]))
            return sql_fail_expected(in, followers[i][1], error);
    }
    return sql_fail_expected(in, "ADD, ALTER, CREATE, DROP, RENAME, REPLACE, SET, UNSET or WRITE", error);
}
