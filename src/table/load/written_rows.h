/* Reads back the rows that a load has written, as the source for another attempt after a conflict. The original source
 * may be a pipe that cannot be read again. The written files cannot be committed either, once another writer has given
 * their field ids to other columns. */
#ifndef SERAC_TABLE_LOAD_WRITTEN_ROWS_H
#define SERAC_TABLE_LOAD_WRITTEN_ROWS_H

#include "table/load/load_source.h"

typedef struct written_rows {
    const load_source *original;
    file_io *io;
    const table_metadata *metadata; /* that the files were written for */
    data_file_list files;
} written_rows;

/* It has the original's types, and refers to `written`. */
load_source written_rows_source(const written_rows *written);

#endif
