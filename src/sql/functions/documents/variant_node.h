/* Reading the parts of a variant, whose bytes come from files and may be malformed. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_VARIANT_NODE_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_VARIANT_NODE_H

#include "arrow/variant.h"
#include "sql/analyze/expr.h"

typedef struct variant_node {
    variant_metadata metadata;
    slice key; /* in its object */
    slice encoded;
    int depth;
    /* A struct for an object and a list for an array, both without fields. A primitive has the type that Spark sees:
     * an integer is a long, and a decimal has no zeros after its last digit and no more precision than it needs. */
    data_type type;
    value item;                  /* of a primitive */
    variant_container container; /* otherwise */
} variant_node;

serac_status variant_root(const value *variant, variant_node *node, serac_error *error);
serac_status variant_child(const variant_node *parent, size_t index, variant_node *child, serac_error *error);
/* Moves to an object's member, if it has one of that key. */
serac_status variant_descend(variant_node *node, slice key, bool *is_found, serac_error *error);

/* As sql_cast_from_variant(). `to` may be a variant too. */
serac_status variant_convert(const sql_environment *environment, arena *arena, const data_type *to, bool tries,
                             const variant_node *node, value *result, serac_error *error);

#endif
