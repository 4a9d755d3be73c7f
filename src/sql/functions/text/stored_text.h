/* The text of a value as Spark stores it, which shows in format_string and in the keys that to_json makes of a map's: a
 * date is its number of days, a timestamp its microseconds, and a struct or an array is [1,2]. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_STORED_TEXT_H
#define SERAC_SQL_FUNCTIONS_TEXT_STORED_TEXT_H

#include "sql/analyze/expr.h"

/* A binary or a map, for which Spark shows an address or the like, is SERAC_UNSUPPORTED. */
serac_status append_stored_text(buffer *out, const sql_environment *environment, const data_type *type,
                                const value *item, serac_error *error);

#endif
