/* Encodes runs. Numbers that repeat or step evenly become delta runs, and the rest direct ones, in whole bytes or
 * even parts of a byte, which compress well. */
#include "orc/runs.h"

#define SHORTEST_BYTE_REPEAT 3
#define LONGEST_BYTE_REPEAT 130
#define MOST_BYTE_LITERALS 128
#define SHORTEST_EVEN_RUN 16

enum {
    RUN_DIRECT = 1,
    RUN_DELTA = 3
};

static size_t count_repeats(slice bytes, size_t start, size_t most)
{
    size_t count = 1;
    while (start + count < bytes.size && count < most && bytes.data[start + count] == bytes.data[start])
        count++;
    return count;
}

void orc_append_byte_runs(buffer *out, slice bytes)
{
    for (size_t start = 0, count = 0; start < bytes.size; start += count) {
        count = count_repeats(bytes, start, LONGEST_BYTE_REPEAT);
        if (count >= SHORTEST_BYTE_REPEAT) {
            buffer_append_byte(out, (uint8_t)(count - SHORTEST_BYTE_REPEAT));
            buffer_append_byte(out, bytes.data[start]);
            continue;
        }
        while (start + count < bytes.size && count < MOST_BYTE_LITERALS &&
               count_repeats(bytes, start + count, SHORTEST_BYTE_REPEAT) < SHORTEST_BYTE_REPEAT)
            count++;
        buffer_append_byte(out, (uint8_t)(0 - count));
        buffer_append(out, bytes.data + start, count);
    }
}

static uint64_t stored_form(int64_t number, bool is_signed)
{
    return is_signed ? (uint64_t)number << 1 ^ (uint64_t)(number >> 63) : (uint64_t)number;
}

static void append_header(buffer *out, unsigned kind, unsigned width_code, size_t count)
{
    buffer_append_byte(out, (uint8_t)(kind << 6 | width_code << 1 | (count - 1) >> 8));
    buffer_append_byte(out, (uint8_t)(count - 1));
}

static void append_direct(buffer *out, const int64_t *numbers, size_t count, bool is_signed)
{
    uint64_t all_bits = 1;
    for (size_t i = 0; i < count; i++)
        all_bits |= stored_form(numbers[i], is_signed);
    unsigned needed = 64 - (unsigned)__builtin_clzll(all_bits);
    unsigned width = needed <= 2 ? needed : needed <= 4 ? 4 : (needed + 7) / 8 * 8;
    append_header(out, RUN_DIRECT, orc_code_of_width(width), count);

    size_t size = (count * width + 7) / 8;
    uint8_t *packed = buffer_extend(out, size);
    if (!packed)
        return;
    memset(packed, 0, size);
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t number = stored_form(numbers[i], is_signed);
        if (width < 8)
            packed[bit / 8] |= (uint8_t)(number << (8 - width - bit % 8));
        else
            memcpy(packed + bit / 8, &(uint64_t){__builtin_bswap64(number << (64 - width))}, sizeof number);
    }
}

/* How many numbers from the first are an equal step apart. */
static size_t count_even(const int64_t *numbers, size_t most)
{
    int64_t step;
    int64_t next_step;
    if (most < 2 || __builtin_sub_overflow(numbers[1], numbers[0], &step))
        return 1;
    size_t count = 2;
    while (count < most && !__builtin_sub_overflow(numbers[count], numbers[count - 1], &next_step) && next_step == step)
        count++;
    return count;
}

void orc_append_number_runs(buffer *out, const int64_t *numbers, size_t count, bool is_signed)
{
    for (size_t start = 0, length = 0; start < count; start += length) {
        const int64_t *run = numbers + start;
        size_t most = MIN(count - start, ORC_LONGEST_RUN);
        length = count_even(run, most);
        if (length >= SHORTEST_EVEN_RUN) {
            append_header(out, RUN_DELTA, 0, length);
            buffer_append_varint(out, stored_form(run[0], is_signed));
            buffer_append_zigzag(out, run[1] - run[0]);
            continue;
        }
        while (length < most && count_even(run + length, MIN(most - length, SHORTEST_EVEN_RUN)) < SHORTEST_EVEN_RUN)
            length++;
        append_direct(out, run, length, is_signed);
    }
}
