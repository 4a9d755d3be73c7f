/* A manifest's description of an ORC file that another writer made, from its footer. */
#ifndef SERAC_DATA_FORMATS_ORC_METRICS_H
#define SERAC_DATA_FORMATS_ORC_METRICS_H

#include "manifest/data_file.h"
#include "orc/file.h"

/* Sets the record count, the split offsets and the metrics, with untruncated bounds. `identified` is the file's type
 * with the table's field ids. */
serac_status orc_describe(arena *arena, const orc_file *file, const data_type *identified, data_file *described,
                          serac_error *error);

#endif
