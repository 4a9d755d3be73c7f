/* What the rest of SQL needs of dates, times, timestamps and intervals: casts, text, arithmetic, Java's date patterns
 * and time zones. A timestamp in nanoseconds behaves as its kind in microseconds does, and keeps its extra digits in
 * text and in casts between timestamps. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_TEMPORAL_H
#define SERAC_SQL_FUNCTIONS_TIME_TEMPORAL_H

#include "sql/analyze/types.h"

static inline bool sql_type_is_temporal(const data_type *type)
{
    return type_is_dated(type) || type->kind == TYPE_TIME || sql_type_is_interval(type);
}

/* ---- Casts, where either type is temporal and the operand's is not TYPE_UNKNOWN. */

/* Whether CAST allows it in ANSI mode. */
bool sql_temporal_can_cast(const data_type *from, const data_type *to);
/* A DuckDB template that is exact for every value, or NULL. It may raise an error, so TRY_CAST does not use it. */
const char *sql_temporal_cast_template(const data_type *from, const data_type *to);
/* Converts a value that is not null. A malformed value or an overflow is SERAC_INVALID. */
serac_status sql_temporal_cast_value(const sql_environment *environment, arena *arena, const data_type *from,
                                     const data_type *to, value item, value *result, serac_error *error);
/* Reads 'epoch', 'now', 'today', 'yesterday' or 'tomorrow' as a date or a timestamp. Only a constant may be one. */
bool sql_temporal_special_value(const sql_environment *environment, arena *arena, const data_type *type, slice text,
                                value *result);

/* ---- Text of a temporal value that is not null. */

/* As CAST(... AS STRING) gives it. */
void sql_temporal_append_text(buffer *out, const sql_environment *environment, const data_type *type,
                              const value *item);
/* As a literal: DATE '2024-06-15', INTERVAL '1' DAY. */
void sql_temporal_append_literal(buffer *out, const sql_environment *environment, const data_type *type,
                                 const value *item);

/* ---- Arithmetic. */

/* Resolves a call of `operation`, which is "+", "-", "*", "/", "div", "negative", "positive" or "abs", when an argument
 * is temporal and none has been cast yet. It casts them and sets the type, the template, the kernel and the spelling.
 * With SQL_TRIES among the call's flags, an overflow gives null and the spelling is left alone. */
serac_status sql_temporal_arithmetic(sql_builder *in, const char *operation, sql_expr *call, serac_error *error);

/* ---- Java's date patterns, as Spark accepts them. A compiled pattern lives in `arena`, and threads may share it. */

typedef struct date_pattern date_pattern;

serac_status date_pattern_compile(arena *arena, slice text, bool for_parsing, const date_pattern **pattern,
                                  serac_error *error);
/* `type` is a date, a time or a timestamp. Fails when the pattern has a field that the type lacks. */
serac_status date_pattern_format(buffer *out, const date_pattern *pattern, const sql_environment *environment,
                                 const data_type *type, int64_t stored, serac_error *error);
/* Text that does not match is SERAC_INVALID. */
serac_status date_pattern_parse(const date_pattern *pattern, const sql_environment *environment, arena *arena,
                                slice text, const data_type *type, int64_t *stored, serac_error *error);

/* ---- Zones. */

/* Loads a zone by any id that Spark takes: "Europe/Paris", "+01:00", "GMT-8", "PST". `*zone` is NULL for UTC, under
 * any of its names. */
serac_status sql_load_zone(arena *arena, serac_context *context, const char *name, const struct time_zone **zone,
                           serac_error *error);

#endif
