/* serac/write.h and serac/row_delta.h. */
#include "arrow/import.h"
#include "base/api.h"
#include "expr/text.h"
#include "table/write/row_delta.h"

/* A public call's arguments, as the internal functions take them. */
typedef struct write_call {
    arena arena;
    batch_stream *rows;
    write_target target;
    const expression *filter;
} write_call;

static serac_status read_arguments(write_call *call, const serac_table *table, const char *filter,
                                   const serac_write_options *given, serac_error *error)
{
    REQUIRE_GIVEN(table, "the table", error);
    serac_write_options options;
    TRY(options_read(&options, sizeof options, given, error));
    call->target.branch = options.branch;
    TRY(api_read_pairs(&call->arena, options.summary, &call->target.summary, error));
    if (!filter)
        return SERAC_OK;
    return expression_parse(&call->arena, slice_from_string(filter), QUOTES_ARE_NAMES, &call->filter, error);
}

static serac_status read_rows(write_call *call, const serac_table *table, struct ArrowArrayStream *rows,
                              const char *filter, const serac_write_options *options, serac_error *error)
{
    REQUIRE_GIVEN(rows && rows->release, "the stream", error);
    TRY(arrow_import_stream(rows, &call->rows, error));
    return read_arguments(call, table, filter, options, error);
}

static serac_status end_call(write_call *call, serac_status status)
{
    stream_close(call->rows);
    arena_free(&call->arena);
    return status;
}

serac_status serac_table_append(serac_table *table, struct ArrowArrayStream *rows, const serac_write_options *options,
                                serac_error *error)
{
    write_call call = {0};
    serac_status status = read_rows(&call, table, rows, NULL, options, error);
    if (status == SERAC_OK)
        status = table_append(table, call.rows, &call.target, NULL, error);
    return end_call(&call, status);
}

serac_status serac_table_overwrite(serac_table *table, struct ArrowArrayStream *rows, const char *filter,
                                   const serac_write_options *options, serac_error *error)
{
    write_call call = {0};
    serac_status status = read_rows(&call, table, rows, filter, options, error);
    if (status == SERAC_OK)
        status = table_overwrite(table, call.rows, call.filter, &call.target, NULL, error);
    return end_call(&call, status);
}

serac_status serac_table_overwrite_partitions(serac_table *table, struct ArrowArrayStream *rows,
                                              const serac_write_options *options, serac_error *error)
{
    write_call call = {0};
    serac_status status = read_rows(&call, table, rows, NULL, options, error);
    if (status == SERAC_OK)
        status = table_overwrite_partitions(table, call.rows, &call.target, NULL, error);
    return end_call(&call, status);
}

serac_status serac_table_delete(serac_table *table, const char *filter, const serac_write_options *options,
                                serac_error *error)
{
    REQUIRE_GIVEN(filter, "the filter", error);
    write_call call = {0};
    serac_status status = read_arguments(&call, table, filter, options, error);
    if (status == SERAC_OK)
        status = table_delete(table, call.filter, &call.target, NULL, error);
    return end_call(&call, status);
}

serac_status serac_table_upsert(serac_table *table, struct ArrowArrayStream *rows, const char *const *keys,
                                const serac_write_options *options, serac_error *error)
{
    write_call call = {0};
    string_list names = {0};
    serac_status status = read_rows(&call, table, rows, NULL, options, error);
    if (status == SERAC_OK)
        status = api_read_strings(&call.arena, keys, &names, error);
    if (status == SERAC_OK)
        status = table_upsert(table, call.rows, &names, &call.target, NULL, error);
    return end_call(&call, status);
}

serac_status serac_table_commit_row_delta(serac_table *table, const serac_row_delta *given,
                                          const serac_write_options *options, serac_error *error)
{
    REQUIRE_GIVEN(given, "the delta", error);
    serac_row_delta delta;
    TRY(options_read(&delta, sizeof delta, given, error));
    write_call call = {0};
    serac_status status = read_arguments(&call, table, delta.read_filter, options, error);
    if (status == SERAC_OK)
        status = table_commit_row_delta(table, &delta, call.filter, &call.target, error);
    return end_call(&call, status);
}
