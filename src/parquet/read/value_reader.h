/* Collects the non-null values of one column, across its pages, into a vector. Values from dictionary-encoded pages
 * stay dictionary codes. */
#ifndef SERAC_PARQUET_READ_VALUE_READER_H
#define SERAC_PARQUET_READ_VALUE_READER_H

#include "arrow/builder.h"
#include "parquet/encoding/hybrid_decoder.h"
#include "parquet/encoding/plain_decoder.h"
#include "parquet/read/page_reader.h"

/* Set `column`, and zero the rest. */
typedef struct value_reader {
    const parquet_column *column;
    vector *dictionary; /* NULL until it is needed */
    /* Set for a chunk's last read. A dictionary that is not yet loaded is then loaded from here, after the codes have
     * shown how much of it is needed. */
    page_reader *last_pages;
    /* The current page. */
    bool uses_dictionary;
    hybrid_decoder code_decoder;
    plain_decoder plain;
    buffer transcoded;
    /* The values read since the last finish. When dictionary-encoded and plain pages meet, the earlier values move to
     * `mixed`. */
    buffer codes;
    stored_values stored;
    builder mixed;
} value_reader;

void value_reader_free(value_reader *reader);

serac_status value_reader_load_dictionary(value_reader *reader, page_reader *pages, serac_error *error);
/* Loads the current page of `pages`, and starts on its values. */
serac_status value_reader_load_page(value_reader *reader, page_reader *pages, page_body *body, serac_error *error);

/* Says how many values the next vector will have at most. */
static inline void value_reader_expect(value_reader *reader, size_t count)
{
    reader->stored.expected_count = count;
}

serac_status value_reader_read(value_reader *reader, size_t count, serac_error *error);
serac_status value_reader_skip(value_reader *reader, size_t count, serac_error *error);
serac_status value_reader_finish(value_reader *reader, vector **values, serac_error *error);

#endif
