#include "data/write/partitioner.h"

#include "base/memory.h"

#define FIRST_SLOT_BITS 6
#define NULL_FLAG (UINT32_C(1) << 31)

/* From a node of the tree, by a field's value, to a node of the next level or to a partition's number. */
typedef struct edge {
    uint64_t word;
    uint32_t parent; /* 1 for the root, 0 in an empty slot; with NULL_FLAG when the value is null */
    uint32_t child;
} edge;

/* One batch on its way through the tree. */
typedef struct assignment {
    partitioner *shared;
    partition_cache *cache;
    vector **columns; /* one for each field */
    value *tuple;     /* likewise */
    uint32_t *nodes;  /* one for each row */
    size_t row_count;
} assignment;

serac_status partitioner_init(partitioner *shared, const partition_spec *spec, const data_type *partition_type,
                              const schema *rows, serac_error *error)
{
    *shared = (partitioner){.type = partition_type, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(partition_spec_check_writable(spec, error));
    TRY_ALLOC(shared->terms = arena_new(&shared->arena, row_term, spec->field_count), error);
    for (size_t i = 0; i < spec->field_count; i++)
        TRY(row_term_bind(rows, spec->fields[i].source_id, spec->fields[i].transform, &shared->terms[i], error));
    if (spec->field_count == 0)
        TRY_ALLOC(list_push(&shared->arena, &shared->tuples, NULL), error);
    return SERAC_OK;
}

void partitioner_free(partitioner *shared)
{
    hash_map_free(&shared->numbers);
    buffer_free(&shared->key);
    arena_free(&shared->arena);
    pthread_mutex_destroy(&shared->lock);
}

void partition_cache_free(partition_cache *cache)
{
    buffer_free(&cache->edges);
    hash_map_free(&cache->wide_values);
    buffer_free(&cache->words);
    buffer_free(&cache->dictionary_words);
    buffer_free(&cache->numbers);
}

const value *partitioner_tuple(partitioner *shared, uint32_t number)
{
    pthread_mutex_lock(&shared->lock);
    const value *tuple = shared->tuples.items[number];
    pthread_mutex_unlock(&shared->lock);
    return tuple;
}

/* ---- The numbers that all threads share. */

static serac_status add_partition(partitioner *shared, const value *given, slice key, serac_error *error)
{
    value *tuple = arena_new(&shared->arena, value, shared->type->field_count);
    TRY_ALLOC(tuple && list_reserve(&shared->arena, &shared->tuples, 1), error);
    for (size_t i = 0; i < shared->type->field_count; i++)
        TRY_ALLOC(value_copy(&shared->arena, shared->type->fields[i].type, &given[i], &tuple[i]), error);
    hash_entry *entry = hash_map_insert(&shared->numbers, key, NULL);
    TRY_ALLOC(entry, error);
    entry->number = (int64_t)shared->tuples.count;
    shared->tuples.items[shared->tuples.count++] = tuple;
    return SERAC_OK;
}

static serac_status find_number(partitioner *shared, const value *tuple, uint32_t *number, serac_error *error)
{
    shared->key.size = 0;
    for (size_t i = 0; i < shared->type->field_count; i++)
        value_append_key(&shared->key, shared->type->fields[i].type, &tuple[i]);
    TRY(buffer_check(&shared->key, error));
    const hash_entry *entry = hash_map_find(&shared->numbers, buffer_slice(&shared->key));
    *number = (uint32_t)(entry ? (size_t)entry->number : shared->tuples.count);
    return entry ? SERAC_OK : add_partition(shared, tuple, buffer_slice(&shared->key), error);
}

serac_status partitioner_number(partitioner *shared, const value *tuple, uint32_t *number, serac_error *error)
{
    *number = 0;
    if (shared->type->field_count == 0)
        return SERAC_OK;
    pthread_mutex_lock(&shared->lock);
    serac_status status = find_number(shared, tuple, number, error);
    pthread_mutex_unlock(&shared->lock);
    return status;
}

static serac_status partition_of_row(const assignment *work, size_t row, serac_error *error)
{
    for (size_t i = 0; i < work->shared->type->field_count; i++)
        work->tuple[i] = vector_primitive(work->columns[i], row);
    return partitioner_number(work->shared, work->tuple, &work->nodes[row], error);
}

/* ---- Values as words, which are equal only when the values are. */

static bool word_of_row(partition_cache *cache, const vector *column, size_t row, uint64_t *word)
{
    *word = 0;
    if (vector_is_null(column, row))
        return true;
    if (column->layout == LAYOUT_BITS) {
        *word = bitmap_get(column->data, row);
        return true;
    }
    slice bytes = vector_bytes(column, row);
    if (column->width > 0 && bytes.size <= sizeof *word) {
        memcpy(word, bytes.data, bytes.size);
        return true;
    }
    const hash_entry *entry = hash_map_insert(&cache->wide_values, bytes, NULL);
    if (entry)
        *word = (uint64_t)(entry - cache->wide_values.entries.items);
    return entry != NULL;
}

static const uint64_t *words_of_column(partition_cache *cache, const vector *column, buffer *out)
{
    out->size = 0;
    uint64_t *words = buffer_extend(out, column->length * sizeof *words);
    if (!words)
        return NULL;
    if (column->dictionary && column->dictionary->length <= column->length) {
        const uint64_t *entries = words_of_column(cache, column->dictionary, &cache->dictionary_words);
        for (size_t row = 0; entries && row < column->length; row++)
            words[row] = entries[((const int32_t *)column->data)[row]];
        return entries ? words : NULL;
    }
    if (column->layout == LAYOUT_INT32 && !column->dictionary) {
        for (size_t row = 0, count = column->length; row < count; row++)
            words[row] = ((const uint32_t *)column->data)[row];
        return words;
    }
    for (size_t row = 0; row < column->length; row++)
        if (!word_of_row(cache, column, row, &words[row]))
            return NULL;
    return words;
}

/* ---- The tree. */

static inline edge *find_edge(edge *edges, unsigned slot_bits, uint32_t parent, uint64_t word)
{
    size_t at = (word + parent * UINT64_C(0xc2b2ae3d27d4eb4f)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - slot_bits);
    while (edges[at].parent && (edges[at].parent != parent || edges[at].word != word))
        at = (at + 1) & (((size_t)1 << slot_bits) - 1);
    return &edges[at];
}

/* Keeps the table at most a quarter full. */
static bool make_room(partition_cache *cache)
{
    if (cache->slot_bits && cache->edge_count < (size_t)1 << (cache->slot_bits - 2))
        return true;
    unsigned bits = cache->slot_bits ? cache->slot_bits + 1 : FIRST_SLOT_BITS;
    buffer grown = {0};
    edge *edges = buffer_extend(&grown, sizeof(edge) << bits);
    if (!edges)
        return false;
    memset(edges, 0, grown.size);
    const edge *old = (const edge *)cache->edges.data;
    for (size_t i = 0; i < cache->edges.size / sizeof(edge); i++)
        if (old[i].parent)
            *find_edge(edges, bits, old[i].parent, old[i].word) = old[i];
    buffer_free(&cache->edges);
    cache->edges = grown;
    cache->slot_bits = bits;
    return true;
}

/* Moves each row one level down. */
static serac_status descend(assignment *work, size_t level, serac_error *error)
{
    partition_cache *cache = work->cache;
    const vector *column = work->columns[level];
    const uint64_t *words = words_of_column(cache, column, &cache->words);
    TRY_ALLOC(words && make_room(cache), error);
    bool last = level + 1 == work->shared->type->field_count;
    bool has_nulls = column->validity || column->layout == LAYOUT_NULL;
    uint32_t *nodes = work->nodes;
    for (size_t row = 0; row < work->row_count; row++) {
        bool is_null = has_nulls && vector_is_null(column, row);
        uint32_t parent = (level ? nodes[row] : 1) | (is_null ? NULL_FLAG : 0);
        uint64_t word = is_null ? 0 : words[row];
        edge *found = find_edge((edge *)cache->edges.data, cache->slot_bits, parent, word);
        nodes[row] = found->child;
        if (found->parent)
            continue;
        nodes[row] = (uint32_t)cache->edge_count + 2;
        if (last)
            TRY(partition_of_row(work, row, error));
        *found = (edge){word, parent, nodes[row]};
        cache->edge_count++;
        TRY_ALLOC(make_room(cache), error);
    }
    return SERAC_OK;
}

static serac_status assign(assignment *work, vector *batch, serac_error *error)
{
    size_t field_count = work->shared->type->field_count;
    for (size_t i = 0; i < field_count; i++)
        TRY(row_term_evaluate(&work->shared->terms[i], batch, &work->columns[i], error));
    for (size_t i = 0; i < field_count; i++)
        TRY(descend(work, i, error));
    return SERAC_OK;
}

serac_status partitioner_assign(partitioner *shared, partition_cache *cache, vector *batch, const uint32_t **numbers,
                                serac_error *error)
{
    size_t field_count = shared->type->field_count;
    assignment work = {shared, cache, .row_count = batch->length};
    cache->numbers.size = 0;
    TRY_ALLOC(*numbers = work.nodes = buffer_extend(&cache->numbers, batch->length * sizeof(uint32_t)), error);
    if (field_count == 0) {
        memset(work.nodes, 0, cache->numbers.size);
        return SERAC_OK;
    }
    work.columns = memory_new(vector *, field_count);
    work.tuple = memory_new(value, field_count);
    serac_status status = work.columns && work.tuple ? assign(&work, batch, error) : fail_no_memory(error);
    memory_free(work.tuple);
    for (size_t i = 0; work.columns && i < field_count; i++)
        vector_release(work.columns[i]);
    memory_free((void *)work.columns);
    return status;
}
