/* The standard's views of a catalog: information_schema.schemata, tables, views and columns. */
#ifndef SERAC_SQL_INFORMATION_SCHEMA_H
#define SERAC_SQL_INFORMATION_SCHEMA_H

#include "sql/names.h"

/* Reads the one that `place` names from the catalog, or gives NULL when it names none. The caller releases it. */
serac_status sql_information_schema(sql_statement *statement, sql_place place, sql_relation **relation,
                                    serac_error *error);

#endif
