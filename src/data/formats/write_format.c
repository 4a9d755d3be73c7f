#include "data/formats/write_format.h"

static const write_format *const formats[FORMAT_PUFFIN + 1] = {
    [FORMAT_PARQUET] = &parquet_write_format,
    [FORMAT_ORC] = &orc_write_format,
    [FORMAT_AVRO] = &avro_write_format,
};

serac_status write_format_find(file_format kind, const write_format **format, serac_error *error)
{
    *format = formats[kind];
    if (!*format)
        return fail(error, SERAC_UNSUPPORTED, "serac does not write rows as %s", file_format_name(kind));
    return SERAC_OK;
}
