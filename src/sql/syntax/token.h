/* Cuts a script into statements, and a statement into tokens. */
#ifndef SERAC_SQL_SYNTAX_TOKEN_H
#define SERAC_SQL_SYNTAX_TOKEN_H

#include "base/list.h"

/* Levels of brackets, and of the syntax tree. All recursion over either is bounded by this. */
#define SQL_MAX_DEPTH 1000

typedef enum sql_token_kind {
    SQL_END,       /* the last token of every statement */
    SQL_WORD,      /* a keyword or a bare name */
    SQL_QUOTED,    /* `name` or "name" */
    SQL_STRING,    /* 'text' or $$text$$; Spark's R'text'; DuckDB's E'text' */
    SQL_BYTES,     /* X'0A'; the text is the digits */
    SQL_NUMBER,    /* unsigned, perhaps with one of Spark's suffixes, as in 10L */
    SQL_PARAMETER, /* ?, $1 or $name; Spark's :name */
    SQL_SYMBOL,    /* one character, or an operator such as <= or ::, but not >>, which may close two types */
} sql_token_kind;

typedef struct sql_token {
    sql_token_kind kind;
    const char *text;                /* without quotes and escapes */
    size_t start;                    /* its bytes in the script */
    size_t end;                      /* one past them */
    const struct sql_literal *bound; /* the value of a parameter */
    uint32_t size; /* of the text, which may hold zero bytes; of an opening bracket, the tokens up to its closing one */
    bool is_string; /* double quotes in Spark's dialect, which make a name only where no string can stand */
} sql_token;

typedef LIST(sql_token) sql_token_list;

/* Appends the tokens from `*offset` to the next semicolon or the end, then SQL_END, and moves `*offset` past them. */
serac_status sql_tokenize(arena *arena, const char *script, bool is_spark, size_t *offset, sql_token_list *tokens,
                          serac_error *error);

/* The offset of the next token that is no semicolon, or of the end. */
size_t sql_skip_separators(const char *script, size_t offset);

/* Whether nothing but blanks and comments follows the last semicolon: a shell then has no need of another line. */
bool sql_script_is_complete(const char *script, bool is_spark);

/* Whether Spark would read all of `text` as one number. */
bool sql_is_spark_number(const char *text);

/* Whether a token is the keyword, in any case, or the symbol that `text` has before its first space. */
bool sql_token_is(const sql_token *token, const char *text);
/* Whether it is one of several, separated by spaces. */
bool sql_token_is_any(const sql_token *token, const char *texts);

static inline bool sql_token_is_name(const sql_token *token)
{
    return token->kind == SQL_WORD || token->kind == SQL_QUOTED;
}

static inline bool sql_token_is_string(const sql_token *token)
{
    return token->kind == SQL_STRING || token->is_string;
}

static inline slice sql_token_string(const sql_token *token)
{
    return slice_of(token->text, token->size);
}

/* Gives `status`. When that is a failure, first adds to the error the line of `script` that holds `offset`, with a
 * caret under it. */
serac_status sql_point_at(serac_error *error, serac_status status, const char *script, size_t offset);

#endif
