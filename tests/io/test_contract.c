/* What every store must do: io_contract [FOLDER [KEY=VALUE]...]. Without arguments it tests local disk. */
#include "support/unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/io.h"
#include "io/location.h"

#define RACERS 6

static arena memory;
static file_io *io;
static const char *root;

static const char *at(const char *name)
{
    return location_join(&memory, root, name);
}

static void put(const char *name, const char *text)
{
    assert_ok(io_write_all(io, at(name), WRITE_NEW, slice_from_string(text), error));
}

static void assert_holds(const char *name, const char *text)
{
    buffer bytes = {0};
    assert_ok(io_read_all(io, at(name), &bytes, error));
    assert_string_equal(buffer_string(&bytes), text);
    buffer_free(&bytes);
}

static serac_status remember(void *files, const file_info *info, serac_error *error)
{
    bool added;
    hash_map_insert(files, slice_from_string(info->location), &added)->number = info->size;
    assert_true(added);
    assert_true(llabs(info->modified_ms - clock_now_ms()) < 1800000);
    return SERAC_OK;
}

static size_t count_files(const char *folder)
{
    hash_map files = {0};
    assert_ok(io_list(io, at(folder), remember, &files, error));
    size_t count = files.entries.count;
    hash_map_free(&files);
    return count;
}

static void odd_names_are_never_decoded(void **state)
{
    static const char *const names[] = {"odd/a b",  "odd/a+b",       "odd/p=a%2Fb/x", "odd/p=a/b/x",
                                        "odd/100%", "odd/żółw/日本", "odd/<&>'\"",    "odd/q?x#y"};
    const char *locations[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put(names[i], names[i]);
    put("odd2/beside", "x");
    hash_map files = {0};
    assert_ok(io_list(io, at("odd"), remember, &files, error));
    assert_int_equal(files.entries.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        locations[i] = at(names[i]);
        assert_holds(names[i], names[i]);
        assert_non_null(hash_map_find(&files, slice_from_string(locations[i])));
        file_info info;
        assert_ok(io_stat(io, locations[i], &info, error));
        assert_int_equal(info.size, strlen(names[i]));
    }
    hash_map_free(&files);
    assert_ok(io_delete(io, locations, COUNT_OF(locations), error));
    assert_int_equal(count_files("odd"), 0);
    assert_holds("odd2/beside", "x");
}

static void what_is_missing_says_so(void **state)
{
    put("folder/file", "");
    assert_holds("folder/file", "");
    buffer bytes = {0};
    const char *missing = at("missing");
    assert_fails(io_read_all(io, missing, &bytes, error), SERAC_NOT_FOUND, "missing");
    assert_fails(io_stat(io, missing, &(file_info){0}, error), SERAC_NOT_FOUND, "missing");
    assert_fails(io_stat(io, at("folder"), &(file_info){0}, error), SERAC_NOT_FOUND, "folder");
    assert_ok(io_delete(io, &missing, 1, error));
    assert_int_equal(count_files("missing"), 0);
    buffer_free(&bytes);
}

static void a_wrong_size_hint_still_gives_the_tail(void **state)
{
    put("tail", "0123456789");
    static const int64_t hints[] = {IO_SIZE_UNKNOWN, 10, 3, 12, 5000};
    input_file *file;
    assert_ok(io_open(io, at("tail"), &file, error));
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        buffer tail = {0};
        int64_t size;
        assert_ok(input_read_tail(file, hints[i], 4, &tail, &size, error));
        assert_string_equal(buffer_string(&tail), "6789");
        assert_int_equal(size, 10);
        buffer_free(&tail);
    }
    char into[8];
    assert_fails(input_read(file, 6, sizeof into, into, error), SERAC_CORRUPT, "tail");
    assert_fails(input_read(file, 60, sizeof into, into, error), SERAC_CORRUPT, "tail");
    input_close(file);
}

