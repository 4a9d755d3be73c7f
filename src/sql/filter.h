/* Conditions as filters: the predicates that prune files, and that are tested without DuckDB. */
#ifndef SERAC_SQL_FILTER_H
#define SERAC_SQL_FILTER_H

#include "base/context.h"
#include "expr/expression.h"

struct sql_environment;

/* Reads a filter as --where takes it, with Spark's meaning in UTC. Double quotes make a name, and a backslash in a
 * string is no escape. The unbound result does not refer to `text`. */
serac_status sql_filter_parse(serac_context *context, arena *arena, const char *text, const expression **filter,
                              serac_error *error);
/* The same in any time zone. With `is_spark`, quotes and backslashes are Spark's too. */
serac_status sql_filter_parse_in(const struct sql_environment *environment, arena *arena, const char *text,
                                 bool is_spark, const expression **filter, serac_error *error);

typedef struct sql_filter_reader {
    struct sql_analyzer *analyzer; /* computes the constants */
    const char *alias;             /* in a statement, what its table is called; else NULL */
    bool is_duckdb;                /* takes only literals, and does not give them Spark's casts */
} sql_filter_reader;

struct syntax_expr;

/* Gives an unbound filter. A condition that is more than a filter is SERAC_INVALID. */
serac_status sql_filter_read(const sql_filter_reader *reader, const struct syntax_expr *tree, const expression **filter,
                             serac_error *error);

#endif
