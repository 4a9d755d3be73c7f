/* A JSON record as a flat list of nodes in document order. Ingest parses millions of small records a second and needs
 * the digits of each number as written, neither of which jansson gives. Nothing is copied but escaped strings. */
#ifndef SERAC_INGEST_JSON_TAPE_H
#define SERAC_INGEST_JSON_TAPE_H

#include "base/list.h"

typedef enum tape_kind {
    TAPE_NULL,
    TAPE_BOOLEAN,
    TAPE_INTEGER,
    TAPE_FRACTION, /* a number with a point or an exponent */
    TAPE_STRING,
    TAPE_ARRAY,
    TAPE_OBJECT,
} tape_kind;

/* The items of an array or object follow it: the first at `node + 1`, and each other at tape_after() the one before. */
typedef struct tape_node {
    tape_kind kind;
    uint32_t count; /* of items */
    uint32_t span;  /* nodes that it takes, with its own */
    slice key;      /* in an object */
    slice text;     /* a string without its quotes and escapes; anything else as it was written */
} tape_node;

typedef LIST(tape_node) json_tape; /* on the heap */

/* Replaces the tape's nodes, which refer to `record` and to `arena`. Malformed JSON is SERAC_INVALID. */
serac_status tape_parse(json_tape *tape, arena *arena, slice record, serac_error *error);

static inline const tape_node *tape_after(const tape_node *node)
{
    return node + node->span;
}

/* An object's member, or NULL, as it is when `node` is NULL or no object. */
const tape_node *tape_member(const tape_node *node, const char *key);

#endif
