/* The Hive Metastore, from version 2.3. A commit holds the metastore's exclusive lock on the table, as Java's does. The
 * numbers of the fields are those of hive_metastore.thrift. */
#include "base/calendar.h"
#include "catalog/hive/entry.h"
#include "catalog/hive/thrift.h"
#include "net/secret_file.h"

#define LOCK_PATIENCE_MS 180000
#define LOCK_POLL_MS_MAX 1000
#define TABLES_PER_CALL 100

enum {
    RESULT = 0
};
enum {
    DATABASE_DESCRIPTION = 2,
    DATABASE_LOCATION,
    DATABASE_PARAMETERS
};
enum {
    TABLE_NAME = 1,
    TABLE_DATABASE,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS,
    TABLE_PARAMETERS,
    TABLE_TYPE = 12
};
enum {
    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION,
    STORAGE_INPUT_FORMAT
};
enum {
    PARTITION_VALUES = 1,
    PARTITION_STORAGE = 6
};
enum {
    LOCK_EXCLUSIVE = 3,
    LOCK_ON_TABLE = 2,
    LOCK_ACQUIRED = 1,
    LOCK_WAITING = 2
};

/* What a method's first and second exceptions mean. Any other is SERAC_IO. */
typedef struct method {
    const char *name;
    serac_status exceptions[2];
} method;

/* Runs `work`, an expression that uses `client`, on a new connection, and returns the outcome. */
#define RETURN_CONNECTED(work)                                                                                         \
    do {                                                                                                               \
        thrift_client *client = &(thrift_client){arena, .socket = -1};                                                 \
        TRY(thrift_connect(client, properties_get(&catalog->settings, "uri", ""), error));                             \
        serac_status outcome = (work);                                                                                 \
        thrift_close(client);                                                                                          \
        return outcome;                                                                                                \
    } while (0)

/* A call that changes something. */
static serac_status change(thrift_client *client, method called, wire_value *arguments, wire_value **answer,
                           serac_error *error)
{
    wire_value *result;
    TRY(thrift_call(client, called.name, arguments, &result, error));
    if (answer)
        *answer = wire_field(result, RESULT);
    const wire_value *exception = wire_count(result) ? result->items.items[0] : NULL;
    if (!exception || exception->id == RESULT)
        return SERAC_OK;
    serac_status status = exception->id == 1 || exception->id == 2 ? called.exceptions[exception->id - 1] : SERAC_OK;
    const char *message = wire_text(exception, 1, called.name);
    return fail(error, status ? status : SERAC_IO, "Hive Metastore: %.*s", (int)strcspn(message, "\n"), message);
}

/* A call that leaves no table in doubt when it goes unanswered. */
static serac_status ask(thrift_client *client, method called, wire_value *arguments, wire_value **answer,
                        serac_error *error)
{
    serac_status status = change(client, called, arguments, answer, error);
    if (status == SERAC_COMMIT_UNKNOWN && error)
        error->status = SERAC_IO;
    return status == SERAC_COMMIT_UNKNOWN ? SERAC_IO : status;
}

/* ---- Databases. */

static serac_status get_database(thrift_client *client, namespace_name space, wire_value **database, serac_error *error)
{
    const char *name;
    TRY(entry_database(space, &name, error));
    serac_status status = ask(client, (method){"get_database", {SERAC_NOT_FOUND}},
                              WIRE_STRUCT_OF(client, wire_string(client, name)), database, error);
    return status == SERAC_NOT_FOUND ? fail_no_namespace(error, space) : status;
}

static serac_status get_databases(thrift_client *client, namespace_name parent, namespace_list *spaces,
                                  serac_error *error)
{
    wire_value *names;
    if (parent.count)
        return get_database(client, parent, &names, error);
    TRY(ask(client, (method){"get_all_databases"}, wire_struct(client, NULL, 0), &names, error));
    for (size_t i = 0; i < wire_count(names) && names->item_type == WIRE_STRING; i++)
        TRY(entry_add_database(client->arena, spaces, names->items.items[i]->text, error));
    return SERAC_OK;
}

static serac_status list_namespaces(serac_catalog *catalog, arena *arena, namespace_name parent, namespace_list *spaces,
                                    serac_error *error)
{
    RETURN_CONNECTED(get_databases(client, parent, spaces, error));
}

