/* Procedures that make Hive tables and folders of files into Iceberg tables. Each accepts Spark's `parallelism`, and
 * uses the context's threads whatever it says. */
#include "table/migration/migration.h"
#include "sql/procedures/procedure.h"

/* A table's name, or `parquet`.`path` for a folder. */
static serac_status read_source(sql_call *call, const char *parameter, migration_source *source, serac_error *error)
{
    sql_name name;
    TRY(sql_name_from_text(call->statement, sql_call_argument(call, parameter)->text, &name, error));
    *source = (migration_source){0};
    if (name.count == 2 && file_format_parse(slice_from_string(name.parts[0]), &source->format) &&
        source->format != FORMAT_PUFFIN) {
        source->folder = name.parts[1];
        return SERAC_OK;
    }
    sql_place place;
    TRY(sql_resolve_place(call->statement, &call->statement->session->scope, &name, &place, error));
    source->catalog = place.catalog;
    source->name = place.name;
    return SERAC_OK;
}

static serac_status add_files(sql_call *call, serac_error *error)
{
    const sql_argument *check = sql_call_argument(call, "check_duplicate_files");
    migration_options options = {.partition_filter = sql_call_argument(call, "partition_filter")->map,
                                 .allow_duplicates = check->given && !check->flag};
    migration_source source;
    migration_result result;
    TRY(read_source(call, "source_table", &source, error));
    TRY(table_add_files(sql_call_argument(call, "table")->table, &source, &options, &result, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result.file_count), VALUE_INTEGER(result.partition_count));
}

static serac_status snapshot_table(sql_call *call, serac_error *error)
{
    migration_options options = {.ignore_missing_files = sql_call_argument(call, "ignore_missing_files")->flag,
                                 .properties = sql_call_argument(call, "properties")->map,
                                 .location = sql_call_argument(call, "location")->text};
    sql_place place = sql_call_argument(call, "table")->place;
    migration_source source;
    migration_result result;
    TRY(read_source(call, "source_table", &source, error));
    TRY(sql_prepare_namespace(call->statement, place, error));
    TRY(table_snapshot_source(place.catalog, place.name, &source, &options, &result, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result.file_count));
}

static serac_status migrate(sql_call *call, serac_error *error)
{
    migration_options options = {.ignore_missing_files = sql_call_argument(call, "ignore_missing_files")->flag,
                                 .properties = sql_call_argument(call, "properties")->map,
                                 .backup_name = sql_call_argument(call, "backup_table_name")->text,
                                 .drop_backup = sql_call_argument(call, "drop_backup")->flag};
    migration_source source;
    migration_result result;
    TRY(read_source(call, "table", &source, error));
    if (source.folder)
        return fail(error, SERAC_INVALID, "a folder has no name for migrate to take over: use snapshot or add_files");
    TRY(table_migrate(source.catalog, source.name, &options, &result, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result.file_count));
}

const sql_procedure migration_procedures[] = {
    {"add_files",
     add_files,
     {{"table", ARGUMENT_TABLE, true},
      {"source_table", ARGUMENT_STRING, true},
      {"partition_filter", ARGUMENT_MAP},
      {"check_duplicate_files", ARGUMENT_BOOLEAN},
      {"parallelism", ARGUMENT_INTEGER}},
     {{"added_files_count", TYPE_LONG}, {"changed_partition_count", TYPE_LONG}}},
    {"snapshot",
     snapshot_table,
     {{"source_table", ARGUMENT_STRING, true},
      {"table", ARGUMENT_NAME, true},
      {"location", ARGUMENT_STRING},
      {"properties", ARGUMENT_MAP},
      {"parallelism", ARGUMENT_INTEGER},
      {"ignore_missing_files", ARGUMENT_BOOLEAN}},
     {{"imported_files_count", TYPE_LONG}}},
    {"migrate",
     migrate,
     {{"table", ARGUMENT_STRING, true},
      {"properties", ARGUMENT_MAP},
      {"drop_backup", ARGUMENT_BOOLEAN},
      {"backup_table_name", ARGUMENT_STRING},
      {"parallelism", ARGUMENT_INTEGER},
      {"ignore_missing_files", ARGUMENT_BOOLEAN}},
     {{"migrated_files_count", TYPE_LONG}}},
    {NULL},
};
