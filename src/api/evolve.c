/* The public functions of serac/evolve.h. Each action reads the caller's arguments again for each attempt. */
#include "metadata/evolve.h"
#include "arrow/import.h"
#include "base/api.h"
#include "serac/evolve.h"
#include "table/table.h"

static serac_status union_schema(void *schema, arena *arena, const table_metadata *base, metadata_changes *changes,
                                 serac_error *error)
{
    const data_type *row_type;
    TRY(arrow_import_type(arena, schema, &row_type, error));
    if (row_type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "a table's schema must be a struct, not a %s",
                    type_kind_name(row_type->kind));
    return evolve_schema_union(arena, base, row_type, changes, error);
}

serac_status serac_table_evolve_schema(serac_table *table, const struct ArrowSchema *schema, serac_error *error)
{
    REQUIRE_GIVEN(table && schema, "the table and the schema", error);
    return table_commit_action(table, union_schema, (void *)schema, error);
}

static serac_status set_partitioning(void *text, arena *arena, const table_metadata *base, metadata_changes *changes,
                                     serac_error *error)
{
    term_list terms = {0};
    TRY(terms_parse_partition(arena, slice_from_string(text), &terms, error));
    return evolve_set_spec(arena, base, &terms, changes, error);
}

serac_status serac_table_set_partitioning(serac_table *table, const char *partition_by, serac_error *error)
{
    REQUIRE_GIVEN(table && partition_by, "the table and the partitioning", error);
    return table_commit_action(table, set_partitioning, (void *)partition_by, error);
}

static serac_status set_sort_order(void *text, arena *arena, const table_metadata *base, metadata_changes *changes,
                                   serac_error *error)
{
    term_list terms = {0};
    TRY(terms_parse_sort(arena, slice_from_string(text), &terms, error));
    return evolve_sort_order(arena, base, &terms, changes, error);
}

serac_status serac_table_set_sort_order(serac_table *table, const char *sort_by, serac_error *error)
{
    REQUIRE_GIVEN(table && sort_by, "the table and the order", error);
    return table_commit_action(table, set_sort_order, (void *)sort_by, error);
}

typedef struct property_request {
    const char *const *set;
    const char *const *removed;
} property_request;

static serac_status set_properties(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                   serac_error *error)
{
    const property_request *request = argument;
    properties set = {0};
    string_list removed = {0};
    TRY(api_read_pairs(arena, request->set, &set, error));
    TRY(api_read_strings(arena, request->removed, &removed, error));
    return evolve_properties(arena, base, &set, &removed, changes, error);
}

serac_status serac_table_set_properties(serac_table *table, const char *const *set, const char *const *removed,
                                        serac_error *error)
{
    REQUIRE_GIVEN(table, "the table", error);
    return table_commit_action(table, set_properties, &(property_request){set, removed}, error);
}
