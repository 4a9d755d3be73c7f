#include "support/unit.h"

#include <stdatomic.h>

#include "base/pool.h"
#include "serac/cancel.h"

typedef struct tally {
    serac_context *context;
    atomic_size_t sum;
} tally;

static int make_context(void **state)
{
    serac_context_options options = {.size = sizeof options, .threads = 4, .memory = 1000};
    return serac_context_new(&options, (serac_context **)state, NULL);
}

static int free_context(void **state)
{
    serac_context_free(*state);
    return 0;
}

static serac_status add_index(void *argument, size_t index, size_t worker, serac_error *error)
{
    ((tally *)argument)->sum += index;
    return worker < 4 ? SERAC_OK : fail(error, SERAC_INVALID, "worker %zu", worker);
}

static serac_status loop_again(void *argument, size_t index, size_t worker, serac_error *error)
{
    return pool_for(((tally *)argument)->context, 100, add_index, argument, error);
}

static serac_status fail_from_ten(void *argument, size_t index, size_t worker, serac_error *error)
{
    return index < 10 ? SERAC_OK : fail(error, SERAC_CORRUPT, "item %zu.", index);
}

static void nested_loops_visit_each_index_once(void **state)
{
    tally counted = {.context = *state};
    assert_ok(pool_for(*state, 300, loop_again, &counted, error));
    assert_int_equal(counted.sum, 300 * 4950);
}

static void the_failure_of_the_lowest_index_is_reported(void **state)
{
    for (int round = 0; round < 200; round++)
        assert_fails(pool_for(*state, 1000, fail_from_ten, NULL, error), SERAC_CORRUPT, "item 10.");
}

static void a_cancelled_context_starts_nothing_until_it_resumes(void **state)
{
    tally counted = {.context = *state};
    serac_context_cancel(*state);
    assert_fails(pool_for(*state, 10, add_index, &counted, error), SERAC_CANCELLED, "cancelled");
    serac_context_resume(*state);
    assert_ok(pool_for(*state, 10, add_index, &counted, error));
    assert_int_equal(counted.sum, 45);
}

typedef struct sleeper {
    serac_context *context;
    atomic_bool started;
    serac_status status;
} sleeper;

static void sleep_until_cancelled(void *argument)
{
    sleeper *self = argument;
    self->started = true;
    self->status = context_sleep(self->context, 60000, NULL);
}

static void a_token_cancels_its_call_on_every_thread_and_no_other_call(void **state)
{
    serac_cancel_token *token;
    sleeper slow = {*state};
    pool_task task = {sleep_until_cancelled, &slow};
    tally counted = {.context = *state};
    assert_ok(serac_cancel_token_new(&token, error));
    assert_null(serac_cancel_token_attach(token));
    pool_submit(*state, &task);
    while (!slow.started)
        assert_ok(context_sleep(*state, 1, error));
    serac_cancel_token_cancel(token);
    assert_fails(pool_for(*state, 10, add_index, &counted, error), SERAC_CANCELLED, "cancelled");
    serac_cancel_token_free(serac_cancel_token_attach(NULL));

    assert_ok(pool_for(*state, 300, loop_again, &counted, error));
    pool_wait(&task);
    assert_int_equal(slow.status, SERAC_CANCELLED);
    assert_int_equal(counted.sum, 300 * 4950);
}

static void reservations_stop_at_half_of_the_budget(void **state)
{
    assert_true(context_reserve(*state, 500));
    assert_false(context_reserve(*state, 1));
    context_unreserve(*state, 500);
    assert_false(context_reserve(*state, UINT64_MAX));
}

static void options_of_an_older_and_a_newer_release_are_read(void **state)
{
    struct {
        serac_context_options known;
        int64_t later;
    } given = {{.size = offsetof(serac_context_options, memory), .threads = 3, .memory = 9}};
    serac_context_options read;
    assert_ok(options_read(&read, sizeof read, &given, error));
    assert_int_equal(read.threads, 3);
    assert_int_equal(read.memory, 0);
    given.known.size = sizeof given;
    assert_ok(options_read(&read, sizeof read, &given, error));
    given.later = 1;
    assert_fails(options_read(&read, sizeof read, &given, error), SERAC_UNSUPPORTED, "lacks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_visit_each_index_once),
        cmocka_unit_test(the_failure_of_the_lowest_index_is_reported),
        cmocka_unit_test(a_cancelled_context_starts_nothing_until_it_resumes),
        cmocka_unit_test(a_token_cancels_its_call_on_every_thread_and_no_other_call),
        cmocka_unit_test(reservations_stop_at_half_of_the_budget),
        cmocka_unit_test(options_of_an_older_and_a_newer_release_are_read),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
