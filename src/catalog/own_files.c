/* Only a catalog with a file of its own has a lock path, which is that file's with an extension added. */
#include "catalog/own_files.h"

#include "catalog/backend.h"

slice catalog_own_files_prefix(const serac_catalog *catalog)
{
    const char *extension = catalog->lock_path ? strrchr(catalog->lock_path, '.') : NULL;
    return extension ? slice_of(catalog->lock_path, (size_t)(extension - catalog->lock_path)) : (slice){0};
}
