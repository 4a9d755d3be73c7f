/* The forms of ALTER TABLE that evolve the schema. A statement makes one new schema, however many columns it names. */
#include "metadata/evolve.h"
#include "sql/ddl/alter_table.h"
#include "sql/ddl/clauses.h"
#include "sql/types.h"

typedef LIST(column_change) column_changes;

static serac_status change_schema(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                  serac_error *error)
{
    const column_changes *edits = argument;
    return evolve_schema(arena, base, edits->items, edits->count, changes, error);
}

static serac_status commit_edits(sql_statement *statement, serac_table *table, column_changes *edits,
                                 serac_error *error)
{
    TRY(sql_expect_end(&statement->in, error));
    return edits->count > 0 ? table_commit_action(table, change_schema, edits, error) : SERAC_OK;
}

static serac_status join_path(arena *arena, const sql_name *name, size_t count, const char **path, serac_error *error)
{
    TRY_ALLOC(*path = namespace_name_join(arena, (namespace_name){name->parts, count}, "."), error);
    return SERAC_OK;
}

static serac_status parse_path(sql_parser *in, const char **path, serac_error *error)
{
    sql_name name;
    TRY(sql_parse_name(in, &name, error));
    return join_path(in->arena, &name, name.count, path, error);
}

static serac_status parse_place(sql_parser *in, column_change *edit, serac_error *error)
{
    if (sql_accept(in, "FIRST"))
        edit->place = PLACE_FIRST;
    if (!sql_accept(in, "AFTER"))
        return SERAC_OK;
    sql_name sibling;
    TRY(sql_parse_name(in, &sibling, error));
    edit->place = PLACE_AFTER;
    edit->sibling = sibling.parts[sibling.count - 1];
    return SERAC_OK;
}

static serac_status parse_added(sql_statement *statement, const schema *current, bool if_not_exists,
                                column_changes *edits, serac_error *error)
{
    sql_parser *in = &statement->in;
    column_change edit = {COLUMN_ADD};
    sql_name name;
    const char *path;
    TRY(sql_parse_name(in, &name, error));
    TRY(join_path(in->arena, &name, name.count, &path, error));
    if (name.count > 1)
        TRY(join_path(in->arena, &name, name.count - 1, &edit.path, error));
    edit.added.name = name.parts[name.count - 1];
    TRY(sql_parse_column(statement, &edit.added, error));
    /* The rows that are there already take the default too. */
    edit.added.initial_default = edit.added.write_default;
    TRY(parse_place(in, &edit, error));
    if (!if_not_exists || !schema_find_name(current, path))
        TRY_ALLOC(list_push(in->arena, edits, edit), error);
    return SERAC_OK;
}

serac_status sql_add_columns(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    column_changes edits = {0};
    bool if_not_exists = sql_accept(in, "IF NOT EXISTS");
    bool in_parentheses = sql_accept(in, "(");
    do
        TRY(parse_added(statement, table->metadata->schema, if_not_exists, &edits, error));
    while (sql_accept(in, ","));
    if (in_parentheses)
        TRY(sql_expect(in, ")", error));
    return commit_edits(statement, table, &edits, error);
}

static serac_status parse_paths(sql_parser *in, string_list *paths, serac_error *error)
{
    bool in_parentheses = sql_accept(in, "(");
    do {
        const char *path;
        TRY(parse_path(in, &path, error));
        TRY_ALLOC(list_push(in->arena, paths, path), error);
    } while (sql_accept(in, ","));
    return in_parentheses ? sql_expect(in, ")", error) : SERAC_OK;
}

serac_status sql_drop_columns(sql_statement *statement, serac_table *table, serac_error *error)
{
    bool if_exists = sql_accept(&statement->in, "IF EXISTS");
    string_list paths = {0};
    TRY(parse_paths(&statement->in, &paths, error));
    column_changes edits = {0};
    for (size_t i = 0; i < paths.count; i++) {
        if (!if_exists || schema_find_name(table->metadata->schema, paths.items[i]))
            TRY_ALLOC(list_push(statement->arena, &edits, (column_change){COLUMN_DROP, paths.items[i]}), error);
    }
    return commit_edits(statement, table, &edits, error);
}

serac_status sql_rename_column(sql_statement *statement, serac_table *table, serac_error *error)
{
    column_change edit = {COLUMN_RENAME};
    TRY(parse_path(&statement->in, &edit.path, error));
    TRY(sql_expect(&statement->in, "TO", error));
    TRY(sql_parse_identifier(&statement->in, &edit.text, error));
    return commit_edits(statement, table, &(column_changes){&edit, 1}, error);
}

/* `*type` is the column's, as the clauses so far leave it. */
static serac_status parse_alteration(sql_statement *statement, const data_type **type, column_change *edit,
                                     serac_error *error)
{
    sql_parser *in = &statement->in;
    if (sql_accept(in, "TYPE") || sql_accept(in, "SET DATA TYPE")) {
        edit->action = COLUMN_SET_TYPE;
        TRY(sql_parse_stored_type(in, type, error));
        edit->type = *type;
    } else if (sql_accept(in, "COMMENT")) {
        edit->action = COLUMN_SET_DOC;
        TRY(sql_parse_string(in, &edit->text, error));
    } else if (sql_accept(in, "SET DEFAULT")) {
        edit->action = COLUMN_SET_DEFAULT;
        TRY(sql_parse_default(statement, *type, &edit->default_value, error));
    } else if (sql_accept(in, "DROP DEFAULT")) {
        edit->action = COLUMN_SET_DEFAULT;
    } else if (sql_accept(in, "DROP NOT NULL")) {
        edit->action = COLUMN_MAKE_OPTIONAL;
    } else if (sql_accept(in, "SET NOT NULL")) {
        edit->action = COLUMN_MAKE_REQUIRED;
    } else if (sql_token_is_any(in->at, "FIRST AFTER")) {
        edit->action = COLUMN_MOVE;
        TRY(parse_place(in, edit, error));
    } else {
        return sql_fail_expected(in, "TYPE, COMMENT, FIRST, AFTER, DROP NOT NULL, SET DEFAULT or DROP DEFAULT", error);
    }
    return SERAC_OK;
}

serac_status sql_alter_columns(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    column_changes edits = {0};
    do {
        const char *path;
        const schema_column *column;
        TRY(parse_path(in, &path, error));
        TRY(schema_resolve(table->metadata->schema, path, &column, error));
        const data_type *type = column->field->type;
        do {
            column_change edit = {.path = path};
            TRY(parse_alteration(statement, &type, &edit, error));
            TRY_ALLOC(list_push(in->arena, &edits, edit), error);
        } while (in->at->kind != SQL_END && !sql_sees(in, ","));
    } while (sql_accept(in, ","));
    return commit_edits(statement, table, &edits, error);
}

serac_status sql_alter_identifiers(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    column_change edit = {sql_accept(in, "SET IDENTIFIER FIELDS") ? COLUMN_SET_IDENTIFIERS : COLUMN_DROP_IDENTIFIERS};
    sql_accept(in, "DROP IDENTIFIER FIELDS");
    TRY(parse_paths(in, &edit.paths, error));
    return commit_edits(statement, table, &(column_changes){&edit, 1}, error);
}
