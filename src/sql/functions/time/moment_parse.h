/* Dates, times and timestamps from text with no pattern, as CAST and literals read it. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_MOMENT_PARSE_H
#define SERAC_SQL_FUNCTIONS_TIME_MOMENT_PARSE_H

#include "sql/functions/time/moments.h"

serac_status moment_parse(const sql_environment *environment, arena *arena, const data_type *type, slice text,
                          int64_t *stored, serac_error *error);
/* Whether the text of a timestamp ends in a zone. */
bool moment_names_zone(slice text);

#endif
