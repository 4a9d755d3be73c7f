/* Changes to the tokens of a span, on its way to DuckDB. */
#ifndef SERAC_SQL_DUCKDB_DIALECT_EDITS_H
#define SERAC_SQL_DUCKDB_DIALECT_EDITS_H

#include "arrow/data_type.h"
#include "sql/syntax/parser.h"

typedef struct sql_edits {
    arena *arena;
    sql_span span;        /* ends in SQL_END */
    const char **texts;   /* for each token, what stands for it; NULL for the token itself, and "" for nothing */
    const char **endings; /* for each token, what follows it, or NULL */
} sql_edits;

/* Each fails when `text` is NULL, as it is when memory ran out. */
serac_status sql_edit(sql_edits *edits, const sql_token *token, const char *text, serac_error *error);
/* The first token becomes `text`, and the rest up to `end` nothing. */
serac_status sql_edit_range(sql_edits *edits, const sql_token *first, const sql_token *end, const char *text,
                            serac_error *error);
/* Adds `text` after a token, and after what was added there before. */
serac_status sql_edit_after(sql_edits *edits, const sql_token *token, const char *text, serac_error *error);

/* Just past a name of one or more parts. */
const sql_token *sql_name_end(const sql_token *first);

/* Appends what stands for a token. Names and strings are quoted anew, so DuckDB reads them as serac did. */
serac_status sql_append_edited(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error);

/* DuckDB merges "x >= 1 AND x < 2" into a BETWEEN whose bounds its C API cannot tell from inclusive ones, so a scan of
 * one month would read the next too. If `keyword` is the WHERE, ON or AND in front of the strict half of such a range,
 * this makes that half COALESCE(x < 2, NULL), which means the same and is left alone. */
serac_status sql_keep_range_apart(sql_edits *edits, const sql_token *keyword, serac_error *error);

/* spark_syntax.c: edits the spelling of Spark's that starts where the parser stands, if there is one, and passes at
 * least one token. `in_cast` says that an AS here is a CAST's. */
serac_status sql_edit_spark_syntax(sql_edits *edits, sql_parser *in, bool in_cast, serac_error *error);

/* comparisons.c: whether the name that starts at `first` is a whole operand of a comparison. */
bool sql_may_be_compared(const sql_edits *edits, const sql_token *first);
/* If that name is a column of a table, respells the literals that it is compared with and that DuckDB would
 * round or misread. */
serac_status sql_edit_comparison(sql_edits *edits, const sql_token *first, const char *alias, const data_type *row_type,
                                 serac_error *error);
/* If `keyword` is LIKE or ILIKE, makes a backslash its pattern's escape, as it is in Spark and in a filter. */
serac_status sql_edit_like(sql_edits *edits, const sql_token *keyword, serac_error *error);

#endif
