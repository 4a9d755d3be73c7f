/* ORC's run-length encodings: of bytes, of bits (bytes, highest bit first), and both versions for integers. */
#ifndef SERAC_ORC_RUNS_H
#define SERAC_ORC_RUNS_H

#include "orc/compression.h"

#define ORC_LONGEST_RUN 512

typedef enum orc_run_kind {
    ORC_RUNS_OF_BYTES,
    ORC_RUNS_V1,
    ORC_RUNS_V2
} orc_run_kind;

typedef struct orc_run_reader {
    orc_input input;
    orc_run_kind kind;
    bool is_signed;
    size_t next; /* of `pending` */
    size_t count;
    uint8_t bits; /* the byte that orc_read_bits() is in */
    unsigned bits_left;
    int64_t *pending; /* a run that was longer than what was asked for */
} orc_run_reader;

serac_status orc_read_numbers(orc_run_reader *reader, int64_t *numbers, size_t count, serac_error *error);
/* One byte, 0 or 1, for each bit. */
serac_status orc_read_bits(orc_run_reader *reader, uint8_t *flags, size_t count, serac_error *error);
void orc_run_reader_free(orc_run_reader *reader);

/* Each appends whole runs, so that what several calls append is one stream. Numbers are in version 2. */
void orc_append_byte_runs(buffer *out, slice bytes);
void orc_append_number_runs(buffer *out, const int64_t *numbers, size_t count, bool is_signed);

/* The five-bit code of the narrowest width that holds `bits`. */
unsigned orc_code_of_width(unsigned bits);

#endif
