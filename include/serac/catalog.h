/* Catalogs, which find tables by name. Write a name as in SQL, with dots between its parts, and with backticks or
 * double quotes around a part that contains a dot. A table name without a namespace is in the namespace "default". */
#ifndef SERAC_CATALOG_H
#define SERAC_CATALOG_H

#include "serac/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Safe to share between threads. */
typedef struct serac_catalog serac_catalog;

/* Set `size` to sizeof the struct. A member left NULL is taken from the SERAC_* environment variables, then from
 * .serac.yaml or .pyiceberg.yaml. With no configuration at all, the catalog is the SQLite file
 * ./warehouse/catalog.db. */
typedef struct serac_catalog_options {
    size_t size;
    const char *catalog;           /* a configured name, or a URI such as sqlite:///FILE or https://HOST */
    const char *warehouse;         /* where new tables go */
    const char *const *properties; /* key, value, key, value, ..., NULL */
} serac_catalog_options;

/* Opens a catalog. `options` may be NULL. The catalog must outlive the tables opened from it. */
SERAC_API serac_status serac_catalog_open(serac_context *context, const serac_catalog_options *options,
                                          serac_catalog **catalog, serac_error *error);
SERAC_API void serac_catalog_close(serac_catalog *catalog);

/* A sorted list of full names, quoted where necessary. serac_names_get() returns NULL for an index past the end. */
typedef struct serac_names serac_names;
SERAC_API size_t serac_names_count(const serac_names *names);
SERAC_API const char *serac_names_get(const serac_names *names, size_t index);
SERAC_API void serac_names_free(serac_names *names);

/* Lists the namespaces directly inside `parent`, or the top-level ones when it is NULL. The caller frees `*names`. */
SERAC_API serac_status serac_catalog_list_namespaces(serac_catalog *catalog, const char *parent, serac_names **names,
                                                     serac_error *error);
SERAC_API serac_status serac_catalog_create_namespace(serac_catalog *catalog, const char *name, serac_error *error);
/* Drops a namespace. Returns SERAC_NOT_EMPTY if it still holds a table, a view or another namespace. */
SERAC_API serac_status serac_catalog_drop_namespace(serac_catalog *catalog, const char *name, serac_error *error);

/* Lists the tables of a namespace. The caller frees `*names`. */
SERAC_API serac_status serac_catalog_list_tables(serac_catalog *catalog, const char *namespace_name,
                                                 serac_names **names, serac_error *error);
/* Adds an existing table to the catalog, given the location of its metadata file. */
SERAC_API serac_status serac_catalog_register_table(serac_catalog *catalog, const char *name,
                                                    const char *metadata_location, serac_error *error);
SERAC_API serac_status serac_catalog_rename_table(serac_catalog *catalog, const char *from, const char *to,
                                                  serac_error *error);
/* Removes the table from the catalog. Its data files are not deleted. */
SERAC_API serac_status serac_catalog_drop_table(serac_catalog *catalog, const char *name, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
