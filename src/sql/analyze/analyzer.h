/* The analyser's state, and what the files of this folder call in each other. */
#ifndef SERAC_SQL_ANALYZE_ANALYZER_H
#define SERAC_SQL_ANALYZE_ANALYZER_H

#include <strings.h>

#include "sql/analyze/analyze.h"

/* When a name is both an input column and an alias of the select list. */
typedef enum alias_rule {
    ALIASES_LATERAL,    /* the select list: the column wins, and an alias is no argument of an aggregate */
    ALIASES_LAST,       /* GROUP BY and QUALIFY: the column wins */
    ALIASES_UNLESS_KEY, /* HAVING: the alias wins, but in an aggregate or over a grouping key */
    ALIASES_FIRST,      /* ORDER BY: the alias wins, but in an aggregate */
} alias_rule;

/* The names that an expression can see in its own query. */
typedef struct name_scope {
    const sql_outputs *columns;
    const sql_outputs *aliases;
    alias_rule rule;
    const sql_exprs *keys;
    const syntax_select *select; /* for its named windows */
    bool in_aggregate;
    const sql_outputs *variables;  /* of the innermost lambda */
    const struct name_scope *base; /* the scope around that lambda */
} name_scope;

/* A subquery, and its references to the query around it. As in Spark, it sees only the one directly around it. */
typedef struct correlation {
    const name_scope *outer;
    size_t first_id; /* attributes with a lower number are outside it */
    sql_exprs references;
    struct correlation *enclosing;
} correlation;

typedef struct common_table {
    const char *name;
    sql_plan *definition;
    sql_outputs outputs;
    const struct common_table *next;
} common_table;

/* The text that is being analysed: the statement's own, or that of a view, a function or an expansion. */
typedef struct text_context {
    const char *script; /* NULL for the statement's */
    const sql_view_body *body;
    const common_table *tables;
    correlation *subquery;

    sql_outputs parameters;
    const correlation *parameters_level; /* the subquery in which their values were analysed */
    const sql_builder *expansion;        /* the call that the text stands for, which errors then point at */
} text_context;

struct sql_analyzer {
    arena *arena;
    sql_query *query; /* NULL without a session */
    const sql_environment *environment;
    const char *own_text;
    text_context text;
    size_t next_id;
    size_t depth;
    const syntax_expr *generator_site; /* the one call that may be a generator */
    uint64_t scanned_rows;             /* of all tables and ranges so far, where that is known */
    sql_exprs time_windows;            /* for each window(), the array of its windows and then its column */
    const char *extension;
    const char *temporary;
    sql_resources own_resources;
};

/* fail(), with the place marked. */
#define fail_at(analyzer, offset, error, status, ...)                                                                  \
    (error_set((error), (status), __VA_ARGS__), (void)mark_at((analyzer), (offset), (status), (error)),                \
     (serac_status)(status))
serac_status mark_at(sql_analyzer *analyzer, size_t offset, serac_status status, serac_error *error);

