/* How one of Spark's functions is defined, and what a definition may call. Each file of sql/functions has a table of
 * definitions, and sql/functions/registry.c lists the tables.
 *
 *     {"repeat", "string, int -> string", .kernel = repeat_text},
 *     {"substring substr", "string, int, int = 2147483647 -> string | binary, int, int = 2147483647 -> binary", ...},
 *     {"nvl2", "any, any, any", .expansion = "CASE WHEN _1 IS NOT NULL THEN _2 ELSE _3 END"},
 *
 * In DuckDB a value has the type that its storage kind crosses as, so a tinyint is an INTEGER, a day-time interval a
 * BIGINT, a TIMESTAMP a TIMESTAMPTZ (DuckDB's zone is always UTC) and a variant a struct of two BLOBs. A struct's
 * fields are called f1, f2 and so on there, whatever their names. A template must give exactly that type. */
#ifndef SERAC_SQL_FUNCTIONS_FUNCTION_H
#define SERAC_SQL_FUNCTIONS_FUNCTION_H

#include "sql/analyze/expr.h"

/* Where expressions are being built. The analyser marks the place in the user's text on any error that comes back. */
typedef struct sql_builder {
    arena *arena;
    const sql_environment *environment;
    const char *called; /* the name by which the user called the function, in lower case */
    /* For an aggregate or a window function. To change it for one sql_aggregate(), pass a copy of the builder. */
    const sql_aggregation *aggregation;

    /* The analyser's own. */
    struct sql_analyzer *analyzer;
    const char *script;
    size_t offset;
} sql_builder;

/* Completes a call whose arguments the signature has cast: checks them, and sets or changes the type, the arguments,
 * the template, the kernel, the option, the state, the flags or the spelling. To stand for another expression instead,
 * it ends with sql_become(). */
typedef serac_status sql_resolver(sql_builder *in, sql_expr *call, serac_error *error);

typedef struct sql_function {
    const char *names; /* in lower case, with a space between */

    /* Alternatives with " | " between them. The first that takes the arguments as they are wins, and else the first
     * that takes them after Spark's implicit casts. A parameter is
     *
     *     [name:] [const] type [? | ... | = default]
     *
     * where a name allows `name => value`, const demands a foldable argument and makes it an EXPR_CONSTANT, ? makes it
     * optional, ... takes any number (none too), and a default is a literal, which also shows in the column's name.
     * The types are boolean, tinyint, smallint, int, bigint, float, double, string, binary, date, time, timestamp,
     * timestamp_ntz and variant; the families integral, decimal, numeric, anytimestamp, yearmonth, daytime, calendar,
     * array, map, struct and any, which leave an argument's own type alone; array<string> and its like; and lambda.
     * a/b takes either, preferring a. After "->" stands the result: a type, or $1 for the first argument's. Without it,
     * the resolver or the expansion gives the type. */
    const char *signatures;

    /* A DuckDB expression, where one is exact for every input. $1 is the first argument, $* all of them, $T the
     * result's type, $T1 the first argument's, and $$ a dollar. It is put in brackets. If it has an argument twice and
     * that one is long or volatile, the kernel is used if there is one, and else the argument is bound to a variable
     * first. For an aggregate it is one call, such as "max($1)", to which DISTINCT, ORDER BY, FILTER and OVER are
     * added. */
    const char *duckdb;
    /* Runs when there is no template. It also folds constants, which then need no DuckDB. */
    sql_kernel *kernel;
    sql_resolver *resolve;
    /* In place of a template and a kernel: Spark SQL in which _1 is the first argument. It may call internal functions,
     * and the aggregates in it get the call's DISTINCT, FILTER and OVER. A resolver runs first. */
    const char *expansion;
    unsigned flags;
    int64_t option; /* for a kernel or a resolver that serves several functions */
    /* The column's name, if it is not the called name with the arguments in brackets: "($1 + $2)", "SQRT($*)". */
    const char *spelling;
} sql_function;

/* ---- The registry. Each table ends with an entry that has no names. */

/* NULL when Spark has no such function. `name` is in lower case. */
const sql_function *sql_function_find(const char *name);
/* Adds every name that users may call; false when memory ran out. */
bool sql_function_names(arena *arena, string_list *names);
/* Whether Spark has a function of that name that serac lacks. It is refused, never taken for one of DuckDB's. */
bool sql_function_is_missing(const char *name);

/* ---- Building expressions (sql/analyze). */

serac_status sql_constant(sql_builder *in, const data_type *type, value item, const sql_expr **constant,
                          serac_error *error);
/* Calls any function of the registry, as the user could. */
serac_status sql_call(sql_builder *in, const char *name, const sql_expr *const *args, size_t count,
                      const sql_expr **result, serac_error *error);
#define SQL_CALL(in, name, result, error, ...)                                                                         \
    sql_call((in), (name), (const sql_expr *const[]){__VA_ARGS__},                                                     \
             sizeof((const sql_expr *const[]){__VA_ARGS__}) / sizeof(void *), (result), (error))
/* Analyses Spark SQL in which _1 is the first of `args`, as for an expansion. */
serac_status sql_expand(sql_builder *in, const char *text, const sql_expr *const *args, size_t count,
                        const sql_expr **result, serac_error *error);
/* A call that is in no table, from a model with `name`, `type`, `args` (which are copied), `count` and a way to compute
 * it. It is folded if it can be. */
serac_status sql_build_call(sql_builder *in, const sql_expr *model, const sql_expr **result, serac_error *error);
/* One aggregate or window function of DuckDB's, with the builder's DISTINCT, FILTER, order and window. A function such
 * as avg of decimals is a scalar expression over several of these, and a rare one can be a kernel over "list($1)". */
serac_status sql_aggregate(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr *const *args,
                           size_t count, const sql_expr **result, serac_error *error);
/* Ends a resolver: the call is replaced by `other`, and keeps its own spelling. */
serac_status sql_become(sql_expr *call, const sql_expr *other);

/* The value of a foldable expression. DuckDB computes what has no kernel. */
serac_status sql_constant_value(sql_builder *in, const sql_expr *expr, value *item, serac_error *error);
/* Has `release` called on `resource`, such as a compiled pattern, when the statement ends, or now if this fails. */
serac_status sql_release_later(sql_builder *in, void (*release)(void *resource), void *resource, serac_error *error);

/* A lambda that the user wrote reaches a resolver as an EXPR_LAMBDA with no type, whose `option` counts its parameters.
 * The resolver makes variables, applies it to them or to expressions of them, and puts the lambda that DuckDB should
 * see in its place. In a template that one is `lambda a, b: body`. */
serac_status sql_variable(sql_builder *in, const data_type *type, const sql_expr **variable, serac_error *error);
serac_status sql_apply_lambda(sql_builder *in, const sql_expr *written, const sql_expr *const *args, size_t count,
                              const sql_expr **body, serac_error *error);
serac_status sql_lambda(sql_builder *in, const sql_expr *const *variables, size_t count, const sql_expr *body,
                        const sql_expr **lambda, serac_error *error);

/* The field at `position` of a struct. */
serac_status sql_struct_field(sql_builder *in, const sql_expr *record, size_t position, const sql_expr **result,
                              serac_error *error);

/* Ends a kernel whose result is the bytes that it appended to `row->text`. */
static inline serac_status sql_return_text(const sql_row *row, value *result)
{
    *result = VALUE_BYTES(buffer_slice(row->text));
    return SERAC_OK;
}

#endif
