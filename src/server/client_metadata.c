#include "server/client_metadata.h"

#include <strings.h>

/* The members of a request whose JSON is stored as it came. */
static const char *const kept_members[] = {"snapshot", "statistics", "partition-statistics", "view-version"};

static void drop_nulls(json_t *json)
{
    const char *key;
    json_t *member;
    void *next;
    for (size_t i = 0; i < json_array_size(json); i++)
        drop_nulls(json_array_get(json, i));
    json_object_foreach_safe(json, next, key, member)
    {
        if (json_is_null(member))
            json_object_del(json, key);
        else
            drop_nulls(member);
    }
}

static bool has_nested_default(json_t *json)
{
    const char *key;
    json_t *member;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (has_nested_default(json_array_get(json, i)))
            return true;
    json_object_foreach(json, key, member)
    {
        bool is_default = strcmp(key, "initial-default") == 0 || strcmp(key, "write-default") == 0;
        if (is_default ? json_is_object(member) || json_is_array(member) : has_nested_default(member))
            return true;
    }
    return false;
}

static serac_status check_representations(const json_t *representations, serac_error *error)
{
    for (size_t i = 0; i < json_array_size(representations); i++) {
        const char *type = json_string_value(json_object_get(json_array_get(representations, i), "type"));
        if (type && strcasecmp(type, "sql") != 0)
            return fail(error, SERAC_UNSUPPORTED, "a view's representation must be of type sql, not \"%s\"", type);
    }
    return SERAC_OK;
}

serac_status client_metadata_admit(json_t *request, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(kept_members); i++)
        drop_nulls(json_object_get(request, kept_members[i]));
    if (has_nested_default(json_object_get(request, "schema")))
        return fail(error, SERAC_UNSUPPORTED, "the REST protocol has no defaults for a struct, a list or a map");
    return check_representations(json_object_get(json_object_get(request, "view-version"), "representations"), error);
}

serac_status client_metadata_read_changes(arena *arena, json_t *json, metadata_changes *changes, serac_error *error)
{
    const json_t *updates = json_object_get(json, "updates");
    for (size_t i = 0; i < json_array_size(updates); i++)
        TRY(client_metadata_admit(json_array_get(updates, i), error));
    TRY(changes_from_json(arena, json, changes, error));
    for (size_t i = 0; i < changes->updates.count; i++) {
        const metadata_update *update = &changes->updates.items[i];
        if (update->kind == UPDATE_ADD_SNAPSHOT &&
            (!update->snapshot->manifest_list || update->snapshot->operation == OPERATION_UNKNOWN))
            return fail(error, SERAC_INVALID,
                        "add-snapshot: a snapshot needs a manifest-list, and a summary whose operation is append, "
                        "replace, overwrite or delete");
    }
    return SERAC_OK;
}
