#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_NUMBER 400
#define LONGEST_COMPARED_NAME 64

static int lower(int letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_is_among(const char *text, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(text, texts[i]) == 0)
            return true;
    }
    return false;
}

int text_compare_items(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_is_word(slice bytes, const char *word)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (word[i] == '\0' || lower(bytes.data[i]) != lower((uint8_t)word[i]))
            return false;
    }
    return word[bytes.size] == '\0';
}

/* Copies a number for the C library, which needs a zero byte after it and would skip spaces before it. */
static bool terminate(slice text, char copy[LONGEST_NUMBER])
{
    if (text.size == 0 || text.size >= LONGEST_NUMBER || text.data[0] <= ' ')
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return true;
}

bool text_to_integer(slice text, int64_t *number)
{
    char copy[LONGEST_NUMBER];
    char *end;
    if (!terminate(text, copy))
        return false;
    errno = 0;
    *number = strtoll(copy, &end, 10);
    return errno == 0 && end == copy + text.size;
}

/* The embedding program may have chosen a locale whose decimal point is a comma. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

static bool parse_real(slice text, bool single_precision, double *number)
{
    char copy[LONGEST_NUMBER];
    char *end;
    if (!terminate(text, copy))
        return false;
    locale_t previous = enter_c_locale();
    errno = 0;
    *number = single_precision ? strtof(copy, &end) : strtod(copy, &end);
    bool overflowed = errno == ERANGE && isinf(*number);
    leave_c_locale(previous);
    return !overflowed && end == copy + text.size;
}

bool text_to_real(slice text, double *number)
{
    return parse_real(text, false, number);
}

bool text_to_float(slice text, double *number)
{
    return parse_real(text, true, number);
}

void text_append_real(buffer *out, double number, bool single_precision)
{
    if (!isfinite(number)) {
        buffer_append_string(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[32];
    locale_t previous = enter_c_locale();
    for (int digits = single_precision ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (single_precision ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number)
            break;
    }
    leave_c_locale(previous);
    buffer_append_string(out, text);
    if (!strpbrk(text, ".e"))
        buffer_append_string(out, ".0");
}

static const char hex_digits[16] = "0123456789abcdef";

void text_append_quoted(buffer *out, slice text, char quote)
{
    buffer_append_byte(out, (uint8_t)quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == (uint8_t)quote)
            buffer_append_byte(out, text.data[i]);
        buffer_append_byte(out, text.data[i]);
    }
    buffer_append_byte(out, (uint8_t)quote);
}

void text_append_hex(buffer *out, slice bytes)
{
    char *text = buffer_extend(out, bytes.size * 2);
    for (size_t i = 0; text && i < bytes.size; i++) {
        text[2 * i] = hex_digits[bytes.data[i] >> 4];
        text[2 * i + 1] = hex_digits[bytes.data[i] & 15];
    }
}

bool text_decode_hex(buffer *out, slice digits)
{
    for (size_t i = 0; i + 1 < digits.size; i += 2) {
        const char *high = memchr(hex_digits, lower(digits.data[i]), sizeof hex_digits);
        const char *low = memchr(hex_digits, lower(digits.data[i + 1]), sizeof hex_digits);
        if (!high || !low)
            return false;
        buffer_append_byte(out, (uint8_t)((high - hex_digits) << 4 | (low - hex_digits)));
    }
    return digits.size % 2 == 0;
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case, over the start of each name. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED_NAME);
    size_t b_length = strnlen(b, LONGEST_COMPARED_NAME);
    uint8_t cost[LONGEST_COMPARED_NAME + 1][LONGEST_COMPARED_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1])));
            }
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

const char *text_nearest(const char *name, const char *const *names, size_t count)
{
    const char *nearest = NULL;
    size_t bound = strnlen(name, LONGEST_COMPARED_NAME) / 4 + 2;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(name, names[i]);
        if (distance < bound) {
            bound = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

/* The length of the character that starts with a byte past ASCII, or 0 when it is malformed. */
static size_t utf8_sequence_length(const uint8_t *at, size_t remaining)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : at[0] >= 0xc0 ? 2 : 0;
    if (length == 0 || length > remaining)
        return 0;
    uint32_t point = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_is_valid(slice bytes)
{
    for (size_t i = 0; i < bytes.size;) {
        uint64_t words[4];
        if (bytes.size - i >= sizeof words) {
            memcpy(words, bytes.data + i, sizeof words);
            if (((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080)) == 0) {
                i += sizeof words;
                continue;
            }
        }
        for (size_t end = MIN(i + sizeof words, bytes.size); i < end;) {
            size_t length = bytes.data[i] < 0x80 ? 1 : utf8_sequence_length(bytes.data + i, bytes.size - i);
            if (length == 0)
                return false;
            i += length;
        }
    }
    return true;
}

void utf8_append(buffer *out, uint32_t code_point)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_append_byte(out, (uint8_t)(leads[following] | code_point >> (6 * following)));
    while (following-- > 0)
        buffer_append_byte(out, (uint8_t)(0x80 | (code_point >> (6 * following) & 0x3f)));
}

slice utf8_prefix(slice bytes, size_t count)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if ((bytes.data[i] & 0xc0) != 0x80 && count-- == 0)
            return slice_of(bytes.data, i);
    }
    return bytes;
}
