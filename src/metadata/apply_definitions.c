/* Applying the updates to schemas, partition specs and sort orders. As in Java, the id that an update carries is
 * ignored: an equal definition lends its id, and a new one gets the next. */
#include <inttypes.h>

#include "metadata/document.h"
#include "metadata/table_draft.h"
#include "types/schema_json.h"
#include "types/type_rules.h"

/* Renders a new definition once, for all later commits. Takes over `json`. */
static const char *render(arena *arena, json_t *json)
{
    const char *text = json ? document_text(arena, json) : NULL;
    json_decref(json);
    return text;
}

static serac_status follow_id(int32_t id, int32_t *next_id, serac_error *error)
{
    if (id == INT32_MAX)
        return fail(error, SERAC_LIMIT, "the table has run out of ids");
    *next_id = MAX(*next_id, id + 1);
    return SERAC_OK;
}

static int32_t chosen_id(const metadata_update *update, int32_t last_added)
{
    return update->number == LAST_ADDED ? last_added : (int32_t)update->number;
}

static serac_status missing(const char *what, const metadata_update *update, serac_error *error)
{
    if (update->number == LAST_ADDED)
        return fail(error, SERAC_INVALID, "no %s was added in this commit", what);
    return fail(error, SERAC_INVALID, "the table has no %s with id %" PRId64, what, update->number);
}

/* The copy is read from the JSON that will be written, so a schema that could not be read back is never committed. */
static serac_status store_schema(arena *link, const schema *wanted, int32_t id, const schema **stored,
                                 serac_error *error)
{
    json_t *json = schema_to_json(wanted);
    json_put(&json, "schema-id", json_integer(id));
    TRY_ALLOC(json, error);
    serac_status status = document_read_schema(link, json, stored, error);
    json_decref(json);
    return status == SERAC_CORRUPT ? SERAC_INVALID : status;
}

serac_status draft_add_schema(table_draft *draft, const metadata_update *update, serac_error *error)
{
    table_metadata *table = draft->table;
    int32_t id = 0;
    for (size_t i = 0; i < table->schemas.count; i++) {
        if (schema_equal(table->schemas.items[i], update->schema)) {
            draft->last_added_schema = table->schemas.items[i]->id;
            return SERAC_OK;
        }
        TRY(follow_id(table->schemas.items[i]->id, &id, error));
    }
    TRY(schema_check_version(update->schema, table->format_version, error));
    arena *link = table_metadata_own_link(table);
    TRY_ALLOC(link, error);
    const schema *added;
    TRY(store_schema(link, update->schema, id, &added, error));
    TRY_ALLOC(list_push(&table->arena, &table->schemas, added), error);
    table->last_column_id = MAX(table->last_column_id, added->highest_field_id);
    /* Some clients add a new table's spec before they name its current schema. */
    if (!table->schema)
        table->schema = added;
    draft->last_added_schema = id;
    draft->changed = true;
    return SERAC_OK;
}

serac_status draft_set_schema(table_draft *draft, const metadata_update *update, serac_error *error)
{
    const schema *chosen = table_metadata_schema(draft->table, chosen_id(update, draft->last_added_schema));
    if (!chosen)
        return missing("schema", update, error);
    draft->redefined |= chosen != draft->table->schema;
    draft->table->schema = chosen;
    return SERAC_OK;
}

serac_status draft_remove_schemas(table_draft *draft, const metadata_update *update, serac_error *error)
{
    table_metadata *table = draft->table;
    if (table->schema && id_list_has(&update->ids, table->schema->id))
        return fail(error, SERAC_INVALID, "Cannot remove the current schema");
    size_t count = table->schemas.count;
    list_keep(&table->schemas, i, !id_list_has(&update->ids, table->schemas.items[i]->id));
    draft->shrunk |= table->schemas.count < count;
    return SERAC_OK;
}

static serac_status check_new_spec(const table_metadata *table, const partition_spec *spec, serac_error *error)
{
    if (!table->schema)
        return fail(error, SERAC_INVALID, "a partition spec was added before any schema");
    for (size_t i = 0; table->format_version == 1 && i < spec->field_count; i++)
        if (spec->fields[i].field_id != PARTITION_FIRST_FIELD_ID + (int32_t)i)
            return fail(error, SERAC_INVALID, "in format version 1, partition field ids must count up from %d",
                        PARTITION_FIRST_FIELD_ID);
    return partition_spec_check(spec, table->schema, error);
}

