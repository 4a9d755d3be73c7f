/* Reads the entries of manifests of any format version, with everything that they inherit filled in. */
#ifndef SERAC_MANIFEST_READER_H
#define SERAC_MANIFEST_READER_H

#include "io/io.h"
#include "manifest/manifest_file.h"
#include "metadata/table_metadata.h"

/* Zeroed, or a NULL pointer, reads everything. An entry that will be written again needs all of its metrics. */
typedef struct manifest_read_options {
    bool live_only;            /* skip DELETED entries */
    bool select_metrics;       /* decode the metrics of `metric_ids` alone, and no column sizes */
    const int32_t *metric_ids; /* must outlive the reader */
    size_t metric_id_count;

    /* For manifests_visit() alone. */
    bool one_at_a_time;  /* entries are decoded on all threads, but the visitor is called under a lock */
    bool ignore_missing; /* a manifest that does not exist has no entries */
} manifest_read_options;

/* One thread's reader of one manifest after another. It keeps its buffers and its decode program between them, and
 * allocates nothing for an entry. */
typedef struct manifest_reader manifest_reader;

/* `io` and `metadata` must outlive the reader. Freeing accepts NULL. */
serac_status manifest_reader_new(file_io *io, const table_metadata *metadata, const manifest_read_options *options,
                                 manifest_reader **result, serac_error *error);
void manifest_reader_free(manifest_reader *reader);

/* Starts on a manifest, which must stay while it is read. */
serac_status manifest_reader_open(manifest_reader *reader, const manifest_file *manifest, serac_error *error);
/* The next entry, or NULL at the end. All that it refers to is valid until the next call. */
serac_status manifest_reader_next(manifest_reader *reader, const manifest_entry **result, serac_error *error);
/* The struct of the open manifest's partition tuples, valid as long as the reader. */
const data_type *manifest_reader_partition_type(const manifest_reader *reader);

/* Appends a manifest's entries to `entries`, all in `arena`. */
serac_status manifest_read(arena *arena, file_io *io, const table_metadata *metadata, const manifest_file *manifest,
                           const manifest_read_options *options, manifest_entry_list *entries, serac_error *error);

/* `index` is the manifest's position, and `worker` is as in io_for(). The entry is valid during the call. */
typedef serac_status entry_visitor(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                                   serac_error *error);

/* Visits the entries of many manifests on the context's threads. One thread visits a manifest's entries, in order. */
serac_status manifests_visit(file_io *io, const table_metadata *metadata, const manifest_file *manifests, size_t count,
                             const manifest_read_options *options, entry_visitor *visit, void *argument,
                             serac_error *error);

/* If any count of a manifest is null, reads the manifest and sets them all. */
serac_status manifest_fill_counts(file_io *io, const table_metadata *metadata, manifest_file *manifest,
                                  serac_error *error);

#endif
