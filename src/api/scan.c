/* The public functions of serac/scan.h. */
#include "serac/scan.h"

#include "arrow/export.h"
#include "base/api.h"
#include "sql/filter.h"
#include "table/read/scan.h"

typedef serac_status stream_opener(const serac_table *table, const scan_request *request, batch_stream **stream,
                                   serac_error *error);

static serac_status make_request(arena *arena, const serac_table *table, const serac_scan_options *given,
                                 scan_request *request, serac_error *error)
{
    serac_scan_options options;
    TRY(options_read(&options, sizeof options, given, error));
    *request = (scan_request){
        .read = {.unordered = options.unordered, .has_limit = options.has_limit, .limit = options.limit}};
    TRY(table_version_parse(table->metadata, options.as_of, &request->version, error));
    TRY(api_read_strings(arena, options.columns, &request->columns, error));
    if (!options.filter)
        return SERAC_OK;
    return sql_filter_parse(table->context, arena, options.filter, &request->filter, error);
}

static serac_status export_stream(const serac_table *table, const serac_scan_options *options, stream_opener *open,
                                  struct ArrowArrayStream *exported, serac_error *error)
{
    REQUIRE_GIVEN(table && exported, "the table and the result", error);
    arena scratch = {0};
    scan_request request;
    batch_stream *stream = NULL;
    exported->release = NULL;
    serac_status status = make_request(&scratch, table, options, &request, error);
    if (status == SERAC_OK)
        status = open(table, &request, &stream, error);
    arena_free(&scratch);
    return status == SERAC_OK ? arrow_export_stream(stream, exported, error) : status;
}

serac_status serac_table_scan(const serac_table *table, const serac_scan_options *options,
                              struct ArrowArrayStream *rows, serac_error *error)
{
    return export_stream(table, options, table_read, rows, error);
}

serac_status serac_table_plan(const serac_table *table, const serac_scan_options *options,
                              struct ArrowArrayStream *files, serac_error *error)
{
    return export_stream(table, options, table_plan, files, error);
}
