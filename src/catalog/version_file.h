/* The metadata files of a filesystem table: FOLDER/metadata/vN.metadata.json, gzipped or not. version-hint.text says
 * where to start looking for the newest, and may be out of date. */
#ifndef SERAC_CATALOG_VERSION_FILE_H
#define SERAC_CATALOG_VERSION_FILE_H

#include "io/io.h"

#define VERSION_HINT_FILE "version-hint.text"

/* The N in a file's name, or 0 when it is no such file. */
int64_t version_file_number(const char *location);
/* The newest one of the table in `folder`, or NULL. */
serac_status version_file_newest(file_io *io, arena *arena, const char *folder, const char **location,
                                 serac_error *error);

#endif
