/* Chooses the snapshot and the schema that a read sees. */
#include <inttypes.h>

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/text.h"
#include "table/read/scan.h"

static table_version version_of_snapshot(const table_metadata *metadata, const snapshot *snapshot)
{
    return (table_version){snapshot, table_metadata_snapshot_schema(metadata, snapshot)};
}

table_version table_version_current(const table_metadata *metadata)
{
    return (table_version){metadata->current_snapshot, metadata->schema};
}

serac_status table_version_of_id(const table_metadata *metadata, int64_t snapshot_id, table_version *version,
                                 serac_error *error)
{
    const snapshot *found;
    TRY(table_metadata_find_snapshot(metadata, snapshot_id, &found, error));
    *version = version_of_snapshot(metadata, found);
    return SERAC_OK;
}

serac_status table_version_of_ref(const table_metadata *metadata, const char *name, table_version *version,
                                  serac_error *error)
{
    const snapshot_ref *ref = table_metadata_ref(metadata, name);
    if (!ref && strcmp(name, MAIN_BRANCH) != 0)
        return fail(error, SERAC_NOT_FOUND, "the table has no branch or tag named %s", name);
    const snapshot *head = table_metadata_head(metadata, name);
    *version = ref && ref->is_tag ? version_of_snapshot(metadata, head) : (table_version){head, metadata->schema};
    return SERAC_OK;
}

serac_status table_version_at(const table_metadata *metadata, int64_t timestamp_ms, table_version *version,
                              serac_error *error)
{
    const snapshot *found = table_metadata_snapshot_at(metadata, timestamp_ms);
    if (!found) {
        value micros = VALUE_INTEGER((int64_t)((uint64_t)timestamp_ms * 1000));
        return fail(error, SERAC_NOT_FOUND, "the table has no snapshot as old as %s",
                    value_text(type_of(TYPE_TIMESTAMPTZ), &micros).text);
    }
    *version = version_of_snapshot(metadata, found);
    return SERAC_OK;
}

serac_status table_version_parse(const table_metadata *metadata, const char *text, table_version *version,
                                 serac_error *error)
{
    if (!text || strcmp(text, MAIN_BRANCH) == 0)
        return table_version_of_ref(metadata, MAIN_BRANCH, version, error);
    int64_t id;
    bool is_ref = table_metadata_ref(metadata, text) != NULL;
    if (text_to_integer(slice_from_string(text), &id) && (table_metadata_snapshot(metadata, id) || !is_ref))
        return table_version_of_id(metadata, id, version, error);
    if (is_ref)
        return table_version_of_ref(metadata, text, version, error);
    arena scratch = {0};
    value micros;
    serac_status status = value_parse(&scratch, type_of(TYPE_TIMESTAMPTZ), slice_from_string(text), &micros, NULL);
    arena_free(&scratch);
    if (status != SERAC_OK)
        return fail(error, SERAC_NOT_FOUND, "%s is not a snapshot id, a time, or a branch or tag of the table", text);
    return table_version_at(metadata, floor_divide(micros.integer, 1000), version, error);
}
