/* The numbers of the ORC specification.
 *
 *     file:    "ORC" | stripe ... | stripe statistics | footer | postscript | the postscript's length (1 byte)
 *     stripe:  index streams | data streams | stripe footer
 *
 * All but the postscript is compressed. Columns are numbered depth first, from the row struct at 0. */
#ifndef SERAC_ORC_FORMAT_H
#define SERAC_ORC_FORMAT_H

#define ORC_MAGIC "ORC"

/* Timestamps count from 2015-01-01T00:00:00, which is this many seconds after 1970. */
#define ORC_EPOCH_SECONDS 1420070400

typedef enum orc_kind {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP,
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_TIMESTAMP_INSTANT,
    ORC_GEOMETRY,
    ORC_GEOGRAPHY,
} orc_kind;

/* The streams that hold values. Later kinds are indexes. */
typedef enum orc_stream_kind {
    ORC_PRESENT,
    ORC_DATA,
    ORC_LENGTH,
    ORC_DICTIONARY_DATA,
    ORC_DICTIONARY_COUNT,
    ORC_SECONDARY,
    ORC_STREAM_KINDS,
    ORC_ROW_INDEX = ORC_STREAM_KINDS,
} orc_stream_kind;

typedef enum orc_encoding {
    ORC_DIRECT,
    ORC_DICTIONARY,
    ORC_DIRECT_V2,
    ORC_DICTIONARY_V2
} orc_encoding;

/* The fields of each message. */
enum {
    POSTSCRIPT_FOOTER_LENGTH = 1,
    POSTSCRIPT_COMPRESSION = 2,
    POSTSCRIPT_BLOCK_SIZE = 3,
    POSTSCRIPT_VERSION = 4,
    POSTSCRIPT_METADATA_LENGTH = 5,
    POSTSCRIPT_WRITER_VERSION = 6,
    POSTSCRIPT_MAGIC = 8000,
};
enum {
    FOOTER_HEADER_LENGTH = 1,
    FOOTER_CONTENT_LENGTH = 2,
    FOOTER_STRIPES = 3,
    FOOTER_TYPES = 4,
    FOOTER_METADATA = 5,
    FOOTER_ROWS = 6,
    FOOTER_STATISTICS = 7,
    FOOTER_ROW_INDEX_STRIDE = 8,
    FOOTER_WRITER = 9,
    FOOTER_ENCRYPTION = 10,
    FOOTER_SOFTWARE_VERSION = 12,
};
enum {
    STRIPE_OFFSET = 1,
    STRIPE_INDEX_LENGTH,
    STRIPE_DATA_LENGTH,
    STRIPE_FOOTER_LENGTH,
    STRIPE_ROWS
};
enum {
    STRIPE_FOOTER_STREAMS = 1,
    STRIPE_FOOTER_COLUMNS,
    STRIPE_FOOTER_TIME_ZONE
};
enum {
    STREAM_KIND = 1,
    STREAM_COLUMN,
    STREAM_LENGTH
};
enum {
    ENCODING_KIND = 1,
    ENCODING_DICTIONARY_SIZE
};
enum {
    PAIR_KEY = 1,
    PAIR_VALUE
};
enum {
    METADATA_STRIPES = 1,
    STRIPE_STATISTICS_COLUMNS = 1
};

#endif
