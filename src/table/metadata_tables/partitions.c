/* The metadata table `partitions`. A table that was never partitioned has one row, without the first two columns. */
#include "table/metadata_tables/rows.h"

#include "table/partition_totals.h"

#define PARTITION_COLUMNS 2

static serac_status row_type(arena *arena, const metadata_table *kind, const table_metadata *metadata,
                             const data_type **type, serac_error *error)
{
    (void)kind;
    const data_type *partition_type;
    TRY(table_metadata_partition_union(arena, metadata, &partition_type, error));
    const column_layout columns[] = {
        {"partition", TYPE_STRUCT, true, partition_type},
        {"spec_id", TYPE_INT, true},
        {"record_count", TYPE_LONG, true},
        {"file_count", TYPE_INT, true},
        {"total_data_file_size_in_bytes", TYPE_LONG, true},
        {"position_delete_record_count", TYPE_LONG, true},
        {"position_delete_file_count", TYPE_INT, true},
        {"equality_delete_record_count", TYPE_LONG, true},
        {"equality_delete_file_count", TYPE_INT, true},
        {"last_updated_at", TYPE_TIMESTAMPTZ},
        {"last_updated_snapshot_id", TYPE_LONG},
        {NULL},
    };
    return type_of_columns(arena, columns + (partition_type->field_count > 0 ? 0 : PARTITION_COLUMNS), type, error);
}

static serac_status fill(metadata_rows *rows, serac_error *error)
{
    partition_report report;
    TRY(partition_report_collect(&rows->scratch, rows->io, rows->metadata, rows->snapshot, false, &report, error));
    for (size_t i = 0; i < report.partitions.count; i++) {
        const partition_totals *totals = &report.partitions.items[i];
        const snapshot *last = totals->last_updated;
        const value cells[] = {
            totals->partition,
            VALUE_INTEGER(totals->spec_id),
            VALUE_INTEGER(totals->records[CONTENT_DATA]),
            VALUE_INTEGER(totals->files[CONTENT_DATA]),
            VALUE_INTEGER(totals->data_bytes),
            VALUE_INTEGER(totals->records[CONTENT_POSITION_DELETES]),
            VALUE_INTEGER(totals->files[CONTENT_POSITION_DELETES]),
            VALUE_INTEGER(totals->records[CONTENT_EQUALITY_DELETES]),
            VALUE_INTEGER(totals->files[CONTENT_EQUALITY_DELETES]),
            last ? timestamp_of_ms(last->timestamp_ms) : VALUE_NULL,
            last ? VALUE_INTEGER(last->id) : VALUE_NULL,
        };
        metadata_rows_add(rows, cells + (report.type->field_count > 0 ? 0 : PARTITION_COLUMNS));
    }
    rows->done = true;
    return SERAC_OK;
}

const metadata_table partition_tables[] = {
    {"partitions", true, row_type, fill},
    {NULL},
};
