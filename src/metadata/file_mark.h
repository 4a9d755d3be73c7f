/* The UUID in the name of each data file and manifest that serac writes identifies the table that it was written for.
 * That shows which table owns a file that no metadata refers to, even in a folder that tables of several catalogs have
 * shared. */
#ifndef SERAC_METADATA_FILE_MARK_H
#define SERAC_METADATA_FILE_MARK_H

#include "metadata/table_metadata.h"

/* Turns a random UUID into one of version 8, whose first eight digits are a checksum of the table's UUID and
 * location. The location tells a table from its copies, which have the same UUID. */
void file_mark_apply(char uuid[UUID_TEXT_SIZE], const table_metadata *table);

typedef enum file_mark {
    FILE_UNMARKED,
    FILE_MARKED_OWN,
    FILE_MARKED_OTHER,
} file_mark;

file_mark file_mark_read(const char *location, const table_metadata *table);

/* The first UUID in the last part of a location, or NULL. Every Iceberg writer puts one in its files' names. */
const char *file_name_uuid(const char *location);

/* The copy of an imported file is called UUID-copy-..., with a UUID that stands for its source. */
#define IMPORTED_COPY_INFIX "-copy-"
/* A part of a location that stays the same each time one file is imported, whether directly or as a copy. */
slice imported_file_key(const char *location);

#endif
