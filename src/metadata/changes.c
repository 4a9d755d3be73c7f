/* Collecting updates, and working out the requirements that go with them. */
#include "metadata/changes.h"

serac_status changes_add(arena *arena, metadata_changes *changes, metadata_update update, serac_error *error)
{
    TRY_ALLOC(list_push(arena, &changes->updates, update), error);
    return SERAC_OK;
}

serac_status changes_require(arena *arena, metadata_changes *changes, metadata_requirement requirement,
                             serac_error *error)
{
    for (size_t i = 0; i < changes->requirements.count; i++) {
        const metadata_requirement *earlier = &changes->requirements.items[i];
        if (earlier->kind == requirement.kind &&
            (requirement.kind != REQUIRE_REF_SNAPSHOT_ID || strcmp(earlier->text, requirement.text) == 0))
            return SERAC_OK;
    }
    TRY_ALLOC(list_push(arena, &changes->requirements, requirement), error);
    return SERAC_OK;
}

typedef struct deriver {
    arena *arena;
    const table_metadata *base;
    metadata_changes *changes;
} deriver;

static serac_status require_number(const deriver *to, requirement_kind kind, int64_t number, serac_error *error)
{
    return changes_require(to->arena, to->changes, (metadata_requirement){kind, .number = number}, error);
}

static serac_status require_ref(const deriver *to, const char *name, serac_error *error)
{
    const snapshot_ref *ref = table_metadata_ref(to->base, name);
    metadata_requirement requirement = {REQUIRE_REF_SNAPSHOT_ID, name, ref ? ref->snapshot_id : SNAPSHOT_NONE};
    return changes_require(to->arena, to->changes, requirement, error);
}

/* What was unused when a removal was planned is still unused if no ref has moved since. */
static serac_status require_all_refs(const deriver *to, serac_error *error)
{
    for (size_t i = 0; i < to->base->refs.count; i++)
        TRY(require_ref(to, to->base->refs.items[i].name, error));
    return require_ref(to, MAIN_BRANCH, error);
}

static serac_status derive(const deriver *to, const metadata_update *update, serac_error *error)
{
    const table_metadata *base = to->base;
    switch (update->kind) {
    case UPDATE_ADD_SCHEMA:
        return require_number(to, REQUIRE_LAST_ASSIGNED_FIELD_ID, base->last_column_id, error);
    case UPDATE_SET_CURRENT_SCHEMA:
        return require_number(to, REQUIRE_CURRENT_SCHEMA_ID, base->schema->id, error);
    case UPDATE_REMOVE_SCHEMAS:
        TRY(require_all_refs(to, error));
        return require_number(to, REQUIRE_CURRENT_SCHEMA_ID, base->schema->id, error);
    case UPDATE_ADD_SPEC:
        return require_number(to, REQUIRE_LAST_ASSIGNED_PARTITION_ID, base->last_partition_id, error);
    case UPDATE_SET_DEFAULT_SPEC:
        return require_number(to, REQUIRE_DEFAULT_SPEC_ID, base->spec->id, error);
    case UPDATE_REMOVE_PARTITION_SPECS:
        TRY(require_all_refs(to, error));
        return require_number(to, REQUIRE_DEFAULT_SPEC_ID, base->spec->id, error);
    case UPDATE_SET_DEFAULT_SORT_ORDER:
        return require_number(to, REQUIRE_DEFAULT_SORT_ORDER_ID, base->sort_order->id, error);
    case UPDATE_REMOVE_SNAPSHOTS:
        return require_all_refs(to, error);
    case UPDATE_SET_SNAPSHOT_REF:
        return require_ref(to, update->ref.name, error);
    case UPDATE_REMOVE_SNAPSHOT_REF:
        return require_ref(to, update->text, error);
    default:
        return SERAC_OK;
    }
}

serac_status changes_derive_requirements(arena *arena, const table_metadata *base, metadata_changes *changes,
                                         serac_error *error)
{
    if (!base)
        return changes_require(arena, changes, (metadata_requirement){REQUIRE_CREATE}, error);
    if (base->uuid)
        TRY(changes_require(arena, changes, (metadata_requirement){REQUIRE_TABLE_UUID, base->uuid}, error));
    for (size_t i = 0; i < changes->updates.count; i++)
        TRY(derive(&(deriver){arena, base, changes}, &changes->updates.items[i], error));
    return SERAC_OK;
}
