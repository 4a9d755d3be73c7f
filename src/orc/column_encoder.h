/* Encodes one column of a stripe into its streams. */
#ifndef SERAC_ORC_COLUMN_ENCODER_H
#define SERAC_ORC_COLUMN_ENCODER_H

#include "base/hash_map.h"
#include "orc/writer.h"

typedef struct orc_stream_output {
    bool used;
    buffer plain;           /* not yet compressed */
    size_t compressed_size; /* of what was, before compression */
    buffer stored;
} orc_stream_output;

/* Bits, the highest of a byte first, which become runs when the stripe ends. */
typedef struct orc_bit_output {
    buffer bytes;
    size_t count;
} orc_bit_output;

/* Where a row group starts in a stream, before compression. Runs start with it, though its bits may start in a byte. */
typedef struct orc_stream_mark {
    size_t byte;
    size_t bit; /* of the stream, if it holds bits */
} orc_stream_mark;

typedef struct orc_row_group {
    orc_stream_mark starts[ORC_STREAM_KINDS];
    orc_column_totals totals;
} orc_row_group;

/* A zeroed struct is ready to use. */
typedef struct orc_column_encoder {
    orc_stream_output streams[ORC_STREAM_KINDS];
    orc_bit_output present;
    orc_bit_output booleans;
    LIST(orc_row_group) groups;
    bool has_nulls;
    bool has_chosen;     /* whether to have a dictionary */
    hash_map dictionary; /* empty if not */
} orc_column_encoder;

/* What the columns of a stripe share. */
typedef struct orc_encoding_scratch {
    const orc_compression *compression;
    codec_state codecs;
    buffer numbers;
} orc_encoding_scratch;

serac_status orc_column_start_group(orc_column_encoder *column, serac_error *error);
/* Adds which of the rows are null, and then the `values` of the others, without their children. */
serac_status orc_column_add(orc_column_encoder *column, orc_encoding_scratch *scratch, const data_type *type,
                            const vector *rows, const vector *values, serac_error *error);
size_t orc_column_size(const orc_column_encoder *column);
/* Leaves every stream `stored`. */
serac_status orc_column_finish(orc_column_encoder *column, orc_encoding_scratch *scratch, serac_error *error);
/* Leaves it zeroed. */
void orc_column_clear(orc_column_encoder *column);

#endif
