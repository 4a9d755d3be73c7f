#include "sql/functions/documents/json_text.h"

#include <math.h>

#include "sql/functions/numbers/java_number.h"
#include "sql/functions/text/characters.h"

void json_text_append_string(buffer *out, slice text, bool escapes_pairs)
{
    static const char short_forms[] = "\"\\\b\t\n\f\r";
    buffer_append_byte(out, '"');
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        uint8_t byte = text.data[at];
        if (byte >= ' ' && byte != '"' && byte != '\\' && !(escapes_pairs && byte >= 0xf0)) {
            at++;
            continue;
        }
        append_slice(out, text_between(text, copied, at));
        uint32_t character = character_read(text, &at);
        if (is_one_of(character, short_forms))
            buffer_printf(out, "\\%c", "\"\\btnfr"[strchr(short_forms, byte) - short_forms]);
        else if (character > 0xffff)
            buffer_printf(out, "\\u%04X\\u%04X", 0xd800 + ((character - 0x10000) >> 10), 0xdc00 + (character & 0x3ff));
        else
            buffer_printf(out, "\\u%04X", character);
        copied = at;
    }
    append_slice(out, text_from(text, copied));
    buffer_append_byte(out, '"');
}

void json_text_append_real(buffer *out, double number, bool single_precision)
{
    buffer_append(out, "\"", !isfinite(number));
    java_append_real(out, number, single_precision);
    buffer_append(out, "\"", !isfinite(number));
}
