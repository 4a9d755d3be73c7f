/* The headers of pages and of bloom filters. */
#ifndef SERAC_PARQUET_PAGE_HEADER_H
#define SERAC_PARQUET_PAGE_HEADER_H

#include "parquet/footer.h"

typedef struct page_header {
    parquet_page_type type;
    int32_t uncompressed_size;
    int32_t compressed_size;
    int64_t crc;         /* an int32_t, or PAGE_NO_CRC */
    int32_t value_count; /* nulls included */
    parquet_encoding encoding;
    /* Version 1: how the levels, which are compressed with the values, are encoded. */
    parquet_encoding definition_encoding;
    parquet_encoding repetition_encoding;
    /* Version 2: the levels lie uncompressed before the values. */
    int32_t row_count;
    int32_t definition_size;
    int32_t repetition_size;
    bool is_compressed;
} page_header;

#define PAGE_NO_CRC INT64_MIN

/* Each returns the size of the header, or 0 if `bytes` does not hold a complete, valid one. No count in it is
 * negative. */
size_t page_header_parse(slice bytes, page_header *header);
/* `filter_size` is 0 for a filter of another algorithm, hash or compression. */
size_t bloom_header_parse(slice bytes, int32_t *filter_size);

#endif
