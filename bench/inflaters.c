/* Prints the processor seconds that libdeflate and src/avro/small_inflate.c take on the blocks of Avro files:
 *
 *     serac_inflaters FILE...
 *
 * Each is the best of several rounds. A block that the small inflater declines is libdeflate's, as it is in a scan. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "avro/container.h"
#include "avro/datum.h"
#include "avro/small_inflate.h"
#include "codec/codec.h"

#define ROUNDS 5

typedef struct blocks {
    LIST(slice) stored;
    arena arena;
    codec_state codecs;
    uint8_t out[2][SMALL_INFLATE_OUTPUT];
} blocks;

/* The file ends with its sync marker, whose first appearance ends the header. */
static serac_status add_blocks(blocks *all, slice file, serac_error *error)
{
    const uint8_t *end = file.data + file.size;
    const uint8_t *first = (const uint8_t *)memmem(file.data, file.size, end - AVRO_SYNC_SIZE, AVRO_SYNC_SIZE);
    cursor in = cursor_of(slice_of(first, (size_t)(end - first)));
    int64_t count;
    for (slice block; cursor_skip(&in, AVRO_SYNC_SIZE) && avro_read_long(&in, &count) && avro_read_bytes(&in, &block);)
        TRY_ALLOC(list_push(&all->arena, &all->stored, block), error);
    return SERAC_OK;
}

static serac_status time_round(blocks *all, bool small, double *best, serac_error *error)
{
    clock_t started = clock();
    for (size_t i = 0; i + 1 < all->stored.count; i += 2) {
        const slice *pair = &all->stored.items[i];
        size_t sizes[2] = {0};
        if (small)
            small_inflate_pair(pair, (uint8_t *[]){all->out[0], all->out[1]}, sizes);
        for (size_t j = 0; j < 2; j++) {
            if (sizes[j] == 0)
                TRY(codec_decompress(&all->codecs, CODEC_DEFLATE, pair[j], all->out[j], sizeof all->out[j], &sizes[j],
                                     error));
        }
    }
    double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
    *best = *best == 0 ? seconds : MIN(*best, seconds);
    return SERAC_OK;
}

static serac_status run(blocks *all, char **paths, serac_error *error)
{
    serac_context *context;
    file_io *io;
    TRY(serac_context_new(NULL, &context, error));
    TRY(io_new(context, NULL, &io, error));
    for (; *paths; paths++) {
        buffer file = {0};
        TRY(io_read_all(io, *paths, &file, error));
        TRY(add_blocks(all, buffer_slice(&file), error));
    }
    double general = 0;
    double small = 0;
    for (int round = 0; round < ROUNDS; round++) {
        TRY(time_round(all, false, &general, error));
        TRY(time_round(all, true, &small, error));
    }
    printf("%zu blocks: libdeflate %.3f s, the small inflater %.3f s, %.2f times as fast\n", all->stored.count, general,
           small, general / small);
    return SERAC_OK;
}

int main(int count, char **words)
{
    static blocks all;
    serac_error error = {.message = "name at least one Avro file"};
    if (count > 1 && run(&all, words + 1, &error) == SERAC_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
