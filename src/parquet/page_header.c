/* Parses PageHeader and BloomFilterHeader. Each table is indexed by the field ids in parquet.thrift. */
#include "parquet/page_header.h"

#include <stddef.h>

#include "parquet/bloom_filter.h"

static void read_data_page(thrift_reader *in, thrift_type type, void *header)
{
    static const thrift_member members[] = {
        [1] = {thrift_member_i32, offsetof(page_header, value_count)},
        [2] = {thrift_member_i32, offsetof(page_header, encoding)},
        [3] = {thrift_member_i32, offsetof(page_header, definition_encoding)},
        [4] = {thrift_member_i32, offsetof(page_header, repetition_encoding)},
    };
    thrift_read_struct(in, type, members, COUNT_OF(members), header);
}

static void read_dictionary_page(thrift_reader *in, thrift_type type, void *header)
{
    static const thrift_member members[] = {
        [1] = {thrift_member_i32, offsetof(page_header, value_count)},
        [2] = {thrift_member_i32, offsetof(page_header, encoding)},
    };
    thrift_read_struct(in, type, members, COUNT_OF(members), header);
}

static void read_data_page_v2(thrift_reader *in, thrift_type type, void *header)
{
    static const thrift_member members[] = {
        [1] = {thrift_member_i32, offsetof(page_header, value_count)},
        [3] = {thrift_member_i32, offsetof(page_header, row_count)},
        [4] = {thrift_member_i32, offsetof(page_header, encoding)},
        [5] = {thrift_member_i32, offsetof(page_header, definition_size)},
        [6] = {thrift_member_i32, offsetof(page_header, repetition_size)},
        [7] = {thrift_member_boolean, offsetof(page_header, is_compressed)},
    };
    thrift_read_struct(in, type, members, COUNT_OF(members), header);
}

size_t page_header_parse(slice bytes, page_header *header)
{
    static const thrift_member members[] = {
        [1] = {thrift_member_i32, offsetof(page_header, type)},
        [2] = {thrift_member_i32, offsetof(page_header, uncompressed_size)},
        [3] = {thrift_member_i32, offsetof(page_header, compressed_size)},
        [4] = {thrift_member_i64, offsetof(page_header, crc)},
        [5] = {read_data_page, 0},
        [7] = {read_dictionary_page, 0},
        [8] = {read_data_page_v2, 0},
    };
    thrift_reader in = {cursor_of(bytes)};
    *header = (page_header){.uncompressed_size = -1, .compressed_size = -1, .crc = PAGE_NO_CRC, .is_compressed = true};
    thrift_read_struct(&in, THRIFT_STRUCT, members, COUNT_OF(members), header);
    bool negative = header->uncompressed_size < 0 || header->compressed_size < 0 || header->value_count < 0 ||
                    header->row_count < 0 || header->definition_size < 0 || header->repetition_size < 0;
    return in.failed || negative ? 0 : bytes.size - cursor_remaining(&in.bytes);
}

/* The algorithm, the hash and the compression are each a union whose first member is the only one defined. */
static void read_bloom_choice(thrift_reader *in, thrift_type type, void *unknown)
{
    if (type != THRIFT_STRUCT)
        thrift_reject(in);
    for (thrift_field field = {0}; thrift_next_field(in, &field);) {
        *(bool *)unknown |= field.id != 1;
        thrift_skip(in, field.type);
    }
}

size_t bloom_header_parse(slice bytes, int32_t *filter_size)
{
    typedef struct bloom_header {
        int32_t size;
        bool unknown;
    } bloom_header;
    static const thrift_member members[] = {
        [1] = {thrift_member_i32, offsetof(bloom_header, size)},
        [2] = {read_bloom_choice, offsetof(bloom_header, unknown)},
        [3] = {read_bloom_choice, offsetof(bloom_header, unknown)},
        [4] = {read_bloom_choice, offsetof(bloom_header, unknown)},
    };
    thrift_reader in = {cursor_of(bytes)};
    bloom_header header = {0};
    thrift_read_struct(&in, THRIFT_STRUCT, members, COUNT_OF(members), &header);
    *filter_size = header.unknown ? 0 : header.size;
    if (in.failed || header.size <= 0 || *filter_size % BLOOM_BLOCK_BYTES)
        return 0;
    return bytes.size - cursor_remaining(&in.bytes);
}
