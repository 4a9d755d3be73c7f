/* Carries the row groups of a Parquet file into new files, decoding only the columns that must change. */
#ifndef SERAC_DATA_FORMATS_PARQUET_COPY_H
#define SERAC_DATA_FORMATS_PARQUET_COPY_H

#include "data/formats/write_format.h"

/* As `copy_segments` in write_format.h. */
serac_status parquet_copy_segments(const format_plan *plan, file_io *io, const data_file *file, size_t largest,
                                   const new_columns *fresh, segment_visitor *visit, void *argument, bool *copied,
                                   serac_error *error);

#endif
