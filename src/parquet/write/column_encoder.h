/* Encodes one leaf column of a row group: cuts it into pages, and chooses between a dictionary and plain values. */
#ifndef SERAC_PARQUET_WRITE_COLUMN_ENCODER_H
#define SERAC_PARQUET_WRITE_COLUMN_ENCODER_H

#include "parquet/encoding/dictionary_encoder.h"
#include "parquet/encoding/plain_encoder.h"
#include "parquet/write/chunk_builder.h"

/* Memory that all columns of an encoder share. A zeroed struct is ready to use. */
typedef struct column_scratch {
    level_buffers level_buffers;
    plain_scratch plain;
    page_compressor compressor;
    buffer body;
} column_scratch;

/* The page that is being filled. */
typedef struct open_page {
    size_t row_count;
    size_t level_count;
    size_t value_count;
    buffer repetitions; /* uint32_t */
    buffer definitions; /* uint32_t; it stops short when the remaining levels all have values */
    buffer values;      /* uint32_t codes while the dictionary is in use, else plain */
    value_summary summary;
} open_page;

typedef struct column_encoder {
    const leaf_plan *plan;
    column_scratch *scratch;
    open_page page;
    chunk_builder chunk;
    dictionary_encoder dictionary;
    bool uses_dictionary;
    bool dictionary_judged;
    buffer bloom_hashes; /* uint64_t */
} column_encoder;

void column_encoder_init(column_encoder *column, const parquet_write_plan *file, const leaf_plan *plan,
                         column_scratch *scratch);
void column_encoder_free(column_encoder *column);
void column_scratch_free(column_scratch *scratch);

serac_status column_encoder_add(column_encoder *column, const vector *batch, size_t start, size_t count,
                                size_t expected_rows, serac_error *error);
size_t column_encoder_size(const column_encoder *column);

/* Appends the chunk to a group. Once every column has, each appends its bloom filter, and is then empty. */
serac_status column_encoder_finish(column_encoder *column, parquet_encoded_group *group, encoded_chunk *chunk,
                                   serac_error *error);
serac_status column_encoder_append_bloom_filter(column_encoder *column, parquet_encoded_group *group,
                                                encoded_chunk *chunk, serac_error *error);

#endif
