#include "base/spare_blocks.h"

#include <pthread.h>

#include "base/memory.h"

#define MOST_SPARES 32
/* Smaller blocks are left to the allocator. */
#define SMALLEST_SPARE ((size_t)256 << 10)

typedef struct spare_blocks {
    pthread_mutex_t lock;
    size_t borrowed;
    size_t count;
    buffer blocks[MOST_SPARES]; /* oldest first */
} spare_blocks;

static serac_status create_spares(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    spare_blocks *spares = memory_new(spare_blocks, 1);
    TRY_ALLOC(*state = spares, error);
    pthread_mutex_init(&spares->lock, NULL);
    return SERAC_OK;
}

static void destroy_spares(void *state)
{
    pthread_mutex_destroy(&((spare_blocks *)state)->lock);
    memory_free(state);
}

static const context_service spares_service = {create_spares, destroy_spares};

static buffer take_out(spare_blocks *spares, size_t index)
{
    buffer block = spares->blocks[index];
    memmove(&spares->blocks[index], &spares->blocks[index + 1], (--spares->count - index) * sizeof block);
    return block;
}

static bool fits(const buffer *block, size_t size)
{
    return block->capacity >= size && block->capacity / 2 <= size;
}

/* The newest block that fits, or else the oldest, or an empty one. */
static buffer choose(spare_blocks *spares, size_t size)
{
    size_t index = spares->count;
    if (index == 0)
        return (buffer){0};
    while (--index > 0 && !fits(&spares->blocks[index], size))
        continue;
    return take_out(spares, index);
}

serac_status spare_block_borrow(serac_context *context, size_t size, buffer *block, serac_error *error)
{
    void *state;
    TRY(context_get_service(context, &spares_service, &state, error));
    spare_blocks *spares = state;
    pthread_mutex_lock(&spares->lock);
    spares->borrowed++;
    *block = size < SMALLEST_SPARE ? (buffer){0} : choose(spares, size);
    pthread_mutex_unlock(&spares->lock);
    if (!block->data || !fits(block, size)) {
        buffer_free(block);
        /* Its next user is likely to want about as much. */
        if (!buffer_reserve(block, size + size / 8)) {
            spare_block_return(context, block);
            return fail_no_memory(error);
        }
    }
    block->size = size;
    return SERAC_OK;
}

void spare_block_return(serac_context *context, buffer *block)
{
    void *state;
    if (context_get_service(context, &spares_service, &state, NULL) == SERAC_OK) {
        spare_blocks *spares = state;
        pthread_mutex_lock(&spares->lock);
        /* A block that was borrowed before a fork is not counted in the child. */
        spares->borrowed -= spares->borrowed > 0;
        if (spares->borrowed > 0 && block->capacity >= SMALLEST_SPARE && spares->count < MOST_SPARES) {
            spares->blocks[spares->count++] = *block;
            *block = (buffer){0};
        }
        while (spares->borrowed == 0 && spares->count > 0)
            buffer_free(&spares->blocks[--spares->count]);
        pthread_mutex_unlock(&spares->lock);
    }
    buffer_free(block);
}
