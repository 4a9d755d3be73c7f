/* Checking requirements and applying updates to a view. Some messages are worded as Java's, because REST clients match
 * on them. */
#include <inttypes.h>
#include <strings.h>

#include "base/memory.h"
#include "metadata/apply.h"
#include "metadata/document.h"
#include "metadata/table_draft.h"

#define HISTORY_PROPERTY "version.history.num-entries"
#define HISTORY_DEFAULT 10
#define DROP_DIALECT_PROPERTY "replace.drop-dialect.allowed"

typedef struct view_draft {
    view_metadata *view;
    bool changed;
    int32_t last_added_schema;
    int32_t last_added_version;
    size_t old_version_count;
} view_draft;

static serac_status check_requirement(const view_metadata *base, const metadata_requirement *requirement,
                                      serac_error *error)
{
    if (requirement->kind == REQUIRE_CREATE)
        return base ? fail(error, SERAC_CONFLICT, "Requirement failed: view already exists") : SERAC_OK;
    if (requirement->kind != REQUIRE_VIEW_UUID)
        return fail(error, SERAC_INVALID, "%s does not apply to a view", requirement_kind_name(requirement->kind));
    if (!base || strcasecmp(base->uuid, requirement->text) != 0)
        return fail(error, SERAC_CONFLICT, "Requirement failed: view UUID does not match: expected %s != %s",
                    base ? base->uuid : "none", requirement->text);
    return SERAC_OK;
}

static serac_status add_schema(view_draft *draft, const schema *wanted, serac_error *error)
{
    view_metadata *view = draft->view;
    int64_t id = 0;
    for (size_t i = 0; i < view->schemas.count; i++) {
        if (schema_equal(view->schemas.items[i], wanted)) {
            draft->last_added_schema = view->schemas.items[i]->id;
            return SERAC_OK;
        }
        id = MAX(id, (int64_t)view->schemas.items[i]->id + 1);
    }
    if (id > INT32_MAX)
        return fail(error, SERAC_LIMIT, "the view has run out of schema ids");
    const schema *added;
    TRY(schema_copy(&view->arena, wanted, (int32_t)id, &added, error));
    TRY_ALLOC(list_push(&view->arena, &view->schemas, added), error);
    draft->last_added_schema = added->id;
    draft->changed = true;
    return SERAC_OK;
}

static serac_status check_version(const view_metadata *view, const view_version *version, serac_error *error)
{
    if (!view_metadata_schema(view, version->schema_id))
        return fail(error, SERAC_INVALID, "Cannot add version with unknown schema: %d", version->schema_id);
    for (size_t i = 0; i < version->representations.count; i++) {
        const view_representation *item = &version->representations.items[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcasecmp(version->representations.items[earlier].dialect, item->dialect) == 0)
                return fail(error, SERAC_INVALID, "Invalid view version: Cannot add multiple queries for dialect %s",
                            item->dialect);
    }
    return SERAC_OK;
}

static serac_status add_version(view_draft *draft, view_version wanted, serac_error *error)
{
    view_metadata *view = draft->view;
    if (wanted.schema_id == LAST_ADDED)
        wanted.schema_id = draft->last_added_schema;
    TRY(check_version(view, &wanted, error));
    int64_t id = MAX(wanted.id, 0);
    for (size_t i = 0; i < view->versions.count; i++) {
        if (view_version_equivalent(view->versions.items[i], &wanted)) {
            draft->last_added_version = view->versions.items[i]->id;
            return SERAC_OK;
        }
        id = MAX(id, (int64_t)view->versions.items[i]->id + 1);
    }
    if (id > INT32_MAX)
        return fail(error, SERAC_LIMIT, "the view has run out of version ids");
    wanted.id = draft->last_added_version = (int32_t)id;
    draft->changed = true;
    view_version *added = arena_new(&view->arena, view_version, 1);
    TRY_ALLOC(added && list_push(&view->arena, &view->versions, added), error);
    json_t *json = view_version_to_json(&wanted);
    TRY_ALLOC(json, error);
    serac_status status = view_version_from_json(&view->arena, json, added, error);
    json_decref(json);
    return status;
}

static serac_status set_version(view_draft *draft, int64_t id, serac_error *error)
{
    const view_version *chosen =
        view_metadata_version(draft->view, id == LAST_ADDED ? draft->last_added_version : (int32_t)id);
    if (!chosen)
        return fail(error, SERAC_INVALID, "Cannot set current version to unknown version: %" PRId64, id);
    draft->changed |= chosen != draft->view->version;
    draft->view->version = chosen;
    return SERAC_OK;
}

static serac_status apply_update(view_draft *draft, const metadata_update *update, serac_error *error)
{
    view_metadata *view = draft->view;
    switch (update->kind) {
    case UPDATE_ASSIGN_UUID:
        return document_assign_uuid(&view->arena, update->text, &view->uuid, error);
    case UPDATE_UPGRADE_FORMAT_VERSION:
        if (update->number != VIEW_FORMAT_VERSION)
            return fail(error, SERAC_UNSUPPORTED, "view format version %" PRId64 " is not supported", update->number);
        return SERAC_OK;
    case UPDATE_SET_LOCATION:
        return document_set_location(&view->arena, update->text, &view->location, &draft->changed, error);
    case UPDATE_SET_PROPERTIES:
        return document_set_properties(&view->arena, &update->properties, &view->properties, &draft->changed, error);
    case UPDATE_REMOVE_PROPERTIES:
        document_remove_properties(&update->keys, &view->properties, &draft->changed);
        return SERAC_OK;
    case UPDATE_ADD_SCHEMA:
        return add_schema(draft, update->schema, error);
    case UPDATE_ADD_VIEW_VERSION:
        return add_version(draft, *update->view_version, error);
    case UPDATE_SET_CURRENT_VIEW_VERSION:
        return set_version(draft, update->number, error);
    default:
        return fail(error, SERAC_INVALID, "%s does not apply to a view", update_kind_name(update->kind));
    }
}

