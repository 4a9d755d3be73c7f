#include "sql/syntax/token.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/text.h"

/* Bytes of a line that an error shows on each side of its caret. */
#define CONTEXT_BYTES 60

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

static const char *skip_digits(const char *at)
{
    return at + strspn(at, "0123456789");
}

/* What is no number is a word, since Spark's names may start with digits. NULL when it is neither. */
static const char *scan_spark_number(const char *start, sql_token_kind *kind)
{
    const char *whole = skip_digits(start);
    const char *at = *whole == '.' ? skip_digits(whole + 1) : whole;
    const char *exponent = at + 1 + ((*at | ' ') == 'e' && (at[1] == '+' || at[1] == '-'));
    if ((*at | ' ') == 'e' && text_is_digit(*exponent))
        at = skip_digits(exponent);
    if ((at[0] | ' ') == 'b' && (at[1] | ' ') == 'd')
        at += 2;
    else if (*at && strchr(at == whole ? "dDfFlLsSyY" : "dDfF", *at))
        at++;
    *kind = continues_word(*at) ? SQL_WORD : SQL_NUMBER;
    if (*kind == SQL_NUMBER)
        return at;
    return *start == '.' ? NULL : skip_word(start);
}

bool sql_is_spark_number(const char *text)
{
    sql_token_kind kind;
    const char *end = scan_spark_number(text, &kind);
    return kind == SQL_NUMBER && !*end;
}

static const char *skip_symbol(const char *at)
{
    static const char *const symbols[] = {"<=>", "<=", "<>", "<<", ">=", "!=", "!<", "!>",
                                          "==",  "=>", "||", "|>", "->", "::", ":=", "//"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (symbols[i][0] == at[0] && text_starts_with(at, symbols[i]))
            return at + strlen(symbols[i]);
    }
    return at + 1;
}

/* The tokens that Spark reads otherwise than DuckDB does. `*kind` is SQL_END for any other. */
static const char *scan_spark_token(const char *at, bool follows_operand, sql_token_kind *kind)
{
    const char *end;
    *kind = at[0] == '"' ? SQL_QUOTED : SQL_STRING;
    if (at[0] == '\'' || at[0] == '"')
        return skip_quoted(at, true);
    if ((at[0] | ' ') == 'r' && (at[1] == '\'' || at[1] == '"'))
        return (end = strchr(at + 2, at[1])) ? end + 1 : NULL;
    *kind = SQL_WORD;
    if ((at[0] | ' ') == 'e')
        return skip_word(at);
    *kind = SQL_PARAMETER;
    if (at[0] == ':' && starts_word(at[1]) && !follows_operand)
        return skip_word(at + 1);
    if (text_is_digit(at[0]) || (at[0] == '.' && text_is_digit(at[1]))) {
        end = scan_spark_number(at, kind);
        *kind = end ? *kind : SQL_SYMBOL;
        return end ? end : at + 1;
    }
    *kind = SQL_END;
    return NULL;
}

/* Gives the end of the token that starts at `at`, or NULL when it is never closed. */
static const char *scan_token(const char *script, const char *at, bool is_spark, sql_token_kind *kind)
{
    if (is_spark) {
        /* The colon of v:name, or of struct<a:int>, starts no parameter. */
        bool follows_operand = at[0] == ':' && at > script && (continues_word(at[-1]) || strchr(")]`'\":", at[-1]));
        const char *end = scan_spark_token(at, follows_operand, kind);
        if (*kind != SQL_END)
            return end;
    }
    *kind = SQL_STRING;
    if (at[0] == '\'')
        return skip_quoted(at, false);
    if ((at[0] | ' ') == 'e' && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (at[0] == '$' && dollar_tag_length(at)) {
        size_t length = dollar_tag_length(at);
        const char *closing = strchr(at + length, '$');
        while (closing && strncmp(closing, at, length) != 0)
            closing = strchr(closing + 1, '$');
        return closing ? closing + length : NULL;
    }
    *kind = SQL_BYTES;
    if ((at[0] | ' ') == 'x' && at[1] == '\'')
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
    return at[0] == '/' && at[1] == '*' ? NULL : skip_symbol(at);
}

/* ---- The text of a token. No escape is shorter than what it stands for. */

/* Passes `count` digits in `base`, if all are there. */
static bool read_digits(const char **at, size_t count, uint32_t base, uint32_t *number)
{
    static const char digits[] = "0123456789abcdef";
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        const char *digit = (*at)[i] >= '0' ? memchr(digits, (*at)[i] | ' ', base) : NULL;
        if (!digit)
            return false;
        *number = *number * base + (uint32_t)(digit - digits);
    }
    *at += count;
    return true;
}

/* Passes u and four digits, U and eight, or three octal digits. */
static bool read_code_point(const char **at, uint32_t *code)
{
    const char *digits = *at + 1;
    if (**at == '0' || **at == '1')
        return read_digits(at, 3, 8, code);
    if ((**at | ' ') != 'u' || !read_digits(&digits, **at == 'u' ? 4 : 8, 16, code))
        return false;
    *at = digits;
    return true;
}

/* `at` is past the backslash. As in Java, half of a surrogate pair becomes a question mark. */
static const char *unescape_spark(const char *at, buffer *out)
{
    static const char letters[] = "0bnrtZ";
    uint32_t code;
    uint32_t low;
    if (!read_code_point(&at, &code)) {
        const char *found = strchr(letters, *at);
        if (*at == '%' || *at == '_')
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, (uint8_t)(found ? "\0\b\n\r\t\x1A"[found - letters] : *at));
        return at + 1;
    }
    const char *next = at + 1;
    if (code >> 10 == 0x36 && *at == '\\' && read_code_point(&next, &low) && low >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        at = next;
    }
    utf8_append(out, code >> 11 == 0x1B || code > 0x10FFFF ? '?' : code);
    return at;
}

