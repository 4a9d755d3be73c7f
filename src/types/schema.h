/* A table's schema: a struct type whose fields all have ids, indexed by id and by name. Immutable, in an arena. */
#ifndef SERAC_TYPES_SCHEMA_H
#define SERAC_TYPES_SCHEMA_H

#include "arrow/data_type.h"
#include "base/arena.h"
#include "base/error.h"

/* A field at any depth, and where it stands. */
typedef struct schema_column {
    const field *field;
    const struct schema_column *parent; /* NULL at the top */
    const char *path;                   /* dotted, as in "points.element.x" */
    const size_t *positions;            /* from the top down, for vector_descend() */
    size_t depth;                       /* the number of positions */
    bool repeated;                      /* it lies inside a list or a map */
    bool nullable;                      /* it is optional, or a field above it is */
} schema_column;

typedef struct schema {
    int32_t id;
    const data_type *type; /* a struct */
    const int32_t *identifier_ids;
    size_t identifier_count;
    int32_t highest_field_id;     /* 0 when there are no fields */
    const schema_column *columns; /* every field at every depth, each before its children */
    size_t column_count;
    const schema_column **by_id;
    const schema_column **by_path;
    const char *json; /* as a metadata file holds it, with members that serac does not know; or NULL */
} schema;

/* Indexes `type`, which is referred to, not copied. Refuses missing or repeated ids, repeated names, and identifier
 * fields that the spec forbids. */
serac_status schema_new(arena *arena, int32_t id, const data_type *type, const int32_t *identifier_ids,
                        size_t identifier_count, const schema **result, serac_error *error);
/* A deep copy under the id given. */
serac_status schema_copy(arena *arena, const schema *from, int32_t id, const schema **result, serac_error *error);

/* Each gives NULL when there is no such column. */
const schema_column *schema_find_id(const schema *schema, int32_t id);
/* By dotted path. An exact match wins over one that differs in case alone. The "element" of a list of structs and the
 * "value" of a map of structs may be left out. */
const schema_column *schema_find_name(const schema *schema, const char *path);
/* The same, but a missing column is SERAC_INVALID, and the message suggests the nearest name. */
serac_status schema_resolve(const schema *schema, const char *path, const schema_column **column, serac_error *error);

/* The same fields, docs, defaults and identifier fields, whatever the schema ids. */
bool schema_equal(const schema *a, const schema *b);
bool schema_is_identifier(const schema *schema, int32_t field_id);

/* The struct `type` with only the fields that `ids` name, in their own order, and the fields above them. A nested field
 * that is named is kept whole, as are a map's keys. */
serac_status type_select(arena *arena, const data_type *type, const int32_t *ids, size_t id_count,
                         const data_type **selected, serac_error *error);

/* A copy of `type` with new ids from `*last_id` + 1, which it advances. As in Java, the fields of a struct are numbered
 * before the fields inside them. A field whose path `reuse` has keeps its id there; `reuse` may be NULL. Names, docs
 * and defaults are shared with `type`. */
serac_status type_assign_ids(arena *arena, const data_type *type, const schema *reuse, int32_t *last_id,
                             const data_type **result, serac_error *error);

#endif