serac_status draft_add_spec(table_draft *draft, const metadata_update *update, serac_error *error)
{
    table_metadata *table = draft->table;
    int32_t id = 0;
    for (size_t i = 0; i < table->specs.count; i++) {
        if (partition_spec_equivalent(table->specs.items[i], update->spec)) {
            draft->last_added_spec = table->specs.items[i]->id;
            return SERAC_OK;
        }
        TRY(follow_id(table->specs.items[i]->id, &id, error));
    }
    TRY(check_new_spec(table, update->spec, error));
    arena *link = table_metadata_own_link(table);
    const partition_spec *added = link ? partition_spec_copy(link, update->spec, id) : NULL;
    TRY_ALLOC(added && list_push(&table->arena, &table->specs, added), error);
    TRY_ALLOC(((partition_spec *)added)->json = render(link, partition_spec_to_json(added)), error);
    table->last_partition_id = MAX(table->last_partition_id, partition_spec_last_field_id(added));
    draft->last_added_spec = id;
    draft->changed = true;
    return SERAC_OK;
}

serac_status draft_set_spec(table_draft *draft, const metadata_update *update, serac_error *error)
{
    const partition_spec *chosen = table_metadata_spec(draft->table, chosen_id(update, draft->last_added_spec));
    if (!chosen)
        return missing("partition spec", update, error);
    draft->redefined |= chosen != draft->table->spec;
    draft->table->spec = chosen;
    return SERAC_OK;
}

serac_status draft_remove_specs(table_draft *draft, const metadata_update *update, serac_error *error)
{
    table_metadata *table = draft->table;
    if (table->spec && id_list_has(&update->ids, table->spec->id))
        return fail(error, SERAC_INVALID, "Cannot remove the default partition spec");
    size_t count = table->specs.count;
    list_keep(&table->specs, i, !id_list_has(&update->ids, table->specs.items[i]->id));
    draft->shrunk |= table->specs.count < count;
    return SERAC_OK;
}

serac_status draft_add_sort_order(table_draft *draft, const metadata_update *update, serac_error *error)
{
    table_metadata *table = draft->table;
    int32_t id = SORT_ORDER_UNSORTED_ID + 1;
    for (size_t i = 0; i < table->sort_orders.count; i++) {
        if (sort_order_equivalent(table->sort_orders.items[i], update->sort_order)) {
            draft->last_added_sort_order = table->sort_orders.items[i]->id;
            return SERAC_OK;
        }
        TRY(follow_id(table->sort_orders.items[i]->id, &id, error));
    }
    if (!table->schema)
        return fail(error, SERAC_INVALID, "a sort order was added before any schema");
    TRY(sort_order_check(update->sort_order, table->schema, error));
    if (update->sort_order->field_count == 0)
        id = SORT_ORDER_UNSORTED_ID;
    arena *link = table_metadata_own_link(table);
    const sort_order *added = link ? sort_order_copy(link, update->sort_order, id) : NULL;
    TRY_ALLOC(added && list_push(&table->arena, &table->sort_orders, added), error);
    TRY_ALLOC(((sort_order *)added)->json = render(link, sort_order_to_json(added)), error);
    draft->last_added_sort_order = id;
    draft->changed = true;
    return SERAC_OK;
}

serac_status draft_set_sort_order(table_draft *draft, const metadata_update *update, serac_error *error)
{
    const sort_order *chosen = table_metadata_sort_order(draft->table, chosen_id(update, draft->last_added_sort_order));
    if (!chosen)
        return missing("sort order", update, error);
    draft->redefined |= chosen != draft->table->sort_order;
    draft->table->sort_order = chosen;
    return SERAC_OK;
}

serac_status draft_finish_definitions(table_draft *draft, serac_error *error)
{
    const table_metadata *table = draft->table;
    if (!table->schema || !table->spec || !table->sort_order)
        return fail(error, SERAC_INVALID,
                    "a new table needs a current schema, a default spec and a default sort order");
    if (!draft->redefined)
        return SERAC_OK;
    TRY(partition_spec_check(table->spec, table->schema, error));
    return sort_order_check(table->sort_order, table->schema, error);
}
