/* A compact form for rows that wait to be written. It holds no pointers, so it goes to a spill file as it is.
 *
 *     packed_column for each vector of the type, depth first | their arrays, each aligned to 8 bytes
 *
 * Numbers are stored as their distance from the least, in 0, 1, 2, 4 or 8 bytes. Strings that came with a small
 * dictionary, or are only a few, become codes, of one dictionary that all packed rows of the column share. */
#ifndef SERAC_DATA_WRITE_BUFFER_PACKED_ROWS_H
#define SERAC_DATA_WRITE_BUFFER_PACKED_ROWS_H

#include "data/write/buffer/shared_dictionary.h"

typedef enum packed_form {
    PACKED_NOTHING, /* unknown and structs */
    PACKED_NUMBERS, /* `width` bytes above `base`; booleans and the bits of floats too */
    PACKED_CODES,   /* likewise, into the shared dictionary */
    PACKED_RAW,     /* values as a vector holds them */
    PACKED_RANGES,  /* `offsets` into `data`, or into the children of a list */
} packed_form;

/* Each array is given as an offset from the start of the packed rows. */
typedef struct packed_column {
    packed_form form;
    uint32_t width;
    int64_t base;
    size_t nulls; /* a byte for each row; 0 when none is null */
    size_t offsets;
    size_t data;
} packed_column;

/* What all packed rows of one type share. Any number of threads may use it at once. */
typedef struct row_packer {
    const data_type *type;
    size_t column_count;
    shared_dictionary *dictionaries; /* one for each packed_column */
} row_packer;

/* Call row_packer_free() even when this fails. */
serac_status row_packer_init(row_packer *packer, const data_type *type, serac_error *error);
void row_packer_free(row_packer *packer);

/* Packs the rows of one or more batches into `out`, which must be empty. Row i, counting across all the batches,
 * becomes row `destinations[i]`. If that is NULL, the rows keep their order. `scratch` is reusable memory. */
serac_status rows_pack(row_packer *packer, vector *const *batches, size_t batch_count, const uint32_t *destinations,
                       buffer *scratch, buffer *out, serac_error *error);

typedef struct packed_range {
    const uint8_t *packed;
    uint32_t start;
    uint32_t count;
} packed_range;

/* The rows of one or more ranges as one batch, whose strings may have dictionaries. */
serac_status rows_unpack(row_packer *packer, const packed_range *ranges, size_t range_count, vector **batch,
                         serac_error *error);

#endif
