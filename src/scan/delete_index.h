/* Finds the delete files that apply to a data file, by the spec's rules on sequence numbers and partitions. A lookup
 * takes time in proportion to the delete files of the file's own partition that are new enough, not to all of them. */
#ifndef SERAC_SCAN_DELETE_INDEX_H
#define SERAC_SCAN_DELETE_INDEX_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

/* Immutable, and safe to share between threads. */
typedef struct delete_index delete_index;

/* Indexes live delete entries. They and `metadata` must outlive the index. Freeing accepts NULL. Two deletion vectors
 * for one data file are SERAC_CORRUPT. */
serac_status delete_index_new(const table_metadata *metadata, const manifest_entry *deletes, size_t count,
                              delete_index **result, serac_error *error);
void delete_index_free(delete_index *index);

/* The result of a lookup, and its scratch. A zeroed struct is ready; reuse it, then call delete_matches_free(). */
typedef struct delete_matches {
    LIST(uint32_t) positions; /* among the indexed entries, in the order that scan_task describes */
    buffer key;
} delete_matches;

void delete_matches_free(delete_matches *matches);

/* Replaces `matches` with the deletes of one data file. If the file has metrics for the key columns of an equality
 * delete, and they show that no row can match, that delete is left out. */
serac_status delete_index_find(const delete_index *index, const manifest_entry *data, delete_matches *matches,
                               serac_error *error);

#endif
