/* Writes ORC files: stripes are encoded apart, on any threads, and then appended to a file in order.
 * Timestamps are written in UTC. */
#ifndef SERAC_ORC_WRITER_H
#define SERAC_ORC_WRITER_H

#include "arrow/column_summary.h"
#include "io/io.h"
#include "orc/compression.h"
#include "orc/schema.h"

#define ORC_ROW_GROUP_ROWS 10000

/* What the stripes and files of one write share. */
typedef struct orc_write_plan {
    orc_column_list columns;
    orc_compression compression;
    properties metadata;
} orc_write_plan;

/* What a row group, a stripe or a file holds of one column. */
typedef struct orc_column_totals {
    column_summary summary;
    bool has_nulls;
    int64_t size;
} orc_column_totals;

typedef struct orc_encoded_stripe {
    const orc_write_plan *plan;
    buffer bytes;
    size_t index_length;
    size_t data_length; /* the stripe's footer follows */
    int64_t row_count;
    orc_column_totals totals[];
} orc_encoded_stripe;

typedef struct orc_encoder orc_encoder;

serac_status orc_encoder_new(const orc_write_plan *plan, orc_encoder **encoder, serac_error *error);
/* Takes `count` rows from `start`. */
serac_status orc_encoder_add(orc_encoder *encoder, vector *batch, size_t start, size_t count, serac_error *error);
size_t orc_encoder_size(const orc_encoder *encoder);
/* Gives the rows added so far as a stripe, and starts the next. */
serac_status orc_encoder_finish(orc_encoder *encoder, orc_encoded_stripe **stripe, serac_error *error);
void orc_encoder_free(orc_encoder *encoder);
void orc_encoded_stripe_free(orc_encoded_stripe *stripe);

typedef struct orc_writer {
    const orc_write_plan *plan;
    output_file *output; /* the caller's to close */
    int64_t row_count;
    LIST(int64_t) stripe_offsets;
    buffer stripes;    /* the footer's StripeInformation fields */
    buffer statistics; /* the Metadata message */
    orc_column_totals totals[];
} orc_writer;

serac_status orc_writer_new(const orc_write_plan *plan, output_file *output, orc_writer **writer, serac_error *error);
serac_status orc_writer_append(orc_writer *writer, const orc_encoded_stripe *stripe, serac_error *error);
serac_status orc_writer_finish(orc_writer *writer, serac_error *error);
void orc_writer_free(orc_writer *writer);

#endif
