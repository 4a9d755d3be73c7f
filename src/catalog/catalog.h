/* One interface over every kind of catalog. Any number of threads may call it at once.
 *
 * A missing namespace, table or view is SERAC_NOT_FOUND, and a taken name SERAC_EXISTS. Tables and views share their
 * names. Lists are sorted, and are put in the caller's arena. */
#ifndef SERAC_CATALOG_CATALOG_H
#define SERAC_CATALOG_CATALOG_H

#include "catalog/name.h"
#include "io/io.h"
#include "metadata/definition.h"
#include "serac/catalog.h"

/* Opens the catalog that `settings` describes by its `type` or `uri`. config.h finds the settings. A missing SQLite
 * file is created by the first change, not here. */
serac_status catalog_open(serac_context *context, const char *name, const properties *settings, serac_catalog **catalog,
                          serac_error *error);
/* Accepts NULL. */
void catalog_close(serac_catalog *catalog);

const char *catalog_name(const serac_catalog *catalog);
serac_context *catalog_context(const serac_catalog *catalog);
/* The catalog's settings, with `warehouse` made absolute, and with any that a REST server added. */
const properties *catalog_settings(const serac_catalog *catalog);
/* A file_io for locations outside any table, such as the files to load. The catalog owns it. */
file_io *catalog_io(const serac_catalog *catalog);
bool catalog_commits_several_tables(const serac_catalog *catalog);

/* ---- Namespaces. */

/* Lists the namespaces directly inside `parent`, by their full names. */
serac_status catalog_list_namespaces(serac_catalog *catalog, namespace_name parent, arena *arena,
                                     namespace_list *spaces, serac_error *error);
/* `settings` may be NULL. */
serac_status catalog_create_namespace(serac_catalog *catalog, namespace_name space, const properties *settings,
                                      serac_error *error);
/* Creates the namespace unless it is there. */
serac_status catalog_ensure_namespace(serac_catalog *catalog, namespace_name space, serac_error *error);
/* Adds the namespace's properties to `settings`. Use this to test whether a namespace exists, too. */
serac_status catalog_load_namespace(serac_catalog *catalog, namespace_name space, arena *arena, properties *settings,
                                    serac_error *error);
/* Either list may be NULL. Removing a key that is absent does nothing. */
serac_status catalog_update_namespace(serac_catalog *catalog, namespace_name space, const properties *updates,
                                      const string_list *removals, serac_error *error);
/* SERAC_NOT_EMPTY while it holds a table, a view or a namespace. */
serac_status catalog_drop_namespace(serac_catalog *catalog, namespace_name space, serac_error *error);

/* ---- What tables and views share. */

typedef enum entry_kind {
    ENTRY_TABLE,
    ENTRY_VIEW,
} entry_kind;

serac_status catalog_list(serac_catalog *catalog, entry_kind kind, namespace_name space, arena *arena,
                          string_list *names, serac_error *error);
serac_status catalog_exists(serac_catalog *catalog, entry_kind kind, table_name name, bool *exists, serac_error *error);
serac_status catalog_rename(serac_catalog *catalog, entry_kind kind, table_name from, table_name to,
                            serac_error *error);
/* Removes the name from the catalog. Data files are not deleted. */
serac_status catalog_drop(serac_catalog *catalog, entry_kind kind, table_name name, serac_error *error);

typedef enum purge_scope {
    PURGE_EVERY_FILE,
    PURGE_SOME_FILES,       /* it reaches files that are not its own */
    PURGE_ONE_OF_ITS_NAMES, /* it lives on under another */
} purge_scope;

/* Drops a table whose files are to be deleted too. A REST catalog deletes them itself and sets `*purged`, unless it
 * would delete some that must stay. Otherwise the caller deletes them, using the metadata that it loaded beforehand. */
serac_status catalog_drop_for_purge(serac_catalog *catalog, table_name name, purge_scope scope, bool *purged,
                                    serac_error *error);
/* Gives a name to an existing metadata file. With `overwrite`, a table of that name is pointed at it instead. */
serac_status catalog_register(serac_catalog *catalog, entry_kind kind, table_name name, const char *metadata_location,
                              bool overwrite, serac_error *error);

/* ---- Tables. */

/* A table at one version: immutable, and reference-counted. */
typedef struct loaded_table {
    const table_metadata *metadata; /* its metadata_location is NULL while its creation is staged */
    file_io *io;                    /* for all of its files; it carries the credentials that the catalog vended */
    bool plans_on_server;           /* a REST catalog is to plan its reads */
} loaded_table;

const loaded_table *loaded_table_retain(const loaded_table *table);
/* Accepts NULL. */
void loaded_table_release(const loaded_table *table);

/* Loads the current version. Recently read or written metadata files are cached, so this is also the cheap way to
 * refresh. While a table stays in that cache, its versions share one file_io. */
serac_status catalog_load_table(serac_catalog *catalog, table_name name, const loaded_table **table,
                                serac_error *error);

/* A table outside any catalog, from its metadata file (gzipped or not) or from a folder with a version-hint.text. */
serac_status loaded_table_read(file_io *io, const char *location, const loaded_table **table, serac_error *error);

/* A NULL `definition->location` asks for the catalog's default. `table` may be NULL. */
serac_status catalog_create_table(serac_catalog *catalog, table_name name, const table_definition *definition,
                                  const loaded_table **table, serac_error *error);
/* The same, but nothing is stored yet (a staged creation). Write files, then commit with the staged table as `base`. */
serac_status catalog_stage_table(serac_catalog *catalog, table_name name, const table_definition *definition,
                                 const loaded_table **table, serac_error *error);

typedef struct table_commit {
    table_name name;
    /* The version that the updates were made from; may be NULL. If it is staged, the catalog adds assert-create and the
     * updates that build it. Without a base, a commit that holds assert-create builds the table from nothing. */
    const loaded_table *base;
    metadata_changes changes;
    /* Optional: the result of table_metadata_apply() of `changes` to `base`, which saves applying them again if `base`
     * is still current. The catalog sets its metadata_location, so it can be used for only one call. */
    const table_metadata *applied;
    /* Set on success, for the caller to release. */
    const loaded_table *result;
} table_commit;

/* Checks the requirements against the current versions, applies the updates to them, and makes the results current:
 * all of them or none. Several tables need a SQL or REST catalog. It calls io_sync() on each base's file_io before the
 * swap, so the caller need not. It honours write.metadata.delete-after-commit.enabled.
 *
 *     SERAC_OK              committed and durable
 *     SERAC_CONFLICT        a requirement failed, or rivals kept winning: load, validate and try again
 *     SERAC_COMMIT_UNKNOWN  a reply was lost, and reading the catalog again did not settle it: delete nothing
 *     any other             certainly not committed */
serac_status catalog_commit(serac_catalog *catalog, table_commit *commits, size_t count, serac_error *error);

/* ---- Views. */

/* The caller releases `*view`. */
serac_status catalog_load_view(serac_catalog *catalog, table_name name, const view_metadata **view, serac_error *error);
/* A NULL `definition->location` asks for the catalog's default. `view` may be NULL, here and below. */
serac_status catalog_create_view(serac_catalog *catalog, table_name name, const view_definition *definition,
                                 const view_metadata **view, serac_error *error);
/* The outcomes are those of catalog_commit(). */
serac_status catalog_commit_view(serac_catalog *catalog, table_name name, const metadata_changes *changes,
                                 const view_metadata **view, serac_error *error);

#endif
