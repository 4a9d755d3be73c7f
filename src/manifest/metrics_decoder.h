/* Decodes the six metrics maps of an entry into one column_metrics for each column. */
#ifndef SERAC_MANIFEST_METRICS_DECODER_H
#define SERAC_MANIFEST_METRICS_DECODER_H

#include "avro/program.h"
#include "base/hash_map.h"
#include "manifest/data_file.h"

/* Field ids below this are looked up in an array, and the rare others in a hash map. */
#define DIRECT_FIELD_IDS 256

/* Where a column is among the metrics of the entry that `generation` counts. */
typedef struct metrics_slot {
    bool wanted;
    uint32_t position;
    uint64_t generation;
} metrics_slot;

/* A zeroed struct is ready to use, and keeps every column. */
typedef struct metrics_table {
    LIST(column_metrics) columns; /* of the current entry */
    bool out_of_memory;
    bool is_selective;
    size_t wanted_count;
    uint64_t generation;
    metrics_slot direct[DIRECT_FIELD_IDS];
    hash_map others; /* from a field id to a metrics_slot in `memory` */
    arena memory;
} metrics_table;

/* From now on keeps only the columns given. */
serac_status metrics_table_select(metrics_table *table, const int32_t *field_ids, size_t count, serac_error *error);
void metrics_table_free(metrics_table *table);

static inline void metrics_table_start_entry(metrics_table *table)
{
    table->columns.count = 0;
    table->generation++;
}

/* The member that the two decoders take: one map, and where its values go. */
typedef struct metrics_map {
    metrics_table *table;
    size_t offset; /* in column_metrics */
    bool was_written;
} metrics_map;

extern const avro_decoder count_map_decoder;
extern const avro_decoder bound_map_decoder;

#endif