static serac_status check_dialects(const view_metadata *view, const view_version *previous, serac_error *error)
{
    bool allowed;
    TRY(properties_get_boolean(&view->properties, DROP_DIALECT_PROPERTY, false, &allowed, error));
    for (size_t i = 0; !allowed && i < previous->representations.count; i++)
        if (!view_version_sql(view->version, previous->representations.items[i].dialect))
            return fail(error, SERAC_INVALID, "the view would lose its %s dialect; set %s to true to allow that",
                        previous->representations.items[i].dialect, DROP_DIALECT_PROPERTY);
    return SERAC_OK;
}

static serac_status log_version(const view_draft *draft, int64_t now_ms, serac_error *error)
{
    view_metadata *view = draft->view;
    view_log_entry entry = {now_ms, view->version->id};
    for (size_t i = draft->old_version_count; i < view->versions.count; i++)
        if (view->versions.items[i] == view->version)
            entry.timestamp_ms = view->version->timestamp_ms;
    TRY_ALLOC(list_push(&view->arena, &view->version_log, entry), error);
    return SERAC_OK;
}

/* Drops the oldest versions, but never the current one or those just added. The log then begins after its last gap. */
static serac_status expire_versions(const view_draft *draft, serac_error *error)
{
    view_metadata *view = draft->view;
    int64_t most;
    TRY(properties_get_integer(&view->properties, HISTORY_PROPERTY, HISTORY_DEFAULT, &most, error));
    if (most < 1)
        return fail(error, SERAC_INVALID, "%s must be positive but was %" PRId64, HISTORY_PROPERTY, most);
    for (size_t old_count = draft->old_version_count; view->versions.count > (uint64_t)most; old_count--) {
        const view_version *oldest = NULL;
        for (size_t i = 0; i < old_count; i++)
            if (view->versions.items[i] != view->version && (!oldest || view->versions.items[i]->id < oldest->id))
                oldest = view->versions.items[i];
        if (!oldest)
            break;
        list_keep(&view->versions, i, view->versions.items[i] != oldest);
    }
    size_t first = view->version_log.count;
    while (first > 0 && view_metadata_version(view, view->version_log.items[first - 1].version_id))
        first--;
    list_keep(&view->version_log, i, i >= first);
    return SERAC_OK;
}

static serac_status apply_updates(view_draft *draft, const metadata_changes *changes, int64_t now_ms,
                                  serac_error *error)
{
    view_metadata *view = draft->view;
    const view_version *previous = view->version;
    draft->old_version_count = view->versions.count;
    for (size_t i = 0; i < changes->updates.count; i++)
        TRY(apply_update(draft, &changes->updates.items[i], error));
    if (!view->uuid || !view->location || !view->version)
        return fail(error, SERAC_INVALID, "a new view needs a UUID, a location and a current version");
    view->schema = view_metadata_schema(view, view->version->schema_id);
    if (!view->schema)
        return fail(error, SERAC_INVALID, "the schema of version %d is missing", view->version->id);
    if (previous)
        TRY(check_dialects(view, previous, error));
    if (view->version != previous)
        TRY(log_version(draft, now_ms, error));
    return expire_versions(draft, error);
}

/* Views are small and change seldom, so a copy goes through JSON. */
static serac_status copy_view(const view_metadata *base, view_metadata **copy, serac_error *error)
{
    if (!base) {
        TRY_ALLOC(*copy = memory_new(view_metadata, 1), error);
        atomic_init(&(*copy)->references, 1);
        return SERAC_OK;
    }
    buffer text = {0};
    const view_metadata *parsed = NULL;
    view_metadata_append_json(&text, base);
    serac_status status = buffer_check(&text, error);
    if (status == SERAC_OK)
        status = view_metadata_parse(buffer_slice(&text), NULL, &parsed, error);
    buffer_free(&text);
    *copy = (view_metadata *)parsed;
    return status;
}

serac_status view_metadata_apply(const view_metadata *base, const metadata_changes *changes, int64_t now_ms,
                                 const view_metadata **result, serac_error *error)
{
    *result = NULL;
    for (size_t i = 0; i < changes->requirements.count; i++)
        TRY(check_requirement(base, &changes->requirements.items[i], error));
    view_draft draft = {.last_added_schema = LAST_ADDED, .last_added_version = LAST_ADDED};
    TRY(copy_view(base, &draft.view, error));
    serac_status status = apply_updates(&draft, changes, now_ms, error);
    if (status == SERAC_OK)
        *result = view_metadata_retain(!base || draft.changed ? draft.view : base);
    view_metadata_release(draft.view);
    return status;
}
