/* Aggregates that pick one of a group's values, or fold them bit by bit. */
#include "sql/functions/aggregates/aggregate.h"
#include "types/murmur3.h"

#define FIRST_TABLE_SLOTS 64

/* The option is true for the greatest. The last argument decides. */
static serac_status resolve_extreme(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *args[2] = {call->args[0]};
    const sql_expr *picked;
    TRY(SQL_CALL(in, "sort_key", &args[1], error, call->args[call->count - 1]));
    if (call->count == 1 && !type_is_nested(call->type))
        return SERAC_OK;
    TRY(sql_aggregate(in, call->option ? "arg_max_null($1, $2)" : "arg_min_null($1, $2)", call->type, args, 2, &picked,
                      error));
    return sql_become(call, picked);
}

/* The option is true for the last. */
static serac_status resolve_end(sql_builder *in, sql_expr *call, serac_error *error)
{
    sql_builder changed;
    sql_aggregation *clauses;
    TRY(sql_copy_clauses(in, &changed, &clauses, error));
    bool skips_nulls = clauses->ignores_nulls;
    if (call->count == 2) {
        if (call->args[1]->type->kind != TYPE_BOOLEAN || call->args[1]->constant.is_null)
            return fail(error, SERAC_INVALID, "argument 2 of %s() must be true or false", in->called);
        skips_nulls |= call->args[1]->constant.integer;
    }
    call->spelling.count = 1;
    const char *duckdb = call->option ? "last($1)" : skips_nulls ? "any_value($1)" : "arbitrary($1)";
    if (clauses->window && call->option && clauses->filter)
        return fail(error, SERAC_UNSUPPORTED, "%s() with both FILTER and OVER is not supported", in->called);
    if (clauses->window && !clauses->filter) {
        TRY_ALLOC(duckdb = arena_printf(in->arena, "%s_value($1%s)", call->option ? "last" : "first",
                                        skips_nulls ? " IGNORE NULLS" : ""),
                  error);
    } else if (skips_nulls && call->option) {
        const sql_expr *is_present;
        TRY(SQL_CALL(in, "isnotnull", &is_present, error, call->args[0]));
        if (clauses->filter)
            TRY(SQL_CALL(in, "and", &is_present, error, clauses->filter, is_present));
        clauses->filter = is_present;
    }
    const sql_expr *picked;
    TRY(sql_aggregate(&changed, duckdb, call->type, call->args, 1, &picked, error));
    return sql_become(call, picked);
}

static serac_status find_slot(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    uint64_t bits = (uint64_t)args[0].integer; /* those of a double too */
    uint32_t code = (uint32_t)(type_width(row->call->args[0]->type) == 8 ? bits ^ bits >> 32 : bits);
    *result = VALUE_INTEGER(murmur3_bytes(slice_of(&code, sizeof code)) % FIRST_TABLE_SLOTS);
    return SERAC_OK;
}

/* Spark promises nothing for a tie, and takes the value that comes first in its hash table. The slot is known here for
 * the common types, while the table has its first size. Any other value is its own key. */
static serac_status build_tie_breaker(sql_builder *in, const sql_expr **key, serac_error *error)
{
    if ((*key)->type->kind == TYPE_STRING)
        TRY(SQL_CALL(in, "hash", key, error, *key));
    type_layout layout = type_kind_layout((*key)->type->kind);
    if (layout != LAYOUT_INT32 && layout != LAYOUT_INT64 && layout != LAYOUT_DOUBLE)
        return SERAC_OK;
    sql_expr model = {.name = "slot", .type = type_of(TYPE_INT), .args = key, .count = 1, .kernel = find_slot};
    return sql_build_call(in, &model, key, error);
}

/* Of values that are equally frequent, DuckDB takes the first that it meets. */
static serac_status resolve_mode(sql_builder *in, sql_expr *call, serac_error *error)
{
    sql_builder ordered;
    sql_aggregation *clauses;
    TRY(sql_copy_clauses(in, &ordered, &clauses, error));
    if (clauses->order.count != (call->count == 0) || clauses->distinct)
        return fail(error, SERAC_INVALID,
                    "mode() takes either an argument or WITHIN GROUP with one key, and no DISTINCT");
    sql_sort_key key = call->count ? (sql_sort_key){call->args[0]} : clauses->order.items[0];
    const sql_expr **operand;
    TRY_ALLOC(operand = arena_copy(in->arena, &key.key, sizeof key.key), error);
    if (sql_type_holds(key.key->type, TYPE_MAP) || sql_type_holds(key.key->type, TYPE_VARIANT))
        return fail(error, SERAC_UNSUPPORTED, "mode() of the type %s is not supported",
                    sql_type_text(key.key->type).text);
    if (call->count == 2 && (call->args[1]->type->kind != TYPE_BOOLEAN || call->args[1]->constant.is_null))
        return fail(error, SERAC_INVALID, "argument 2 of mode() must be true or false");
    call->spelling = (sql_spelling){"mode($1)", operand, 1};
    clauses->order = (sql_sort_keys){0};
    if (call->count == 0 || (call->count == 2 && call->args[1]->constant.integer)) {
        /* Spark's name for the column has the direction reversed. */
        call->spelling.pattern =
            key.descending ? "mode() WITHIN GROUP (ORDER BY $1)" : "mode() WITHIN GROUP (ORDER BY $1 DESC)";
        TRY(SQL_CALL(in, "sort_key", &key.key, error, key.key));
    } else {
        TRY(build_tie_breaker(in, &key.key, error));
    }
    TRY_ALLOC(list_push(in->arena, &clauses->order, key), error);
    const sql_expr *picked;
    TRY(sql_aggregate(&ordered, "mode($1)", (*operand)->type, operand, 1, &picked, error));
    return sql_become(call, picked);
}

#define END(names, is_last)                                                                                            \
    names, "any, const any? -> $1", .resolve = resolve_end, .flags = SQL_AGGREGATE | SQL_IGNORES_NULLS,                \
                                    .option = (is_last)

const sql_function sql_selection_functions[] = {
    {"min", "any -> $1", "min($1)", .resolve = resolve_extreme, .flags = SQL_AGGREGATE},
    {"max", "any -> $1", "max($1)", .resolve = resolve_extreme, .flags = SQL_AGGREGATE, .option = true},
    {"min_by", "any, any -> $1", .resolve = resolve_extreme, .flags = SQL_AGGREGATE},
    {"max_by", "any, any -> $1", .resolve = resolve_extreme, .flags = SQL_AGGREGATE, .option = true},
    {END("first first_value any_value", false)},
    {END("last last_value", true)},
    {"mode", "any?, const any?", .resolve = resolve_mode, .flags = SQL_AGGREGATE | SQL_WITHIN_GROUP},
    {"bool_and every", "boolean -> boolean", "bool_and($1)", .flags = SQL_AGGREGATE},
    {"bool_or some any", "boolean -> boolean", "bool_or($1)", .flags = SQL_AGGREGATE},
    {"bit_and", "integral -> $1", "bit_and($1)", .flags = SQL_AGGREGATE},
    {"bit_or", "integral -> $1", "bit_or($1)", .flags = SQL_AGGREGATE},
    {"bit_xor", "integral -> $1", "bit_xor($1)", .flags = SQL_AGGREGATE},
    {0},
};
