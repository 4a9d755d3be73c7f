#include "table/write/replay.h"

#include "base/memory.h"
#include "table/maintenance/cleanup/moving_table.h"
#include "table/rerun.h"

#define SHARE_OF_BUDGET 8

typedef struct replay {
    batch_stream base;
    batch_stream *source;
    bool source_ended;
    LIST(vector *) kept;
    size_t position;    /* among those */
    uint64_t room;      /* for more, in bytes */
    bool is_incomplete; /* batches were let go */
} replay;

static void let_go(batch_stream *stream)
{
    replay *state = (replay *)stream;
    for (size_t i = 0; i < state->kept.count; i++)
        vector_release(state->kept.items[i]);
    memory_free((void *)state->kept.items);
    *state = (replay){state->base, state->source, state->source_ended, .is_incomplete = true};
}

static serac_status next_batch(batch_stream *stream, vector **batch, serac_error *error)
{
    replay *state = (replay *)stream;
    if (state->position < state->kept.count) {
        *batch = vector_retain(state->kept.items[state->position++]);
        return SERAC_OK;
    }
    if (!state->source_ended)
        TRY(stream_next(state->source, batch, error));
    state->source_ended = !*batch;
    if (!*batch || state->is_incomplete)
        return SERAC_OK;
    size_t size = vector_memory(*batch);
    if (size > state->room || !list_push(NULL, &state->kept, *batch)) {
        let_go(stream);
        return SERAC_OK;
    }
    vector_retain(*batch);
    state->room -= size;
    state->position++;
    return SERAC_OK;
}

serac_status table_write_with_replay(serac_table *table, batch_stream *rows, stream_write *write, void *argument,
                                     serac_error *error)
{
    replay state = {{rows->type, next_batch, let_go}, rows, .room = context_memory(table->context) / SHARE_OF_BUDGET};
    state.is_incomplete = table_in_transaction(table);
    rerun again = {0};
    serac_status status;
    do {
        state.position = 0;
        status = again.count > 0 ? table_refresh(table, error) : SERAC_OK;
        if (status == SERAC_OK)
            status = blame_expiry(table, write(argument, &state.base, error), error);
    } while (rerun_is_due(&again, &table, state.is_incomplete ? 0 : 1, &status, error));
    stream_close(&state.base);
    return status;
}
