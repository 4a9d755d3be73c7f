#include "table/write/position_set.h"

#define RUN_POSITIONS 1024

void position_set_free(position_set *set)
{
    for (size_t i = 0; i < set->files.entries.count; i++)
        deletion_vector_free(set->files.entries.items[i].pointer);
    hash_map_free(&set->files);
    *set = (position_set){0};
}

uint64_t position_set_count(const position_set *set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->files.entries.count; i++)
        count += deletion_vector_count(set->files.entries.items[i].pointer);
    return count;
}

deletion_vector *position_set_of_file(const position_set *set, const char *path)
{
    const hash_entry *entry = hash_map_find(&set->files, slice_from_string(path));
    return entry ? entry->pointer : NULL;
}

/* NULL when memory ran out. */
static deletion_vector *open_file(position_set *set, slice path)
{
    hash_entry *entry = set->files.entries.count ? &set->files.entries.items[set->last] : NULL;
    if (!entry || !slice_equal(entry->key, path))
        entry = hash_map_insert(&set->files, path, NULL);
    if (!entry)
        return NULL;
    set->last = (size_t)(entry - set->files.entries.items);
    if (!entry->pointer)
        entry->pointer = deletion_vector_new();
    return entry->pointer;
}

serac_status position_set_add(position_set *set, const vector *files, const vector *positions, serac_error *error)
{
    for (size_t row = 0; row < files->length;) {
        if (vector_is_null(files, row)) {
            row++;
            continue;
        }
        slice path = vector_bytes(files, row);
        int64_t run[RUN_POSITIONS];
        size_t count = 0;
        for (; row < files->length && count < RUN_POSITIONS && !vector_is_null(files, row); row++) {
            slice next = vector_bytes(files, row);
            if ((next.data != path.data || next.size != path.size) && !slice_equal(next, path))
                break;
            run[count++] = vector_primitive(positions, row).integer;
        }
        deletion_vector *of_file;
        TRY_ALLOC(of_file = open_file(set, path), error);
        deletion_vector_add(of_file, run, count);
    }
    return SERAC_OK;
}

serac_status position_set_add_new(position_set *set, const vector *files, const vector *positions, ptrdiff_t *repeated,
                                  serac_error *error)
{
    *repeated = -1;
    for (size_t row = 0; row < files->length && *repeated < 0; row++) {
        if (vector_is_null(files, row))
            continue;
        deletion_vector *of_file;
        TRY_ALLOC(of_file = open_file(set, vector_bytes(files, row)), error);
        int64_t position = vector_primitive(positions, row).integer;
        if (deletion_vector_contains(of_file, position))
            *repeated = (ptrdiff_t)row;
        deletion_vector_add(of_file, &position, 1);
    }
    return SERAC_OK;
}
