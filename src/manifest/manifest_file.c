/* Counts and copies what a manifest list records. */
#include "manifest/manifest_file.h"

bool manifest_has_counts(const manifest_file *manifest)
{
    return manifest->added_files_count >= 0 && manifest->existing_files_count >= 0 &&
           manifest->deleted_files_count >= 0 && manifest->added_rows_count >= 0 &&
           manifest->existing_rows_count >= 0 && manifest->deleted_rows_count >= 0;
}

void manifest_set_counts(manifest_file *manifest, int64_t count)
{
    manifest->added_files_count = manifest->existing_files_count = manifest->deleted_files_count = count;
    manifest->added_rows_count = manifest->existing_rows_count = manifest->deleted_rows_count = count;
}

void manifest_count_entry(manifest_file *manifest, const manifest_entry *entry)
{
    int64_t *files[] = {&manifest->existing_files_count, &manifest->added_files_count, &manifest->deleted_files_count};
    int64_t *rows[] = {&manifest->existing_rows_count, &manifest->added_rows_count, &manifest->deleted_rows_count};
    *files[entry->status] += 1;
    count_add(rows[entry->status], entry->file.record_count);
}

bool manifest_file_copy(arena *arena, const manifest_file *from, manifest_file *to)
{
    manifest_file copy = *from;
    copy.manifest_path = arena_strdup(arena, from->manifest_path);
    if (!copy.manifest_path || !slice_copy_optional(arena, &copy.key_metadata))
        return false;
    if (from->partitions) {
        field_summary *summaries = arena_copy(arena, from->partitions, from->partition_count * sizeof *summaries);
        if (!summaries)
            return false;
        for (size_t i = 0; i < from->partition_count; i++) {
            if (!slice_copy_optional(arena, &summaries[i].lower_bound) ||
                !slice_copy_optional(arena, &summaries[i].upper_bound))
                return false;
        }
        copy.partitions = summaries;
    }
    *to = copy;
    return true;
}
