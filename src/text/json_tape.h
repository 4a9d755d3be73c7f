/* JSON records as a flat list of nodes in document order. Loads and ingests parse millions of small records a second,
 * and need each number and each nested value as it was written, which a tree of values does not keep. */
#ifndef SERAC_TEXT_JSON_TAPE_H
#define SERAC_TEXT_JSON_TAPE_H

#include "base/buffer.h"
#include "base/list.h"

#define TAPE_SHORT_DIGITS 18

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
    /* A short number has no exponent, is not -0 and has at most TAPE_SHORT_DIGITS, of which `places` follow the point.
     */
    bool is_short;
    uint8_t places;
    int64_t digits;
    slice key;  /* in an object */
    slice text; /* a string without its quotes and escapes; anything else as it was written */
} tape_node;

/* A zeroed struct is ready to use. */
typedef struct json_tape {
    LIST(tape_node) nodes;
    buffer text;
} json_tape;

/* Replaces the tape's nodes, which refer to the tape and to `arena`. Malformed JSON is SERAC_INVALID. */
serac_status tape_parse(json_tape *tape, arena *arena, slice record, serac_error *error);
/* Adds the nodes of the value at `*at`, without copying its text, and moves past it and the spaces after it. The text
 * ends in a zero byte, which BUFFER_PADDING readable bytes follow, and the caller checks that it is UTF-8. After a
 * failure `*at` is the place of the fault, and no node was added. */
serac_status tape_append(json_tape *tape, arena *arena, const uint8_t **at, serac_error *error);
void tape_free(json_tape *tape);

static inline const tape_node *tape_after(const tape_node *node)
{
    return node + node->span;
}

/* An object's member, or NULL, as it is when `node` is NULL or no object. */
static inline const tape_node *tape_member(const tape_node *node, const char *key)
{
    if (!node || node->kind != TAPE_OBJECT)
        return NULL;
    for (const tape_node *item = node + 1; item < tape_after(node); item = tape_after(item)) {
        if (slice_equal(item->key, slice_from_string(key)))
            return item;
    }
    return NULL;
}

#endif
