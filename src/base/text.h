/* Small operations on strings. None depends on the locale. */
#ifndef SERAC_BASE_TEXT_H
#define SERAC_BASE_TEXT_H

#include "base/buffer.h"

static inline bool text_is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether a name without quotes can hold `byte`: a letter, a digit, an underscore, or any byte beyond ASCII. */
static inline bool text_is_word_byte(uint8_t byte)
{
    return text_is_digit(byte) || byte == '_' || byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* Either may be NULL, which equals only itself. */
bool text_equal(const char *a, const char *b);
bool text_is_among(const char *text, const char *const *texts, size_t count);
/* For qsort() over an array of strings. */
int text_compare_items(const void *a, const void *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `bytes` spells `word`, ignoring the case of ASCII letters. */
bool text_is_word(slice bytes, const char *word);

/* Each returns false unless the whole of `text` is one number that is in range. */
bool text_to_integer(slice text, int64_t *number);
bool text_to_real(slice text, double *number);
/* Parses to the nearest float. Parsing to a double and rounding that can give a different one. */
bool text_to_float(slice text, double *number);

/* The shortest digits that read back as the same float or double; NaN, Infinity and -Infinity by those names. */
void text_append_real(buffer *out, double number, bool single_precision);
/* Between two quotes, with each quote inside doubled. */
void text_append_quoted(buffer *out, slice text, char quote);
/* Lower-case hexadecimal digits. */
void text_append_hex(buffer *out, slice bytes);
/* Decodes hexadecimal digits of either case and appends the bytes. Returns false if they are malformed. */
bool text_decode_hex(buffer *out, slice digits);

/* Of `count` names, the one that `name` most likely misspells, or NULL when none is near. */
const char *text_nearest(const char *name, const char *const *names, size_t count);

bool utf8_is_valid(slice bytes);
void utf8_append(buffer *out, uint32_t code_point);
/* The first `count` code points. */
slice utf8_prefix(slice bytes, size_t count);

#endif
