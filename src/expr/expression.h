/* Predicates on rows. An expression is an immutable tree in an arena, with SQL's meaning: a comparison with a null is
 * never true, even under NOT; NaN equals itself and is greater than every number; -0.0 equals 0.0.
 *
 * An expression is built or parsed unbound, and bound to a row type before anything tests it. */
#ifndef SERAC_EXPR_EXPRESSION_H
#define SERAC_EXPR_EXPRESSION_H

#include "arrow/value.h"
#include "base/list.h"

typedef enum expression_kind {
    EXPRESSION_TRUE,
    EXPRESSION_FALSE,
    EXPRESSION_AND,
    EXPRESSION_OR,
    EXPRESSION_NOT, /* unbound only */
    /* The rest are predicates on one field. First those with no literal, */
    EXPRESSION_IS_NULL,
    EXPRESSION_NOT_NULL,
    EXPRESSION_IS_NAN,
    EXPRESSION_NOT_NAN,
    /* with one, */
    EXPRESSION_LT,
    EXPRESSION_LT_EQ,
    EXPRESSION_GT,
    EXPRESSION_GT_EQ,
    EXPRESSION_EQ,
    EXPRESSION_NOT_EQ,
    EXPRESSION_STARTS_WITH,
    EXPRESSION_NOT_STARTS_WITH,
    /* and with any number. */
    EXPRESSION_IN,
    EXPRESSION_NOT_IN,
} expression_kind;

/* A constant of any primitive type, which binding converts to its field's. A string is its bytes to a binary
 * field, and otherwise converts as value_parse() reads. */
typedef struct literal {
    const data_type *type;
    value item;
    /* Applies Spark's casts. A number that is compared with a float, or a string that is compared with a decimal, is
     * read as a double. A string that is compared with an integer must be a whole number. */
    bool has_spark_casts;
} literal;

typedef struct expression {
    expression_kind kind;

    /* AND and OR have two or more, NOT has one. */
    const struct expression *const *children;
    size_t child_count;

    /* A predicate names its field by id or, while unbound and when that is FIELD_NO_ID, by a path of names. */
    int32_t field_id;
    const char *const *path; /* once bound, one dotted name */
    size_t path_length;

    const literal *literals;     /* unbound */
    const data_type *type;       /* of the field; NULL until bound */
    const value *values;         /* bound: of `type`, never null, NaN or -0.0, ascending and distinct */
    size_t value_count;          /* of either */
    const struct value_set *set; /* bound: an index of the values of IN and NOT IN */
} expression;

static inline bool expression_is_predicate(const expression *filter)
{
    return filter->kind >= EXPRESSION_IS_NULL;
}

/* Whether a filter, which may be NULL for none, keeps every row. */
static inline bool expression_is_true(const expression *filter)
{
    return !filter || filter->kind == EXPRESSION_TRUE;
}

/* ---- Building. Each gives NULL when memory ran out or an operand is NULL, so a caller checks once, at the end. Arrays
 * are copied; the strings, types and operands that they point to are not. Constants fold away, and AND and OR take in
 * operands of their own kind. They keep bound operands bound, but for expression_not(). */

const expression *expression_constant(bool truth);
const expression *expression_and(arena *arena, const expression *left, const expression *right);
const expression *expression_or(arena *arena, const expression *left, const expression *right);
/* AND or OR of any number of operands: use it for long chains. */
const expression *expression_join(arena *arena, expression_kind kind, const expression *const *operands, size_t count);
const expression *expression_not(arena *arena, const expression *operand);

/* Unbound predicates. `literals` may hold nulls. A path of one name with dots in it also finds a nested field. */
const expression *expression_on_path(arena *arena, expression_kind kind, const char *const *path, size_t path_length,
                                     const literal *literals, size_t count);
const expression *expression_on_id(arena *arena, expression_kind kind, int32_t field_id, const literal *literals,
                                   size_t count);

/* ---- Binding. */

/* Resolves each field in `row_type`, a struct, through structs at any depth; converts literals, exactly (for an int,
 * x < 2.5 becomes x <= 2); pushes NOT to the leaves; and folds what the types decide. `filter` may be NULL, which gives
 * TRUE, or already bound, to any version of the schema. The result is a deep copy in `arena`: it refers to neither
 * argument. An unknown column or an unfit literal is SERAC_INVALID. */
serac_status expression_bind(arena *arena, const expression *filter, const data_type *row_type,
                             const expression **bound, serac_error *error);

/* A bound predicate of `kind` on the field of `model`, a bound predicate, with values of its type in any order, none
 * null or NaN. Their bytes are not copied. NULL when memory ran out. */
const expression *expression_like(arena *arena, const expression *model, expression_kind kind, const value *values,
                                  size_t count);

/* ---- Inspecting. */

typedef LIST(int32_t) field_id_list;

/* Adds the ids of the fields that a bound filter tests and that `ids` lacks; false when memory ran out. */
bool expression_field_ids(arena *arena, const expression *bound, field_id_list *ids);

/* The kind that holds where `kind` is false: GT_EQ for LT, OR for AND. Not for NOT. */
expression_kind expression_kind_negate(expression_kind kind);
/* The comparison with its operands swapped: GT for LT. */
expression_kind expression_kind_mirror(expression_kind kind);

#endif
