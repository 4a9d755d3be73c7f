/* A cursor over the tokens of one statement, and the pieces of grammar that many statements share. */
#ifndef SERAC_SQL_SYNTAX_PARSER_H
#define SERAC_SQL_SYNTAX_PARSER_H

#include "base/buffer.h"
#include "base/properties.h"
#include "sql/syntax/token.h"

/* A copy is a bookmark. All that is parsed lives in `arena`. */
typedef struct sql_parser {
    arena *arena;
    const char *script;
    const sql_token *at;   /* never moves past SQL_END */
    bool is_spark;         /* the dialect, which is otherwise DuckDB's */
    bool timestamp_is_ntz; /* in Spark's dialect, by spark.sql.timestampType */
} sql_parser;

/* A stretch of tokens, such as an expression. Empty when `first` equals `end`. */
typedef struct sql_span {
    const char *script;
    const sql_token *first;
    const sql_token *end;
    bool is_spark;
    /* Its tree, in Spark's dialect. */
    const struct syntax_expr *expr;
    const struct syntax_relation *relation;
} sql_span;

/* A name of one part or more, such as prod.db.orders or point.x. */
typedef struct sql_name {
    const char *const *parts;
    size_t count;
    const sql_token *token; /* where it starts */
} sql_name;

static inline const char *sql_dialect_name(bool is_spark)
{
    return is_spark ? "spark" : "duckdb";
}

/* Starts on a text that holds one statement, or a piece of one. */
serac_status sql_parser_start(arena *arena, const char *text, bool is_spark, sql_parser *in, serac_error *error);

/* `phrase` is keywords and symbols with a space between, as in "IF NOT EXISTS". Only a whole phrase is passed. */
bool sql_sees(const sql_parser *in, const char *phrase);
bool sql_accept(sql_parser *in, const char *phrase);
serac_status sql_expect(sql_parser *in, const char *phrase, serac_error *error);
/* A statement calls this before it changes anything. */
serac_status sql_expect_end(const sql_parser *in, serac_error *error);

/* Fails with "expected `wanted`", what was found, and a caret. */
#define sql_fail_expected(in, wanted, error) (sql_set_expected((in), (wanted), (error)), SERAC_INVALID)
void sql_set_expected(const sql_parser *in, const char *wanted, serac_error *error);
/* fail(), with a caret under `token`. */
#define sql_fail_at(in, token, error, status, ...)                                                                     \
    (error_set((error), (status), __VA_ARGS__), sql_point_at((error), (status), (in)->script, (token)->start),         \
     (serac_status)(status))

serac_status sql_parse_identifier(sql_parser *in, const char **identifier, serac_error *error);
serac_status sql_parse_name(sql_parser *in, sql_name *name, serac_error *error);
/* "(a, b, c)" */
serac_status sql_parse_identifiers(sql_parser *in, string_list *identifiers, serac_error *error);
/* Where no name could stand, double quotes make a string too, as they do in Spark. */
serac_status sql_parse_string(sql_parser *in, const char **text, serac_error *error);
serac_status sql_parse_integer(sql_parser *in, int64_t *number, serac_error *error);
/* A property's key: a string, or bare words joined by dots and dashes. */
serac_status sql_parse_key(sql_parser *in, const char **key, serac_error *error);
/* "('key' = 'value', ...)" */
serac_status sql_parse_properties(sql_parser *in, properties *settings, serac_error *error);

/* Passes the keywords before a version or a time, if they come next: [FOR] VERSION AS OF, or DuckDB's AT (VERSION =>,
 * whose bracket the caller closes. */
bool sql_accept_travel(sql_parser *in, bool *by_time, bool *in_brackets);

/* The tokens that the parser has passed since `first`. */
static inline sql_span sql_span_from(const sql_parser *in, const sql_token *first)
{
    return (sql_span){in->script, first, in->at, in->is_spark};
}

/* Passes tokens up to the end, an unmatched closing bracket, or the first of `stops` (keywords and symbols with a space
 * between, as in ", WHERE") outside all brackets and CASE ... END. No token at all is an error that asks for `wanted`.
 */
serac_status sql_parse_span(sql_parser *in, const char *stops, const char *wanted, sql_span *span, serac_error *error);
/* In Spark's dialect these give the span its tree. In DuckDB's they are sql_parse_span(). */
serac_status sql_parse_expression(sql_parser *in, const char *stops, const char *wanted, sql_span *span,
                                  serac_error *error);
/* What may follow FROM. */
serac_status sql_parse_table(sql_parser *in, const char *stops, sql_span *span, serac_error *error);
/* A query, which ends the statement. */
serac_status sql_parse_query(sql_parser *in, sql_span *span, serac_error *error);
/* Gives the span tokens of its own, which end in SQL_END. */
serac_status sql_span_isolate(arena *arena, sql_span *span, sql_token **tokens, serac_error *error);
/* The same, with double quotes read as strings, as Spark reads them. */
serac_status sql_quotes_to_strings(arena *arena, sql_span *span, serac_error *error);
/* A span as the user typed it; NULL when memory ran out. */
const char *sql_span_text(arena *arena, sql_span span);

/* Append text as a name or a string that reads back the same. A name is in `quote` characters, but for a plain word
 * when `quote` is a backtick. */
void sql_append_identifier(buffer *out, const char *name, char quote);
void sql_append_string(buffer *out, slice text);
/* A string in the dialect that `dialect` reads. */
void sql_append_string_for(buffer *out, const sql_parser *dialect, slice text);

#endif
