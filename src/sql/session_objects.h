/* The variables and SQL functions that a session has declared. */
#ifndef SERAC_SQL_SESSION_OBJECTS_H
#define SERAC_SQL_SESSION_OBJECTS_H

#include "arrow/value.h"
#include "base/list.h"

typedef struct sql_session_variable {
    const char *name;
    const data_type *type;
    value item;
    value initial; /* which SET VAR ... = DEFAULT restores */
} sql_session_variable;

/* From CREATE FUNCTION. Its texts are in Spark's dialect, and are analysed anew for each call. */
typedef struct sql_routine {
    const char *name;
    const char *space; /* the last level of its namespace; NULL for a temporary one */
    const field *parameters;
    const char *const *defaults; /* for each parameter, the text of its DEFAULT or NULL; or NULL for none at all */
    size_t parameter_count;
    const data_type *result; /* a struct of the columns for a table function; NULL to take the body's own */
    bool is_table;
    const char *body; /* an expression, or a query */
} sql_routine;

typedef LIST(sql_session_variable) sql_session_variables;
typedef LIST(sql_routine) sql_routines;

#endif
