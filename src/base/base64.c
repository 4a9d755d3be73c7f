#include "base/base64.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static const char standard_alphabet[] = LETTERS_AND_DIGITS "+/";
static const char url_alphabet[] = LETTERS_AND_DIGITS "-_";

static void encode(buffer *out, slice bytes, const char *alphabet)
{
    uint32_t bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | bytes.data[i];
        for (count += 8; count >= 6; count -= 6)
            buffer_append_byte(out, (uint8_t)alphabet[(bits >> (count - 6)) & 63]);
    }
    if (count)
        buffer_append_byte(out, (uint8_t)alphabet[(bits << (6 - count)) & 63]);
}

void base64_append(buffer *out, slice bytes)
{
    encode(out, bytes, standard_alphabet);
    buffer_append(out, "==", (3 - bytes.size % 3) % 3);
}

void base64_append_url(buffer *out, slice bytes)
{
    encode(out, bytes, url_alphabet);
}

static int digit_value(uint8_t digit)
{
    if (digit == '-' || digit == '_')
        return digit == '-' ? 62 : 63;
    const char *found = memchr(standard_alphabet, digit, 64);
    return found ? (int)(found - standard_alphabet) : -1;
}

bool base64_decode(buffer *out, slice text)
{
    for (int padding = 0; padding < 2 && text.size && text.data[text.size - 1] == '='; padding++)
        text.size--;
    uint32_t bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = digit_value(text.data[i]);
        if (digit < 0)
            return false;
        bits = bits << 6 | (uint32_t)digit;
        count += 6;
        if (count >= 8) {
            count -= 8;
            buffer_append_byte(out, (uint8_t)(bits >> count));
        }
    }
    return count < 6;
}

char *base64_text(arena *arena, slice bytes)
{
    buffer out = {0};
    base64_append(&out, bytes);
    return buffer_finish(&out, arena);
}
