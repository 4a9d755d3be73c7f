#include "cli/load_report.h"

#include "base/text.h"
#include "cli/human.h"

static void print_notes(cli *cli, const load_result *result, int64_t elapsed_ms)
{
    const char *table = cli->arguments.items[0];
    if (result->is_repeat) {
        cli_note(cli, "%s already has the load %s, so nothing was loaded.", table, cli_value(cli, "load-id"));
        return;
    }
    for (size_t i = 0; i < result->notes.count; i++)
        cli_note(cli, "%s.", result->notes.items[i]);
    if (result->version_reason.text[0])
        cli_note(cli, "Created %s with format version %" PRId32 ", because %s.", table, result->format_version,
                 result->version_reason.text);
    else if (result->created)
        cli_note(cli, "Created %s.", table);
    else if (result->schema_changes.count > 0)
        cli_note(cli, "Evolved the schema of %s.", table);
    cli_note(cli, "Loaded %s into %s in %s: %s, %s, snapshot %" PRId64 ".",
             human_count(result->record_count, "row").text, table, human_duration(elapsed_ms).text,
             human_count(result->file_count, "file").text, human_size(result->byte_count).text, result->snapshot_id);
    if (result->rejected_count > 0)
        cli_note(cli, "Put %s into %s.", human_count(result->rejected_count, "bad row").text,
                 cli_value(cli, "dead-letter"));
}

static const data_type text_type = {TYPE_STRING};
static const data_type long_type = {TYPE_LONG};
static const data_type boolean_type = {TYPE_BOOLEAN};
static const field change_fields[] = {
    {1, "column", &text_type}, {2, "change", &text_type}, {3, "type", &text_type}, {4, "previous_type", &text_type}};
static const data_type change_type = {TYPE_STRUCT, .fields = change_fields, .field_count = COUNT_OF(change_fields)};
static const field change_element = {5, "element", &change_type};
static const field report_fields[] = {
    {6, "table", &text_type},
    {7, "snapshot_id", &long_type},
    {8, "rows", &long_type},
    {9, "rejected_rows", &long_type},
    {10, "files", &long_type},
    {11, "bytes", &long_type},
    {12, "created", &boolean_type},
    {13, "already_loaded", &boolean_type},
    {14, "schema_changes", &(const data_type){TYPE_LIST, .fields = &change_element, .field_count = 1}},
};

/* Null for no type. */
static serac_status spell_type(arena *arena, const data_type *type, value *text, serac_error *error)
{
    buffer spelling = {0};
    const char *finished = NULL;
    if (type) {
        type_append_text(&spelling, type);
        TRY_ALLOC(finished = buffer_finish(&spelling, arena), error);
    }
    *text = value_from_string(finished);
    return SERAC_OK;
}

static serac_status print_figures(cli *cli, const load_result *result, serac_error *error)
{
    size_t count = result->schema_changes.count;
    value *changes = arena_new(&cli->arena, value, count);
    TRY_ALLOC(changes, error);
    for (size_t i = 0; i < count; i++) {
        const schema_change *change = &result->schema_changes.items[i];
        value *parts = arena_new(&cli->arena, value, COUNT_OF(change_fields));
        TRY_ALLOC(parts, error);
        parts[0] = value_from_string(change->path);
        parts[1] = value_from_string(change->before ? "widened" : "added");
        TRY(spell_type(&cli->arena, change->after, &parts[2], error));
        TRY(spell_type(&cli->arena, change->before, &parts[3], error));
        changes[i] = VALUE_NESTED(parts, COUNT_OF(change_fields));
    }
    const value cells[] = {
        value_from_string(cli->arguments.items[0]),
        result->snapshot_id == SNAPSHOT_NONE ? VALUE_NULL : VALUE_INTEGER(result->snapshot_id),
        VALUE_INTEGER(result->record_count),
        VALUE_INTEGER(result->rejected_count),
        VALUE_INTEGER(result->file_count),
        VALUE_INTEGER(result->byte_count),
        VALUE_INTEGER(result->created),
        VALUE_INTEGER(result->is_repeat),
        VALUE_NESTED(changes, count),
    };
    const data_type type = {TYPE_STRUCT, .fields = report_fields, .field_count = COUNT_OF(report_fields)};
    batch_stream *rows;
    TRY(stream_of_values(&type, cells, 1, &rows, error));
    return cli_print_rows(cli, rows, error);
}

serac_status load_report(cli *cli, const load_result *result, int64_t elapsed_ms, serac_error *error)
{
    const char *given = cli_value(cli, "format");
    slice format = slice_from_string(given ? given : "");
    print_notes(cli, result, elapsed_ms);
    return text_is_word(format, "json") || text_is_word(format, "jsonl") ? print_figures(cli, result, error) : SERAC_OK;
}
