/* Expressions as DuckDB's SQL: templates filled in, and calls of serac's kernels. */
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "sql/lower/lower.h"
#include "sql/source.h"

/* A template may repeat an argument that is no larger than this. */
#define LARGEST_REPEATED_SIZE 32
#define LARGEST_REPEATED_DEPTH 5
/* How far back an equal call is sought. Equal calls share a key, so that DuckDB computes them once. */
#define CALLS_COMPARED 64

void sql_lower_column(buffer *out, const sql_expr *column)
{
    if (column->column->duckdb)
        buffer_append_string(out, column->column->duckdb);
    else
        buffer_printf(out, "c%zu", column->column->id);
}

static serac_status find_call_key(sql_query *query, const sql_expr *call, int64_t *key, serac_error *error)
{
    if (query->calls.count == 0) {
        TRY(random_bytes(&query->first_call_key, sizeof query->first_call_key, error));
        query->first_call_key &= INT64_MAX >> 1;
    }
    size_t position = query->calls.count - MIN(query->calls.count, CALLS_COMPARED);
    while (position < query->calls.count &&
           (call->holds & HOLDS_VOLATILE || !sql_expr_equal(query->calls.items[position], call)))
        position++;
    if (position == query->calls.count)
        TRY_ALLOC(list_push(query->statement->arena, &query->calls, call), error);
    *key = query->first_call_key + (int64_t)position;
    return SERAC_OK;
}

static serac_status lower_kernel(sql_query *query, const sql_expr *call, serac_error *error)
{
    int64_t key;
    TRY(find_call_key(query, call, &key, error));
    buffer_printf(&query->text, "%s(%" PRId64, call->flags & SQL_VOLATILE ? VOLATILE_CALL_FUNCTION : CALL_FUNCTION,
                  key);
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i]->kind == EXPR_CONSTANT)
            continue;
        buffer_append_string(&query->text, ", ");
        TRY(sql_lower_expression(query, call->args[i], error));
    }
    buffer_append_byte(&query->text, ')');
    return SERAC_OK;
}

/* ---- Templates. */

typedef struct template_filler {
    sql_query *query;
    const sql_expr *call;
    const bool *is_bound; /* for each argument, whether a variable holds it; or NULL */
    size_t variable;      /* the number that such variables have in common */
} template_filler;

static serac_status fill_argument(const template_filler *filler, size_t position, serac_error *error)
{
    if (position >= filler->call->count)
        return fail(error, SERAC_UNSUPPORTED, "%s is not supported for these arguments", filler->call->name);
    if (!filler->is_bound || !filler->is_bound[position])
        return sql_lower_expression(filler->query, filler->call->args[position], error);
    buffer_printf(&filler->query->text, "v%zu_%zu", filler->variable, position);
    return SERAC_OK;
}

/* Reads what follows a dollar. */
static serac_status fill_placeholder(const template_filler *filler, const char **at, serac_error *error)
{
    const sql_expr *call = filler->call;
    buffer *out = &filler->query->text;
    char kind = **at;
    *at += !text_is_digit(kind);
    size_t number = 0;
    for (; (kind == 'T' || text_is_digit(kind)) && text_is_digit(**at); ++*at)
        number = number * 10 + (size_t)(**at - '0');
    switch (kind) {
    case '$':
        buffer_append_byte(out, '$');
        return SERAC_OK;
    case 'T':
        sql_lower_type(out, number > 0 && number <= call->count ? call->args[number - 1]->type : call->type);
        return SERAC_OK;
    case 'q':
        return sql_lower_plan(filler->query, call->query, error);
    case '*':
        for (size_t i = 0; i < call->count; i++) {
            buffer_append_string(out, i ? ", " : "");
            TRY(fill_argument(filler, i, error));
        }
        return SERAC_OK;
    default:
        return fill_argument(filler, number - 1, error);
    }
}

static serac_status fill(const template_filler *filler, const char *start, const char *end, serac_error *error)
{
    for (const char *at = start; at < end;) {
        const char *dollar = memchr(at, '$', (size_t)(end - at));
        buffer_append(&filler->query->text, at, (size_t)((dollar ? dollar : end) - at));
        if (!dollar)
            break;
        at = dollar + 1;
        TRY(fill_placeholder(filler, &at, error));
    }
    return SERAC_OK;
}

serac_status sql_lower_template(sql_query *query, const sql_expr *call, serac_error *error)
{
    return fill(&(template_filler){query, call}, call->duckdb, strchr(call->duckdb, '\0'), error);
}

