/* Procedures, for CALL. Each file in sql/procedures defines a group of them, which sql/procedures/groups.c lists. */
#ifndef SERAC_SQL_PROCEDURES_PROCEDURE_H
#define SERAC_SQL_PROCEDURES_PROCEDURE_H

#include "sql/names.h"

#define PROCEDURE_MAX_PARAMETERS 16
#define PROCEDURE_MAX_COLUMNS 12

/* Each comment names the member of sql_argument that the kind fills. */
typedef enum argument_kind {
    ARGUMENT_TABLE,     /* table, which is open, and place */
    ARGUMENT_NAME,      /* place: the name of a table that need not exist */
    ARGUMENT_STRING,    /* text */
    ARGUMENT_BOOLEAN,   /* flag */
    ARGUMENT_INTEGER,   /* number */
    ARGUMENT_TIMESTAMP, /* number, in milliseconds since 1970 */
    ARGUMENT_MAP,       /* map */
    ARGUMENT_STRINGS,   /* strings */
    ARGUMENT_INTEGERS,  /* numbers */
} argument_kind;

typedef struct sql_parameter {
    const char *name;
    argument_kind kind;
    bool required;
} sql_parameter;

/* Zero when it was left out or is NULL. */
typedef struct sql_argument {
    bool given;
    serac_table *table;
    sql_place place;
    const char *text;
    bool flag;
    int64_t number;
    properties map;
    string_list strings;
    id_list numbers;
} sql_argument;

typedef struct sql_call {
    sql_statement *statement; /* with the arena, the context and the session */
    const struct sql_procedure *procedure;
    sql_argument arguments[PROCEDURE_MAX_PARAMETERS]; /* in the order of the parameters */
    sql_rows rows;
} sql_call;

typedef struct sql_procedure {
    const char *name;
    serac_status (*run)(sql_call *call, serac_error *error);
    sql_parameter parameters[PROCEDURE_MAX_PARAMETERS + 1];
    sql_column columns[PROCEDURE_MAX_COLUMNS + 1];
    bool transactional; /* whether it may run between BEGIN and COMMIT; never, if it deletes files */
} sql_procedure;

/* The argument of a parameter that the procedure declares. */
const sql_argument *sql_call_argument(const sql_call *call, const char *name);

/* Adds a row to the result: TRY(SQL_CALL_ROW(call, error, VALUE_INTEGER(from), VALUE_INTEGER(to))). A procedure with
 * other columns than it declares sets the statement's `rows` instead. */
#define SQL_CALL_ROW(call, error, ...)                                                                                 \
    sql_rows_add((call)->statement, &(call)->rows, (const value[]){__VA_ARGS__}, (error))

/* Every group, and then NULL. A group is an array that ends with a NULL name. */
extern const sql_procedure *const sql_procedure_groups[];

#endif
