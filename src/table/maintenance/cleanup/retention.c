/* Marks the snapshots that refs keep. One that no ref reaches, such as a staged one, is kept until it is old enough. */
#include "table/maintenance/cleanup/retention.h"

#include "base/hash_map.h"
#include "metadata/table_properties.h"

enum {
    MARK_REACHED = 1,
    MARK_KEPT = 2,
    MARK_NAMED = 4, /* by the policy's snapshot_ids */
    MARK_LATELY_CURRENT = 8,
};

typedef struct marking {
    const table_metadata *metadata;
    int64_t now_ms;
    int64_t older_than_ms;
    int64_t retain_last;
    int64_t max_ref_age_ms;
    bool ages_from_replacement;
    hash_map marks; /* by snapshot id */
} marking;

static bool mark(marking *state, int64_t id, int64_t bits)
{
    hash_entry *entry = hash_map_insert(&state->marks, KEY_OF(id), NULL);
    if (entry)
        entry->number |= bits;
    return entry != NULL;
}

static int64_t marks_of(const marking *state, int64_t id)
{
    const hash_entry *entry = hash_map_find(&state->marks, KEY_OF(id));
    return entry ? entry->number : 0;
}

static bool ref_has_expired(const marking *state, const snapshot_ref *ref, const snapshot *head)
{
    int64_t max_age = ref->max_ref_age_ms > 0 ? ref->max_ref_age_ms : state->max_ref_age_ms;
    return strcmp(ref->name, MAIN_BRANCH) != 0 && (!head || head->timestamp_ms < state->now_ms - max_age);
}

static int64_t older_than_of(const marking *state, const snapshot_ref *ref)
{
    return ref->max_snapshot_age_ms > 0 ? state->now_ms - ref->max_snapshot_age_ms : state->older_than_ms;
}

static bool mark_ref(marking *state, const snapshot_ref *ref, const snapshot *head)
{
    int64_t older_than = older_than_of(state, ref);
    int64_t to_keep = ref->min_snapshots_to_keep > 0 ? ref->min_snapshots_to_keep : state->retain_last;
    bool keeping = true;
    int64_t replaced_ms = 0;
    for (const snapshot *at = head; at; at = ref->is_tag ? NULL : table_metadata_parent(state->metadata, at)) {
        keeping &= to_keep-- > 0 || MAX(at->timestamp_ms, replaced_ms) >= older_than;
        replaced_ms = state->ages_from_replacement ? at->timestamp_ms : 0;
        if (!mark(state, at->id, MARK_REACHED | (keeping ? MARK_KEPT : 0)))
            return false;
    }
    return true;
}

/* A rollback or a fast-forward replaces the head of main with no child that tells when. The snapshot log does. */
static bool mark_lately_current(marking *state)
{
    const table_metadata *metadata = state->metadata;
    const snapshot_ref *main_branch = table_metadata_ref(metadata, MAIN_BRANCH);
    int64_t older_than = main_branch ? older_than_of(state, main_branch) : state->older_than_ms;
    for (size_t i = 0; i < metadata->snapshot_log.count; i++) {
        const snapshot_log_entry *entry = &metadata->snapshot_log.items[i];
        /* Replacing the table by an empty one adds no entry. */
        int64_t replaced_ms = i + 1 < metadata->snapshot_log.count ? entry[1].timestamp_ms : metadata->last_updated_ms;
        if (replaced_ms >= older_than && !mark(state, entry->snapshot_id, MARK_LATELY_CURRENT))
            return false;
    }
    return true;
}

static serac_status read_policy(marking *state, const retention_policy *policy, serac_error *error)
{
    const properties *settings = &state->metadata->properties;
    int64_t max_age_ms;
    TRY(table_property_integer(settings, PROPERTY_MAX_SNAPSHOT_AGE_MS, &max_age_ms, error));
    TRY(table_property_integer(settings, PROPERTY_MIN_SNAPSHOTS_TO_KEEP, &state->retain_last, error));
    TRY(table_property_integer(settings, PROPERTY_MAX_REF_AGE_MS, &state->max_ref_age_ms, error));
    state->older_than_ms = policy->has_older_than ? policy->older_than_ms : state->now_ms - max_age_ms;
    state->retain_last = MAX(policy->retain_last > 0 ? policy->retain_last : state->retain_last, 1);
    for (size_t i = 0; i < policy->snapshot_ids.count; i++)
        TRY_ALLOC(mark(state, policy->snapshot_ids.items[i], MARK_NAMED), error);
    for (size_t i = 0; i < policy->lately_named.count; i++)
        TRY_ALLOC(mark(state, policy->lately_named.items[i], MARK_LATELY_CURRENT), error);
    state->ages_from_replacement = policy->ages_from_replacement;
    TRY_ALLOC(!policy->ages_from_replacement || mark_lately_current(state), error);
    return SERAC_OK;
}

static serac_status decide(arena *arena, marking *state, retention *result, serac_error *error)
{
    const table_metadata *metadata = state->metadata;
    for (size_t i = 0; i < metadata->refs.count; i++) {
        const snapshot_ref *ref = &metadata->refs.items[i];
        const snapshot *head = table_metadata_snapshot(metadata, ref->snapshot_id);
        if (ref_has_expired(state, ref, head))
            TRY_ALLOC(list_push(arena, &result->expired_refs, ref->name), error);
        else if (marks_of(state, ref->snapshot_id) & MARK_NAMED)
            return fail(error, SERAC_INVALID, "cannot expire snapshot %" PRId64 ": the %s %s still refers to it",
                        ref->snapshot_id, ref->is_tag ? "tag" : "branch", ref->name);
        else
            TRY_ALLOC(mark_ref(state, ref, head), error);
    }
    for (size_t i = 0; i < metadata->snapshots.count; i++) {
        const snapshot *at = metadata->snapshots.items[i];
        int64_t marks = marks_of(state, at->id);
        bool kept = marks & MARK_REACHED ? marks & MARK_KEPT : at->timestamp_ms >= state->older_than_ms;
        kept |= (marks & MARK_LATELY_CURRENT) != 0;
        snapshot_range *into = kept && !(marks & MARK_NAMED) ? &result->retained : &result->expired;
        TRY_ALLOC(list_push(arena, into, at), error);
    }
    return SERAC_OK;
}

serac_status retention_decide(arena *arena, const table_metadata *metadata, const retention_policy *policy,
                              int64_t now_ms, retention *result, serac_error *error)
{
    *result = (retention){0};
    marking state = {.metadata = metadata, .now_ms = now_ms};
    serac_status status = read_policy(&state, policy, error);
    if (status == SERAC_OK)
        status = decide(arena, &state, result, error);
    result->older_than_ms = state.older_than_ms;
    hash_map_free(&state.marks);
    return status;
}
