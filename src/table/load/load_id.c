#include "table/load/load_id.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/text.h"
#include "metadata/evolve.h"

/* Hashes with commas between them, the newest first. */
#define RECENT_IDS_PROPERTY "serac.recent-load-ids"
#define RECENT_IDS 256
#define HASH_DIGITS 16

typedef struct id_hash {
    char text[HASH_DIGITS + 1];
} id_hash;

static id_hash hash_of(const char *id)
{
    id_hash hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64, (uint64_t)XXH64(id, strlen(id), 0));
    return hash;
}

static bool has_id(const snapshot *each, const char *id)
{
    return text_equal(properties_get(&each->summary, LOAD_ID_SUMMARY_KEY, NULL), id);
}

bool load_id_find(const table_metadata *table, const char *branch, const char *id, int64_t *snapshot_id)
{
    const snapshot *head = branch ? table_metadata_head(table, branch) : NULL;
    const snapshot *oldest = NULL;
    *snapshot_id = SNAPSHOT_NONE;
    head = head ? head : table_metadata_head(table, MAIN_BRANCH);
    for (size_t steps = 0; head && steps < table->snapshots.count; steps++, head = table_metadata_parent(table, head)) {
        oldest = head;
        if (has_id(head, id)) {
            *snapshot_id = head->id;
            return true;
        }
    }
    /* The known history does not have it. It may still lie in the part that has expired, as a tagged snapshot can. */
    for (size_t i = 0; i < table->snapshots.count; i++) {
        const snapshot *each = table->snapshots.items[i];
        if (has_id(each, id))
            return oldest && oldest->parent_id != SNAPSHOT_NONE && each->timestamp_ms < oldest->timestamp_ms;
    }
    return strstr(properties_get(&table->properties, RECENT_IDS_PROPERTY, ""), hash_of(id).text) != NULL;
}

serac_status load_id_action(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                            serac_error *error)
{
    load_id_claim *claim = argument;
    claim->is_taken = load_id_find(base, claim->branch, claim->id, &claim->snapshot_id);
    if (claim->is_taken)
        return fail(error, SERAC_INVALID, "the table already has the load %s", claim->id);
    const char *earlier = properties_get(&base->properties, RECENT_IDS_PROPERTY, "");
    const char *hashes = arena_printf(arena, "%s%s%.*s", hash_of(claim->id).text, *earlier ? "," : "",
                                      (RECENT_IDS - 1) * (HASH_DIGITS + 1) - 1, earlier);
    properties *updated = arena_new(arena, properties, 1);
    TRY_ALLOC(hashes && updated && properties_set(arena, updated, RECENT_IDS_PROPERTY, hashes), error);
    return evolve_properties(arena, base, updated, NULL, changes, error);
}
