/* Symbolic links to folders, which io_list() does not follow because cleanup must never leave a table's folder. */
#ifndef SERAC_TABLE_LOAD_LINKED_FOLDERS_H
#define SERAC_TABLE_LOAD_LINKED_FOLDERS_H

#include "base/list.h"

/* Appends the symbolic links to folders that are under a local folder, and under those links in turn. Each path starts
 * with `folder` as it was given. Hidden names are skipped, and so is a link to one of its own parent folders. A broken
 * link is an error. */
serac_status linked_folders_find(arena *arena, const char *folder, string_list *links, serac_error *error);

#endif
