/* Catalogs that only point at metadata files: serac itself reads those, applies changes, and writes the next. */
#ifndef SERAC_CATALOG_POINTER_H
#define SERAC_CATALOG_POINTER_H

#include "catalog/backend.h"

/* How often a commit whose requirements still hold is applied again after it loses a race for the pointer. */
#define POINTER_SWAP_ATTEMPTS 20

/* The current version, or NULL when there is none; `*found` then says whether a view has the name. */
serac_status pointer_find_table(serac_catalog *catalog, arena *arena, table_name name, const loaded_table **table,
                                catalog_pointer *found, serac_error *error);

/* The folder of a new table: under its namespace's location, or else in the warehouse. */
serac_status pointer_usual_location(serac_catalog *catalog, arena *arena, table_name name,
                                    const properties *of_namespace, const char **location, serac_error *error);

/* Appends the bytes of the metadata file of a swap, and gives the end of its name. */
serac_status pointer_encode(const pointer_swap *swap, buffer *bytes, const char **suffix, serac_error *error);

/* Writes the metadata of each swap that has no `to`, makes all of it durable, and moves the pointers. The outcomes are
 * those of catalog_commit(). When nothing was committed, the files that it wrote are deleted. */
serac_status pointer_publish(serac_catalog *catalog, arena *arena, pointer_swap *swaps, size_t count,
                             serac_error *error);
/* Waits a moment, longer with each attempt, so that racing writers fall out of step. */
serac_status pointer_back_off(serac_catalog *catalog, int attempt, serac_error *error);

serac_status pointer_commit(serac_catalog *catalog, arena *arena, table_commit *commits, size_t count,
                            serac_error *error);

#endif