static serac_status read_database(thrift_client *client, namespace_name space, properties *settings, serac_error *error)
{
    wire_value *database;
    TRY(get_database(client, space, &database, error));
    const char *comment = wire_text(database, DATABASE_DESCRIPTION, NULL);
    const char *location = wire_text(database, DATABASE_LOCATION, NULL);
    TRY_ALLOC(wire_properties(client->arena, wire_field(database, DATABASE_PARAMETERS), settings) &&
                  (!comment || properties_set(client->arena, settings, "comment", comment)) &&
                  (!location || properties_set(client->arena, settings, "location", location)),
              error);
    return SERAC_OK;
}

static serac_status load_namespace(serac_catalog *catalog, arena *arena, namespace_name space, properties *settings,
                                   serac_error *error)
{
    RETURN_CONNECTED(read_database(client, space, settings, error));
}

static serac_status write_database(thrift_client *client, namespace_name space, properties *settings, bool is_new,
                                   serac_error *error)
{
    const char *name;
    TRY(entry_database(space, &name, error));
    wire_value *database = WIRE_STRUCT_OF(client, wire_string(client, name));
    if (!is_new)
        TRY(get_database(client, space, &database, error));
    wire_set(client, database, DATABASE_DESCRIPTION, wire_string(client, properties_get(settings, "comment", NULL)));
    wire_set(client, database, DATABASE_LOCATION, wire_string(client, properties_get(settings, "location", NULL)));
    properties_remove(settings, "comment");
    properties_remove(settings, "location");
    wire_set(client, database, DATABASE_PARAMETERS, wire_map(client, settings));
    if (!is_new)
        return change(client, (method){"alter_database"}, WIRE_STRUCT_OF(client, wire_string(client, name), database),
                      NULL, error);
    serac_status status = change(client, (method){"create_database", {SERAC_EXISTS, SERAC_INVALID}},
                                 WIRE_STRUCT_OF(client, database), NULL, error);
    return status == SERAC_EXISTS ? fail_namespace_exists(error, space) : status;
}

static serac_status create_namespace(serac_catalog *catalog, arena *arena, namespace_name space,
                                     const properties *settings, serac_error *error)
{
    const char *warehouse = properties_get(&catalog->settings, "warehouse", NULL);
    const char *location = warehouse ? arena_printf(arena, "%s/%s.db", warehouse, space.levels[0]) : NULL;
    properties whole = {0};
    TRY_ALLOC((!warehouse || (location && properties_set(arena, &whole, "location", location))) &&
                  properties_merge(arena, &whole, settings),
              error);
    RETURN_CONNECTED(write_database(client, space, &whole, true, error));
}

static serac_status update_namespace(serac_catalog *catalog, arena *arena, namespace_name space,
                                     const properties *updates, const string_list *removals, serac_error *error)
{
    properties settings = {0};
    TRY(entry_change_database(catalog, arena, space, updates, removals, &settings, error));
    RETURN_CONNECTED(write_database(client, space, &settings, false, error));
}

static serac_status drop_database(thrift_client *client, namespace_name space, serac_error *error)
{
    const char *name;
    TRY(entry_database(space, &name, error));
    wire_value *arguments = WIRE_STRUCT_OF(client, wire_string(client, name), wire_number(client, WIRE_BOOL, false),
                                           wire_number(client, WIRE_BOOL, false));
    serac_status status =
        change(client, (method){"drop_database", {SERAC_NOT_FOUND, SERAC_NOT_EMPTY}}, arguments, NULL, error);
    if (status == SERAC_NOT_EMPTY)
        return fail_namespace_not_empty(error, space);
    return status == SERAC_NOT_FOUND ? fail_no_namespace(error, space) : status;
}

static serac_status drop_namespace(serac_catalog *catalog, arena *arena, namespace_name space, serac_error *error)
{
    RETURN_CONNECTED(drop_database(client, space, error));
}

/* ---- Tables. */

typedef struct metastore_table {
    wire_value *fields; /* NULL when there is no such table */
    properties parameters;
} metastore_table;

/* A struct of a table's database and name, and a third field that may be NULL. */
static wire_value *naming(thrift_client *client, table_name name, wire_value *third)
{
    return WIRE_STRUCT_OF(client, wire_string(client, name.space.levels[0]), wire_string(client, name.name), third);
}

