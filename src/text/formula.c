#include "text/formula.h"

#include "base/text.h"

static bool is_among(uint8_t byte, const char *choices)
{
    return byte != 0 && strchr(choices, byte);
}

static size_t skip(slice text, size_t at, const char *choices)
{
    while (at < text.size && is_among(text.data[at], choices))
        at++;
    return at;
}

/* Whether the word that starts at `start` is a function that is called, or a cell such as B12. `*end` is its end. */
static bool is_call_or_cell(slice text, size_t start, size_t *end)
{
    size_t letters = start;
    while (letters < text.size && text_is_word_byte(text.data[letters]) && !text_is_digit(text.data[letters]))
        letters++;
    size_t digits = skip(text, letters, "0123456789");
    for (*end = digits; *end < text.size && text_is_word_byte(text.data[*end]);)
        ++*end;
    size_t next = skip(text, *end, " \t\r\n");
    bool is_operand = is_among(text.data[start - 1], "+-/$");
    return (next < text.size && text.data[next] == '(') ||
           (is_operand && text.data[start] <= 'z' && letters - start <= 3 && digits > letters && digits == *end);
}

/* Whether what follows a sign or an @ computes anything or refers to anything. */
static bool is_expression(slice text, size_t at)
{
    while (at < text.size) {
        uint8_t byte = text.data[at];
        bool is_exponent_sign =
            byte == '+' && at >= 2 && (text.data[at - 1] | ' ') == 'e' && text_is_digit(text.data[at - 2]);
        if (is_among(byte, "+*^&=<>|!$") && !is_exponent_sign &&
            (byte != '$' || text.size - at < 2 || !text_is_digit(text.data[at + 1])))
            return true;
        if (!text_is_word_byte(byte) || text_is_digit(byte))
            at++;
        else if (is_call_or_cell(text, at, &at))
            return true;
    }
    return false;
}

bool formula_needs_escape(slice text)
{
    size_t at = skip(text, skip(text, 0, "'"), " \t\r\n");
    if (at + 1 >= text.size)
        return false;
    return text.data[at] == '=' || (is_among(text.data[at], "+-@") && is_expression(text, at + 1));
}
