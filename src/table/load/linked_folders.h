/* Symbolic links to folders, which io_list() does not follow because cleanup must never leave a table's folder. */
#ifndef SERAC_TABLE_LOAD_LINKED_FOLDERS_H
#define SERAC_TABLE_LOAD_LINKED_FOLDERS_H

#include "base/list.h"

/* Appends the links to folders under a local folder, and under those links in turn, spelled with `folder` as given.
 * Hidden names are left out, and so is a link to a folder that it lies in. A broken link is an error. */
serac_status linked_folders_find(arena *arena, const char *folder, string_list *links, serac_error *error);

#endif
