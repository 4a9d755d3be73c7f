/* A set of a table's rows, as positions in each data file. A zeroed struct is empty. */
#ifndef SERAC_TABLE_WRITE_POSITION_SET_H
#define SERAC_TABLE_WRITE_POSITION_SET_H

#include "arrow/vector.h"
#include "base/hash_map.h"
#include "puffin/deletion_vector.h"

typedef struct position_set {
    hash_map files; /* from a path to its deletion_vector */
    size_t last;    /* the entry that was last added to */
} position_set;

void position_set_free(position_set *set);

/* Adds rows from their _file and _pos columns, skipping nulls. */
serac_status position_set_add(position_set *set, const vector *files, const vector *positions, serac_error *error);
/* The same, but it stops at the first row that the set already has. `repeated` is that row, or else -1. */
serac_status position_set_add_new(position_set *set, const vector *files, const vector *positions, ptrdiff_t *repeated,
                                  serac_error *error);

uint64_t position_set_count(const position_set *set);

/* The positions in one file, or NULL. */
deletion_vector *position_set_of_file(const position_set *set, const char *path);

#endif
