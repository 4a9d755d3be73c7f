/* JSON lines, or one array of objects. DuckDB finds the shape of the records from all of them. */
#include "sql/load/text_file.h"
#include "sql/types.h"

static void append_reader(buffer *out, const text_file *file)
{
    buffer_append_string(out, "FROM ");
    text_file_append_call(out, "read_json", file);
    buffer_append_string(out, ", records = true, maximum_object_size = 67108864");
}

static bool holds_map(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (holds_map(type->fields[i].type))
            return true;
    }
    return type->kind == TYPE_MAP;
}

/* What DuckDB could misread, by rounding it or by guessing at a date, stays text. A map cannot be told from a struct.
 */
static const data_type *choose_type(const data_type *found, const data_type *wanted)
{
    if (wanted &&
        (wanted->kind == TYPE_VARIANT || holds_map(wanted) || (type_is_nested(wanted) && !type_is_nested(found))))
        return wanted;
    bool is_plain = found->kind == TYPE_BOOLEAN || found->kind == TYPE_LONG || found->kind == TYPE_DOUBLE;
    return (wanted ? type_is_nested(wanted) : is_plain || type_is_nested(found)) ? found : type_of(TYPE_STRING);
}

/* DuckDB gives whole numbers that are not negative as UBIGINT, which would be a decimal. */
static serac_status narrow_numbers(arena *arena, const data_type **type, serac_error *error)
{
    const data_type *found = *type;
    if (found->kind == TYPE_DECIMAL)
        *type = type_of(TYPE_LONG);
    if (found->kind == TYPE_UNKNOWN || found->kind == TYPE_UUID)
        *type = type_of(TYPE_STRING);
    if (!type_is_nested(found))
        return SERAC_OK;
    field *fields;
    TRY_ALLOC(fields = arena_copy(arena, found->fields, found->field_count * sizeof *fields), error);
    for (size_t i = 0; i < found->field_count; i++)
        TRY(narrow_numbers(arena, &fields[i].type, error));
    TRY_ALLOC(*type = type_nested(arena, found->kind, fields, found->field_count), error);
    return SERAC_OK;
}

serac_status json_file_prepare(sql_statement *statement, const data_type *table, text_file *file, serac_error *error)
{
    sql_query *survey;
    const data_type *found;
    TRY(sql_query_new(statement, &survey, error));
    append_reader(&survey->text, file);
    buffer_append_string(&survey->text, ", sample_size = -1, map_inference_threshold = -1, "
                                        "field_appearance_threshold = 0, dateformat = 'iso', timestampformat = 'iso')");
    TRY(sql_query_describe(survey, &found, error));
    TRY(narrow_numbers(statement->arena, &found, error));

    file->json_type = found;

    field *columns;
    TRY_ALLOC(columns = arena_copy(statement->arena, found->fields, found->field_count * sizeof *columns), error);
    TRY(sql_query_new(statement, &file->query, error));
    buffer *text = &file->query->text;
    append_reader(text, file);
    for (size_t i = 0; i < found->field_count; i++) {
        ptrdiff_t position = table ? type_find_name(table, columns[i].name) : -1;
        columns[i].type = choose_type(columns[i].type, position < 0 ? NULL : table->fields[position].type);
        buffer spelling = {0};
        if (columns[i].type->kind == TYPE_VARIANT)
            buffer_append_string(&spelling, "JSON");
        else
            sql_append_duckdb_type(&spelling, columns[i].type);
        buffer_append_string(text, i ? ", " : ", columns = {");
        sql_append_string(text, slice_from_string(columns[i].name));
        buffer_append_string(text, ": ");
        sql_append_string(text, buffer_slice(&spelling));
        text->failed |= spelling.failed;
        buffer_free(&spelling);
    }
    buffer_append_string(text, "})");
    TRY_ALLOC(file->type = type_nested(statement->arena, TYPE_STRUCT, columns, found->field_count), error);
    return SERAC_OK;
}

serac_status json_file_read(const text_file *file, batch_visitor *visit, void *argument, serac_error *error)
{
    batch_stream *rows;
    TRY(sql_query_run_as(file->query, file->type, &rows, error));
    return stream_consume(rows, visit, argument, error);
}
