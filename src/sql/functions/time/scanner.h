/* The small steps by which dates, zones and intervals are read from text. Each consumes what it recognises. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_SCANNER_H
#define SERAC_SQL_FUNCTIONS_TIME_SCANNER_H

#include "base/text.h"

static inline void scan_skip(slice *text, size_t count)
{
    *text = slice_of(text->data + count, text->size - count);
}

/* The next byte, or -1 at the end. */
static inline int scan_peek(const slice *text)
{
    return text->size > 0 ? text->data[0] : -1;
}

static inline bool scan_byte(slice *text, int byte)
{
    if (scan_peek(text) != byte)
        return false;
    scan_skip(text, 1);
    return true;
}

/* In any case. */
static inline bool scan_word(slice *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || !text_is_word(slice_of(text->data, size), word))
        return false;
    scan_skip(text, size);
    return true;
}

/* Any + or -, as 1 or -1. */
static inline int scan_sign(slice *text)
{
    return !scan_byte(text, '+') && scan_byte(text, '-') ? -1 : 1;
}

/* Spaces and control characters, which Spark trims alike; true when there were any. */
static inline bool scan_blanks(slice *text)
{
    size_t size = text->size;
    while (text->size > 0 && (text->data[0] <= ' ' || text->data[0] == 0x7f))
        scan_skip(text, 1);
    return text->size < size;
}

static inline slice scan_trimmed(slice text)
{
    scan_blanks(&text);
    while (text.size > 0 && (text.data[text.size - 1] <= ' ' || text.data[text.size - 1] == 0x7f))
        text.size--;
    return text;
}

static inline size_t scan_count_digits(const slice *text)
{
    size_t count = 0;
    while (count < text->size && text_is_digit(text->data[count]))
        count++;
    return count;
}

/* From `least` to `most` digits; false when there are too few, or the number passes 63 bits. */
static inline bool scan_number(slice *text, size_t least, size_t most, int64_t *number)
{
    size_t count = 0;
    for (*number = 0; count < MIN(most, text->size) && text_is_digit(text->data[count]); count++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text->data[count] - '0', number))
            return false;
    }
    if (count < least)
        return false;
    if (count > 0)
        scan_skip(text, count);
    return true;
}

/* Up to `most` digits after a point, of which nine count. Gives how many there were. */
static inline size_t scan_fraction(slice *text, size_t most, int64_t *nanos)
{
    size_t count = 0;
    *nanos = 0;
    for (int64_t worth = 100000000; count < most && text_is_digit(scan_peek(text)); worth /= 10, count++) {
        *nanos += (text->data[0] - '0') * worth;
        scan_skip(text, 1);
    }
    return count;
}

#endif
