/* Files that another Iceberg table wrote or keeps in its folder. That table's maintenance, in any engine, may delete
 * them without checking who else reads them, so an import copies them. */
#ifndef SERAC_TABLE_MIGRATION_FOREIGN_FILES_H
#define SERAC_TABLE_MIGRATION_FOREIGN_FILES_H

#include "catalog/table_folders.h"
#include "metadata/file_mark.h"
#include "table/table.h"

typedef struct foreign_files {
    const serac_table *table;
    bool in_other_table; /* the source lies in another table's folder */
    bool in_own_table;
} foreign_files;

serac_status foreign_files_init(foreign_files *foreign, arena *arena, const serac_table *table, const char *source,
                                serac_error *error);

/* `stored` is the row type that the file holds. */
bool file_is_foreign(const foreign_files *foreign, const char *location, const data_type *stored);

/* The start of the name that a file's copy has, from which imported_file_key() takes its key. */
#define COPY_STEM_SIZE (UUID_TEXT_SIZE - 1 + sizeof IMPORTED_COPY_INFIX)
void foreign_file_stem(const foreign_files *foreign, const char *location, char stem[COPY_STEM_SIZE]);
/* Copies a file into the table's data folder, under a new name that is put in `arena`. */
serac_status foreign_file_copy(const foreign_files *foreign, arena *arena, const char *location, int64_t size,
                               const char **copy, serac_error *error);

#endif