static serac_status get_table(thrift_client *client, table_name name, metastore_table *table, serac_error *error)
{
    *table = (metastore_table){0};
    if (name.space.count != 1)
        return SERAC_OK;
    wire_value *answer;
    serac_status status = ask(client, (method){"get_table_req", {SERAC_IO, SERAC_NOT_FOUND}},
                              WIRE_STRUCT_OF(client, naming(client, name, NULL)), &answer, error);
    if (status != SERAC_OK)
        return status == SERAC_NOT_FOUND ? SERAC_OK : status;
    table->fields = wire_field(answer, 1);
    TRY_ALLOC(wire_properties(client->arena, wire_field(table->fields, TABLE_PARAMETERS), &table->parameters), error);
    return SERAC_OK;
}

static serac_status get_entry(thrift_client *client, entry_kind kind, table_name name, metastore_table *table,
                              serac_error *error)
{
    TRY(get_table(client, name, table, error));
    catalog_pointer pointer = entry_pointer(&table->parameters);
    return pointer.metadata_location && pointer.kind == kind ? SERAC_OK : fail_no_entry(error, kind, name);
}

static serac_status find_pointer(thrift_client *client, table_name name, catalog_pointer *pointer, serac_error *error)
{
    metastore_table table;
    TRY(get_table(client, name, &table, error));
    *pointer = entry_pointer(&table.parameters);
    return SERAC_OK;
}

static serac_status locate(serac_catalog *catalog, arena *arena, table_name name, catalog_pointer *pointer,
                           serac_error *error)
{
    RETURN_CONNECTED(find_pointer(client, name, pointer, error));
}

static serac_status get_entries(thrift_client *client, entry_kind kind, namespace_name space, string_list *names,
                                serac_error *error)
{
    wire_value *all;
    TRY(get_database(client, space, &all, error));
    TRY(ask(client, (method){"get_all_tables"}, WIRE_STRUCT_OF(client, wire_string(client, space.levels[0])), &all,
            error));
    for (size_t start = 0; start < wire_count(all); start += TABLES_PER_CALL) {
        wire_value *some = wire_list(client, WIRE_STRING);
        for (size_t i = start; i < MIN(wire_count(all), start + TABLES_PER_CALL); i++)
            wire_push(client, some, all->items.items[i]);
        wire_value *request = WIRE_STRUCT_OF(client, wire_string(client, space.levels[0]), some);
        TRY(ask(client, (method){"get_table_objects_by_name_req"}, WIRE_STRUCT_OF(client, request), &some, error));
        const wire_value *tables = wire_field(some, 1);
        for (size_t i = 0; i < wire_count(tables); i++) {
            properties parameters = {0};
            TRY_ALLOC(wire_properties(client->arena, wire_field(tables->items.items[i], TABLE_PARAMETERS), &parameters),
                      error);
            catalog_pointer pointer = entry_pointer(&parameters);
            if (pointer.metadata_location && pointer.kind == kind)
                TRY_ALLOC(list_push(client->arena, names, wire_text(tables->items.items[i], TABLE_NAME, "")), error);
        }
    }
    return SERAC_OK;
}

static serac_status list_entries(serac_catalog *catalog, arena *arena, entry_kind kind, namespace_name space,
                                 string_list *names, serac_error *error)
{
    RETURN_CONNECTED(get_entries(client, kind, space, names, error));
}

/* Metastores from 2.3.10 and 4.0 refuse the change unless the pointer is still at `expected`, which may be NULL. */
static serac_status alter_table(thrift_client *client, table_name name, const metastore_table *table,
                                const char *expected, serac_error *error)
{
    property hints[] = {{"DO_NOT_UPDATE_STATS", "true"},
                        {"expected_parameter_key", "metadata_location"},
                        {"expected_parameter_value", expected}};
    wire_set(client, table->fields, TABLE_PARAMETERS, wire_map(client, &table->parameters));
    wire_value *arguments = naming(client, name, table->fields);
    wire_set(client, arguments, 4, WIRE_STRUCT_OF(client, wire_map(client, &(properties){hints, expected ? 3 : 1})));
    serac_error failure;
    serac_status status =
        change(client, (method){"alter_table_with_environment_context", {SERAC_INVALID, SERAC_COMMIT_UNKNOWN}},
               arguments, NULL, &failure);
    if (status != SERAC_OK && strstr(failure.message, "The table has been modified"))
        return fail_pointer_moved(error, name);
    return status == SERAC_OK ? SERAC_OK : error_copy(error, &failure);
}

/* ---- Locks. */

static const char *user_name(void)
{
    return environment_get("HADOOP_USER_NAME", environment_get("USER", "serac"));
}

