/* Procedures that change a catalog rather than a table. */
#include "sql/procedure.h"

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

const sql_procedure catalog_procedures[] = {
    {"register_table",
     register_table,
     {{"table", ARGUMENT_NAME, true}, {"metadata_file", ARGUMENT_STRING, true}},
     {{"current_snapshot_id", TYPE_LONG}, {"total_records_count", TYPE_LONG}, {"total_data_files_count", TYPE_LONG}}},
    {NULL},
};
