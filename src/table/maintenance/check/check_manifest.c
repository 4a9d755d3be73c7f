/* The checks on one manifest: against its entry in the list, and of each file that is live in it. */
#include "table/maintenance/check/check_state.h"

#include <math.h>
#include <stdio.h>

#include "types/single_value.h"

serac_status checker_note(checker *state, problem_list *problems, problem_kind kind, file_role role,
                          const char *location, const char *detail, serac_error *error)
{
    pthread_mutex_lock(&state->lock);
    check_problem *problem = arena_new(&state->memory, check_problem, 1);
    if (problem)
        *problem = (check_problem){kind, role, arena_strdup(&state->memory, location),
                                   arena_strdup(&state->memory, detail), SNAPSHOT_NONE};
    bool noted = problem && problem->location && problem->detail && list_push(&state->memory, problems, problem);
    pthread_mutex_unlock(&state->lock);
    return noted ? SERAC_OK : fail_no_memory(error);
}

serac_status checker_note_failure(checker *state, problem_list *problems, file_role role, const char *location,
                                  const serac_error *failure, serac_error *error)
{
    if (failure->status == SERAC_NOT_FOUND)
        return checker_note(state, problems, PROBLEM_MISSING, role, location, "the file does not exist", error);
    if (failure->status == SERAC_CORRUPT || failure->status == SERAC_LIMIT || failure->status == SERAC_INVALID)
        return checker_note(state, problems, PROBLEM_UNREADABLE, role, location, failure->message, error);
    return error_copy(error, failure);
}

serac_status check_file_size(checker *state, problem_list *problems, file_role role, const char *location, int64_t size,
                             serac_error *error)
{
    serac_error failure;
    file_info info;
    if (io_stat(state->io, location, &info, &failure) != SERAC_OK)
        return checker_note_failure(state, problems, role, location, &failure, error);
    if (info.size == size)
        return SERAC_OK;
    short_text detail;
    (void)snprintf(detail.text, sizeof detail.text, "it has %" PRId64 " bytes, but %" PRId64 " are recorded", info.size,
                   size);
    return checker_note(state, problems, PROBLEM_WRONG_SIZE, role, location, detail.text, error);
}

static serac_status examine_file(checker *state, const manifest_entry *entry, problem_list *found, serac_error *error)
{
    const data_file *file = &entry->file;
    file_role role = (file_role)file->content;
    TRY(check_file_size(state, found, role, file->file_path, file->file_size_in_bytes, error));
    if (!state->deep || found->count > 0)
        return SERAC_OK;
    serac_error failure;
    short_text mismatch = {0};
    if (check_contents(state->io, state->metadata, entry, &mismatch, &failure) != SERAC_OK)
        return checker_note_failure(state, found, role, file->file_path, &failure, error);
    if (mismatch.text[0])
        return checker_note(state, found, PROBLEM_INCONSISTENT, role, file->file_path, mismatch.text, error);
    return SERAC_OK;
}

/* Makes `*problem` the file's unless it has a result already, and adds that result to the manifest's. */
static bool share_result(checker *state, slice key, check_problem *problem, checked_manifest *checked)
{
    bool added;
    hash_entry *known = hash_map_insert(&state->files, key, &added);
    if (known && added)
        known->pointer = problem;
    return known && (!known->pointer || list_push(&state->memory, &checked->problems, known->pointer));
}

static serac_status check_file(checker *state, const manifest_entry *entry, buffer *key, checked_manifest *checked,
                               serac_error *error)
{
    key->size = 0;
    data_file_append_identity_key(key, &entry->file);
    buffer_append(key, &entry->file.file_size_in_bytes, sizeof(int64_t));
    TRY(buffer_check(key, error));
    pthread_mutex_lock(&state->lock);
    bool is_known = hash_map_find(&state->files, buffer_slice(key)) != NULL;
    pthread_mutex_unlock(&state->lock);

    problem_list found = {0};
    if (!is_known)
        TRY(examine_file(state, entry, &found, error));
    pthread_mutex_lock(&state->lock);
    bool shared = share_result(state, buffer_slice(key), found.count > 0 ? found.items[0] : NULL, checked);
    pthread_mutex_unlock(&state->lock);
    return shared ? SERAC_OK : fail_no_memory(error);
}

