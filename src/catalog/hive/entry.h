/* How an Iceberg table or view is entered in Hive's data model, which the Hive Metastore and Glue share. */
#ifndef SERAC_CATALOG_HIVE_ENTRY_H
#define SERAC_CATALOG_HIVE_ENTRY_H

#include "catalog/backend.h"

/* A namespace is a database, and has one level. */
serac_status entry_database(namespace_name space, const char **database, serac_error *error);
/* Adds the database `name`, which is copied. */
serac_status entry_add_database(arena *arena, namespace_list *spaces, const char *name, serac_error *error);
/* Applies a change of a namespace's properties to those that it has now. */
serac_status entry_change_database(serac_catalog *catalog, arena *arena, namespace_name space,
                                   const properties *updates, const string_list *removals, properties *settings,
                                   serac_error *error);

/* What an entry with these parameters points at. The location is NULL when it is not Iceberg's. */
catalog_pointer entry_pointer(const properties *parameters);
/* SERAC_CONFLICT unless the entry still points where the swap starts. */
serac_status entry_check_swap(const properties *parameters, const pointer_swap *swap, serac_error *error);
/* Points the parameters at the swap's new metadata. */
serac_status entry_point(arena *arena, const pointer_swap *swap, properties *parameters, serac_error *error);
/* The columns in Hive's types, for tools that show them. */
serac_status entry_columns(arena *arena, const pointer_swap *swap, hive_column_list *columns, serac_error *error);

/* Refuses what is no plain table. `type` is Hive's, such as "EXTERNAL_TABLE". */
serac_status entry_check_plain(table_name name, const char *type, const properties *parameters, serac_error *error);
/* The format of hive_storage for an input format's class. */
const char *entry_format(const char *input_format);

#endif
