#include "sql/token.h"

#include <stdio.h>

#include "base/text.h"

/* Bytes of a line that an error shows on each side of its caret. */
#define CONTEXT_BYTES 60
/* As DuckDB's limit on the depth of an expression is. All recursion over tokens is bounded by this. */
#define MAX_BRACKETS 1000

static bool starts_word(char c)
{
    return text_is_word_byte((uint8_t)c) && !text_is_digit(c);
}

static bool continues_word(char c)
{
    return starts_word(c) || text_is_digit(c) || c == '$';
}

/* The end of a block comment, which may hold others; NULL when it is never closed. */
static const char *skip_comment(const char *at)
{
    size_t depth = 0;
    while (*at) {
        bool opens = at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        at += opens || closes ? 2 : 1;
        depth += opens;
        if (closes && --depth == 0)
            return at;
    }
    return NULL;
}

/* Stops at the start of a comment that is never closed. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\r\n");
        else if (at[0] == '/' && at[1] == '*' && skip_comment(at))
            at = skip_comment(at);
        else if (strncmp(at, "\xEF\xBB\xBF", 3) == 0)
            at += 3;
        else
            return at;
    }
}

/* `at` is the opening quote. NULL when there is no closing one. */
static const char *skip_quoted(const char *at, bool backslashes)
{
    char quote = *at++;
    for (; *at; at++) {
        if ((backslashes && at[0] == '\\' && at[1]) || (at[0] == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

/* The length of the $tag$ that starts here, or 0. */
static size_t dollar_tag_length(const char *at)
{
    size_t length = 1;
    while (starts_word(at[length]) || (length > 1 && text_is_digit(at[length])))
        length++;
    return at[length] == '$' ? length + 1 : 0;
}

static const char *skip_word(const char *at)
{
    while (continues_word(*at))
        at++;
    return at;
}

static const char *skip_number(const char *at)
{
    static const char digits[] = "0123456789_";
    at += strspn(at, digits);
    if (*at == '.')
        at += 1 + (text_is_digit(at[1]) ? strspn(at + 1, digits) : 0);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (text_is_digit(*exponent))
            at = exponent;
    }
    return skip_word(at);
}

/* Gives the end of the token that starts at `at`, or NULL when it is never closed. */
static const char *scan_token(const char *at, sql_token_kind *kind)
{
    *kind = SQL_STRING;
    if (at[0] == '\'')
        return skip_quoted(at, false);
    if (strchr("eE", at[0]) && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (at[0] == '$' && dollar_tag_length(at)) {
        size_t length = dollar_tag_length(at);
        const char *closing = strchr(at + length, '$');
        while (closing && strncmp(closing, at, length) != 0)
            closing = strchr(closing + 1, '$');
        return closing ? closing + length : NULL;
    }
    *kind = SQL_BYTES;
    if (strchr("xX", at[0]) && at[1] == '\'')
        return skip_quoted(at + 1, false);
    *kind = SQL_QUOTED;
    if (at[0] == '`' || at[0] == '"')
        return skip_quoted(at, false);
    *kind = SQL_WORD;
    if (starts_word(at[0]))
        return skip_word(at);
    *kind = SQL_NUMBER;
    if (text_is_digit(at[0]) || (at[0] == '.' && text_is_digit(at[1])))
        return skip_number(at);
    *kind = SQL_PARAMETER;
    if (at[0] == '?')
        return at + 1;
    if (at[0] == '$' && continues_word(at[1]))
        return skip_word(at + 1);
    *kind = SQL_SYMBOL;
    if (at[0] == '/' && at[1] == '*')
        return NULL;
    bool is_pair = (at[0] == '=' && at[1] == '>') || (at[0] == ':' && (at[1] == ':' || at[1] == '='));
    return at + (is_pair ? 2 : 1);
}

static char unescape(char letter)
{
    static const char letters[] = "bfnrt";
    const char *found = strchr(letters, letter);
    if (found)
        return "\b\f\n\r\t"[found - letters];
    return letter;
}

static char *token_text(arena *arena, sql_token_kind kind, const char *start, const char *end)
{
    if (kind != SQL_STRING && kind != SQL_QUOTED && kind != SQL_BYTES)
        return arena_string(arena, slice_of(start, (size_t)(end - start)));
    if (*start == '$') {
        size_t tag = dollar_tag_length(start);
        return arena_string(arena, slice_of(start + tag, (size_t)(end - start) - 2 * tag));
    }
    bool backslashes = *start == 'e' || *start == 'E';
    start += starts_word(*start);
    char *text = arena_alloc(arena, (size_t)(end - start));
    if (!text)
        return NULL;
    char *out = text;
    for (const char *at = start + 1; at < end - 1; at++) {
        if (backslashes && *at == '\\') {
            *out++ = unescape(*++at);
        } else {
            at += *at == *start;
            *out++ = *at;
        }
    }
    *out = '\0';
    return text;
}

serac_status sql_tokenize(arena *arena, const char *script, size_t *offset, sql_token_list *tokens, serac_error *error)
{
    const char *last_end = script + *offset;
    const char *at = skip_blanks(last_end);
    size_t depth = 0;
    for (; *at && *at != ';'; at = skip_blanks(last_end)) {
        sql_token token = {.start = (size_t)(at - script)};
        last_end = scan_token(at, &token.kind);
        if (!last_end) {
            const char *what = token.kind == SQL_SYMBOL ? "comment" : "quote";
            return sql_point_at(error, fail(error, SERAC_INVALID, "this %s is never closed", what), script,
                                token.start);
        }
        token.end = (size_t)(last_end - script);
        if (!utf8_is_valid(slice_of(at, token.end - token.start)))
            return sql_point_at(error, fail(error, SERAC_INVALID, "the text is not UTF-8"), script, token.start);
        depth += strchr("([{", *at) != NULL;
        depth -= depth > 0 && strchr(")]}", *at);
        if (depth > MAX_BRACKETS)
            return sql_point_at(error,
                                fail(error, SERAC_LIMIT, "brackets may nest %d levels deep at most", MAX_BRACKETS),
                                script, token.start);
        TRY_ALLOC(token.text = token_text(arena, token.kind, at, last_end), error);
        TRY_ALLOC(list_push(arena, tokens, token), error);
    }
    size_t end = (size_t)(last_end - script);
    TRY_ALLOC(list_push(arena, tokens, (sql_token){SQL_END, "", end, end}), error);
    *offset = (size_t)(at - script) + (*at == ';');
    return SERAC_OK;
}

size_t sql_skip_separators(const char *script, size_t offset)
{
    const char *at = skip_blanks(script + offset);
    while (*at == ';')
        at = skip_blanks(at + 1);
    return (size_t)(at - script);
}

bool sql_script_is_complete(const char *script)
{
    bool complete = true;
    for (const char *at = skip_blanks(script); *at; at = skip_blanks(at)) {
        sql_token_kind kind;
        complete = *at == ';';
        at = scan_token(at, &kind);
        if (!at)
            return false;
    }
    return complete;
}

static bool token_spells(const sql_token *token, const char *text, size_t length)
{
    return (token->kind == SQL_WORD || token->kind == SQL_SYMBOL) && token->end - token->start == length &&
           text_is_word(slice_of(text, length), token->text);
}

bool sql_token_is(const sql_token *token, const char *text)
{
    return token_spells(token, text, strcspn(text, " "));
}

bool sql_token_is_any(const sql_token *token, const char *texts)
{
    while (*texts) {
        size_t length = strcspn(texts, " ");
        if (token_spells(token, texts, length))
            return true;
        texts += length + (texts[length] == ' ');
    }
    return false;
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

serac_status sql_point_at(serac_error *error, serac_status status, const char *script, size_t offset)
{
    if (status == SERAC_OK || status == SERAC_NO_MEMORY || status == SERAC_CANCELLED || !error)
        return status;
    size_t line = 1;
    size_t first = 0;
    for (size_t i = 0; i < offset; i++) {
        if (script[i] == '\n') {
            line++;
            first = i + 1;
        }
    }
    size_t last = offset + MIN(strcspn(script + offset, "\r\n"), CONTEXT_BYTES);
    while (last > offset && continues_character(script[last]))
        last--;
    bool is_cut = offset - first > CONTEXT_BYTES;
    if (is_cut)
        first = offset - CONTEXT_BYTES;
    while (first < offset && continues_character(script[first]))
        first++;

    char shown[2 * CONTEXT_BYTES + 32];
    int column = snprintf(shown, sizeof shown, "line %zu: %s", line, is_cut ? "..." : "");
    size_t length = (size_t)column;
    for (size_t i = first; i < last; i++) {
        shown[length++] = (char)((uint8_t)script[i] < ' ' ? ' ' : script[i]);
        column += i < offset && !continues_character(script[i]);
    }
    size_t used = strlen(error->message);
    (void)snprintf(error->message + used, sizeof error->message - used, "\n%.*s\n%*s^", (int)length, shown, column, "");
    return status;
}
