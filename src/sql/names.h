/* From names to what they stand for. A first part that is a configured catalog's name wins; a name of one part lies in
 * the current namespace. The handles given out belong to the statement, or to the open transaction. */
#ifndef SERAC_SQL_NAMES_H
#define SERAC_SQL_NAMES_H

#include "sql/statement.h"

/* A table or a view, which need not exist. */
typedef struct sql_place {
    serac_catalog *catalog;
    table_name name;
} sql_place;

serac_status sql_resolve_place(sql_statement *statement, const sql_scope *scope, const sql_name *name, sql_place *place,
                               serac_error *error);
/* A catalog's name alone is the top of that catalog. */
serac_status sql_resolve_namespace(sql_statement *statement, const sql_name *name, serac_catalog **catalog,
                                   namespace_name *space, serac_error *error);
/* Reads a name out of a string, as a procedure's argument holds one. */
serac_status sql_name_from_text(sql_statement *statement, const char *text, sql_name *name, serac_error *error);

/* Adds the properties of a namespace, which must exist unless it is the default one. */
serac_status sql_load_namespace(sql_statement *statement, serac_catalog *catalog, namespace_name space,
                                properties *settings, serac_error *error);
/* Checks the name of something new, and creates its namespace if that is missing. The namespace is dropped again if
 * the statement fails. */
serac_status sql_prepare_namespace(sql_statement *statement, sql_place place, serac_error *error);

/* Each gives NULL when there is no such thing. */
temporary_view *sql_find_temporary(const serac_session *session, const sql_name *name);
serac_status sql_find_table(sql_statement *statement, sql_place place, serac_table **table, serac_error *error);
serac_status sql_find_view(sql_statement *statement, sql_place place, const view_metadata **view, serac_error *error);
/* Fails with SERAC_NOT_FOUND and the nearest name that exists. */
serac_status sql_fail_missing(sql_place place, entry_kind kind, serac_error *error);
serac_status sql_fail_missing_namespace(serac_catalog *catalog, namespace_name space, serac_error *error);

/* Opens a table to read its metadata or, `to_change` it, as a part of the open transaction if there is one. */
serac_status sql_open_table(sql_statement *statement, const sql_name *name, bool to_change, serac_table **table,
                            serac_error *error);
serac_status sql_open_place(sql_statement *statement, sql_place place, bool to_change, serac_table **table,
                            serac_error *error);

/* A table or else a view. */
typedef struct sql_entry {
    sql_place place;
    serac_table *table;
    const view_metadata *view;
} sql_entry;

/* The first gives neither when there is neither, and the second fails. */
serac_status sql_find_entry(sql_statement *statement, const sql_scope *scope, const sql_name *name, sql_entry *entry,
                            serac_error *error);
serac_status sql_open_entry(sql_statement *statement, const sql_name *name, sql_entry *entry, serac_error *error);

/* Gives the statement, or the open transaction, a handle to close. On failure it is closed at once. */
serac_status sql_adopt_table(sql_statement *statement, serac_table *table, serac_error *error);
/* At the end of the statement. */
void sql_release_entries(sql_statement *statement);

#endif
