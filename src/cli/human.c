#include "cli/human.h"

#include <stdio.h>
#include <wchar.h>

short_text human_number(int64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRId64, number);
    short_text result = {{0}};
    char *end = result.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && digits[i - 1] != '-' && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

short_text human_count(int64_t count, const char *noun)
{
    short_text result;
    snprintf(result.text, sizeof result.text, "%.32s %s%s", human_number(count).text, noun, count == 1 ? "" : "s");
    return result;
}

short_text human_size(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, amount, units[unit]);
    return result;
}

short_text human_duration(int64_t milliseconds)
{
    static const struct {
        const char *name;
        double milliseconds;
        double from;
        int decimals;
    } units[] = {
        {"ms", 1, 0, 0},
        {"s", 1e3, 1e3, 1},
        {"min", 60e3, 120e3, 0},
        {"h", 3600e3, 7200e3, 0},
        {"days", 86400e3, 172800e3, 0},
    };
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && (double)milliseconds >= units[unit + 1].from)
        unit++;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", units[unit].decimals,
             (double)milliseconds / units[unit].milliseconds, units[unit].name);
    return result;
}

/* One character as it is shown. */
typedef struct glyph {
    char text[8];
    size_t width;
    size_t source_size;
} glyph;

/* Widths come from the locale that main() chose. */
static glyph next_glyph(slice text)
{
    glyph next = {.source_size = 1};
    wchar_t character = 0;
    mbstate_t state = {0};
    size_t size = mbrtowc(&character, (const char *)text.data, text.size, &state);
    int width = size >= 1 && size <= 4 ? wcwidth(character) : -1;
    if (width >= 0) {
        memcpy(next.text, text.data, size);
        next.source_size = size;
    } else if (text.data[0] == '\n' || text.data[0] == '\t') {
        width = snprintf(next.text, sizeof next.text, "\\%c", text.data[0] == '\n' ? 'n' : 't');
    } else {
        width = snprintf(next.text, sizeof next.text, "\\x%02x", text.data[0]);
    }
    next.width = (size_t)width;
    return next;
}

size_t human_append_text(buffer *out, slice text, size_t max_width)
{
    size_t width = 0;
    while (text.size) {
        glyph next = next_glyph(text);
        text = slice_of(text.data + next.source_size, text.size - next.source_size);
        if (width + next.width + (text.size > 0) > max_width) {
            buffer_append_string(out, "…");
            return width + 1;
        }
        buffer_append_string(out, next.text);
        width += next.width;
    }
    return width;
}

void human_append_repeated(buffer *out, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append_string(out, text);
}
