/* Tables: opening, creating and transactions. Reading is in serac/scan.h, and changing rows in serac/write.h. */
#ifndef SERAC_TABLE_H
#define SERAC_TABLE_H

#include "serac/arrow.h"
#include "serac/catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A table handle. It holds one version of the table, and moves to a newer one when it commits or refreshes. It must be
 * used by one thread at a time. */
typedef struct serac_table serac_table;

/* Opens a table at its current version. The caller closes the handle. */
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

/* Creates an empty table in an existing namespace. Its columns are the fields of `schema`, an Arrow struct that the
 * caller still owns. `options` may be NULL, and so may `table` if no handle is wanted. */
SERAC_API serac_status serac_table_create(serac_catalog *catalog, const char *name, const struct ArrowSchema *schema,
                                          const serac_table_create_options *options, serac_table **table,
                                          serac_error *error);

/* Closes the handle, and rolls back its open transaction, if any. Accepts NULL. */
SERAC_API void serac_table_close(serac_table *table);

/* Moves to the catalog's current version. Inside a transaction it does nothing. */
SERAC_API serac_status serac_table_refresh(serac_table *table, serac_error *error);

/* Returns the current schema, with field ids in the field metadata "PARQUET:field_id". The caller releases it. */
SERAC_API serac_status serac_table_schema(const serac_table *table, struct ArrowSchema *schema, serac_error *error);

/* Returns the id of the snapshot that a branch or tag points at, or -1 if there is none. A NULL `ref` means main. */
SERAC_API int64_t serac_table_snapshot_id(const serac_table *table, const char *ref);

/* Each returns NULL if there is no such value. The strings are valid until the handle moves to another version. */
SERAC_API const char *serac_table_location(const serac_table *table);
SERAC_API const char *serac_table_metadata_location(const serac_table *table);
SERAC_API const char *serac_table_property(const serac_table *table, const char *key);

/* Begins a transaction. Changes made through this handle are visible only to it, until serac_table_commit() makes them
 * one commit or serac_table_rollback() discards them. */
SERAC_API serac_status serac_table_begin(serac_table *table, serac_error *error);
/* Commits the open transaction. The transaction ends even if the commit fails. */
SERAC_API serac_status serac_table_commit(serac_table *table, serac_error *error);
/* Commits the open transactions of several tables of one SQL or REST catalog. Either all of them change, or none. */
SERAC_API serac_status serac_tables_commit(serac_table *const *tables, size_t count, serac_error *error);
SERAC_API void serac_table_rollback(serac_table *table);

#ifdef __cplusplus
}
#endif

#endif
