/* Puffin files, and the bitmaps of deletion vectors, which get a true length and checksum so that they are parsed. */
#include "fuzz/fuzz.h"
#include "fuzz/input_file.h"
#include "puffin/deletion_vector.h"

static void read_blobs(input_file *input)
{
    arena memory = {0};
    buffer bytes = {0};
    puffin_footer footer;
    if (puffin_read_footer(&memory, input, IO_SIZE_UNKNOWN, &footer, NULL) == SERAC_OK) {
        for (size_t i = 0; i < footer.blobs.count; i++, bytes.size = 0)
            puffin_read_blob(input, &footer.blobs.items[i], &bytes, NULL);
    }
    buffer_free(&bytes);
    arena_free(&memory);
}

static void read_bitmap(slice bitmap)
{
    buffer blob = {0};
    buffer_append(&blob, &(uint32_t){__builtin_bswap32(4 + (uint32_t)bitmap.size)}, 4);
    buffer_append_string(&blob, "\xD1\xD3\x39\x64");
    buffer_append(&blob, bitmap.data, bitmap.size);
    buffer_append(&blob, &(uint32_t){__builtin_bswap32(codec_crc32(0, slice_of(blob.data + 4, blob.size - 4)))}, 4);
    deletion_vector *deleted;
    if (deletion_vector_decode(buffer_slice(&blob), &deleted, NULL) == SERAC_OK) {
        uint8_t keep[1000] = {0};
        if (deletion_vector_clear_bits(deleted, 3, 8 * sizeof keep, keep) > deletion_vector_count(deleted))
            abort();
        deletion_vector_free(deleted);
    }
    buffer_free(&blob);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzzed_file file = fuzzed_file_of(slice_of(data, size));
    input_file *input;
    if (io_open(file.io, file.location, &input, NULL) != SERAC_OK)
        abort();
    read_blobs(input);
    input_close(input);
    close(file.descriptor);
    read_bitmap(slice_of(data, size));
    return 0;
}
