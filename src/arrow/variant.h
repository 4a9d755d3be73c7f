/* The binary encoding of variants, which is Parquet's: a metadata string that lists keys, and a value string.
 * Parsing gives false for malformed bytes, and copies nothing. */
#ifndef SERAC_ARROW_VARIANT_H
#define SERAC_ARROW_VARIANT_H

#include "arrow/value.h"
#include "base/buffer.h"
#include "base/hash_map.h"

/* The two low bits of a value's first byte. */
typedef enum variant_basic_type {
    VARIANT_PRIMITIVE,
    VARIANT_SHORT_STRING,
    VARIANT_OBJECT,
    VARIANT_ARRAY,
} variant_basic_type;

/* The six high bits, for a primitive. */
typedef enum variant_primitive_type {
    VARIANT_NULL,
    VARIANT_TRUE,
    VARIANT_FALSE,
    VARIANT_INT8,
    VARIANT_INT16,
    VARIANT_INT32,
    VARIANT_INT64,
    VARIANT_DOUBLE,
    VARIANT_DECIMAL4,
    VARIANT_DECIMAL8,
    VARIANT_DECIMAL16,
    VARIANT_DATE,
    VARIANT_TIMESTAMPTZ,
    VARIANT_TIMESTAMP,
    VARIANT_FLOAT,
    VARIANT_BINARY,
    VARIANT_STRING,
    VARIANT_TIME,
    VARIANT_TIMESTAMPTZ_NS,
    VARIANT_TIMESTAMP_NS,
    VARIANT_UUID,
} variant_primitive_type;

/* Unsigned little-endian numbers of 1 to 4 bytes each. */
typedef struct variant_numbers {
    const uint8_t *data;
    size_t width;
} variant_numbers;

/* header | count | count + 1 offsets | the keys' bytes */
typedef struct variant_metadata {
    size_t count;
    variant_numbers offsets;
    slice keys;
} variant_metadata;

/* header | count | an object's key ids, in the order of the keys | count + 1 offsets | the items */
typedef struct variant_container {
    bool is_object;
    size_t count;
    variant_numbers ids;
    variant_numbers offsets;
    slice items;
} variant_container;

bool variant_metadata_parse(slice bytes, variant_metadata *metadata);
bool variant_metadata_key(const variant_metadata *metadata, size_t id, slice *key);

/* Also false for a value that is no object or array. */
bool variant_container_parse(slice encoded, variant_container *container);
/* The exact bytes of an item, and for an object its key's id. */
bool variant_container_item(const variant_container *container, size_t index, uint32_t *id, slice *item);

/* Gives a primitive as a value of the like Iceberg type. A decimal has the largest precision. */
bool variant_primitive_parse(slice encoded, data_type *type, value *item);

/* Appends a variant as JSON; false when its bytes are malformed. */
bool variant_append_json(buffer *out, slice metadata, slice encoded);

/* Appends a primitive, held as a value of the like Iceberg type. `scale` is for decimals. */
void variant_append_primitive(buffer *out, variant_primitive_type type, int32_t scale, value item);
/* The same in the narrowest encoding that holds the value, which may be null. */
void variant_append_value(buffer *out, const data_type *type, value item);

typedef struct variant_item {
    slice key; /* in an object */
    uint32_t id;
    size_t offset; /* from the first item */
} variant_item;

/* Makes the encoded items that `out` holds from `start` into an object, sorting `items`, or into an array. */
void variant_close_container(buffer *out, size_t start, bool is_object, variant_item *items, size_t count);

/* Builds a variant with metadata of its own. Set the arena, and append the value to `out`. */
typedef struct variant_builder {
    arena *arena;
    hash_map keys; /* in the order of their ids */
    buffer out;
} variant_builder;

/* Sets an item's id from its key; false when memory ran out. */
bool variant_builder_add_key(variant_builder *builder, variant_item *item);
/* As variant_close_container(). An object that repeats a key is SERAC_INVALID. */
serac_status variant_builder_close(variant_builder *builder, size_t start, bool is_object, variant_item *items,
                                   size_t count, serac_error *error);
/* Frees the builder. If `status`, the outcome of building, is SERAC_OK, gives the variant in the arena. */
serac_status variant_builder_finish(variant_builder *builder, serac_status status, value *item, serac_error *error);

#endif
