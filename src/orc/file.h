/* An open ORC file: its schema, stripes and statistics. Immutable, so that several threads may read stripes at once. */
#ifndef SERAC_ORC_FILE_H
#define SERAC_ORC_FILE_H

#include "io/io.h"
#include "orc/compression.h"
#include "orc/schema.h"

/* One ColumnStatistics message for each column, or fewer. */
typedef LIST(slice) orc_statistics_list;

typedef struct orc_stripe {
    int64_t offset;
    int64_t streams_length; /* of the index and the data */
    int64_t footer_length;
    int64_t first_row;
    int64_t row_count;
    orc_statistics_list statistics;
} orc_stripe;

typedef struct orc_file {
    arena arena;
    file_io *io;
    input_file *input;
    int64_t size;
    orc_compression compression;
    uint64_t writer;         /* which implementation; 0 is Java's */
    uint64_t writer_version; /* which of its faults were mended */
    orc_column_list columns;
    LIST(orc_stripe) stripes;
    int64_t row_count;
    orc_statistics_list statistics;
} orc_file;

/* Errors name the location. Call orc_file_close() even when this fails. */
serac_status orc_file_open(orc_file *file, file_io *io, const char *location, int64_t size_hint, serac_error *error);
void orc_file_close(orc_file *file);

/* Decompresses a message of the file into `arena`. */
serac_status orc_file_unpack(const orc_file *file, slice stored, arena *arena, slice *message, serac_error *error);

#endif