static bool is_costly(const sql_expr *argument)
{
    return argument->kind != EXPR_LAMBDA &&
           (argument->holds & HOLDS_VOLATILE || argument->size > LARGEST_REPEATED_SIZE ||
            argument->depth > LARGEST_REPEATED_DEPTH);
}

/* `*repeated` is NULL unless the template has a costly argument more than once. It then says which. */
static serac_status find_repeated(arena *arena, const sql_expr *call, bool **repeated, serac_error *error)
{
    bool has_costly = false;
    *repeated = NULL;
    for (size_t i = 0; i < call->count; i++)
        has_costly |= is_costly(call->args[i]);
    if (!has_costly)
        return SERAC_OK;
    bool *seen;
    TRY_ALLOC(seen = arena_new(arena, bool, 2 * call->count), error);
    for (const char *at = call->duckdb; (at = strchr(at, '$')); at += 2) {
        size_t number = text_is_digit(at[1]) ? strtoul(at + 1, NULL, 10) : 0;
        size_t end = at[1] == '*' ? call->count : MIN(number, call->count);
        for (size_t i = number > 0 ? number - 1 : 0; i < end; i++) {
            if (seen[i] && is_costly(call->args[i])) {
                *repeated = seen + call->count;
                (*repeated)[i] = true;
            }
            seen[i] = true;
        }
    }
    return SERAC_OK;
}

/* DuckDB has no LET, so a variable is the element of a list of one. */
static serac_status lower_with_variables(sql_query *query, const sql_expr *call, const bool *repeated,
                                         serac_error *error)
{
    template_filler filler = {query, call, repeated, query->text.size};
    for (size_t i = 0; i < call->count; i++) {
        if (!repeated[i])
            continue;
        buffer_append_string(&query->text, "list_transform([");
        TRY(sql_lower_expression(query, call->args[i], error));
        buffer_printf(&query->text, "], lambda v%zu_%zu: ", filler.variable, i);
    }
    TRY(fill(&filler, call->duckdb, strchr(call->duckdb, '\0'), error));
    for (size_t i = 0; i < call->count; i++)
        buffer_append_string(&query->text, repeated[i] ? ")[1]" : "");
    return SERAC_OK;
}

static serac_status lower_call(sql_query *query, const sql_expr *call, serac_error *error)
{
    bool *repeated = NULL;
    if (call->duckdb)
        TRY(find_repeated(query->statement->arena, call, &repeated, error));
    if (!call->duckdb || (repeated && (call->kernel || call->batch_kernel)))
        return lower_kernel(query, call, error);
    size_t origin = query->origins.count;
    if (!call->script)
        TRY_ALLOC(list_push(query->statement->arena, &query->origins, (text_origin){query->text.size, 0, call->offset}),
                  error);
    buffer_append_byte(&query->text, '(');
    /* DuckDB takes no subquery inside a lambda. */
    TRY(repeated && !(call->holds & HOLDS_SUBQUERY) ? lower_with_variables(query, call, repeated, error)
                                                    : sql_lower_template(query, call, error));
    buffer_append_byte(&query->text, ')');
    if (!call->script)
        query->origins.items[origin].end = query->text.size;
    return SERAC_OK;
}

/* ---- Aggregates and windows. */

serac_status sql_lower_order(sql_query *query, const sql_sort_keys *keys, serac_error *error)
{
    for (size_t i = 0; i < keys->count; i++) {
        buffer_append_string(&query->text, i ? ", " : " ORDER BY ");
        /* DuckDB would take a bare number for a position. */
        bool is_constant = keys->items[i].key->kind == EXPR_CONSTANT;
        buffer_append_string(&query->text, is_constant ? "coalesce(" : "");
        TRY(sql_lower_expression(query, keys->items[i].key, error));
        buffer_printf(&query->text, "%s %s NULLS %s", is_constant ? ")" : "",
                      keys->items[i].descending ? "DESC" : "ASC", keys->items[i].nulls_first ? "FIRST" : "LAST");
    }
    return SERAC_OK;
}