/* Sets `*id` as soon as there is a lock, held or not, to give up. */
static serac_status acquire(serac_catalog *catalog, thrift_client *client, table_name name, int64_t *id,
                            serac_error *error)
{
    wire_value *components = wire_list(client, WIRE_STRUCT);
    wire_push(client, components,
              WIRE_STRUCT_OF(client, wire_number(client, WIRE_I32, LOCK_EXCLUSIVE),
                             wire_number(client, WIRE_I32, LOCK_ON_TABLE), wire_string(client, name.space.levels[0]),
                             wire_string(client, name.name)));
    wire_value *request =
        WIRE_STRUCT_OF(client, components, NULL, wire_string(client, user_name()), wire_string(client, "serac"));
    wire_value *lock;
    TRY(ask(client, (method){"lock"}, WIRE_STRUCT_OF(client, request), &lock, error));
    *id = wire_integer(lock, 1);
    int64_t deadline = clock_steady_ms() + LOCK_PATIENCE_MS;
    for (int64_t wait = 10; wire_integer(lock, 2) == LOCK_WAITING && clock_steady_ms() < deadline; wait *= 2) {
        wait = MIN(wait, LOCK_POLL_MS_MAX);
        TRY(context_sleep(catalog->context, wait, error));
        request = WIRE_STRUCT_OF(client, wire_number(client, WIRE_I64, *id));
        TRY(ask(client, (method){"check_lock"}, WIRE_STRUCT_OF(client, request), &lock, error));
    }
    if (wire_integer(lock, 2) != LOCK_ACQUIRED)
        return fail(error, SERAC_IO, "the metastore's lock on %s is held by another writer",
                    table_name_text(name).text);
    return SERAC_OK;
}

/* A lock that is left behind stops every writer until it times out, so a lost connection is made again. */
static serac_status release(serac_catalog *catalog, thrift_client *client, int64_t id, serac_status status)
{
    if (id && (client->socket >= 0 ||
               thrift_connect(client, properties_get(&catalog->settings, "uri", ""), NULL) == SERAC_OK))
        (void)ask(client, (method){"unlock"},
                  WIRE_STRUCT_OF(client, WIRE_STRUCT_OF(client, wire_number(client, WIRE_I64, id))), NULL, NULL);
    return status;
}

/* ---- Changes. */