static void a_file_of_several_parts_reads_back_in_any_ranges(void **state)
{
    const size_t size = (17 << 20) + 8;
    uint64_t seed = 1;
    uint64_t *words = memory_alloc(size);
    for (size_t i = 0; i < size / 8; i++)
        words[i] = random_next(&seed);
    const uint8_t *bytes = (const uint8_t *)words;
    output_file *output;
    assert_ok(io_create(io, at("large/abandoned"), WRITE_NEW, &output, error));
    assert_ok(output_write(output, slice_of(bytes, 9 << 20), error));
    output_abort(output);
    assert_ok(io_create(io, at("large/kept"), WRITE_NEW, &output, error));
    for (size_t start = 0; start < size; start += 3000000)
        assert_ok(output_write(output, slice_of(bytes + start, MIN(size - start, 3000000)), error));
    assert_ok(output_close(output, error));
    assert_int_equal(count_files("large"), 1);

    input_file *file;
    assert_ok(io_open(io, at("large/kept"), &file, error));
    for (size_t round = 0; round < 2; round++) {
        read_range ranges[30] = {{0, round ? size : 0}};
        for (size_t i = 1; i < COUNT_OF(ranges); i++)
            ranges[i] = (read_range){(int64_t)(random_next(&seed) % (size - 300000)), random_next(&seed) % 300000};
        for (size_t i = 0; i < COUNT_OF(ranges); i++)
            ranges[i].into = arena_alloc(&memory, ranges[i].size);
        read_batch *batch;
        assert_ok(input_submit(file, ranges, COUNT_OF(ranges), &batch, error));
        assert_ok(input_wait(batch, error));
        for (size_t i = 0; i < COUNT_OF(ranges); i++)
            assert_int_equal(memcmp(ranges[i].into, bytes + ranges[i].offset, ranges[i].size), 0);
    }
    input_close(file);
    memory_free(words);
}

typedef struct racer {
    pthread_t thread;
    const char *location;
    char text[2];
    serac_status status;
} racer;

static void *race(void *argument)
{
    racer *self = argument;
    self->status = io_write_all(io, self->location, WRITE_EXCLUSIVE, slice_from_string(self->text), NULL);
    return NULL;
}

static void one_exclusive_writer_wins(void **state)
{
    racer racers[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){.location = at("race/winner"), .text = {(char)('a' + i)}};
        assert_int_equal(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (int i = 0; i < RACERS; i++)
        pthread_join(racers[i].thread, NULL);
    int winners = 0;
    for (int i = 0; i < RACERS; i++) {
        if (racers[i].status == SERAC_EXISTS)
            continue;
        assert_int_equal(racers[i].status, SERAC_OK);
        assert_holds("race/winner", racers[i].text);
        winners++;
    }
    assert_int_equal(winners, 1);
    assert_ok(io_write_all(io, at("race/winner"), WRITE_REPLACE, slice_from_string("later"), error));
    assert_holds("race/winner", "later");
    assert_int_equal(count_files("race"), 1);
}

static void a_new_file_that_another_deleted_fails_the_sync_until_its_writer_gives_it_up(void **state)
{
    (void)state;
    const char *location = location_join(&memory, root, "vanishing");
    assert_ok(io_write_all(io, location, WRITE_NEW, slice_from_string("rows"), error));
    if (location_local_path(location)) {
        assert_int_equal(unlink(location_local_path(location)), 0);
        assert_fails(io_sync(io, error), SERAC_IO, "was deleted before");
        assert_fails(io_sync(io, error), SERAC_IO, "was deleted before");
    }
    assert_ok(io_delete(io, &location, 1, error));
    assert_ok(io_sync(io, error));
}

int main(int count, char **arguments)
{
    properties settings = {0};
    for (int i = 2; i < count; i++) {
        const char *key = strsep(&arguments[i], "=");
        assert_true(properties_set(&memory, &settings, key, arguments[i]));
    }
    const char *temporary = getenv("TMPDIR");
    root = count > 1 ? arguments[1] : mkdtemp(location_join(&memory, temporary ? temporary : "/tmp", "store-XXXXXX"));
    serac_context *context;
    assert_ok(serac_context_new(NULL, &context, error));
    assert_ok(io_new(context, &settings, &io, error));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_names_are_never_decoded),
        cmocka_unit_test(what_is_missing_says_so),
        cmocka_unit_test(a_wrong_size_hint_still_gives_the_tail),
        cmocka_unit_test(a_file_of_several_parts_reads_back_in_any_ranges),
        cmocka_unit_test(one_exclusive_writer_wins),
        cmocka_unit_test(a_new_file_that_another_deleted_fails_the_sync_until_its_writer_gives_it_up),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    io_release(io);
    serac_context_free(context);
    arena_free(&memory);
    return failures;
}
