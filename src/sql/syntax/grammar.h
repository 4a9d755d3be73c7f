/* What the files of the parser share. It is recursive descent, and decides by looking ahead, so it reads each token
 * once. Nearly all of Spark's keywords may also be names; what follows one tells which it is. */
#ifndef SERAC_SQL_SYNTAX_GRAMMAR_H
#define SERAC_SQL_SYNTAX_GRAMMAR_H

#include "sql/syntax/tree.h"

typedef struct grammar {
    sql_parser *in;
    serac_error *error;
    size_t depth; /* of the node that is being read */
    size_t reach; /* the depth of the deepest node below it so far */
} grammar;

/* Around the reading of a child. `*outer` is for grammar_leave(). */
serac_status grammar_enter(grammar *g, size_t *outer);
void grammar_leave(grammar *g, size_t outer);
/* Counts a node that is put above all that was read since grammar_enter(), as each link of a chain is. */
serac_status grammar_wrap(grammar *g);

#define grammar_refuse(g, what)                                                                                        \
    sql_fail_at((g)->in, (g)->in->at, (g)->error, SERAC_UNSUPPORTED, "%s is not supported", (what))

/* Whether a keyword is followed by what can only follow a name. */
bool grammar_stands_alone(const sql_token *token);
/* Whether a word ends the expression or the table before it, and so is no alias. */
bool grammar_starts_clause(const sql_token *token);
/* Whether a query starts here, perhaps in brackets of its own. */
bool grammar_starts_query(const sql_token *token);
/* Passes DISTINCT or ALL, and says whether it was DISTINCT. */
bool grammar_accept_distinct(grammar *g);

/* ---- Building. */

serac_status grammar_node(grammar *g, syntax_expr_kind kind, const sql_token *token, syntax_expr **node);
serac_status grammar_string(grammar *g, const sql_token *token, const char *text, const syntax_expr **node);
/* `right` may be NULL, and `left` too. */
serac_status grammar_operator(grammar *g, const sql_token *token, const char *name, const syntax_expr *left,
                              const syntax_expr *right, syntax_expr **call);
serac_status grammar_add(grammar *g, syntax_exprs *list, const syntax_expr *item);
/* Puts a relation above `*relation`, which may be NULL, and in its place. */
serac_status grammar_stack(grammar *g, syntax_relation_kind kind, const sql_token *token, syntax_relation **relation);

/* ---- Expressions. */

typedef serac_status expression_rule(grammar *g, syntax_expr **expr);

serac_status grammar_expression(grammar *g, syntax_expr **expr);
/* Without AND, OR, NOT, IN, LIKE and the other predicates. */
serac_status grammar_value(grammar *g, syntax_expr **expr);
/* With any alias. */
serac_status grammar_named(grammar *g, syntax_expr **expr);
serac_status grammar_primary(grammar *g, syntax_expr **expr);
/* A name of one part or more. */
serac_status grammar_name(grammar *g, syntax_expr **expr);
/* `*expr` is NULL when no constant comes next. */
serac_status grammar_constant(grammar *g, syntax_expr **expr);
/* Makes a call of a name that a bracket follows. */
serac_status grammar_call(grammar *g, syntax_expr *call);
serac_status grammar_window(grammar *g, syntax_window **window);
serac_status grammar_orders(grammar *g, syntax_orders *orders);

/* Appends what `rule` reads: once, one or more times with commas between, or the same in brackets. */
serac_status grammar_one(grammar *g, expression_rule *rule, syntax_exprs *list);
serac_status grammar_list(grammar *g, expression_rule *rule, syntax_exprs *list);
serac_status grammar_bracketed(grammar *g, expression_rule *rule, syntax_exprs *list);
/* Reads an expression into `*expr` if `keywords` come next. */
serac_status grammar_clause(grammar *g, const char *keywords, const syntax_expr **expr);

/* ---- Relations. Those that add to one take it in `*relation`. */

serac_status grammar_query(grammar *g, syntax_relation **relation);
serac_status grammar_bracketed_query(grammar *g, const syntax_relation **query);
/* A SELECT of `input`, which may be NULL, with no items yet. */
serac_status grammar_new_select(grammar *g, syntax_relation **relation, syntax_select **select);
serac_status grammar_add_star(grammar *g, syntax_select *select, syntax_expr **star);
serac_status grammar_select_items(grammar *g, syntax_select *select);
serac_status grammar_named_windows(grammar *g, syntax_select *select);
serac_status grammar_set_operation(grammar *g, bool takes_intersections, syntax_relation **relation);
/* ORDER BY, LIMIT and their like. */
serac_status grammar_organization(grammar *g, syntax_relation **relation);
serac_status grammar_pipe_operator(grammar *g, syntax_relation **relation);

serac_status grammar_from(grammar *g, syntax_relation **relation);
serac_status grammar_table(grammar *g, syntax_relation **relation);
serac_status grammar_values(grammar *g, syntax_relation **relation);
serac_status grammar_sample(grammar *g, syntax_relation **relation);
serac_status grammar_lateral_views(grammar *g, syntax_relation **relation);
/* One join, PIVOT or UNPIVOT, if one comes next. */
serac_status grammar_extension(grammar *g, syntax_relation **relation);

#endif
