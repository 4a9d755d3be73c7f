#include "sql/explain.h"

#include "expr/text.h"
#include "sql/duckdb/run.h"
#include "sql/piece.h"
#include "sql/source.h"
#include "sql/statement_table.h"

static serac_status append_plan(void *argument, vector *batch, serac_error *error)
{
    (void)error;
    for (size_t row = 0; row < batch->length; row++) {
        slice text = vector_bytes(batch->children[batch->child_count - 1], row);
        buffer_append(argument, text.data, text.size);
    }
    return SERAC_OK;
}

static serac_status explain_scan(buffer *out, const sql_source *source, serac_error *error)
{
    table_scan *scan;
    TRY(sql_source_plan(source, &(data_type){TYPE_STRUCT}, source->pushed, &scan, error));
    const plan_counters *counters = &scan->plan.counters;
    buffer_printf(out, "Scan of %s", source->name);
    if (source->version.snapshot)
        buffer_printf(out, " at snapshot %" PRId64, source->version.snapshot->id);
    if (!expression_is_true(scan->filter)) {
        buffer_append_string(out, "\n  filter: ");
        expression_append_text(out, scan->filter);
    }
    buffer_printf(out, "\n  manifests: %" PRId64 " read, %" PRId64 " skipped\n",
                  counters->manifests - counters->manifests_skipped, counters->manifests_skipped);
    int64_t by_partition = counters->files_skipped_by_manifest + counters->files_skipped_by_partition;
    buffer_printf(out,
                  "  data files: %zu read, %" PRId64 " skipped (%" PRId64 " by partition, %" PRId64 " by statistics)\n",
                  scan->plan.task_count, by_partition + counters->files_skipped_by_statistics, by_partition,
                  counters->files_skipped_by_statistics);
    buffer_printf(out, "  delete files: %" PRId64 "\n  rows: at most %" PRId64 ", in %" PRId64 " bytes\n",
                  counters->delete_files, counters->records, counters->bytes);
    table_scan_free(scan);
    return SERAC_OK;
}

static void explain_reading(buffer *out, const read_counters *read)
{
    buffer_printf(out, "  row groups: %" PRId64 " read, %" PRId64 " skipped\n",
                  (int64_t)(read->row_groups - read->row_groups_skipped), (int64_t)read->row_groups_skipped);
    buffer_printf(out, "  pages of the filter's columns: %" PRId64 " skipped of %" PRId64 " with an index\n",
                  (int64_t)read->pages_skipped, (int64_t)read->pages);
    buffer_printf(out, "  rows given: %" PRId64 "\n", (int64_t)read->rows);
}

/* Several scans may share a file_io, which then counts once. */
static uint64_t count_bytes_read(const sql_query *query)
{
    uint64_t total = 0;
    for (size_t i = 0; i < query->sources.count; i++) {
        const file_io *io = query->sources.items[i]->table.io;
        for (size_t k = 0; k < i; k++)
            io = query->sources.items[k]->table.io == io ? NULL : io;
        total += io ? io_bytes_read(io) : 0;
    }
    return total;
}

static void explain_bytes(buffer *out, const sql_query *query, uint64_t read)
{
    uint64_t stored = 0;
    for (size_t i = 0; i < query->sources.count; i++) {
        const snapshot *version = query->sources.items[i]->version.snapshot;
        int64_t size;
        if (version && properties_get_integer(&version->summary, "total-files-size", 0, &size, NULL) == SERAC_OK)
            stored += (uint64_t)size;
    }
    buffer_printf(out, "Bytes: %" PRIu64 " read, manifests included; %" PRIu64 " of the tables' files skipped\n", read,
                  stored - MIN(read, stored));
}

static serac_status explain(sql_query *query, buffer *out, serac_error *error)
{
    bool analyze = sql_token_is(query->statement->first + 1, "ANALYZE");
    uint64_t earlier_bytes = count_bytes_read(query);
    batch_stream *rows;
    TRY(duckdb_run(query, analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ", "", NULL, &rows, error));
    TRY(stream_consume(rows, append_plan, out, error));
    uint64_t bytes = count_bytes_read(query) - earlier_bytes;
    for (size_t i = 0; i < query->sources.count; i++) {
        const sql_source *source = query->sources.items[i];
        if (!source->relation)
            TRY(explain_scan(out, source, error));
        if (!source->relation && analyze)
            explain_reading(out, &source->counters);
    }
    if (analyze)
        explain_bytes(out, query, bytes);
    return buffer_check(out, error);
}

serac_status sql_explain_query(sql_query *query, const char *heading, serac_error *error)
{
    static const sql_column columns[] = {{"plan", TYPE_STRING}, {NULL}};
    sql_statement *statement = query->statement;
    buffer text = {0};
    sql_rows rows = {columns};
    TRY_ALLOC(heading, error);
    buffer_append_string(&text, heading);
    serac_status status = explain(query, &text, error);
    if (status == SERAC_OK)
        status = SQL_ROW(statement, &rows, error, VALUE_BYTES(buffer_slice(&text)));
    buffer_free(&text);
    TRY(status);
    statement->is_text = true;
    return sql_rows_finish(statement, &rows, error);
}

serac_status sql_explain(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    bool analyze = sql_accept(in, "ANALYZE");
    in->at += sql_token_is_any(in->at, "EXTENDED FORMATTED COST CODEGEN");
    statement->is_explained = true;
    if (!analyze && sql_token_is_any(in->at, "INSERT DELETE UPDATE MERGE"))
        return sql_dispatch(statement, error);
    if (!sql_sees_query(in))
        return sql_fail_expected(in, analyze ? "a query" : "a query, INSERT, DELETE, UPDATE or MERGE", error);
    sql_span span;
    sql_prepared prepared;
    TRY(sql_parse_query(in, &span, error));
    TRY(sql_prepare_query(statement, (sql_span){0}, span, &prepared, error));
    TRY(sql_prepared_lower(&prepared, error));
    return sql_explain_query(prepared.query, "", error);
}
