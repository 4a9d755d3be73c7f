#include "sql/spark_query.h"

#include "sql/lower/lower.h"

typedef serac_status relation_parser(sql_parser *in, const syntax_relation **relation, serac_error *error);

static serac_status analyze(sql_query *query, const sql_token *first, relation_parser *parse, sql_rowset *rowset,
                            serac_error *error)
{
    sql_parser in = query->statement->in;
    const syntax_relation *tree;
    sql_analyzer *analyzer;
    in.at = first;
    TRY(parse(&in, &tree, error));
    TRY(sql_expect_end(&in, error));
    TRY(sql_analyzer_new(query, &analyzer, error));
    return sql_analyze_query(analyzer, tree, rowset, error);
}

serac_status sql_spark_query_run(sql_statement *statement, const sql_token *first, serac_error *error)
{
    sql_query *query;
    sql_rowset rowset;
    TRY(sql_query_new(statement, &query, error));
    TRY(analyze(query, first, syntax_parse_query, &rowset, error));
    return sql_run_rowset(query->analyzer, &rowset, &statement->rows, error);
}

serac_status sql_spark_query_append(sql_query *query, const sql_token *first, serac_error *error)
{
    sql_rowset rowset;
    TRY(analyze(query, first, syntax_parse_query, &rowset, error));
    return sql_lower_rowset(query->analyzer, &rowset, error);
}

serac_status sql_spark_relation_append(sql_query *query, sql_span span, serac_error *error)
{
    sql_rowset rowset;
    sql_token *tokens;
    TRY(sql_span_isolate(query->statement->arena, &span, &tokens, error));
    TRY(analyze(query, tokens, syntax_parse_relation, &rowset, error));
    return sql_lower_for_duckdb(query->analyzer, &rowset, error);
}
