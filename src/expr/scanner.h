/* The tokens of a predicate's text. */
#ifndef SERAC_EXPR_SCANNER_H
#define SERAC_EXPR_SCANNER_H

#include "expr/text.h"

typedef enum lexeme_kind {
    LEXEME_END,
    LEXEME_WORD,
    LEXEME_QUOTED_NAME,
    LEXEME_STRING,
    LEXEME_NUMBER,
    LEXEME_SYMBOL,
} lexeme_kind;

typedef struct scanner {
    slice text;
    double_quotes quotes;
    lexeme_kind kind; /* of the current token, */
    slice token;      /* which has its quotes */
} scanner;

/* Steps to the next token. Start with `token` empty, at the start of the text. An open quote is a symbol. */
void scanner_advance(scanner *in);

/* Whether the current token is a keyword, in any case, or a symbol; scanner_accept() then steps past it. */
bool scanner_is(const scanner *in, const char *spelling);
bool scanner_accept(scanner *in, const char *spelling);

/* The current word, name or string without its quotes, followed by a zero byte; `data` is NULL when memory ran out. */
slice scanner_content(const scanner *in, arena *arena);

/* Fails with what was expected and where. */
serac_status scanner_fail(const scanner *in, const char *expected, serac_error *error);

#endif
