/* Tables: opening, creating and transactions. Reading is in serac/scan.h, and changing rows in serac/write.h. */
#ifndef SERAC_TABLE_H
#define SERAC_TABLE_H

#include "serac/arrow.h"
#include "serac/catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Shows one version of a table, and moves to the next when it commits or refreshes. One thread uses it at a time. */
typedef struct serac_table serac_table;

SERAC_API serac_status serac_table_open(serac_catalog *catalog, const char *name, serac_table **table,
                                        serac_error *error);

/* Set `size` to sizeof the struct. */
typedef struct serac_table_file_options {
    size_t size;
    const char *const *properties; /* of the store, such as s3.endpoint: key, value, ..., NULL */
    const char *const *relocate;   /* for a table that was copied away: old prefix, new prefix, ..., NULL */
} serac_table_file_options;

/* Opens a metadata file, or a folder with a version-hint.text, for reading only. `options` may be NULL. */
SERAC_API serac_status serac_table_open_file(serac_context *context, const char *location,
                                             const serac_table_file_options *options, serac_table **table,
                                             serac_error *error);

/* Set `size` to sizeof the struct. Each member may be NULL. */
typedef struct serac_table_create_options {
    size_t size;
    const char *partition_by;      /* "month(shipped), bucket(8, id)" */
    const char *sort_by;           /* "shipped DESC NULLS LAST, id" */
    const char *location;          /* default: the catalog's choice */
    const char *const *properties; /* key, value, ..., NULL; "format-version" chooses the version */
} serac_table_create_options;

/* Creates an empty table, in a namespace that exists, with the fields of an Arrow struct, which stays the caller's.
 * `options` and `table` may be NULL. */
SERAC_API serac_status serac_table_create(serac_catalog *catalog, const char *name, const struct ArrowSchema *schema,
                                          const serac_table_create_options *options, serac_table **table,
                                          serac_error *error);

/* Rolls back an open transaction. Accepts NULL. */
SERAC_API void serac_table_close(serac_table *table);

/* Moves to the catalog's current version. Inside a transaction it does nothing. */
SERAC_API serac_status serac_table_refresh(serac_table *table, serac_error *error);

/* The current schema, with field ids as the metadata "PARQUET:field_id". The caller releases it. */
SERAC_API serac_status serac_table_schema(const serac_table *table, struct ArrowSchema *schema, serac_error *error);

/* The id of the snapshot that a branch or tag names (NULL for main), or -1 when there is none. */
SERAC_API int64_t serac_table_snapshot_id(const serac_table *table, const char *ref);

/* These strings last until the handle next changes version. Each is NULL when there is none. */
SERAC_API const char *serac_table_location(const serac_table *table);
SERAC_API const char *serac_table_metadata_location(const serac_table *table);
SERAC_API const char *serac_table_property(const serac_table *table, const char *key);

/* Until the commit or rollback, changes through this handle are seen by it alone, and then become one commit. */
SERAC_API serac_status serac_table_begin(serac_table *table, serac_error *error);
/* The transaction ends, whatever the outcome. */
SERAC_API serac_status serac_table_commit(serac_table *table, serac_error *error);
/* The same for several tables of one SQL or REST catalog: all of them change, or none. */
SERAC_API serac_status serac_tables_commit(serac_table *const *tables, size_t count, serac_error *error);
SERAC_API void serac_table_rollback(serac_table *table);

#ifdef __cplusplus
}
#endif

#endif
