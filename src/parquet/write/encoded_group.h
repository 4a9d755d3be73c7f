/* A row group that is ready to be appended to a file. */
#ifndef SERAC_PARQUET_WRITE_ENCODED_GROUP_H
#define SERAC_PARQUET_WRITE_ENCODED_GROUP_H

#include "parquet/footer.h"
#include "parquet/page_index.h"
#include "parquet/write/writer.h"

/* Offsets are those that the group would have as the first of a file, after the magic. */
typedef struct encoded_chunk {
    parquet_column_chunk metadata; /* without the extents of the page index */
    bool bounds_exact;
    int32_t dictionary_page_count; /* data pages of codes */
    int32_t plain_page_count;      /* both are 0 when they are not known */
    parquet_page_index pages;      /* for the offset index; may be empty */
    slice column_index;            /* encoded; may be empty */
} encoded_chunk;

struct parquet_encoded_group {
    buffer bytes; /* the chunks, then their bloom filters */
    int64_t row_count;
    encoded_chunk *chunks;
    arena arena;
};

/* NULL when memory ran out. */
parquet_encoded_group *parquet_encoded_group_new(size_t column_count);

/* The offset of the next byte to be appended. */
static inline int64_t encoded_group_offset(const parquet_encoded_group *group)
{
    return PARQUET_MAGIC_SIZE + (int64_t)group->bytes.size;
}

#endif
