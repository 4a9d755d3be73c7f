/* Collects the pages of one column chunk: compresses them, gives them headers and checksums, and indexes them. */
#ifndef SERAC_PARQUET_WRITE_CHUNK_BUILDER_H
#define SERAC_PARQUET_WRITE_CHUNK_BUILDER_H

#include "parquet/write/encoded_group.h"
#include "parquet/write/value_summary.h"

/* Memory that all columns of an encoder share. A zeroed struct is ready to use. */
typedef struct page_compressor {
    codec_state codec;
    buffer compressed;
} page_compressor;

typedef struct data_page {
    slice body; /* repetition levels, definition levels, values */
    size_t repetition_size;
    size_t definition_size;
    parquet_encoding encoding;
    size_t level_count;
    size_t row_count;
    const value_summary *summary;
} data_page;

/* Zeroed, with its first three members set, it is empty. */
typedef struct chunk_builder {
    const parquet_write_plan *file;
    const leaf_plan *plan;
    page_compressor *compressor;
    buffer pages;
    LIST(parquet_page) locations; /* offsets are into `pages` */
    int64_t row_count;
    int64_t level_count;
    int64_t uncompressed_size;
    int32_t dictionary_page_count;
    value_summary summary;
    /* The encoded items of the column index's four lists. */
    buffer null_pages;
    buffer lower_bounds;
    buffer upper_bounds;
    buffer null_counts;
} chunk_builder;

serac_status chunk_builder_add_page(chunk_builder *builder, const data_page *page, serac_error *error);

/* Appends the chunk to a group, after a page of `dictionary` if any page used it, and empties the builder. */
serac_status chunk_builder_finish(chunk_builder *builder, slice dictionary, size_t dictionary_count,
                                  parquet_encoded_group *group, encoded_chunk *chunk, serac_error *error);
void chunk_builder_free(chunk_builder *builder);

#endif
