/* Queries, EXPLAIN and COPY ... TO. */
#include "expr/text.h"
#include "sql/duckdb/run.h"
#include "sql/reference.h"
#include "sql/source.h"
#include "sql/statement_table.h"
#include "table/overwrite_check.h"

static serac_status build_query(sql_statement *statement, const sql_token *first, sql_query **query, serac_error *error)
{
    sql_span span = {statement->in.script, first, first};
    while (span.end->kind != SQL_END)
        span.end++;
    TRY(sql_query_new(statement, query, error));
    return sql_query_append_span(*query, span, error);
}

/* Answers SELECT count(*) FROM a table without DuckDB, when the manifests know the answer. */
static serac_status count_from_metadata(sql_statement *statement, serac_error *error)
{
    sql_parser in = {statement->arena, statement->in.script, statement->first};
    sql_column columns[] = {{"count_star()", TYPE_LONG}, {NULL}};
    if (!sql_accept(&in, "SELECT count ( * )"))
        return SERAC_OK;
    if ((sql_accept(&in, "AS") || !sql_sees(&in, "FROM")) && sql_token_is_name(in.at))
        columns[0].name = in.at++->text;
    sql_reference reference;
    sql_parser rest = in;
    sql_span span;
    if (!sql_accept(&in, "FROM") || sql_parse_span(&rest, "( , " SQL_AFTER_TABLE, "", &span, NULL) != SERAC_OK ||
        rest.at->kind != SQL_END || !sql_token_is_name(in.at))
        return SERAC_OK;
    TRY(sql_parse_reference(statement, &(sql_view_body){statement->session->scope}, &in, &reference, error));
    if (in.at->kind != SQL_END || !reference.entry.table || reference.metadata_table)
        return SERAC_OK;

    const serac_table *table = reference.entry.table;
    if (table->version->plans_on_server)
        return SERAC_OK;
    scan_plan plan;
    int64_t count;
    TRY(scan_plan_build(table->io, table->metadata, &(plan_options){reference.version.snapshot}, &plan, error));
    bool is_exact = scan_plan_exact_count(&plan, &count);
    scan_plan_free(&plan);
    if (!is_exact)
        return SERAC_OK;
    sql_rows rows = {columns};
    TRY(SQL_ROW(statement, &rows, error, VALUE_INTEGER(count)));
    return sql_rows_finish(statement, &rows, error);
}

serac_status sql_select(sql_statement *statement, serac_error *error)
{
    sql_parser ahead = statement->in;
    sql_span with;
    if (sql_token_is(statement->first, "WITH") && sql_parse_span(&ahead, "INSERT", "", &with, NULL) == SERAC_OK &&
        sql_accept(&ahead, "INSERT")) {
        statement->in = ahead;
        return sql_insert(statement, error);
    }
    TRY(count_from_metadata(statement, error));
    if (statement->rows)
        return SERAC_OK;
    sql_query *query;
    TRY(build_query(statement, statement->first, &query, error));
    return sql_query_run(query, &statement->rows, error);
}

serac_status sql_copy(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    sql_span source;
    sql_query *query;
    TRY(sql_parse_span(in, "TO FROM", "a table, or a query in parentheses", &source, error));
    if (sql_sees(in, "FROM"))
        return sql_fail_at(in, in->at, error, SERAC_UNSUPPORTED,
                           "COPY ... FROM is not supported; use serac load, or INSERT INTO ... SELECT * FROM 'file'");
    sql_span destination;
    TRY(sql_expect(in, "TO", error));
    if (in->at->kind == SQL_STRING || in->at->kind == SQL_QUOTED)
        TRY(check_safe_to_overwrite(statement->context, statement->session->catalogs, in->at->text, error));
    TRY(sql_parse_span(in, "", "a file", &destination, error));
    TRY(sql_expect_end(in, error));
    TRY(sql_query_new(statement, &query, error));
    buffer_append_string(&query->text, "COPY (FROM ");
    TRY(sql_query_append_from(query, source, error));
    buffer_append_string(&query->text, ") TO ");
    TRY(sql_query_append_span(query, destination, error));
    return sql_query_run(query, &statement->rows, error);
}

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

static serac_status explain(sql_query *query, bool analyze, buffer *out, serac_error *error)
{
    batch_stream *rows;
    TRY(duckdb_run(query, analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ", "", NULL, &rows, error));
    TRY(stream_consume(rows, append_plan, out, error));
    for (size_t i = 0; i < query->sources.count; i++) {
        if (!query->sources.items[i]->relation)
            TRY(explain_scan(out, query->sources.items[i], error));
    }
    return buffer_check(out, error);
}

serac_status sql_explain(sql_statement *statement, serac_error *error)
{
    static const sql_column columns[] = {{"plan", TYPE_STRING}, {NULL}};
    sql_parser *in = &statement->in;
    bool analyze = sql_accept(in, "ANALYZE");
    in->at += sql_token_is_any(in->at, "EXTENDED FORMATTED COST");
    if (!sql_sees_query(in))
        return sql_fail_expected(in, "a query", error);
    sql_query *query;
    TRY(build_query(statement, in->at, &query, error));

    buffer text = {0};
    sql_rows rows = {columns};
    serac_status status = explain(query, analyze, &text, error);
    if (status == SERAC_OK)
        status = SQL_ROW(statement, &rows, error, VALUE_BYTES(buffer_slice(&text)));
    buffer_free(&text);
    TRY(status);
    statement->is_text = true;
    return sql_rows_finish(statement, &rows, error);
}
