#include "expr/scanner.h"

#include "base/text.h"

#define SHOWN_CHARACTERS 40

/* The length of the quoted token at the start of `rest`, or 0 when it never ends. A doubled quote stands for one. */
static size_t quoted_length(slice rest)
{
    for (size_t at = 1; at < rest.size; at++) {
        if (rest.data[at] != rest.data[0])
            continue;
        if (at + 1 == rest.size || rest.data[at + 1] != rest.data[0])
            return at + 1;
        at++;
    }
    return 0;
}

/* Letters are taken in too, so that "12abc" is one bad number. */
static size_t number_length(slice rest)
{
    size_t at = 1;
    for (; at < rest.size; at++) {
        uint8_t byte = rest.data[at];
        bool exponent_sign = (byte == '-' || byte == '+') && (rest.data[at - 1] | 0x20) == 'e';
        if (!text_is_word_byte(byte) && byte != '.' && !exponent_sign)
            break;
    }
    return at;
}

static size_t symbol_length(slice rest)
{
    static const char *const long_symbols[] = {"<=>", "<=", ">=", "<>", "!=", "=="};
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++) {
        if (slice_starts_with(rest, slice_from_string(long_symbols[i])))
            return strlen(long_symbols[i]);
    }
    return 1;
}

static size_t scan_token(scanner *in, slice rest)
{
    uint8_t first = rest.data[0];
    size_t length = first == '\'' || first == '"' || first == '`' ? quoted_length(rest) : 0;
    if (length) {
        bool string = first == '\'' || (first == '"' && in->quotes == QUOTES_ARE_STRINGS);
        in->kind = string ? LEXEME_STRING : LEXEME_QUOTED_NAME;
        return length;
    }
    if (text_is_digit(first) || (first == '.' && rest.size > 1 && text_is_digit(rest.data[1]))) {
        in->kind = LEXEME_NUMBER;
        return number_length(rest);
    }
    while (length < rest.size && text_is_word_byte(rest.data[length]))
        length++;
    in->kind = length ? LEXEME_WORD : LEXEME_SYMBOL;
    return length ? length : symbol_length(rest);
}

void scanner_advance(scanner *in)
{
    size_t at = (size_t)(in->token.data - in->text.data) + in->token.size;
    while (at < in->text.size && in->text.data[at] && strchr(" \t\r\n", in->text.data[at]))
        at++;
    slice rest = slice_of(in->text.data + at, in->text.size - at);
    in->kind = LEXEME_END;
    in->token = slice_of(rest.data, rest.size ? scan_token(in, rest) : 0);
}

bool scanner_is(const scanner *in, const char *spelling)
{
    return (in->kind == LEXEME_WORD || in->kind == LEXEME_SYMBOL) && text_is_word(in->token, spelling);
}

bool scanner_accept(scanner *in, const char *spelling)
{
    if (!scanner_is(in, spelling))
        return false;
    scanner_advance(in);
    return true;
}

slice scanner_content(const scanner *in, arena *arena)
{
    char *content = arena_string(arena, in->token);
    if (!content || in->kind == LEXEME_WORD)
        return slice_of(content, in->token.size);
    size_t size = 0;
    for (size_t at = 1; at + 1 < in->token.size; at++) {
        content[size++] = (char)in->token.data[at];
        at += in->token.data[at] == in->token.data[0];
    }
    content[size] = 0;
    return slice_of(content, size);
}

serac_status scanner_fail(const scanner *in, const char *expected, serac_error *error)
{
    if (in->kind == LEXEME_END)
        return fail(error, SERAC_INVALID, "expected %s at the end of the filter", expected);
    size_t at = (size_t)(in->token.data - in->text.data);
    slice shown = utf8_prefix(slice_of(in->token.data, in->text.size - at), SHOWN_CHARACTERS);
    return fail(error, SERAC_INVALID, "expected %s at position %zu of the filter: %.*s", expected, at + 1,
                SLICE_ARGS(shown));
}
