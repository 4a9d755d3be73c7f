/* A spill file gives back what was written, whatever was released around it, and reuses the room. */
#include "support/unit.h"

#include "base/random.h"
#include "io/spill.h"

#define SLOTS 40
#define LONGEST 300

typedef struct slot {
    int64_t offset;
    size_t size;
    uint8_t bytes[LONGEST];
} slot;

static void check_and_release(spill_file *file, const slot *kept)
{
    uint8_t found[LONGEST];
    assert_ok(spill_read(file, kept->offset, kept->size, found, error));
    assert_memory_equal(found, kept->bytes, kept->size);
    spill_release(file, kept->offset, kept->size);
}

static void released_room_is_reused_and_nothing_else(void **state)
{
    serac_context *context;
    spill_file *file;
    slot slots[SLOTS] = {0};
    uint64_t seed = 1;
    assert_ok(serac_context_new(NULL, &context, error));
    assert_ok(spill_create(context, &file, error));
    for (int step = 0; step < 5000; step++) {
        slot *each = &slots[random_next(&seed) % SLOTS];
        check_and_release(file, each);
        each->size = random_next(&seed) % LONGEST;
        for (size_t i = 0; i < each->size; i++)
            each->bytes[i] = (uint8_t)random_next(&seed);
        assert_ok(spill_write(file, slice_of(each->bytes, each->size), &each->offset, error));
        assert_true(each->offset < (int64_t)SLOTS * LONGEST);
    }
    for (size_t i = 0; i < SLOTS; i++)
        check_and_release(file, &slots[i]);

    /* All the gaps have become one. */
    static const uint8_t large[SLOTS * LONGEST / 2];
    int64_t offset = -1;
    assert_ok(spill_write(file, slice_of(large, sizeof large), &offset, error));
    assert_int_equal(offset, 0);
    spill_close(file);
    serac_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(released_room_is_reused_and_nothing_else)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
