/* The bad rows of a load, on their way into a table of their own. Any number of threads may add them. */
#ifndef SERAC_TABLE_LOAD_DEAD_LETTERS_H
#define SERAC_TABLE_LOAD_DEAD_LETTERS_H

#include "arrow/conform.h"
#include "table/table.h"

typedef struct dead_letters dead_letters;

/* Fails at once if the table exists and cannot hold them. A missing one is created with the first letter, or at the
 * end. `name` and `load_id`, which may be NULL, must outlive the result. */
serac_status dead_letters_new(serac_catalog *catalog, table_name name, const char *load_id, dead_letters **letters,
                              serac_error *error);
/* Unless they were committed, or may have been, the files are deleted. Accepts NULL. */
void dead_letters_free(dead_letters *letters);

/* `file` may be NULL. `record` need not be UTF-8. */
serac_status dead_letters_add(dead_letters *letters, const char *file, uint64_t line, const char *reason, slice record,
                              serac_error *error);

/* Typed rows on their way into a table. */
typedef struct fitted_input {
    const conform_plan *plan;
    const data_type *type; /* that the plan starts from */
    const char *file;
    dead_letters *letters; /* or NULL */
} fitted_input;

/* conform_batch(), but with letters a row that does not fit becomes one: as JSON, with its number for a line. */
serac_status dead_letters_fit(const fitted_input *input, vector *batch, uint64_t first_row, vector **fitted,
                              serac_error *error);

int64_t dead_letters_count(const dead_letters *letters);

/* Commits the open transaction of `table`, and the letters with it. Where `at_once` is false or the catalog cannot do
 * that, the letters go first, so that a crash may repeat them but never loses them. It may be called again after a
 * failure, for another transaction, but no more letters may be added. */
serac_status dead_letters_commit_with(dead_letters *letters, serac_table *table, bool at_once, serac_error *error);

#endif
