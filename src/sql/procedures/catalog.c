/* Procedures that change a catalog rather than a table. */
#include "catalog/walk.h"
#include "sql/procedures/procedure.h"

static value summary_total(const snapshot *current, const char *key)
{
    int64_t total;
    if (!current || properties_get_integer(&current->summary, key, -1, &total, NULL) != SERAC_OK || total < 0)
        return VALUE_NULL;
    return VALUE_INTEGER(total);
}

static serac_status register_table(sql_call *call, serac_error *error)
{
    sql_place place = sql_call_argument(call, "table")->place;
    TRY(sql_prepare_namespace(call->statement, place, error));
    TRY(catalog_register(place.catalog, ENTRY_TABLE, place.name, sql_call_argument(call, "metadata_file")->text, false,
                         error));
    serac_table *table;
    TRY(sql_open_place(call->statement, place, false, &table, error));
    const snapshot *current = table->metadata->current_snapshot;
    return SQL_CALL_ROW(call, error, current ? VALUE_INTEGER(current->id) : VALUE_NULL,
                        summary_total(current, "total-records"), summary_total(current, "total-data-files"));
}

typedef struct catalog_copy {
    sql_call *call;
    serac_catalog *source;
    serac_catalog *target;
} catalog_copy;

/* Makes each level of a namespace that the target lacks, with its properties. */
static serac_status copy_namespace(const catalog_copy *copy, namespace_name space, serac_error *error)
{
    for (namespace_name level = {space.levels, 1}; level.count <= space.count; level.count++) {
        arena scratch = {0};
        properties settings = {0};
        serac_status status = catalog_load_namespace(copy->source, level, &scratch, &settings, error);
        if (status == SERAC_OK)
            status = catalog_create_namespace(copy->target, level, &settings, error);
        arena_free(&scratch);
        if (status != SERAC_EXISTS)
            TRY(status);
    }
    return SERAC_OK;
}

/* A table that the target already has at the same version is left alone, so an interrupted copy can be run again. */
static serac_status register_copy(const catalog_copy *copy, table_name name, const char *location, serac_error *error)
{
    const loaded_table *there = NULL;
    serac_status status = catalog_load_table(copy->target, name, &there, error);
    bool copied = status == SERAC_OK && strcmp(there->metadata->metadata_location, location) == 0;
    loaded_table_release(status == SERAC_OK ? there : NULL);
    if (!copied) {
        TRY(copy_namespace(copy, name.space, error));
        TRY(catalog_register(copy->target, ENTRY_TABLE, name, location, false, error));
    }
    return SQL_CALL_ROW(copy->call, error, VALUE_BYTES(slice_from_string(table_name_text(name).text)),
                        VALUE_BYTES(slice_from_string(location)));
}

static serac_status copy_table(void *argument, table_name name, serac_error *error)
{
    const catalog_copy *copy = argument;
    const loaded_table *table;
    serac_status status = catalog_load_table(copy->source, name, &table, error);
    /* Glue's REST endpoint also lists tables that are not Iceberg's. */
    if (status != SERAC_OK)
        return status == SERAC_NOT_FOUND ? SERAC_OK : status;
    status = register_copy(copy, name, table->metadata->metadata_location, error);
    loaded_table_release(table);
    return error_prefix(error, status, "catalog %s", catalog_name(copy->target));
}

static serac_status copy_catalog(sql_call *call, serac_error *error)
{
    catalog_copy copy = {call};
    serac_session *session = call->statement->session;
    TRY(sql_session_catalog(session, sql_call_argument(call, "source")->text, &copy.source, error));
    TRY(sql_session_catalog(session, sql_call_argument(call, "target")->text, &copy.target, error));
    return catalog_visit_tables(copy.source, copy_table, &copy, error);
}

const sql_procedure catalog_procedures[] = {
    {"copy_catalog",
     copy_catalog,
     {{"source", ARGUMENT_STRING, true}, {"target", ARGUMENT_STRING, true}},
     {{"table", TYPE_STRING}, {"metadata_location", TYPE_STRING}}},
    {"register_table",
     register_table,
     {{"table", ARGUMENT_NAME, true}, {"metadata_file", ARGUMENT_STRING, true}},
     {{"current_snapshot_id", TYPE_LONG}, {"total_records_count", TYPE_LONG}, {"total_data_files_count", TYPE_LONG}}},
    {NULL},
};
