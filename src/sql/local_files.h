/* Files for DuckDB's readers, which know only the local disk. A file in an object store is copied there, through
 * serac's own I/O, for as long as the statement lasts. */
#ifndef SERAC_SQL_LOCAL_FILES_H
#define SERAC_SQL_LOCAL_FILES_H

#include "sql/duckdb_dialect/edits.h"
#include "sql/statement.h"
#include "table/load/source_files.h"

/* A copy keeps the file's name and its key=value folders. */
serac_status sql_local_path(sql_statement *statement, file_io *io, const source_file *file, const char **path,
                            serac_error *error);
void sql_remove_copies(sql_statement *statement);

/* Appends a path as a string in which DuckDB finds no pattern. */
void sql_append_path(buffer *out, const char *path);

/* If the parser stands at a remote location after FROM, or at a reader of files such as read_parquet, edits each remote
 * file, folder or pattern into the list of its copies. */
serac_status sql_edit_remote_files(sql_statement *statement, sql_edits *edits, const sql_token *token,
                                   serac_error *error);

#endif
