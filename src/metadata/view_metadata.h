/* View metadata: an immutable, reference-counted value, as table metadata is. */
#ifndef SERAC_METADATA_VIEW_METADATA_H
#define SERAC_METADATA_VIEW_METADATA_H

#include <stdatomic.h>

#include "base/json.h"
#include "types/schema.h"

#define VIEW_FORMAT_VERSION 1

typedef struct view_representation {
    const char *dialect;
    const char *sql;
} view_representation;

typedef struct view_version {
    int32_t id;
    int32_t schema_id;
    int64_t timestamp_ms;
    properties summary;
    LIST(view_representation) representations; /* those of type "sql" */
    const char *default_catalog;               /* or NULL */
    string_list default_namespace;
    const char *json; /* as it was read, with what serac does not know. Leave it NULL in a new version */
} view_version;

typedef struct view_log_entry {
    int64_t timestamp_ms;
    int32_t version_id;
} view_log_entry;

typedef struct view_metadata {
    const char *metadata_location; /* the file that holds it; NULL until it is committed */
    const char *uuid;
    const char *location;
    properties properties;
    const view_version *version; /* the current one */
    const schema *schema;        /* of the current version */
    LIST(const schema *) schemas;
    LIST(const view_version *) versions;
    LIST(view_log_entry) version_log;

    /* The rest is private to this layer. */
    const char *unknown_members; /* a JSON object, or NULL */
    arena arena;
    atomic_int references;
} view_metadata;

/* Each is as its namesake in metadata/table_metadata.h. */
serac_status view_metadata_parse(slice bytes, const char *metadata_location, const view_metadata **metadata,
                                 serac_error *error);
serac_status view_metadata_from_json(const json_t *json, const char *metadata_location, const view_metadata **metadata,
                                     serac_error *error);
void view_metadata_append_json(buffer *out, const view_metadata *metadata);
serac_status view_metadata_encode(const view_metadata *metadata, buffer *out, const char **suffix, serac_error *error);
serac_status view_metadata_set_location(const view_metadata *metadata, const char *metadata_location,
                                        serac_error *error);
const view_metadata *view_metadata_retain(const view_metadata *metadata);
void view_metadata_release(const view_metadata *metadata);

/* Each gives NULL when there is none. */
const schema *view_metadata_schema(const view_metadata *metadata, int32_t id);
const view_version *view_metadata_version(const view_metadata *metadata, int32_t id);
/* The SQL of a dialect, whose case is ignored. */
const char *view_version_sql(const view_version *version, const char *dialect);
/* The same definition, whatever the ids and times. */
bool view_version_equivalent(const view_version *a, const view_version *b);

serac_status view_version_from_json(arena *arena, const json_t *json, view_version *version, serac_error *error);
/* NULL when memory ran out. */
json_t *view_version_to_json(const view_version *version);

#endif
