/* The values of expressions that refer to no row. serac computes those that it can, and asks DuckDB for the rest. */
#include "arrow/conform.h"
#include "sql/assign.h"
#include "sql/literal.h"
#include "sql/lower/lower.h"

/* Expressions in one query. */
#define GROUP_SIZE 256

typedef const sql_evaluation *pending;

static serac_status read_literal(sql_statement *statement, const sql_evaluation *wanted, bool *done, serac_error *error)
{
    sql_parser in = {statement->arena, wanted->span.script, wanted->span.first, wanted->span.is_spark,
                     statement->in.timestamp_is_ntz};
    bool utc = !statement->time_zone;
    sql_literal literal;
    TRY(sql_accept_literal(&in, utc, &literal, done, error));
    *done = *done && in.at == wanted->span.end;
    return *done ? sql_literal_as(statement->arena, &literal, wanted->type, utc, wanted->item, done, error) : SERAC_OK;
}

/* Whether sql_cast() stores a value just as sql_assign() would, which leaves the length of a fixed to the writer. */
static bool is_cast_plainly(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (!is_cast_plainly(type->fields[i].type))
            return false;
    }
    return type->kind != TYPE_FIXED;
}

/* `*query` is NULL at first, and serves all the expressions. */
static serac_status fold(sql_statement *statement, sql_query **query, const sql_evaluation *wanted, bool *done,
                         serac_error *error)
{
    sql_analyzer *analyzer;
    const sql_expr *expr;
    if (!is_cast_plainly(wanted->type))
        return SERAC_OK;
    if (!*query)
        TRY(sql_query_new(statement, query, error));
    TRY(sql_analyzer_new(*query, &analyzer, error));
    TRY(sql_analyze_expression(analyzer, NULL, wanted->span.expr, &expr, error));
    *done = sql_expr_is_foldable(expr);
    if (!*done)
        return SERAC_OK;
    sql_builder in = sql_builder_at(analyzer, wanted->span.first->start);
    serac_status status = sql_cast(&in, expr, wanted->type,
                                   wanted->type->kind == TYPE_VARIANT ? CAST_EXPLICIT : CAST_STORE, &expr, error);
    if (status == SERAC_OK)
        status = sql_constant_value(&in, expr, wanted->item, error);
    return sql_mark(&in, status, error);
}

static serac_status keep_values(arena *arena, const vector *row, const pending *group, serac_error *error)
{
    for (size_t i = 0; i < row->child_count; i++) {
        value item;
        TRY_ALLOC(vector_value(arena, row->children[i], 0, &item), error);
        TRY_ALLOC(value_copy(arena, group[i]->type, &item, group[i]->item), error);
    }
    return SERAC_OK;
}

static serac_status read_row(arena *arena, batch_stream *rows, const data_type *type, const pending *group,
                             serac_error *error)
{
    const conform_plan *plan;
    vector *raw;
    vector *row = NULL;
    TRY(conform_prepare(arena, rows->type, type, &plan, error));
    TRY(stream_next(rows, &raw, error));
    serac_status status = raw && raw->length == 1 ? conform_batch(plan, raw, 0, &row, error)
                                                  : fail(error, SERAC_INVALID, "expected one value");
    if (status == SERAC_OK)
        status = keep_values(arena, row, group, error);
    vector_release(row);
    vector_release(raw);
    return status;
}

/* In Spark's dialect, also gives the expression's type. */
static serac_status append_expression(sql_query *query, sql_span span, const data_type **type, serac_error *error)
{
    sql_analyzer *analyzer;
    const sql_expr *expr;
    if (!span.is_spark)
        return sql_query_append_span(query, span, error);
    TRY(sql_analyzer_new(query, &analyzer, error));
    TRY(sql_analyze_expression(analyzer, NULL, span.expr, &expr, error));
    *type = expr->type;
    return sql_lower_expression(query, expr, error);
}

static serac_status ask_duckdb(sql_statement *statement, const pending *group, size_t count, serac_error *error)
{
    arena *arena = statement->arena;
    sql_query *query;
    field *fields;
    TRY(sql_query_new(statement, &query, error));
    TRY_ALLOC(fields = arena_new(arena, field, 2 * count), error);
    field *given = fields + count;
    for (size_t i = 0; i < count; i++) {
        fields[i] = (field){FIELD_NO_ID, count == 1 ? "value" : arena_printf(arena, "value%zu", i), group[i]->type};
        TRY_ALLOC(fields[i].name, error);
        buffer_append_string(&query->text, i ? ", (" : "SELECT (");
        TRY(append_expression(query, group[i]->span, &given[i].type, error));
        buffer_append_byte(&query->text, ')');
    }
    const data_type *type;
    TRY_ALLOC(type = type_nested(arena, TYPE_STRUCT, fields, count), error);
    data_type lowered = {TYPE_STRUCT, .fields = given, .field_count = count};
    sql_assignment how = {type, group[0]->span.is_spark ? &lowered : NULL, .by_position = true};
    batch_stream *rows;
    TRY(sql_assign(query, &how, &rows, error));
    serac_status status = read_row(arena, rows, type, group, error);
    stream_close(rows);
    return status;
}

/* After a failure, halves the group until the first expression that fails is alone. */
static serac_status evaluate_group(sql_statement *statement, const pending *group, size_t count, pending *failed,
                                   serac_error *error)
{
    serac_status status = ask_duckdb(statement, group, count, error);
    *failed = group[0];
    if (status == SERAC_OK || status == SERAC_NO_MEMORY || status == SERAC_CANCELLED || count == 1)
        return status;
    TRY(evaluate_group(statement, group, count / 2, failed, error));
    return evaluate_group(statement, group + count / 2, count - count / 2, failed, error);
}

serac_status sql_evaluate_all(sql_statement *statement, const sql_evaluation *evaluations, size_t count, size_t *failed,
                              serac_error *error)
{
    pending group[GROUP_SIZE];
    size_t grouped = 0;
    sql_query *folding = NULL;
    for (size_t i = 0; i < count; i++) {
        bool done;
        *failed = i;
        TRY(read_literal(statement, &evaluations[i], &done, error));
        if (!done && evaluations[i].span.is_spark)
            TRY(fold(statement, &folding, &evaluations[i], &done, error));
        if (!done)
            group[grouped++] = &evaluations[i];
        if (grouped == GROUP_SIZE || (grouped > 0 && i + 1 == count)) {
            pending culprit;
            serac_status status = evaluate_group(statement, group, grouped, &culprit, error);
            *failed = (size_t)(culprit - evaluations);
            TRY(status);
            grouped = 0;
        }
    }
    return SERAC_OK;
}

serac_status sql_evaluate(sql_statement *statement, sql_span span, const data_type *type, value *item,
                          serac_error *error)
{
    size_t failed;
    return sql_evaluate_all(statement, &(sql_evaluation){span, type, item}, 1, &failed, error);
}