static inline bool is_same_name(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

/* A scan reads only the columns that some expression or operator has used. */
static inline void note_use(const sql_expr *expr)
{
    if (expr->kind == EXPR_COLUMN)
        expr->column->is_used = true;
}

/* ---- analyzer.c */

/* Counts a level of recursion, which the caller leaves with `analyzer->depth--`. */
serac_status enter_level(sql_analyzer *analyzer, size_t offset, serac_error *error);
serac_status need_session(sql_analyzer *analyzer, size_t offset, const char *what, serac_error *error);
/* The expression's name, cut to fit, for messages. */
short_text expr_text(const sql_analyzer *analyzer, const sql_expr *expr);
serac_status expr_name(const sql_analyzer *analyzer, const sql_expr *expr, const char **name, serac_error *error);

/* ---- build.c */

/* Fills in what a node holds, its size and its depth, from its children. */
serac_status complete_node(sql_expr *node, serac_error *error);
/* Completes a call, and folds it if it can be. */
serac_status finish_call(sql_builder *in, sql_expr *call, serac_error *error);
/* A copy that is spelled otherwise. With no `args` the pattern is plain text. */
serac_status respell(arena *arena, const sql_expr **expr, sql_spelling spelling, serac_error *error);
/* A call of one argument by a template. */
serac_status wrap_in_template(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr **expr,
                              serac_error *error);

typedef serac_status expr_mapper(void *argument, const sql_expr **expr, serac_error *error);
/* Replaces each child, an aggregate's filter and keys too, in a copy of the node. */
serac_status map_children(arena *arena, const sql_expr **expr, expr_mapper *map, void *argument, serac_error *error);
/* Adds each column that the expression refers to, but for lambdas' variables. */
serac_status collect_columns(arena *arena, const sql_expr *expr, sql_exprs *columns, serac_error *error);
bool holds_variable(const sql_expr *expr);
/* The position of an equal expression, or -1. */
ptrdiff_t find_equal(const sql_exprs *exprs, const sql_expr *expr);

/* ---- names.c */

serac_status resolve_name(sql_analyzer *analyzer, const name_scope *scope, const sql_name *name, size_t offset,
                          const sql_expr **expr, serac_error *error);
/* Finds a name of one part; `*found` is NULL when there is none. */
serac_status find_output(sql_analyzer *analyzer, const sql_outputs *outputs, const char *name, size_t offset,
                         const sql_output **found, serac_error *error);
serac_status expand_star(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *star, sql_outputs *outputs,
                         serac_error *error);
/* expr.name, for a struct, an array of structs or a map. */
serac_status extract_field(sql_builder *in, const char *name, const sql_expr **expr, serac_error *error);
serac_status build_struct(sql_builder *in, const sql_outputs *fields, const sql_expr **record, serac_error *error);
/* Whether the column belongs to a query around the present subquery. */
bool is_outer_column(const sql_analyzer *analyzer, const sql_expr *column);
/* Notes that `level` uses an expression of the query around it. One with an aggregate is replaced by a column. */
serac_status reach_outward(sql_analyzer *analyzer, correlation *level, const sql_expr **expr, serac_error *error);

/* ---- expression.c */

serac_status analyze_expr(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                          const sql_expr **expr, serac_error *error);
/* Refuses an expression that holds any of `forbidden`, as one that cannot stand in `clause`. */
serac_status forbid(sql_analyzer *analyzer, const sql_expr *expr, unsigned forbidden, const char *clause, size_t offset,
                    serac_error *error);
serac_status analyze_predicate(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                               unsigned forbidden, const char *clause, const sql_expr **condition, serac_error *error);
/* The value of a foldable expression that is not null. */
serac_status analyze_constant(sql_analyzer *analyzer, const syntax_expr *tree, const char *what,
                              const sql_expr **constant, serac_error *error);
/* The name that IDENTIFIER(...) stands for. */
serac_status analyze_identifier(sql_analyzer *analyzer, const syntax_expr *call, sql_name *name, serac_error *error);
/* The name of the column that a select item without an alias gives. */
serac_status item_name(sql_analyzer *analyzer, const syntax_expr *tree, const sql_expr *expr, const char **name,
                       serac_error *error);

/* ---- call.c */

typedef struct call_arguments {
    sql_exprs values;
    const char **names; /* NULL when all are given by position */
} call_arguments;

serac_status analyze_call(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                          const sql_expr **expr, serac_error *error);
serac_status analyze_arguments(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                               bool takes_lambdas, call_arguments *arguments, serac_error *error);
/* Adds a parameter of `text`. If that names a costly value twice and `bindings` is set, the parameter is a variable,
 * and `bindings` gets the variable and its value. */
serac_status bind_parameter(sql_builder *in, const char *text, sql_output parameter, sql_outputs *parameters,
                            sql_exprs *bindings, serac_error *error);
/* Wraps `*body` so that each variable of `bindings` has its value. */
serac_status apply_bindings(sql_builder *in, const sql_exprs *bindings, const sql_expr **body, serac_error *error);
/* The function of Spark's that a call names, or NULL. */
const sql_function *find_builtin(const sql_analyzer *analyzer, const syntax_expr *call);

/* ---- aggregate_call.c */

/* Analyses what follows an aggregate's arguments. `flags` are its function's. */
serac_status analyze_aggregation(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                                 unsigned flags, const sql_aggregation **result, serac_error *error);
/* Adds DISTINCT, FILTER and OVER to the call's spelling. */
serac_status spell_aggregation(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree, unsigned flags,
                               const sql_aggregation *aggregation, const sql_expr **call, serac_error *error);
/* Appends a key to sort by, unless it is a constant. */
serac_status add_sort_key(sql_builder *in, const syntax_order *written, const sql_expr *key, sql_sort_keys *keys,
                          serac_error *error);

/* ---- input_order.c */

/* Sorts the rows of a correlated subquery, which a LIMIT is about to cut, in the order in which they came. */
serac_status order_correlated_limit(sql_analyzer *analyzer, sql_plan **plan, serac_error *error);
/* Makes each of `windows` take tied rows in the order in which `*plan` gives them, where that is cheap. */
serac_status break_window_ties(sql_analyzer *analyzer, sql_exprs *windows, sql_plan **plan, serac_error *error);

/* ---- routine.c */

const sql_routine *find_routine(sql_analyzer *analyzer, const sql_name *name);
serac_status call_routine(sql_builder *in, const sql_routine *routine, const call_arguments *arguments,
                          const sql_expr **expr, serac_error *error);
serac_status call_table_routine(sql_builder *in, const sql_routine *routine, const call_arguments *arguments,
                                sql_rowset *rowset, serac_error *error);

/* ---- subquery.c */

serac_status analyze_subquery(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree, bool negated,
                              const sql_expr **expr, serac_error *error);
/* Simplifies the IN subqueries that a filter's outcome depends on directly, where null and false are the same. */
serac_status relax_subqueries(arena *arena, const sql_expr **condition, serac_error *error);
/* Refuses the references to the outer query that Spark cannot decorrelate. */
serac_status check_correlation(sql_analyzer *analyzer, const correlation *level, const sql_plan *plan,
                               serac_error *error);
/* Refuses a recursive term that reads its own definition where Spark cannot. */
serac_status check_recursive_term(const sql_plan *term, const sql_plan *definition, serac_error *error);
/* Refuses a subquery in a join's condition that reads both sides. The right side's attributes start at `right_id`. */
serac_status check_join_subqueries(const sql_expr *condition, size_t right_id, serac_error *error);
/* Whether an IN or EXISTS subquery stands anywhere in the expression. */
bool holds_subquery_test(const sql_expr *expr);
/* Spark moves NOT down to an IN subquery, which then heeds nulls. Gives NULL when `tree` has none among its AND, OR and
 * NOT. */
serac_status push_negation(arena *arena, const syntax_expr *negation, const syntax_expr **pushed, serac_error *error);

/* ---- duckdb_names.c: what Spark lacks and DuckDB has. */

serac_status call_duckdb_function(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                                  const sql_expr **expr, serac_error *error);
/* A table function or a file. */
serac_status scan_duckdb_span(sql_analyzer *analyzer, sql_span span, const char *name, sql_rowset *rowset,
                              serac_error *error);
serac_status scan_duckdb_view(sql_analyzer *analyzer, const sql_reference *reference, sql_rowset *rowset,
                              serac_error *error);
/* The value with the field names and the variants that DuckDB's own functions expect. */
serac_status export_to_duckdb(sql_builder *in, const sql_expr **expr, serac_error *error);

/* ---- rowset.c */

/* Counts rows that the query reads; `count` is negative when their number is unknown. */
void note_scanned_rows(sql_analyzer *analyzer, sql_plan *leaf, int64_t count);

/* Each puts an operator on top of `*plan`. */
serac_status add_operator(sql_analyzer *analyzer, sql_plan model, sql_plan **plan, serac_error *error);
serac_status add_filter(sql_analyzer *analyzer, const sql_expr *condition, sql_plan **plan, serac_error *error);
/* Adds a column to the plan, and replaces `*expr` by it. */
serac_status add_column(sql_analyzer *analyzer, const sql_expr **expr, sql_plan **plan, serac_error *error);
/* Adds `*expr` to a projection or an aggregate that is being built, and replaces it by its column. */
serac_status project_expr(sql_analyzer *analyzer, sql_plan *model, const sql_expr **expr, serac_error *error);
/* Drops the hidden outputs, and makes the others exactly the columns of the plan. */
serac_status settle_outputs(sql_analyzer *analyzer, sql_rowset *rowset, serac_error *error);
/* Makes a column of the plan, and an output, for each field. */
serac_status add_leaf_columns(sql_analyzer *analyzer, const data_type *row_type, sql_plan *plan, sql_rowset *rowset,
                              serac_error *error);
/* `columns` may be empty, to keep the names. */
serac_status apply_alias(sql_analyzer *analyzer, const char *alias, const string_list *columns, size_t offset,
                         sql_rowset *rowset, serac_error *error);
serac_status need_orderable(sql_analyzer *analyzer, const sql_expr *expr, const char *what, size_t offset,
                            serac_error *error);

/* ---- Relations: query.c, select.c, order.c, join.c, table.c, table_function.c and pivot.c. */

serac_status analyze_select(sql_analyzer *analyzer, const syntax_relation *tree, const syntax_relation *order,
                            sql_rowset *rowset, serac_error *error);
/* A key of GROUP BY or ORDER BY, where a bare integer is a position among `items`. */
serac_status analyze_key(sql_analyzer *analyzer, const name_scope *scope, const sql_outputs *items,
                         const syntax_expr *tree, const char *clause, const sql_expr **key, serac_error *error);
/* Whether it is the word ALL, and none of `columns` has that name. */
bool is_keyword_all(const syntax_expr *tree, const sql_outputs *columns);
/* The keys of ORDER BY. The scope's aliases are the query's outputs. */
serac_status analyze_order(sql_analyzer *analyzer, const name_scope *scope, const syntax_relation *order,
                           sql_sort_keys *keys, serac_error *error);
serac_status analyze_join(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset, serac_error *error);
serac_status analyze_table(sql_analyzer *analyzer, const sql_name *name, const syntax_travel *travel, size_t offset,
                           sql_rowset *rowset, serac_error *error);
serac_status analyze_values(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                            serac_error *error);
serac_status analyze_table_function(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                    serac_error *error);
serac_status analyze_lateral_view(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                  serac_error *error);
/* Casts one column of a table of expressions, which lie row after row, to its common type. */
serac_status unify_cells(sql_builder *in, sql_exprs *cells, size_t width, size_t position, const char *clause,
                         serac_error *error);
/* Turns an array of structs into the call that unnests it. */
serac_status unnest_rows(sql_builder *in, bool is_outer, const sql_expr **rows, serac_error *error);
/* Adds an output for each field of a generator's column, under `names` if there are any. */
serac_status add_generated_outputs(sql_builder *in, const sql_expr *column, const string_list *names,
                                   sql_outputs *outputs, serac_error *error);
serac_status analyze_pivot(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset, serac_error *error);
serac_status analyze_unpivot(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                             serac_error *error);

/* ---- grouping.c */

/* An aggregation while the expressions above it are rewritten to read its columns. */
typedef struct grouping {
    sql_analyzer *analyzer;
    sql_exprs keys;    /* as they were written */
    sql_plan computed; /* the projection of those that are no plain columns */
    sql_plan aggregate;
    size_t input_end;  /* the input's attributes have lower numbers */
    bool in_condition; /* HAVING is being rewritten */
} grouping;

/* `items` are the select list's, for positions and for GROUP BY ALL. */
serac_status grouping_read_keys(grouping *groups, const name_scope *scope, const sql_outputs *items,
                                const syntax_select *select, serac_error *error);
/* A call of grouping(), or of grouping_id(), which grouping_rewrite() completes. */
serac_status build_grouping(sql_builder *in, bool is_id, const sql_exprs *args, const sql_expr **expr,
                            serac_error *error);
serac_status grouping_add_key(grouping *groups, const sql_expr *key, size_t *position, serac_error *error);
/* An expr_mapper, for a grouping. Refuses a column that is neither a key nor in an aggregate. */
serac_status grouping_rewrite(void *argument, const sql_expr **expr, serac_error *error);
/* Turns -0.0 into 0.0, at any depth, in a value that rows are grouped by. */
serac_status normalize_key(sql_analyzer *analyzer, const sql_expr **key, serac_error *error);
serac_status grouping_finish(grouping *groups, sql_plan **plan, serac_error *error);

#endif
