/* Intervals in results. Arrow's duration holds a day-time interval; the others leave as Spark's text. */
#ifndef SERAC_SQL_INTERVALS_H
#define SERAC_SQL_INTERVALS_H

#include "sql/statement.h"

/* Makes the statement's rows give such intervals as strings, at any depth. */
serac_status sql_spell_intervals(sql_statement *statement, bool durations_too, serac_error *error);

#endif
