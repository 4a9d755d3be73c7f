#include "net/base64.h"

static const char *const alphabets[] = {
    [BASE64_STANDARD] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    [BASE64_URL] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
};

void base64_append(buffer *out, slice bytes, base64_kind kind)
{
    for (size_t start = 0; start < bytes.size; start += 3) {
        size_t count = MIN(bytes.size - start, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes.data[start + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            buffer_append_byte(out, (uint8_t)alphabets[kind][group >> (18 - 6 * i) & 0x3f]);
        if (kind == BASE64_STANDARD)
            buffer_append(out, "==", 3 - count);
    }
}

char *base64_text(arena *arena, slice bytes)
{
    buffer out = {0};
    base64_append(&out, bytes, BASE64_STANDARD);
    return buffer_finish(&out, arena);
}

static int digit_value(uint8_t digit)
{
    for (size_t kind = 0; digit && kind < COUNT_OF(alphabets); kind++) {
        const char *found = strchr(alphabets[kind], digit);
        if (found)
            return (int)(found - alphabets[kind]);
    }
    return -1;
}

bool base64_decode(buffer *out, slice text)
{
    while (text.size && text.data[text.size - 1] == '=')
        text.size--;
    uint32_t pending = 0;
    int bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = digit_value(text.data[i]);
        if (digit < 0)
            return false;
        pending = (pending & 0xffff) << 6 | (uint32_t)digit;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buffer_append_byte(out, (uint8_t)(pending >> bits));
        }
    }
    return text.size % 4 != 1;
}
