/* Metadata that a client sends. serac reads files leniently, and keeps much of their JSON as it is. What a client adds
 * is served to all the others, so it must also fit the REST spec, or one caller could make a table unreadable. */
#ifndef SERAC_SERVER_CLIENT_METADATA_H
#define SERAC_SERVER_CLIENT_METADATA_H

#include "metadata/changes.h"

/* Refuses what does not fit in one update, or in a request to create a table or view, and drops null members. */
serac_status client_metadata_admit(json_t *request, serac_error *error);
/* changes_from_json(), after admitting each update. */
serac_status client_metadata_read_changes(arena *arena, json_t *json, metadata_changes *changes, serac_error *error);

#endif