static serac_status lower_window(sql_query *query, const sql_window *window, serac_error *error)
{
    static const char *const edges[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                        "UNBOUNDED FOLLOWING"};
    buffer *out = &query->text;
    buffer_append_string(out, " OVER (");
    for (size_t i = 0; i < window->partition.count; i++) {
        buffer_append_string(out, i ? ", " : "PARTITION BY ");
        TRY(sql_lower_expression(query, window->partition.items[i], error));
    }
    TRY(sql_lower_order(query, &window->order, error));
    for (size_t i = 0; i < 2 && window->unit != FRAME_NONE; i++) {
        buffer_append_string(out, i ? " AND " : window->unit == FRAME_ROWS ? " ROWS BETWEEN " : " RANGE BETWEEN ");
        buffer_printf(out, "%s%s", window->amounts[i] ? window->amounts[i] : "", edges[window->edges[i]]);
    }
    buffer_append_byte(out, ')');
    return SERAC_OK;
}

static serac_status lower_aggregate(sql_query *query, const sql_expr *call, serac_error *error)
{
    const sql_aggregation *clauses = call->aggregation;
    template_filler filler = {query, call};
    buffer *out = &query->text;
    const char *inside = strchr(call->duckdb, '(') + 1;
    TRY(fill(&filler, call->duckdb, inside, error));
    buffer_append_string(out, clauses->distinct ? "DISTINCT " : "");
    const char *end = strstr(inside, " IGNORE NULLS") ? strstr(inside, " IGNORE NULLS") : strrchr(inside, ')');
    TRY(fill(&filler, inside, end, error));
    TRY(sql_lower_order(query, &clauses->order, error));
    buffer_append_string(out, end);
    if (clauses->filter) {
        buffer_append_string(out, " FILTER (WHERE ");
        TRY(sql_lower_expression(query, clauses->filter, error));
        buffer_append_byte(out, ')');
    }
    return clauses->window ? lower_window(query, clauses->window, error) : SERAC_OK;
}

serac_status sql_lower_expression(sql_query *query, const sql_expr *expr, serac_error *error)
{
    buffer *out = &query->text;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return sql_lower_constant(out, expr->type, &expr->constant) ? SERAC_OK : lower_kernel(query, expr, error);
    case EXPR_COLUMN:
        sql_lower_column(out, expr);
        return SERAC_OK;
    case EXPR_AGGREGATE:
        return lower_aggregate(query, expr, error);
    case EXPR_LAMBDA:
        for (size_t i = 0; i + 1 < expr->count; i++) {
            buffer_append_string(out, i ? ", " : "lambda ");
            sql_lower_column(out, expr->args[i]);
        }
        buffer_append_string(out, ": ");
        return sql_lower_expression(query, expr->args[expr->count - 1], error);
    default:
        return lower_call(query, expr, error);
    }
}

/* Conjuncts between the two ends of a range. */
#define RANGE_REACH 16

/* The column that `test` compares with a constant by <, <=, > or >=; else NULL. */
static const sql_attribute *bounded_column(const sql_expr *test)
{
    bool is_bound =
        test->kind == EXPR_CALL && strchr("<>", test->name[0]) && strspn(test->name + 1, "=") == strlen(test->name + 1);
    return is_bound && test->args[0]->kind == EXPR_COLUMN && test->args[1]->kind == EXPR_CONSTANT
               ? test->args[0]->column
               : NULL;
}

/* DuckDB would make a BETWEEN of a >= 1 AND a < 2, and its C API does not tell a scan which ends that includes. */
static bool is_end_of_open_range(const sql_expr *conjunction, size_t position)
{
    const sql_expr *end = conjunction->args[position];
    const sql_attribute *column = bounded_column(end);
    size_t last = MIN(conjunction->count, position + RANGE_REACH);
    for (size_t i = position - MIN(position, RANGE_REACH); column && i < last; i++) {
        const sql_expr *other = conjunction->args[i];
        if (bounded_column(other) == column && other->name[0] != end->name[0] && !(other->name[1] && end->name[1]))
            return true;
    }
    return false;
}

serac_status sql_lower_condition(sql_query *query, const sql_expr *expr, serac_error *error)
{
    bool is_and = expr->kind == EXPR_CALL && strcmp(expr->name, "and") == 0;
    if (!is_and && (expr->kind != EXPR_CALL || strcmp(expr->name, "or") != 0))
        return sql_lower_expression(query, expr, error);
    for (size_t i = 0; i < expr->count; i++) {
        buffer_append_string(&query->text, i == 0 ? "(" : is_and ? " AND " : " OR ");
        bool is_apart = is_and && is_end_of_open_range(expr, i);
        buffer_append_string(&query->text, is_apart ? "COALESCE(" : "");
        TRY(sql_lower_condition(query, expr->args[i], error));
        buffer_append_string(&query->text, is_apart ? ", NULL)" : "");
    }
    buffer_append_byte(&query->text, ')');
    return SERAC_OK;
}
