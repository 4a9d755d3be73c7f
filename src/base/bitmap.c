#include "base/bitmap.h"

#include <string.h>

/* The 64 bits from `start`, a multiple of 64, with those from `count` on cleared. */
static uint64_t load_word(const uint8_t *bits, size_t start, size_t count)
{
    uint64_t word;
    memcpy(&word, bits + start / 8, sizeof word);
    return count - start < 64 ? word & ((UINT64_C(1) << (count - start)) - 1) : word;
}

size_t bitmap_count(const uint8_t *bits, size_t count)
{
    size_t set = 0;
    for (size_t start = 0; start < count; start += 64)
        set += (size_t)__builtin_popcountll(load_word(bits, start, count));
    return set;
}

size_t bitmap_positions(const uint8_t *bits, size_t count, uint32_t *positions)
{
    size_t found = 0;
    for (size_t start = 0; start < count; start += 64) {
        for (uint64_t word = load_word(bits, start, count); word; word &= word - 1)
            positions[found++] = (uint32_t)start + (uint32_t)__builtin_ctzll(word);
    }
    return found;
}

void bitmap_and(uint8_t *into, const uint8_t *other, size_t count)
{
    for (size_t i = 0; i < (count + 7) / 8; i++)
        into[i] &= other[i];
}

void bitmap_or(uint8_t *into, const uint8_t *other, size_t count)
{
    for (size_t i = 0; i < (count + 7) / 8; i++)
        into[i] |= other[i];
}

void bitmap_fill(uint8_t *bits, size_t start, size_t count, bool on)
{
    size_t end = start + count;
    for (; start < end && start % 8; start++)
        bitmap_set(bits, start, on);
    size_t bytes = (end - start) / 8;
    if (bytes)
        memset(bits + start / 8, on ? 0xff : 0, bytes);
    for (start += bytes * 8; start < end; start++)
        bitmap_set(bits, start, on);
}

void bitmap_copy(uint8_t *to, size_t to_start, const uint8_t *from, size_t from_start, size_t count)
{
    size_t done = 0;
    for (; done < count && (to_start + done) % 8; done++)
        bitmap_set(to, to_start + done, bitmap_get(from, from_start + done));

    size_t bytes = (count - done) / 8;
    if (bytes) {
        uint8_t *target = to + (to_start + done) / 8;
        const uint8_t *source = from + (from_start + done) / 8;
        unsigned shift = (from_start + done) % 8;
        if (shift == 0)
            memcpy(target, source, bytes);
        for (size_t i = 0; shift && i < bytes; i++)
            target[i] = (uint8_t)(source[i] >> shift | source[i + 1] << (8 - shift));
    }

    for (done += bytes * 8; done < count; done++)
        bitmap_set(to, to_start + done, bitmap_get(from, from_start + done));
}
