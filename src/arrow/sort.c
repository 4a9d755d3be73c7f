/* Orders keys eight bytes at a time: a radix sort on those, and then the same within each run that ties. */
#include "arrow/sort.h"

#include "base/list.h"
#include "base/memory.h"

#define LONGEST_INSERTION_SORT 48

typedef struct sort_entry {
    uint64_t word;
    uint32_t row;
    bool continues; /* the key goes on after the word */
} sort_entry;

/* Entries whose keys are equal up to `depth`. */
typedef struct tied_run {
    size_t start;
    size_t count;
    size_t depth;
} tied_run;

typedef struct sorter {
    const sort_keys *keys;
    sort_entry *entries;
    sort_entry *spare;
    LIST(tied_run) runs;
} sorter;

static void insertion_sort(sort_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sort_entry moved = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].word > moved.word; at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

/* From the lowest byte to the highest, skipping those in which no two words differ. */
static void radix_sort(sort_entry *entries, sort_entry *spare, size_t count, uint64_t differing)
{
    sort_entry *from = entries;
    sort_entry *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(differing >> shift) == 0)
            continue;
        uint32_t starts[256] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].word >> shift)]++;
        for (uint32_t digit = 0, total = 0; digit < COUNT_OF(starts); digit++) {
            uint32_t digit_count = starts[digit];
            starts[digit] = total;
            total += digit_count;
        }
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].word >> shift)]++] = from[i];
        sort_entry *emptied = from;
        from = to;
        to = emptied;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
}

static serac_status sort_run(sorter *state, tied_run run, serac_error *error)
{
    sort_entry *entries = state->entries + run.start;
    uint64_t differing = 0;
    for (size_t i = 0; i < run.count; i++) {
        slice key = sort_key(state->keys, entries[i].row);
        entries[i].word = sort_key_word(key, run.depth);
        entries[i].continues = key.size > run.depth + sizeof(uint64_t);
        differing |= entries[i].word ^ entries[0].word;
    }
    if (run.count <= LONGEST_INSERTION_SORT)
        insertion_sort(entries, run.count);
    else
        radix_sort(entries, state->spare, run.count, differing);
    for (size_t start = 0, end = 1; start < run.count; start = end++) {
        while (end < run.count && entries[end].word == entries[start].word)
            end++;
        tied_run tied = {run.start + start, end - start, run.depth + sizeof(uint64_t)};
        if (tied.count > 1 && entries[start].continues)
            TRY_ALLOC(list_push(NULL, &state->runs, tied), error);
    }
    return SERAC_OK;
}

serac_status sort_keys_order(const sort_keys *keys, uint32_t *rows, serac_error *error)
{
    sorter state = {keys};
    TRY_ALLOC(state.entries = memory_alloc(2 * keys->count * sizeof(sort_entry)), error);
    state.spare = state.entries + keys->count;
    for (size_t i = 0; i < keys->count; i++)
        state.entries[i].row = (uint32_t)i;
    serac_status status = sort_run(&state, (tied_run){.count = keys->count}, error);
    while (status == SERAC_OK && state.runs.count > 0)
        status = sort_run(&state, state.runs.items[--state.runs.count], error);
    for (size_t i = 0; i < keys->count; i++)
        rows[i] = state.entries[i].row;
    memory_free(state.entries);
    memory_free(state.runs.items);
    return status;
}

serac_status key_splitters_choose(key_splitters *splitters, const sort_keys *sample, size_t count, serac_error *error)
{
    arena *memory = &splitters->arena;
    uint32_t *order = arena_new(memory, uint32_t, sample->count);
    splitters->keys = arena_new(memory, slice, count);
    splitters->words = arena_new(memory, uint64_t, count);
    TRY_ALLOC(order && splitters->keys && splitters->words, error);
    TRY(sort_keys_order(sample, order, error));
    slice least = sort_key(sample, order[0]);
    slice most = sort_key(sample, order[sample->count - 1]);
    size_t depth = 0;
    while (depth < least.size && depth < most.size && least.data[depth] == most.data[depth])
        depth++;
    for (size_t i = 0; i < count; i++) {
        size_t place = (i + 1) * sample->count / (count + 1);
        slice key = sort_key(sample, order[place]);
        splitters->words[i] = sort_key_word(key, depth);
        splitters->keys[i].size = key.size;
        if (i > 0 && place == i * sample->count / (count + 1))
            splitters->keys[i] = splitters->keys[i - 1];
        else
            TRY_ALLOC(splitters->keys[i].data = arena_copy(memory, key.data, key.size), error);
    }
    splitters->depth = depth;
    splitters->count = count;
    return SERAC_OK;
}

/* How many words are less than `word`, by a search with no branch to mispredict. */
static size_t count_less(const uint64_t *words, size_t count, uint64_t word)
{
    size_t start = 0;
    for (; count > 1; count -= count / 2)
        start += words[start + count / 2 - 1] < word ? count / 2 : 0;
    return start + (words[start] < word);
}

size_t key_splitters_rank(const key_splitters *splitters, slice key, bool or_equal)
{
    if (splitters->count == 0)
        return 0;
    slice shared = slice_of(splitters->keys[0].data, splitters->depth);
    if (!slice_starts_with(key, shared))
        return slice_compare(key, shared) < 0 ? 0 : splitters->count;
    uint64_t word = sort_key_word(key, splitters->depth);
    size_t low = count_less(splitters->words, splitters->count, word);
    if (low == splitters->count || splitters->words[low] != word)
        return low;
    size_t high = word == UINT64_MAX ? splitters->count : count_less(splitters->words, splitters->count, word + 1);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(splitters->keys[middle], key) < (or_equal ? 1 : 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void key_splitters_free(key_splitters *splitters)
{
    arena_free(&splitters->arena);
    *splitters = (key_splitters){0};
}