static wire_value *new_table(thrift_client *client, const pointer_swap *swap)
{
    wire_value *serializer =
        WIRE_STRUCT_OF(client, NULL, wire_string(client, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"),
                       wire_map(client, NULL));
    wire_value *storage =
        WIRE_STRUCT_OF(client, NULL, NULL, wire_string(client, "org.apache.hadoop.mapred.FileInputFormat"),
                       wire_string(client, "org.apache.hadoop.mapred.FileOutputFormat"), NULL, NULL, serializer);
    wire_value *table =
        WIRE_STRUCT_OF(client, wire_string(client, swap->name.name), wire_string(client, swap->name.space.levels[0]),
                       wire_string(client, user_name()), NULL, NULL, wire_number(client, WIRE_I32, INT32_MAX), storage,
                       wire_list(client, WIRE_STRUCT));
    wire_set(client, table, TABLE_TYPE, wire_string(client, swap->view ? "VIRTUAL_VIEW" : "EXTERNAL_TABLE"));
    return table;
}

static serac_status describe(thrift_client *client, const pointer_swap *swap, metastore_table *table,
                             serac_error *error)
{
    hive_column_list columns = {0};
    TRY(entry_columns(client->arena, swap, &columns, error));
    wire_value *list = wire_list(client, WIRE_STRUCT);
    for (size_t i = 0; i < columns.count; i++)
        wire_push(client, list,
                  WIRE_STRUCT_OF(client, wire_string(client, columns.items[i].name),
                                 wire_string(client, columns.items[i].type)));
    wire_value *storage = wire_field(table->fields, TABLE_STORAGE);
    wire_set(client, storage, STORAGE_COLUMNS, list);
    wire_set(client, storage, STORAGE_LOCATION,
             wire_string(client, swap->view ? swap->view->location : swap->table->location));
    TRY_ALLOC(swap->view || properties_set(client->arena, &table->parameters, "EXTERNAL", "TRUE"), error);
    return entry_point(client->arena, swap, &table->parameters, error);
}

static serac_status move_pointer(thrift_client *client, const pointer_swap *swap, serac_error *error)
{
    metastore_table table = {0};
    if (swap->from) {
        TRY(get_table(client, swap->name, &table, error));
        TRY(entry_check_swap(&table.parameters, swap, error));
        TRY(describe(client, swap, &table, error));
        return alter_table(client, swap->name, &table, swap->from, error);
    }
    table.fields = new_table(client, swap);
    TRY(describe(client, swap, &table, error));
    TRY_ALLOC(properties_set(client->arena, &table.parameters, "DO_NOT_UPDATE_STATS", "true"), error);
    wire_set(client, table.fields, TABLE_PARAMETERS, wire_map(client, &table.parameters));
    serac_status status = change(client, (method){"create_table", {SERAC_EXISTS, SERAC_INVALID}},
                                 WIRE_STRUCT_OF(client, table.fields), NULL, error);
    return status == SERAC_EXISTS ? fail_entry_exists(error, swap->kind, swap->name) : status;
}

static serac_status move_pointer_locked(serac_catalog *catalog, thrift_client *client, const pointer_swap *swap,
                                        serac_error *error)
{
    bool locks;
    TRY(properties_get_boolean(swap->base ? &swap->base->properties : NULL, "engine.hive.lock-enabled", true, &locks,
                               error));
    int64_t lock = 0;
    serac_status status = locks ? acquire(catalog, client, swap->name, &lock, error) : SERAC_OK;
    if (status == SERAC_OK)
        status = move_pointer(client, swap, error);
    return release(catalog, client, lock, status);
}

static serac_status swap_pointer(serac_catalog *catalog, arena *arena, pointer_swap *swap, size_t count,
                                 serac_error *error)
{
    (void)count;
    RETURN_CONNECTED(move_pointer_locked(catalog, client, swap, error));
}

static serac_status give_name(thrift_client *client, table_name from, table_name to, const metastore_table *table,
                              serac_error *error)
{
    wire_value *database;
    TRY(get_database(client, to.space, &database, error));
    metastore_table taken;
    TRY(get_table(client, to, &taken, error));
    if (taken.fields)
        return fail_entry_exists(error, entry_pointer(&taken.parameters).kind, to);
    wire_set(client, table->fields, TABLE_NAME, wire_string(client, to.name));
    wire_set(client, table->fields, TABLE_DATABASE, wire_string(client, to.space.levels[0]));
    return alter_table(client, from, table, NULL, error);
}

/* A rename writes the pointer back, so without the lock it could undo a commit. */
static serac_status rename_locked(serac_catalog *catalog, thrift_client *client, entry_kind kind, table_name from,
                                  table_name to, serac_error *error)
{
    metastore_table table;
    TRY(get_entry(client, kind, from, &table, error));
    int64_t lock = 0;
    serac_status status = acquire(catalog, client, from, &lock, error);
    if (status == SERAC_OK)
        status = get_entry(client, kind, from, &table, error);
    if (status == SERAC_OK)
        status = give_name(client, from, to, &table, error);
    return release(catalog, client, lock, status);
}

static serac_status rename_entry(serac_catalog *catalog, arena *arena, entry_kind kind, table_name from, table_name to,
                                 serac_error *error)
{
    RETURN_CONNECTED(rename_locked(catalog, client, kind, from, to, error));
}

static serac_status forget_table(thrift_client *client, table_name name, serac_error *error)
{
    wire_value *delete_data = wire_number(client, WIRE_BOOL, false);
    return change(client, (method){"drop_table", {SERAC_NOT_FOUND}}, naming(client, name, delete_data), NULL, error);
}

static serac_status drop_table(thrift_client *client, entry_kind kind, table_name name, serac_error *error)
{
    TRY(get_entry(client, kind, name, &(metastore_table){0}, error));
    return forget_table(client, name, error);
}

static serac_status drop_entry(serac_catalog *catalog, arena *arena, entry_kind kind, table_name name, bool purge,
                               serac_error *error)
{
    (void)purge;
    RETURN_CONNECTED(drop_table(client, kind, name, error));
}

/* ---- Plain Hive tables. */

static serac_status get_plain(thrift_client *client, table_name name, metastore_table *table, serac_error *error)
{
    TRY(get_table(client, name, table, error));
    if (!table->fields)
        return fail_no_entry(error, ENTRY_TABLE, name);
    return entry_check_plain(name, wire_text(table->fields, TABLE_TYPE, ""), &table->parameters, error);
}

static hive_storage read_storage(const wire_value *storage)
{
    return (hive_storage){wire_text(storage, STORAGE_LOCATION, ""),
                          entry_format(wire_text(storage, STORAGE_INPUT_FORMAT, ""))};
}

static bool read_columns(arena *arena, const wire_value *list, hive_column_list *columns)
{
    for (size_t i = 0; i < wire_count(list); i++) {
        const wire_value *column = list->items.items[i];
        if (!list_push(arena, columns,
                       (hive_column){wire_text(column, 1, ""), wire_text(column, 2, ""), wire_text(column, 3, NULL)}))
            return false;
    }
    return true;
}

static serac_status read_plain(thrift_client *client, table_name name, hive_table *plain, serac_error *error)
{
    arena *arena = client->arena;
    metastore_table table;
    TRY(get_plain(client, name, &table, error));
    const wire_value *storage = wire_field(table.fields, TABLE_STORAGE);
    plain->parameters = table.parameters;
    plain->storage = read_storage(storage);
    TRY_ALLOC(read_columns(arena, wire_field(storage, STORAGE_COLUMNS), &plain->columns) &&
                  read_columns(arena, wire_field(table.fields, TABLE_PARTITION_KEYS), &plain->partition_columns),
              error);
    wire_value *partitions = NULL;
    if (plain->partition_columns.count)
        TRY(ask(client, (method){"get_partitions"}, naming(client, name, wire_number(client, WIRE_I16, -1)),
                &partitions, error));
    for (size_t i = 0; i < wire_count(partitions); i++) {
        const wire_value *values = wire_field(partitions->items.items[i], PARTITION_VALUES);
        if (wire_count(values) != plain->partition_columns.count || values->item_type != WIRE_STRING)
            return fail(error, SERAC_CORRUPT, "a partition of %s lacks its values", table_name_text(name).text);
        hive_partition partition = {.storage = read_storage(wire_field(partitions->items.items[i], PARTITION_STORAGE))};
        for (size_t j = 0; j < wire_count(values); j++)
            TRY_ALLOC(list_push(arena, &partition.values, values->items.items[j]->text), error);
        TRY_ALLOC(list_push(arena, &plain->partitions, partition), error);
    }
    return SERAC_OK;
}

static serac_status load_hive_table(serac_catalog *catalog, arena *arena, table_name name, hive_table *table,
                                    serac_error *error)
{
    RETURN_CONNECTED(read_plain(client, name, table, error));
}

/* Hive moves a managed table's folder when it is renamed, and deletes it when it is dropped: it becomes external first.
 */
static serac_status rename_plain(thrift_client *client, table_name from, table_name to, serac_error *error)
{
    metastore_table table;
    TRY(get_plain(client, from, &table, error));
    TRY_ALLOC(properties_set(client->arena, &table.parameters, "EXTERNAL", "TRUE"), error);
    properties_remove(&table.parameters, "external.table.purge");
    properties_remove(&table.parameters, "TRANSLATED_TO_EXTERNAL");
    wire_set(client, table.fields, TABLE_TYPE, wire_string(client, "EXTERNAL_TABLE"));
    TRY(alter_table(client, from, &table, NULL, error));
    return give_name(client, from, to, &table, error);
}

static serac_status rename_hive_table(serac_catalog *catalog, arena *arena, table_name from, table_name to,
                                      serac_error *error)
{
    RETURN_CONNECTED(rename_plain(client, from, to, error));
}

static serac_status drop_plain(thrift_client *client, table_name name, serac_error *error)
{
    TRY(get_plain(client, name, &(metastore_table){0}, error));
    return forget_table(client, name, error);
}

static serac_status drop_hive_table(serac_catalog *catalog, arena *arena, table_name name, serac_error *error)
{
    RETURN_CONNECTED(drop_plain(client, name, error));
}

static serac_status open_catalog(serac_catalog *catalog, serac_error *error)
{
    bool kerberos;
    TRY(properties_get_boolean(&catalog->settings, "hive.kerberos-authentication", false, &kerberos, error));
    return kerberos ? fail(error, SERAC_UNSUPPORTED, "Kerberos is not supported for the Hive Metastore") : SERAC_OK;
}

const catalog_type hive_catalog = {
    .description = "a Hive Metastore",
    .open = open_catalog,
    .list_namespaces = list_namespaces,
    .create_namespace = create_namespace,
    .load_namespace = load_namespace,
    .update_namespace = update_namespace,
    .drop_namespace = drop_namespace,
    .list = list_entries,
    .rename = rename_entry,
    .drop = drop_entry,
    .operations = &pointer_operations,
    .locate = locate,
    .swap = swap_pointer,
    .folder_suffix = ".db",
    .load_hive_table = load_hive_table,
    .rename_hive_table = rename_hive_table,
    .drop_hive_table = drop_hive_table,
};
