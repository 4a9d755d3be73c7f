/* Applies updates to metadata. This is the only way to make the next version, for transactions, catalogs and the server
 * alike. */
#ifndef SERAC_METADATA_APPLY_H
#define SERAC_METADATA_APPLY_H

#include "metadata/changes.h"

/* Checks the requirements against `base`, which is NULL for a table that does not exist, and applies the updates in
 * order. The caller releases `*result`, which refers to nothing in `changes`, and is `base` itself if nothing changed.
 *
 * A failed requirement is SERAC_CONFLICT, as is a snapshot whose sequence number or first row id has been taken. An
 * update that makes no sense is SERAC_INVALID.
 *
 * The result's logs are kept here: it logs `base->metadata_location`, trims the metadata log to
 * write.metadata.previous-versions-max, and never records a time before the last, whatever `now_ms` is. */
serac_status table_metadata_apply(const table_metadata *base, const metadata_changes *changes, int64_t now_ms,
                                  const table_metadata **result, serac_error *error);

/* The same for views. Old versions are dropped down to version.history.num-entries. */
serac_status view_metadata_apply(const view_metadata *base, const metadata_changes *changes, int64_t now_ms,
                                 const view_metadata **result, serac_error *error);

#endif
