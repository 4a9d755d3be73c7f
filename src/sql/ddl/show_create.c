/* SHOW CREATE TABLE and VIEW: statements that make the same thing again. */
#include "metadata/table_properties.h"
#include "sql/literal.h"
#include "sql/names.h"
#include "sql/reference.h"
#include "sql/statement_table.h"
#include "sql/types.h"

static void append_clause(buffer *out, const sql_parser *dialect, const char *keyword, const char *text)
{
    if (!text)
        return;
    buffer_append_string(out, keyword);
    sql_append_string_for(out, dialect, slice_from_string(text));
}

static void append_columns(buffer *out, const sql_parser *dialect, const data_type *row, bool with_types)
{
    for (size_t i = 0; i < row->field_count; i++) {
        const field *column = &row->fields[i];
        buffer_append_string(out, i ? ",\n  " : " (\n  ");
        sql_append_identifier(out, column->name, '`');
        if (with_types) {
            buffer_append_byte(out, ' ');
            sql_append_type(out, dialect, column->type, true);
            buffer_append_string(out, column->required ? " NOT NULL" : "");
        }
        if (with_types && column->write_default && !type_is_nested(column->type)) {
            buffer_append_string(out, " DEFAULT ");
            sql_append_literal(out, dialect, column->type, column->write_default);
        }
        append_clause(out, dialect, " COMMENT ", column->doc);
    }
    buffer_append_byte(out, ')');
}

/* `format_version` is 0 for a view. */
static void append_properties(buffer *out, const sql_parser *dialect, const properties *settings,
                              int32_t format_version)
{
    append_clause(out, dialect, "\nCOMMENT ", properties_get(settings, "comment", NULL));
    size_t start = out->size;
    if (format_version)
        buffer_printf(out, "\nTBLPROPERTIES (\n  '" FORMAT_VERSION_PROPERTY "' = '%d'", format_version);
    for (size_t i = 0; i < settings->count; i++) {
        if (strcmp(settings->items[i].key, "comment") == 0)
            continue;
        append_clause(out, dialect, out->size > start ? ",\n  " : "\nTBLPROPERTIES (\n  ", settings->items[i].key);
        append_clause(out, dialect, " = ", settings->items[i].value);
    }
    buffer_append_string(out, out->size > start ? ")" : "");
}

static void append_alter(buffer *out, table_name name, const char *keywords)
{
    buffer_append_string(out, ";\nALTER TABLE ");
    table_name_append(out, name);
    buffer_append_string(out, keywords);
}

static void append_table(buffer *out, const sql_parser *dialect, table_name name, const table_metadata *table)
{
    const schema *schema = table->schema;
    buffer_append_string(out, "CREATE TABLE ");
    table_name_append(out, name);
    append_columns(out, dialect, schema->type, true);
    buffer_append_string(out, "\nUSING iceberg");
    if (!partition_spec_is_unpartitioned(table->spec)) {
        buffer_append_string(out, "\nPARTITIONED BY (");
        partition_spec_append_text(out, table->spec, schema);
        buffer_append_byte(out, ')');
    }
    append_clause(out, dialect, "\nLOCATION ", table->location);
    append_properties(out, dialect, &table->properties, table->format_version);
    if (table->sort_order->field_count > 0) {
        /* LOCALLY leaves the distribution mode as the properties above have it. */
        append_alter(out, name, " WRITE LOCALLY ORDERED BY ");
        sort_order_append_text(out, table->sort_order, schema);
    }
    for (size_t i = 0; i < schema->identifier_count; i++) {
        if (i == 0)
            append_alter(out, name, " SET IDENTIFIER FIELDS ");
        buffer_append_string(out, i ? ", " : "");
        sql_append_identifier(out, schema_find_id(schema, schema->identifier_ids[i])->path, '`');
    }
}

static void append_view(buffer *out, const sql_parser *dialect, table_name name, const view_metadata *view)
{
    const view_representation *text = sql_view_representation(view->version);
    sql_parser own = {.is_spark = !text || strcmp(text->dialect, SQL_DIALECT) != 0};
    bool is_foreign = own.is_spark != dialect->is_spark;
    if (is_foreign)
        buffer_printf(out, "SET dialect = %s;\n", sql_dialect_name(own.is_spark));
    buffer_append_string(out, "CREATE VIEW ");
    table_name_append(out, name);
    append_columns(out, &own, view->schema->type, false);
    append_properties(out, &own, &view->properties, 0);
    buffer_printf(out, "\nAS\n%s", text ? text->sql : "");
    if (is_foreign)
        buffer_printf(out, ";\nSET dialect = %s", sql_dialect_name(dialect->is_spark));
}

serac_status sql_show_create(sql_statement *statement, serac_error *error)
{
    static const sql_column columns[] = {{"createtab_stmt", TYPE_STRING}, {NULL}};
    sql_name name;
    sql_entry entry;
    if (!sql_accept(&statement->in, "VIEW"))
        TRY(sql_expect(&statement->in, "TABLE", error));
    TRY(sql_parse_name(&statement->in, &name, error));
    TRY(sql_expect_end(&statement->in, error));
    TRY(sql_open_entry(statement, &name, &entry, error));

    buffer out = {0};
    if (entry.table)
        append_table(&out, &statement->in, entry.place.name, entry.table->metadata);
    else
        append_view(&out, &statement->in, entry.place.name, entry.view);
    const char *text;
    sql_rows rows = {columns};
    TRY_ALLOC(text = buffer_finish(&out, statement->arena), error);
    TRY(SQL_ROW(statement, &rows, error, value_from_string(text)));
    statement->is_text = true;
    return sql_rows_finish(statement, &rows, error);
}
