/* Catalogs: where tables are found by name. Names are written as in SQL, with dots between their parts and backticks or
 * double quotes around a part that holds a dot. A table name of one part lies in the namespace "default". */
#ifndef SERAC_CATALOG_H
#define SERAC_CATALOG_H

#include "serac/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Safe to share between threads. */
typedef struct serac_catalog serac_catalog;

/* Set `size` to sizeof the struct. What is left NULL comes from the SERAC_* variables, then from .serac.yaml or
 * .pyiceberg.yaml. With no configuration at all, the catalog is the SQLite file ./warehouse/catalog.db. */
typedef struct serac_catalog_options {
    size_t size;
    const char *catalog;           /* a configured name, or a URI such as sqlite:///FILE or https://HOST */
    const char *warehouse;         /* where new tables go */
    const char *const *properties; /* key, value, key, value, ..., NULL */
} serac_catalog_options;

/* `options` may be NULL. The catalog must outlive the tables opened from it. */
SERAC_API serac_status serac_catalog_open(serac_context *context, const serac_catalog_options *options,
                                          serac_catalog **catalog, serac_error *error);
SERAC_API void serac_catalog_close(serac_catalog *catalog);

/* Full names in sorted order, quoted where they need it. serac_names_get() gives NULL past the last. */
typedef struct serac_names serac_names;
SERAC_API size_t serac_names_count(const serac_names *names);
SERAC_API const char *serac_names_get(const serac_names *names, size_t index);
SERAC_API void serac_names_free(serac_names *names);

/* The namespaces directly inside `parent`, or the top ones when it is NULL. The caller frees `*names`. */
SERAC_API serac_status serac_catalog_list_namespaces(serac_catalog *catalog, const char *parent, serac_names **names,
                                                     serac_error *error);
SERAC_API serac_status serac_catalog_create_namespace(serac_catalog *catalog, const char *name, serac_error *error);
/* SERAC_NOT_EMPTY while it holds anything. */
SERAC_API serac_status serac_catalog_drop_namespace(serac_catalog *catalog, const char *name, serac_error *error);

/* The caller frees `*names`. */
SERAC_API serac_status serac_catalog_list_tables(serac_catalog *catalog, const char *namespace_name,
                                                 serac_names **names, serac_error *error);
/* Adds a table that already has a metadata file. */
SERAC_API serac_status serac_catalog_register_table(serac_catalog *catalog, const char *name,
                                                    const char *metadata_location, serac_error *error);
SERAC_API serac_status serac_catalog_rename_table(serac_catalog *catalog, const char *from, const char *to,
                                                  serac_error *error);
/* Forgets the table, and leaves its data files. */
SERAC_API serac_status serac_catalog_drop_table(serac_catalog *catalog, const char *name, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
