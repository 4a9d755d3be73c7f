/* Reads untrusted bytes as a data file, through the interface that scans use. */
#ifndef SERAC_TESTS_FUZZ_DATA_FILE_H
#define SERAC_TESTS_FUZZ_DATA_FILE_H

#include "arrow/value_text.h"
#include "data/formats/format_reader.h"
#include "fuzz/input_file.h"

/* A few bytes can claim billions of values. Those of the first batches show how they decode. */
#define FUZZED_GROUPS 3
#define PRINTED_BYTES 100000

static void print_column(const vector *column, const data_type *type)
{
    arena values = {0};
    buffer text = {0};
    for (size_t row = 0; row < MIN(column->length, 200) && vector_memory(column) < PRINTED_BYTES; row++) {
        value item;
        if (vector_value(&values, column, row, &item))
            value_append_text(&text, type, &item);
    }
    buffer_free(&text);
    arena_free(&values);
}

/* All rows of the first batch or, as a filter would leave them, only two. */
static void read_group(const data_type *type, group_reader *group, bool few)
{
    row_range batch;
    if (group->next(group, &batch, NULL) != SERAC_OK || batch.count == 0)
        return;
    row_selection rows = {batch.first, (size_t)batch.count, NULL, (size_t)batch.count};
    uint32_t survivors[] = {(uint32_t)batch.count / 3, (uint32_t)batch.count * 2 / 3};
    if (few && batch.count > 2)
        rows = (row_selection){batch.first, (size_t)batch.count, survivors, COUNT_OF(survivors), .is_last = true};
    for (size_t i = 0; i < type->field_count; i++) {
        vector *column;
        if (group->read(group, i, &rows, &column, NULL) != SERAC_OK)
            return;
        print_column(column, type->fields[i].type);
        vector_release(column);
    }
}

static void read_data_file(file_format format, slice bytes)
{
    fuzzed_file input = fuzzed_file_of(bytes);
    format_reader *file;
    if (format_open(input.io, format, input.location, IO_SIZE_UNKNOWN, &file, NULL) == SERAC_OK) {
        size_t leaf_count = type_leaf_count(file->type);
        bool *leaves = memset(malloc(leaf_count + 1), true, leaf_count);
        group_request request = {leaves, .counters = &(read_counters){0}};
        for (size_t i = 0; i < 2 * MIN(file->group_count, FUZZED_GROUPS); i++) {
            group_reader *group;
            if (file->open_group(file, i / 2, &request, &group, NULL) != SERAC_OK)
                break;
            read_group(file->type, group, i % 2);
            group->close(group);
        }
        free(leaves);
        file->close(file);
    }
    close(input.descriptor);
}

#endif