static const char *unescape_duckdb(const char *at, buffer *out)
{
    static const char letters[] = "bfnrt";
    const char *found = strchr(letters, *at);
    buffer_append_byte(out, (uint8_t)(found ? "\b\f\n\r\t"[found - letters] : *at));
    return at + 1;
}

/* The bytes between a token's quotes, with escapes undone in `scratch` if it has any. */
static slice unquote(const char *start, const char *end, bool is_spark, buffer *scratch)
{
    if (*start == '$') {
        size_t tag = dollar_tag_length(start);
        return slice_of(start + tag, (size_t)(end - start) - 2 * tag);
    }
    char prefix = (char)(starts_word(*start) ? *start++ | ' ' : 0);
    bool backslashes = is_spark ? !prefix && *start != '`' : prefix == 'e';
    slice inside = slice_of(start + 1, (size_t)(end - start) - 2);
    if (!memchr(inside.data, *start, inside.size) && !(backslashes && memchr(inside.data, '\\', inside.size)))
        return inside;
    scratch->size = 0;
    for (const char *at = start + 1; at < end - 1;) {
        if (backslashes && *at == '\\') {
            at = (is_spark ? unescape_spark : unescape_duckdb)(at + 1, scratch);
        } else {
            at += *at == *start;
            buffer_append_byte(scratch, (uint8_t)*at++);
        }
    }
    return buffer_slice(scratch);
}

typedef struct tokenizer {
    arena *arena;
    const char *script;
    bool is_spark;
    sql_token_list *tokens;
    buffer scratch;
    size_t depth;
    uint32_t open[SQL_MAX_DEPTH]; /* the positions of the brackets that are not closed yet */
} tokenizer;

static serac_status match_brackets(tokenizer *in, char symbol, serac_error *error)
{
    uint32_t position = (uint32_t)in->tokens->count;
    if (symbol == '(' || symbol == '[' || symbol == '{') {
        if (in->depth == SQL_MAX_DEPTH)
            return fail(error, SERAC_LIMIT, "brackets may nest %d levels deep at most", SQL_MAX_DEPTH);
        in->open[in->depth++] = position;
    } else if (in->depth > 0 && (symbol == ')' || symbol == ']' || symbol == '}')) {
        uint32_t opening = in->open[--in->depth];
        in->tokens->items[opening].size = position - opening;
    }
    return SERAC_OK;
}

static serac_status add_token(tokenizer *in, const char *at, const char **end, serac_error *error)
{
    sql_token token = {.start = (size_t)(at - in->script)};
    *end = scan_token(in->script, at, in->is_spark, &token.kind);
    if (!*end)
        return fail(error, SERAC_INVALID, "this %s is never closed", token.kind == SQL_SYMBOL ? "comment" : "quote");
    token.end = (size_t)(*end - in->script);
    slice text = slice_of(at, token.end - token.start);
    if (!utf8_is_valid(text))
        return fail(error, SERAC_INVALID, "the text is not UTF-8");
    if (token.end > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a script may be 2 GB long at most");
    TRY(match_brackets(in, *at, error));
    if (token.kind == SQL_STRING || token.kind == SQL_QUOTED || token.kind == SQL_BYTES) {
        text = unquote(at, *end, in->is_spark, &in->scratch);
        TRY(buffer_check(&in->scratch, error));
        token.size = (uint32_t)text.size;
        token.is_string = in->is_spark && *at == '"';
    }
    TRY_ALLOC(token.text = arena_string(in->arena, text), error);
    TRY_ALLOC(list_push(in->arena, in->tokens, token), error);
    return SERAC_OK;
}

serac_status sql_tokenize(arena *arena, const char *script, bool is_spark, size_t *offset, sql_token_list *tokens,
                          serac_error *error)
{
    tokenizer in = {arena, script, is_spark, tokens};
    const char *last_end = script + *offset;
    const char *at = skip_blanks(last_end);
    serac_status status = SERAC_OK;
    while (*at && *at != ';' && (status = add_token(&in, at, &last_end, error)) == SERAC_OK)
        at = skip_blanks(last_end);
    buffer_free(&in.scratch);
    TRY(sql_point_at(error, status, script, (size_t)(at - script)));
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

bool sql_script_is_complete(const char *script, bool is_spark)
{
    bool complete = true;
    for (const char *at = skip_blanks(script); *at; at = skip_blanks(at)) {
        sql_token_kind kind;
        complete = *at == ';';
        at = scan_token(script, at, is_spark, &kind);
        if (!at)
            return false;
    }
    return complete;
}

/* Most tokens differ from most keywords in their first byte. */
static bool token_spells(const sql_token *token, const char *text)
{
    size_t length = token->end - token->start;
    return (token->text[0] | ' ') == (text[0] | ' ') && strcspn(text, " ") == length &&
           text_is_word(slice_of(text, length), token->text);
}

bool sql_token_is(const sql_token *token, const char *text)
{
    return (token->kind == SQL_WORD || token->kind == SQL_SYMBOL) && token_spells(token, text);
}

bool sql_token_is_any(const sql_token *token, const char *texts)
{
    if (token->kind != SQL_WORD && token->kind != SQL_SYMBOL)
        return false;
    for (const char *at = texts; *at; at++) {
        if ((at == texts || at[-1] == ' ') && token_spells(token, at))
            return true;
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
