/* The metadata tables with a row for each manifest entry: `entries`, `files` and their families. */
#include "table/metadata_tables/rows.h"

#include "manifest/manifest_list.h"
#include "manifest/schemas.h"
#include "table/metadata_tables/file_values.h"

enum {
    WITH_DATA = 1 << MANIFEST_DATA,
    WITH_DELETES = 1 << MANIFEST_DELETES,
    AS_ENTRIES = 4, /* with the entry's own fields, and with DELETED entries */
};

typedef struct entry_walk {
    manifest_list manifests;
    bool is_open;
    const data_type *partition_type;
    readable_columns columns;
} entry_walk;

static serac_status row_type(arena *arena, const metadata_table *kind, const table_metadata *metadata,
                             const data_type **type, serac_error *error)
{
    const data_type *partition_type;
    readable_columns columns;
    TRY(table_metadata_partition_union(arena, metadata, &partition_type, error));
    TRY(readable_columns_of(arena, metadata->schema, &columns, error));
    const data_type *base = kind->variant & AS_ENTRIES
                                ? manifest_entry_type(arena, METADATA_TABLE_LAYOUT, partition_type)
                                : data_file_type(arena, METADATA_TABLE_LAYOUT, partition_type);
    TRY_ALLOC(base, error);
    field *fields = arena_new(arena, field, base->field_count + 1);
    TRY_ALLOC(fields, error);
    memcpy(fields, base->fields, base->field_count * sizeof *fields);
    fields[base->field_count] = (field){FIELD_NO_ID, "readable_metrics", readable_metrics_type(arena, &columns)};
    TRY_ALLOC(fields[base->field_count].type, error);
    /* Not every consumer takes a struct without fields. */
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields, base->field_count + (columns.count > 0)), error);
    return SERAC_OK;
}

static serac_status start_walk(metadata_rows *rows, serac_error *error)
{
    const table_metadata *metadata = rows->metadata;
    entry_walk *walk = arena_new(&rows->memory, entry_walk, 1);
    TRY_ALLOC(walk, error);
    if (rows->kind->of_snapshot)
        TRY(manifest_list_read(&rows->memory, rows->io, rows->snapshot, &walk->manifests, error));
    else
        TRY(manifest_lists_read_distinct(&rows->memory, rows->io, metadata->snapshots.items, metadata->snapshots.count,
                                         false, &walk->manifests, error));
    TRY(table_metadata_partition_union(&rows->memory, metadata, &walk->partition_type, error));
    TRY(readable_columns_of(&rows->memory, metadata->schema, &walk->columns, error));
    manifest_read_options options = {.live_only = !(rows->kind->variant & AS_ENTRIES)};
    TRY(manifest_reader_new(rows->io, metadata, &options, &rows->reader, error));
    rows->state = walk;
    return SERAC_OK;
}

static serac_status add_entry(metadata_rows *rows, const entry_walk *walk, const manifest_entry *entry,
                              serac_error *error)
{
    value cells[FILE_CELLS_MAX + 1];
    size_t count;
    TRY_ALLOC(data_file_cells(&rows->scratch, rows->metadata, walk->partition_type, &entry->file, cells, &count),
              error);
    TRY_ALLOC(readable_metrics_value(&rows->scratch, &walk->columns, &entry->file, &cells[count]), error);
    if (rows->kind->variant & AS_ENTRIES)
        metadata_rows_add(rows,
                          (value[]){VALUE_INTEGER(entry->status), optional_snapshot_id(entry->snapshot_id),
                                    optional_count(entry->sequence_number), optional_count(entry->file_sequence_number),
                                    VALUE_NESTED(cells, count), cells[count]});
    else
        metadata_rows_add(rows, cells);
    return SERAC_OK;
}

static serac_status fill(metadata_rows *rows, serac_error *error)
{
    if (!rows->state)
        return start_walk(rows, error);
    entry_walk *walk = rows->state;
    if (walk->is_open) {
        const manifest_entry *entry;
        TRY(manifest_reader_next(rows->reader, &entry, error));
        walk->is_open = entry != NULL;
        return entry ? add_entry(rows, walk, entry, error) : SERAC_OK;
    }
    rows->done = rows->position == walk->manifests.count;
    if (rows->done)
        return SERAC_OK;
    const manifest_file *manifest = &walk->manifests.items[rows->position++];
    if (rows->kind->variant >> manifest->content & 1) {
        TRY(manifest_reader_open(rows->reader, manifest, error));
        walk->is_open = true;
    }
    return SERAC_OK;
}

const metadata_table file_tables[] = {
    {"entries", true, row_type, fill, WITH_DATA | WITH_DELETES | AS_ENTRIES},
    {"files", true, row_type, fill, WITH_DATA | WITH_DELETES},
    {"data_files", true, row_type, fill, WITH_DATA},
    {"delete_files", true, row_type, fill, WITH_DELETES},
    {"all_entries", false, row_type, fill, WITH_DATA | WITH_DELETES | AS_ENTRIES},
    {"all_files", false, row_type, fill, WITH_DATA | WITH_DELETES},
    {"all_data_files", false, row_type, fill, WITH_DATA},
    {"all_delete_files", false, row_type, fill, WITH_DELETES},
    {NULL},
};
