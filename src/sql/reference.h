/* What a name after FROM stands for: a temporary view, a table, a view, or a metadata table or version of a table. */
#ifndef SERAC_SQL_REFERENCE_H
#define SERAC_SQL_REFERENCE_H

#include "sql/names.h"
#include "sql/query.h"
#include "sql/syntax/tree.h"
#include "table/metadata_tables/metadata_table.h"
#include "table/read/scan.h"

/* Of the views that serac writes. */
#define SQL_DIALECT "duckdb"

/* Where the names of a query are looked for: the session's scope, or a view's. */
typedef struct sql_view_body {
    sql_scope scope;
    const char *temporary; /* the name of the temporary view that this is, or NULL */
    sql_place stored;      /* the stored view that this is, if its catalog is set. It sees no temporary view */
    const struct sql_view_body *outer;
} sql_view_body;

typedef struct sql_reference {
    sql_name name;
    bool found;
    const temporary_view *temporary;
    sql_entry entry;
    table_version version;
    const metadata_table *metadata_table;
    bool counts_rows; /* as in sql_table_read */
} sql_reference;

/* A name that stands for nothing is no failure: `reference->found` says so. */
serac_status sql_find_reference(sql_statement *statement, const sql_view_body *body, const sql_name *name,
                                const syntax_travel *travel, sql_reference *reference, serac_error *error);
/* Parses a name and any time travel after it, and looks them up. */
serac_status sql_parse_reference(sql_statement *statement, const sql_view_body *body, sql_parser *in,
                                 sql_reference *reference, serac_error *error);
/* Fails with the nearest name, for a reference that was not found. */
serac_status sql_fail_unresolved(sql_statement *statement, const sql_view_body *body, const sql_reference *reference,
                                 serac_error *error);

/* Gives NULL unless the reference is to a relation, such as a metadata table. The caller releases it. */
serac_status sql_reference_relation(const sql_reference *reference, sql_relation **relation, serac_error *error);

/* A temporary or stored view, as a query reads it. */
typedef struct sql_view_text {
    name_text name;
    sql_view_body body;
    const char *sql;
    bool is_spark;
    string_list columns;       /* the names that it gives its query's columns, if any */
    string_list query_columns; /* the names that those had in the query, if they were stored */
    const data_type *row_type; /* of a stored view */
} sql_view_text;

/* Refuses a view that reads itself, or that lies too deep in others. */
serac_status sql_reference_view(sql_statement *statement, const sql_view_body *outer, const sql_reference *reference,
                                sql_view_text *view, serac_error *error);

/* Appends something to select from. A table gets those of `metadata_columns` that are not its own columns too. */
serac_status sql_query_append_reference(sql_query *query, const sql_view_body *body, const sql_reference *reference,
                                        const string_list *metadata_columns, serac_error *error);

/* sql_query_append_span() for the query of a view. */
serac_status sql_query_append_view_body(sql_query *query, const sql_view_body *body, sql_span span, serac_error *error);

/* The SQL that serac reads a view by: its own dialect's, else Spark's, else any. NULL when there is none. */
const view_representation *sql_view_representation(const view_version *version);

/* The keywords that can follow a table and so are no alias. */
#define SQL_AFTER_TABLE                                                                                                \
    "WHERE GROUP HAVING ORDER LIMIT OFFSET FETCH QUALIFY WINDOW UNION EXCEPT INTERSECT SELECT JOIN INNER LEFT RIGHT "  \
    "FULL CROSS NATURAL SEMI ANTI ASOF POSITIONAL ON USING TABLESAMPLE PIVOT UNPIVOT TO WHEN"

#endif
