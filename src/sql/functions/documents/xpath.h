/* XPath 1.0, without variables and namespaces: a name matches an element whatever its prefix, except that in Java
 * //name with no predicate matches only those that have none. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_XPATH_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_XPATH_H

#include "base/list.h"
#include "sql/functions/documents/xml_tree.h"

/* The four that go backwards come first. */
typedef enum xpath_axis {
    AXIS_ANCESTOR,
    AXIS_ANCESTOR_OR_SELF,
    AXIS_PRECEDING,
    AXIS_PRECEDING_SIBLING,
    AXIS_ATTRIBUTE,
    AXIS_CHILD,
    AXIS_DESCENDANT,
    AXIS_DESCENDANT_OR_SELF,
    AXIS_FOLLOWING,
    AXIS_FOLLOWING_SIBLING,
    AXIS_PARENT,
    AXIS_SELF,
} xpath_axis;

typedef enum xpath_operation {
    XPATH_NUMBER,
    XPATH_STRING,
    XPATH_ROOT,
    XPATH_CONTEXT,
    XPATH_STEP,   /* from each node of the first operand; the others are predicates */
    XPATH_FILTER, /* the first operand, by the predicates that are the others */
    XPATH_CALL,   /* of the function or the operator that `text` names */
} xpath_operation;

typedef struct xpath_expr {
    xpath_operation operation;
    LIST(const struct xpath_expr *) operands;
    int depth;
    double number;
    const char *text; /* in a step, the name that a node must have, or NULL */
    bool counts_prefix;
    xpath_axis axis;
    unsigned kinds; /* in a step, a bit for each xml_kind that it takes */
} xpath_expr;

typedef enum xpath_type {
    XPATH_NODES,
    XPATH_TRUTH,
    XPATH_REAL,
    XPATH_TEXT,
} xpath_type;

typedef LIST(const xml_part *) xpath_nodes;

typedef struct xpath_value {
    xpath_type type;
    xpath_nodes nodes; /* in document order */
    double number;     /* 0 or 1 for a truth */
    slice text;
} xpath_value;

serac_status xpath_parse(arena *arena, slice text, const xpath_expr **path, serac_error *error);
/* Converts the result to `type`. Nothing converts to nodes. */
serac_status xpath_evaluate(arena *arena, const xpath_expr *path, const xml_part *document, xpath_type type,
                            xpath_value *result, serac_error *error);

/* What an expression is evaluated for. */
typedef struct xpath_context {
    arena *arena;
    const xml_part *document;
    const xml_part *node;
    size_t position;
    size_t size;
} xpath_context;

serac_status xpath_convert(arena *arena, xpath_value *item, xpath_type type, serac_error *error);
/* Calls a function, or an operator other than "and", "or" and "|". */
serac_status xpath_call(const xpath_context *context, const char *name, xpath_value *args, size_t count,
                        xpath_value *result, serac_error *error);

#endif
