/* Calls to AWS Glue's JSON API. */
#ifndef SERAC_CATALOG_HIVE_GLUE_CLIENT_H
#define SERAC_CATALOG_HIVE_GLUE_CLIENT_H

#include "catalog/backend.h"

serac_status glue_open(serac_catalog *catalog, serac_error *error);
void glue_close(serac_catalog *catalog);

/* Takes ownership of `input`, where NULL means that building it ran out of memory. The caller calls json_decref() on
 * `*output`, unless `output` is NULL. A change that failed but may have taken effect returns SERAC_COMMIT_UNKNOWN. */
serac_status glue_call(serac_catalog *catalog, const char *action, json_t *input, json_t **output, serac_error *error);
/* The same for an action with pages: gives the items of `member` from all of them as one array. */
serac_status glue_list(serac_catalog *catalog, const char *action, json_t *input, const char *member, json_t **items,
                       serac_error *error);

#endif
