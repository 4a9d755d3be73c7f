/* Data and delete files in the JSON of the REST spec. */
#ifndef SERAC_SERVER_CONTENT_JSON_H
#define SERAC_SERVER_CONTENT_JSON_H

#include "manifest/data_file.h"
#include "metadata/changes.h"

/* With the metrics of the columns in `stats_fields`, which may be NULL. NULL when memory ran out. */
json_t *content_file_to_json(const table_metadata *metadata, const data_file *file, const id_list *stats_fields);

#endif
