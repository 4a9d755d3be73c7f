/* Parallel streams keep order, stay within their budget, and report the first failure. */
#include "support/unit.h"

#include "arrow/parallel_stream.h"
#include "base/memory.h"

#define PARTS 9
#define BATCH 20000 /* longs, so that a few batches fill the smallest budget */
#define BUDGET ((uint64_t)1 << 20)

typedef struct numbers {
    size_t failing_part;
    atomic_int open_parts;
    atomic_int most_open;
    atomic_int produced;
    bool is_closed;
} numbers;

typedef struct counting_part {
    batch_stream base;
    numbers *source;
    size_t index;
    size_t given;
} counting_part;

/* Part N has N batches, each filled with N * 100 plus its own number. */
static serac_status next_numbers(batch_stream *base, vector **batch, serac_error *error)
{
    counting_part *part = (counting_part *)base;
    if (part->index >= part->source->failing_part && part->given == 1)
        return fail(error, SERAC_IO, "part %zu failed", part->index);
    if (part->given == part->index)
        return SERAC_OK;
    TRY_ALLOC(*batch = vector_new(type_of(TYPE_LONG), BATCH, 0), error);
    for (size_t i = 0; i < BATCH; i++)
        ((int64_t *)(*batch)->data)[i] = (int64_t)(part->index * 100 + part->given);
    part->given++;
    part->source->produced++;
    return SERAC_OK;
}

static void close_part(batch_stream *base)
{
    ((counting_part *)base)->source->open_parts--;
    memory_free(base);
}

static serac_status open_part(void *argument, size_t index, batch_stream **stream, serac_error *error)
{
    counting_part *part = memory_new(counting_part, 1);
    TRY_ALLOC(part, error);
    *part = (counting_part){
        {type_of(TYPE_LONG), next_numbers, close_part, .waits = index % 3 == 2, .held_bytes = BUDGET / 3},
        argument,
        index};
    int open = ++part->source->open_parts;
    for (int most = 0; open > most && !atomic_compare_exchange_weak(&part->source->most_open, &most, open);)
        continue;
    *stream = &part->base;
    return SERAC_OK;
}

static void close_source(void *argument)
{
    ((numbers *)argument)->is_closed = true;
}

typedef struct outcome {
    int64_t firsts[PARTS * PARTS]; /* of each batch */
    int batches;
    uint64_t rows;
    int most_waiting;
    int most_open;
    serac_error error;
} outcome;

static outcome consume(size_t threads, stream_parts parts, size_t failing_part)
{
    serac_context *context;
    numbers source = {failing_part};
    batch_stream *stream;
    outcome result = {0};
    serac_context_options options = {sizeof options, threads, 8 * BUDGET};
    assert_ok(serac_context_new(&options, &context, error));
    parts.count = PARTS;
    parts.open = open_part;
    parts.close = close_source;
    parts.argument = &source;
    assert_ok(parallel_stream_new(context, &parts, &stream, error));
    for (vector *batch; stream_next(stream, &batch, &result.error) == SERAC_OK && batch; vector_release(batch)) {
        result.firsts[result.batches++] = *(int64_t *)batch->data;
        result.rows += batch->length;
        int waiting = source.produced - result.batches;
        result.most_waiting = MAX(result.most_waiting, waiting);
    }
    stream_close(stream);
    serac_context_free(context);
    assert_true(source.is_closed && source.open_parts == 0);
    result.most_open = source.most_open;
    return result;
}

static void parts_follow_one_another_within_the_budget(void **state)
{
    for (size_t threads = 1; threads <= 6; threads++) {
        outcome result = consume(threads, (stream_parts){0}, SIZE_MAX);
        assert_int_equal(result.batches, PARTS * (PARTS - 1) / 2);
        for (int i = 1; i < result.batches; i++)
            assert_true(result.firsts[i - 1] < result.firsts[i]);
        assert_in_range(result.most_waiting, 0, BUDGET / (BATCH * sizeof(int64_t)) + threads + 2);
    }
}

static void unordered_parts_give_every_batch(void **state)
{
    outcome ordered = consume(1, (stream_parts){0}, SIZE_MAX);
    outcome unordered = consume(4, (stream_parts){.unordered = true}, SIZE_MAX);
    int64_t difference = 0;
    for (size_t i = 0; i < COUNT_OF(ordered.firsts); i++)
        difference += ordered.firsts[i] - unordered.firsts[i];
    assert_int_equal(unordered.batches, ordered.batches);
    assert_int_equal(difference, 0);
}

static void the_first_failure_comes_after_the_rows_before_it(void **state)
{
    for (size_t threads = 1; threads <= 6; threads++) {
        outcome result = consume(threads, (stream_parts){0}, 4);
        assert_int_equal(result.batches, 1 + 2 + 3 + 1);
        assert_string_equal(result.error.message, "part 4 failed");
        result = consume(threads, (stream_parts){.unordered = true}, 4);
        assert_string_equal(result.error.message, "part 4 failed");
    }
}

static void remote_parts_keep_their_order_and_only_a_few_are_open(void **state)
{
    for (size_t round = 0; round < 120; round++) {
        size_t threads = 1 + round % 3;
        outcome result = consume(threads, (stream_parts){.is_remote = true}, SIZE_MAX);
        assert_int_equal(result.batches, PARTS * (PARTS - 1) / 2);
        for (int i = 1; i < result.batches; i++)
            assert_true(result.firsts[i - 1] < result.firsts[i]);
        assert_in_range(result.most_open, 1, threads + 1);
        result = consume(threads, (stream_parts){.is_remote = true, .unordered = round % 5 == 0}, 4);
        assert_string_equal(result.error.message, "part 4 failed");
    }
}

static void a_limit_ends_the_stream_before_a_later_failure(void **state)
{
    outcome result = consume(4, (stream_parts){.has_limit = true, .limit = 2 * BATCH + 5}, 3);
    assert_int_equal(result.rows, 2 * BATCH + 5);
    assert_int_equal(result.error.status, SERAC_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_follow_one_another_within_the_budget),
        cmocka_unit_test(unordered_parts_give_every_batch),
        cmocka_unit_test(the_first_failure_comes_after_the_rows_before_it),
        cmocka_unit_test(remote_parts_keep_their_order_and_only_a_few_are_open),
        cmocka_unit_test(a_limit_ends_the_stream_before_a_later_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
