/* Changes to the tokens of a span, on its way to DuckDB. */
#ifndef SERAC_SQL_EDITS_H
#define SERAC_SQL_EDITS_H

#include "sql/parser.h"

typedef struct sql_edits {
    arena *arena;
    sql_span span;      /* ends in SQL_END */
    const char **texts; /* for each token, what stands for it; NULL for the token itself, and "" for nothing */
    bool *closes;       /* for each token, whether ", NULL)" follows it; see sql_keep_range_apart() */
} sql_edits;

/* Each fails when `text` is NULL, as it is when memory ran out. */
serac_status sql_edit(sql_edits *edits, const sql_token *token, const char *text, serac_error *error);
/* The first token becomes `text`, and the rest up to `end` nothing. */
serac_status sql_edit_range(sql_edits *edits, const sql_token *first, const sql_token *end, const char *text,
                            serac_error *error);

/* Appends what stands for a token. Names and strings are quoted anew, so DuckDB reads them as serac did. */
serac_status sql_append_edited(buffer *out, const sql_edits *edits, const sql_token *token, serac_error *error);

/* DuckDB merges "x >= 1 AND x < 2" into a BETWEEN whose bounds its C API cannot tell from inclusive ones, so a scan of
 * one month would read the next too. If `keyword` is the WHERE, ON or AND in front of the strict half of such a range,
 * this makes that half COALESCE(x < 2, NULL), which means the same and is left alone. */
serac_status sql_keep_range_apart(sql_edits *edits, const sql_token *keyword, serac_error *error);

/* sql/spark_syntax.c: edits the spelling of Spark's that starts where the parser stands, if there is one, and passes at
 * least one token. `in_cast` says that an AS here is a CAST's. */
serac_status sql_edit_spark_syntax(sql_edits *edits, sql_parser *in, bool in_cast, serac_error *error);

#endif
