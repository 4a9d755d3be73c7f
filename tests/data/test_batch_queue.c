/* A batch_queue hands on every batch once, in positions that keep their order, and reports a failure from any thread.
 */
#include "support/unit.h"

#include "data/write/batch_queue.h"

#define BATCHES 200
#define ROWS 5000 /* longs, so that a stretch is a few batches */

typedef struct taken {
    int64_t failing;
    atomic_int count;
    int turns[BATCHES];
    uint64_t positions[BATCHES];
} taken;

static serac_status take(void *argument, vector *batch, uint64_t position, serac_error *error)
{
    taken *seen = argument;
    int64_t number = *(int64_t *)batch->data;
    if (number == seen->failing)
        return fail(error, SERAC_IO, "batch %d failed", (int)number);
    seen->turns[number] = ++seen->count;
    seen->positions[number] = position;
    return SERAC_OK;
}

static serac_status feed_all(size_t threads, bool in_order, taken *seen, serac_error *failure)
{
    serac_context *context;
    batch_queue *feed;
    assert_ok(
        serac_context_new(&(serac_context_options){sizeof(serac_context_options), threads, 4 << 20}, &context, error));
    assert_ok(batch_queue_new(context, take, seen, in_order, &feed, error));
    serac_status status = SERAC_OK;
    for (int64_t number = 0; number < BATCHES && status == SERAC_OK; number++) {
        vector *batch = vector_new(type_of(TYPE_LONG), ROWS, 0);
        *(int64_t *)batch->data = number;
        status = batch_queue_add(feed, batch, failure);
        vector_release(batch);
    }
    if (status == SERAC_OK)
        status = batch_queue_finish(feed, failure);
    batch_queue_free(feed);
    serac_context_free(context);
    return status;
}

static void every_batch_is_taken_once_and_positions_ascend(void **state)
{
    for (size_t round = 0; round < 12; round++) {
        bool in_order = round % 2;
        taken seen = {.failing = -1};
        assert_int_equal(feed_all(1 + round % 3, in_order, &seen, NULL), SERAC_OK);
        assert_int_equal(seen.count, BATCHES);
        assert_true(seen.positions[BATCHES - 1] > 10);
        for (size_t i = 1; i < BATCHES; i++) {
            assert_in_range(seen.positions[i] - seen.positions[i - 1], 0, 1);
            if (in_order || seen.positions[i] == seen.positions[i - 1])
                assert_true(seen.turns[i] > seen.turns[i - 1]);
        }
    }
}

static void a_failure_in_any_stretch_is_reported(void **state)
{
    for (int64_t failing = BATCHES - 1; failing >= 0; failing -= 7) {
        serac_error failure;
        assert_int_equal(feed_all(3, failing % 2, &(taken){failing}, &failure), SERAC_IO);
        assert_non_null(strstr(failure.message, "failed"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_batch_is_taken_once_and_positions_ascend),
        cmocka_unit_test(a_failure_in_any_stretch_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
