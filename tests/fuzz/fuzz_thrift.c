/* Each of Parquet's Thrift structs, alone. */
#include "fuzz/fuzz.h"
#include "parquet/page_header.h"
#include "parquet/page_index.h"
#include "parquet/schema.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slice bytes = slice_of(data, size);
    arena memory = {0};
    parquet_footer footer;
    parquet_schema schema;
    if (parquet_footer_parse(&memory, bytes, &footer, NULL) == SERAC_OK)
        parquet_schema_build(&memory, &footer, &schema, NULL);

    page_header header;
    int32_t filter_size;
    page_header_parse(bytes, &header);
    bloom_header_parse(bytes, &filter_size);

    parquet_column_chunk chunk = {.data_page_offset = 4, .compressed_size = 1 << 20};
    parquet_page pages[2] = {0};
    parquet_page_index index = {pages, COUNT_OF(pages)};
    parquet_column_index_parse(bytes, &index, NULL);
    parquet_offset_index_parse(&memory, bytes, &chunk, 1000, &index, NULL);
    arena_free(&memory);
    return 0;
}
