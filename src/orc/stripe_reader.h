/* Reads the columns of one stripe, on one thread. It holds their streams as they are stored. */
#ifndef SERAC_ORC_STRIPE_READER_H
#define SERAC_ORC_STRIPE_READER_H

#include "arrow/vector.h"
#include "io/time_zone.h"
#include "orc/file.h"
#include "orc/runs.h"

typedef struct orc_column_state {
    bool wanted;
    bool has_present; /* without that stream no row is null */
    orc_encoding encoding;
    uint64_t dictionary_size;
    vector *dictionary;
    int64_t next_row; /* of a top-level column */
    orc_run_reader streams[ORC_STREAM_KINDS];
} orc_column_state;

typedef struct orc_stripe_reader {
    arena arena;
    const orc_file *file;
    orc_column_state *columns;
    const char *zone_name;
    time_zone zone;
    codec_state codecs;
    buffer numbers; /* scratch */
} orc_stripe_reader;

/* `wanted` has a flag for each column, set for the ancestors of a wanted one too. Call orc_stripe_close() even when
 * this fails. The reader must not move. */
serac_status orc_stripe_open(orc_stripe_reader *reader, const orc_file *file, size_t stripe, const bool *wanted,
                             serac_error *error);
void orc_stripe_close(orc_stripe_reader *reader);

/* `count` rows of a top-level column, from `first` in the stripe, which never goes back. A child that is not wanted is
 * NULL. Strings keep their dictionary. */
serac_status orc_stripe_read(orc_stripe_reader *reader, size_t column, int64_t first, size_t count, vector **rows,
                             serac_error *error);

#endif
