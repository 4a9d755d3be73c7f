#include "arrow/bound.h"

#include "base/text.h"

#define LAST_CODE_POINT 0x10ffffU
#define FIRST_SURROGATE 0xd800U
#define AFTER_SURROGATES 0xe000U

slice bound_cut_lower(slice bound, size_t length, bool is_text)
{
    return is_text ? utf8_prefix(bound, length) : slice_of(bound.data, MIN(bound.size, length));
}

static uint32_t decode_code_point(const uint8_t *bytes, size_t size)
{
    uint32_t point = size == 1 ? bytes[0] : bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        point = point << 6 | (bytes[i] & 0x3fU);
    return point;
}

static bool append_raised_text(buffer *out, slice prefix)
{
    for (size_t end = prefix.size; end > 0;) {
        size_t start = end - 1;
        while (start > 0 && (prefix.data[start] & 0xc0) == 0x80)
            start--;
        uint32_t point = decode_code_point(prefix.data + start, end - start);
        if (point < LAST_CODE_POINT) {
            buffer_append(out, prefix.data, start);
            utf8_append(out, point + 1 == FIRST_SURROGATE ? AFTER_SURROGATES : point + 1);
            return true;
        }
        end = start;
    }
    return false;
}

static bool append_raised_bytes(buffer *out, slice prefix)
{
    while (prefix.size > 0 && prefix.data[prefix.size - 1] == UINT8_MAX)
        prefix.size--;
    if (prefix.size == 0)
        return false;
    buffer_append(out, prefix.data, prefix.size - 1);
    buffer_append_byte(out, (uint8_t)(prefix.data[prefix.size - 1] + 1));
    return true;
}

bool bound_append_cut_upper(buffer *out, slice bound, size_t length, bool is_text)
{
    slice prefix = bound_cut_lower(bound, length, is_text);
    if (prefix.size == bound.size) {
        buffer_append(out, bound.data, bound.size);
        return true;
    }
    if (is_text)
        return utf8_is_valid(prefix) && append_raised_text(out, prefix);
    return append_raised_bytes(out, prefix);
}