static bool summary_covers(const field_summary *summary, const data_type *type, const value *item)
{
    value bound;
    if (item->is_null)
        return summary->contains_null;
    if (type_is_real(type) && isnan(item->real))
        return summary->contains_nan != 0;
    if (type->kind == TYPE_UNKNOWN || type->kind == TYPE_UUID) /* Java orders UUIDs as signed */
        return true;
    if (summary->lower_bound.data && single_value_decode(type, summary->lower_bound, &bound) &&
        value_compare(type, item, &bound) < 0)
        return false;
    return !summary->upper_bound.data || !single_value_decode(type, summary->upper_bound, &bound) ||
           value_compare(type, item, &bound) <= 0;
}

/* What is wrong with a live entry, or NULL. */
static const char *entry_fault(const table_metadata *metadata, const manifest_file *manifest,
                               const data_type *partition_type, const manifest_entry *entry)
{
    const data_file *file = &entry->file;
    if (file->record_count < 0)
        return "its record count is negative";
    if (entry->sequence_number > manifest->sequence_number || entry->file_sequence_number > manifest->sequence_number)
        return "its sequence number is above its manifest's";
    if (entry->sequence_number < manifest->min_sequence_number)
        return "its sequence number is below its manifest's least";
    if (file->first_row_id >= 0 && file->record_count > metadata->next_row_id - file->first_row_id)
        return "its row ids run past the table's next-row-id";
    if (data_file_is_deletion_vector(file) && (!file->referenced_data_file || file->content_offset < 0))
        return "its deletion vector lacks a data file or an offset";
    for (size_t i = 0; i < file->equality_id_count; i++) {
        if (!table_metadata_find_column(metadata, file->equality_ids[i]))
            return "no schema has one of its equality columns";
    }
    for (size_t i = 0; manifest->partitions && i < MIN(manifest->partition_count, file->partition_count); i++) {
        if (!summary_covers(&manifest->partitions[i], partition_type->fields[i].type, &file->partition[i]))
            return "its partition is outside its manifest's summary";
    }
    return NULL;
}

static serac_status check_counts(checker *state, checked_manifest *checked, const manifest_file *counted,
                                 serac_error *error)
{
    const manifest_file *listed = &checked->manifest;
    const struct {
        const char *name;
        int64_t listed;
        int64_t counted;
    } counts[] = {
        {"added files", listed->added_files_count, counted->added_files_count},
        {"existing files", listed->existing_files_count, counted->existing_files_count},
        {"deleted files", listed->deleted_files_count, counted->deleted_files_count},
        {"added rows", listed->added_rows_count, counted->added_rows_count},
        {"existing rows", listed->existing_rows_count, counted->existing_rows_count},
        {"deleted rows", listed->deleted_rows_count, counted->deleted_rows_count},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i].listed < 0 || counts[i].listed == counts[i].counted)
            continue;
        short_text detail;
        (void)snprintf(detail.text, sizeof detail.text, "it has %" PRId64 " %s, but the manifest list counts %" PRId64,
                       counts[i].counted, counts[i].name, counts[i].listed);
        return checker_note(state, &checked->problems, PROBLEM_INCONSISTENT, ROLE_MANIFEST, listed->manifest_path,
                            detail.text, error);
    }
    return SERAC_OK;
}

static serac_status check_entries(checker *state, manifest_reader *reader, checked_manifest *checked, buffer *key,
                                  serac_error *error)
{
    const manifest_file *manifest = &checked->manifest;
    manifest_file counted = {0};
    serac_error failure;
    const manifest_entry *entry;
    serac_status status = manifest_reader_open(reader, manifest, &failure);
    while (status == SERAC_OK && (status = manifest_reader_next(reader, &entry, &failure)) == SERAC_OK && entry) {
        TRY(context_check(io_context(state->io), error));
        manifest_count_entry(&counted, entry);
        if (entry->status == ENTRY_DELETED)
            continue;
        const char *fault = entry_fault(state->metadata, manifest, manifest_reader_partition_type(reader), entry);
        if (fault)
            TRY(checker_note(state, &checked->problems, PROBLEM_INCONSISTENT, (file_role)entry->file.content,
                             entry->file.file_path, fault, error));
        TRY(check_file(state, entry, key, checked, error));
    }
    if (status != SERAC_OK)
        return checker_note_failure(state, &checked->problems, ROLE_MANIFEST, manifest->manifest_path, &failure, error);
    TRY(check_counts(state, checked, &counted, error));
    return check_file_size(state, &checked->problems, ROLE_MANIFEST, manifest->manifest_path, manifest->manifest_length,
                           error);
}

serac_status check_manifest(checker *state, manifest_reader *reader, checked_manifest *checked, serac_error *error)
{
    buffer key = {0};
    serac_status status = check_entries(state, reader, checked, &key, error);
    buffer_free(&key);
    return status;
}
