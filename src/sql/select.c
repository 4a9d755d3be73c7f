/* Queries and COPY ... TO. */
#include "sql/lower/lower.h"
#include "sql/piece.h"
#include "sql/statement_table.h"
#include "table/overwrite_check.h"

/* Answers SELECT count(*) FROM a table without DuckDB, when the manifests know the answer. */
static serac_status count_from_metadata(sql_statement *statement, serac_error *error)
{
    sql_parser in = statement->in;
    sql_column columns[] = {{in.is_spark ? "count(1)" : "count_star()", TYPE_LONG}, {NULL}};
    if (!sql_accept(&in, "SELECT count ( * )"))
        return SERAC_OK;
    if ((sql_accept(&in, "AS") || !sql_sees(&in, "FROM")) && sql_token_is_name(in.at))
        columns[0].name = in.at++->text;
    const syntax_relation *from;
    sql_reference reference;
    if (!sql_accept(&in, "FROM") || !sql_token_is_name(in.at) || syntax_parse_relation(&in, &from, NULL) != SERAC_OK ||
        from->kind != SYNTAX_TABLE || in.at->kind != SQL_END)
        return SERAC_OK;
    TRY(sql_find_reference(statement, &(sql_view_body){statement->session->scope}, &from->name, &from->travel,
                           &reference, error));
    if (!reference.entry.table || reference.metadata_table)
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

/* The first of `keywords` outside all brackets, or the end. */
static const sql_token *find_outside(const sql_token *token, const char *keywords)
{
    while (token->kind != SQL_END && !sql_token_is_any(token, keywords))
        token += 1 + (token->kind == SQL_SYMBOL ? token->size : 0);
    return token;
}

serac_status sql_select(sql_statement *statement, serac_error *error)
{
    const sql_token *first = statement->first;
    const sql_token *insert = find_outside(first, "INSERT");
    if (sql_token_is_any(first, "WITH FROM") && insert->kind != SQL_END &&
        sql_token_is_any(insert + 1, "INTO OVERWRITE")) {
        const sql_token *from = find_outside(first, "FROM INSERT");
        statement->in.at = insert + (from == insert);
        return from == insert ? sql_insert(statement, error) : sql_multi_insert(statement, from, error);
    }
    statement->in.at = statement->first;
    TRY(count_from_metadata(statement, error));
    if (statement->rows)
        return SERAC_OK;
    sql_span span;
    sql_prepared prepared;
    TRY(sql_parse_query(&statement->in, &span, error));
    TRY(sql_prepare_query(statement, (sql_span){0}, span, &prepared, error));
    if (prepared.analyzer)
        return sql_run_rowset(prepared.analyzer, &prepared.rowset, &statement->rows, error);
    return sql_query_run(prepared.query, &statement->rows, error);
}

serac_status sql_copy(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    sql_span source;
    sql_prepared prepared;
    TRY(sql_parse_table(in, "TO FROM", &source, error));
    if (sql_sees(in, "FROM"))
        return sql_fail_at(in, in->at, error, SERAC_UNSUPPORTED,
                           "COPY ... FROM is not supported; use serac load, or INSERT INTO ... SELECT * FROM 'file'");
    sql_span destination;
    TRY(sql_expect(in, "TO", error));
    if (in->at->kind == SQL_STRING || in->at->kind == SQL_QUOTED)
        TRY(check_safe_to_overwrite(statement->context, statement->session->catalogs, in->at->text, error));
    TRY(sql_parse_span(in, "", "a file", &destination, error));
    TRY(sql_expect_end(in, error));
    TRY(source.is_spark ? sql_prepare_table(statement, source, &prepared, error)
                        : sql_query_new(statement, &prepared.query, error));
    sql_query *query = prepared.query;
    buffer_append_string(&query->text, source.is_spark ? "COPY (" : "COPY (FROM ");
    TRY(source.is_spark ? sql_lower_for_duckdb(prepared.analyzer, &prepared.rowset, error)
                        : sql_query_append_from(query, source, error));
    buffer_append_string(&query->text, ") TO ");
    TRY(sql_query_append_span(query, destination, error));
    return sql_query_run(query, &statement->rows, error);
}
