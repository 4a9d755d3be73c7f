#include "table/migration/inventory.h"

#include "base/pool.h"
#include "base/text.h"
#include "io/location.h"
#include "table/migration/hive_type.h"

static serac_status check_filter(const data_type *keys, const properties *filter, serac_error *error)
{
    for (size_t i = 0; i < filter->count; i++)
        if (type_find_name(keys, filter->items[i].key) < 0)
            return fail(error, SERAC_INVALID, "the partition filter names %s, by which the source is not partitioned",
                        filter->items[i].key);
    return SERAC_OK;
}

static bool passes(const data_type *keys, const properties *values, const properties *filter)
{
    for (size_t i = 0; i < filter->count; i++)
        if (strcmp(values->items[type_find_name(keys, filter->items[i].key)].value, filter->items[i].value) != 0)
            return false;
    return true;
}

static serac_status list_folder(arena *arena, file_io *io, const migration_source *source, const properties *filter,
                                inventory *listed, serac_error *error)
{
    source_file_list files = {0};
    TRY(location_absolute(arena, source->folder, &listed->location, error));
    TRY(source_files_find(arena, io, listed->location, &files, error));
    TRY(source_files_folder_type(arena, &files, &listed->keys, error));
    TRY(check_filter(listed->keys, filter, error));
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i].size > 0 && passes(listed->keys, &files.items[i].folder_values, filter))
            TRY_ALLOC(list_push(arena, &listed->files, (listed_file){files.items[i], source->format}), error);
    return SERAC_OK;
}

/* One partition of a Hive table, or all of an unpartitioned one. */
typedef struct hive_folder {
    hive_storage storage;
    properties values;
    source_file_list files;
    arena arena;
} hive_folder;

typedef struct hive_listing {
    file_io *io;
    LIST(hive_folder) folders;
} hive_listing;

static serac_status list_hive_folder(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    hive_listing *state = argument;
    hive_folder *folder = &state->folders.items[index];
    return source_files_list(&folder->arena, state->io, folder->storage.location, &folder->files, error);
}

static serac_status add_hive_files(arena *arena, const hive_folder *folder, inventory *listed, serac_error *error)
{
    const hive_storage *storage = &folder->storage;
    listed_file next;
    if (!file_format_parse(slice_from_string(storage->format), &next.format) || next.format == FORMAT_PUFFIN)
        return fail(error, SERAC_UNSUPPORTED, "%s is stored as %s, not as Parquet, ORC or Avro", storage->location,
                    storage->format);
    for (size_t i = 0; i < folder->files.count; i++) {
        next.file = folder->files.items[i];
        next.file.folder_values = folder->values;
        const char *name = next.file.location + strlen(storage->location);
        /* Hive reads such files or not by a setting of each query, so either guess could change the rows. */
        if (strchr(name + strspn(name, "/"), '/'))
            return fail(error, SERAC_UNSUPPORTED, "%s lies in a folder below its partition's", next.file.location);
        if (next.file.size > 0)
            TRY_ALLOC(list_push(arena, &listed->files, next), error);
    }
    return SERAC_OK;
}

static serac_status choose_partitions(arena *arena, const inventory *listed, const properties *filter,
                                      hive_listing *state, serac_error *error)
{
    const data_type *keys = listed->keys;
    if (keys->field_count == 0)
        TRY_ALLOC(list_push(arena, &state->folders, (hive_folder){listed->hive->storage}), error);
    for (size_t i = 0; keys->field_count > 0 && i < listed->hive->partitions.count; i++) {
        const hive_partition *partition = &listed->hive->partitions.items[i];
        if (partition->values.count != keys->field_count)
            return fail(error, SERAC_CORRUPT, "the partition at %s has %zu values for %zu columns",
                        partition->storage.location, partition->values.count, keys->field_count);
        hive_folder folder = {partition->storage};
        for (size_t k = 0; k < keys->field_count; k++)
            TRY_ALLOC(list_push(arena, &folder.values, (property){keys->fields[k].name, partition->values.items[k]}),
                      error);
        if (passes(keys, &folder.values, filter))
            TRY_ALLOC(list_push(arena, &state->folders, folder), error);
    }
    return SERAC_OK;
}

static serac_status describe_hive_table(arena *arena, const migration_source *source, inventory *listed,
                                        serac_error *error)
{
    hive_table *hive = arena_new(arena, hive_table, 1);
    TRY_ALLOC(listed->hive = hive, error);
    TRY(catalog_load_hive_table(source->catalog, source->name, arena, hive, error));
    if (text_is_word(slice_from_string(properties_get(&hive->parameters, "transactional", "")), "true"))
        return fail(error, SERAC_UNSUPPORTED, "%s is a transactional Hive table, whose files hold deleted rows",
                    table_name_text(source->name).text);
    listed->location = hive->storage.location;
    return hive_row_type(arena, &(hive_table){.partition_columns = hive->partition_columns}, TYPE_TIMESTAMPTZ,
                         &listed->keys, error);
}

static serac_status list_hive_table(arena *arena, file_io *io, const migration_source *source, const properties *filter,
                                    inventory *listed, serac_error *error)
{
    hive_listing state = {io};
    TRY(describe_hive_table(arena, source, listed, error));
    TRY(check_filter(listed->keys, filter, error));
    TRY(choose_partitions(arena, listed, filter, &state, error));
    serac_status status =
        io_for(io, listed->location ? listed->location : "", state.folders.count, list_hive_folder, &state, error);
    for (size_t i = 0; i < state.folders.count; i++) {
        arena_adopt(arena, &state.folders.items[i].arena);
        if (status == SERAC_OK)
            status = add_hive_files(arena, &state.folders.items[i], listed, error);
    }
    return status;
}

serac_status inventory_take(arena *arena, file_io *io, const migration_source *source, const properties *filter,
                            inventory *listed, serac_error *error)
{
    *listed = (inventory){0};
    TRY((source->folder ? list_folder : list_hive_table)(arena, io, source, filter, listed, error));
    if (filter->count > 0 && listed->files.count == 0)
        return fail(error, SERAC_NOT_FOUND, "no partition of %s with files matches the filter", listed->location);
    return SERAC_OK;
}
