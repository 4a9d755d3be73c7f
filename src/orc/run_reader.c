/* Decodes runs. Arithmetic is unsigned, since differences wrap by design. */
#include "base/memory.h"
#include "orc/runs.h"

/* No run's encoding is longer. */
#define LONGEST_RUN_BYTES (ORC_LONGEST_RUN * 8 + 512)
#define MOST_PATCHES 31

/* Each gives the run's length, or 0 when it is malformed. */
typedef size_t run_decoder(cursor *in, bool is_signed, uint64_t *numbers);

static const uint8_t wide_widths[] = {26, 28, 30, 32, 40, 48, 56, 64};

static unsigned width_of_code(unsigned code)
{
    return code < 24 ? code + 1 : wide_widths[code - 24];
}

unsigned orc_code_of_width(unsigned bits)
{
    unsigned code = 0;
    while (width_of_code(code) < bits)
        code++;
    return code;
}

static bool read_varint(cursor *in, bool is_signed, uint64_t *number)
{
    bool whole = cursor_varint(in, number);
    if (is_signed)
        *number = (uint64_t)zigzag_decode(*number);
    return whole;
}

/* Big-endian numbers of `width` bits. A width is 64 or at most 56, so one load always holds a whole number. */
static bool unpack(cursor *in, unsigned width, uint64_t *numbers, size_t count)
{
    slice packed;
    if (!cursor_take(in, (count * width + 7) / 8, &packed))
        return false;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t word;
        memcpy(&word, packed.data + bit / 8, sizeof word);
        numbers[i] = __builtin_bswap64(word) << bit % 8 >> (64 - width);
    }
    return true;
}

/* A control byte below 128 repeats the next byte that many times and three more. Another counts literals, negated. */
static size_t decode_bytes(cursor *in, bool is_signed, uint64_t *numbers)
{
    (void)is_signed;
    int8_t control;
    slice bytes;
    if (!cursor_read(in, &control, 1) || !cursor_take(in, control < 0 ? (size_t)-control : 1, &bytes))
        return 0;
    size_t count = control < 0 ? bytes.size : (size_t)control + 3;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint64_t)(int64_t)(int8_t)bytes.data[control < 0 ? i : 0];
    return count;
}

/* As for bytes, but with varints, and a repeat has a one-byte step. */
static size_t decode_v1(cursor *in, bool is_signed, uint64_t *numbers)
{
    int8_t control;
    int8_t step;
    if (!cursor_read(in, &control, 1))
        return 0;
    for (int i = 0; i < -control; i++) {
        if (!read_varint(in, is_signed, &numbers[i]))
            return 0;
    }
    if (control < 0)
        return (size_t)-control;
    if (!cursor_read(in, &step, 1) || !read_varint(in, is_signed, &numbers[0]))
        return 0;
    for (int i = 1; i < control + 3; i++)
        numbers[i] = numbers[i - 1] + (uint64_t)(int64_t)step;
    return (size_t)control + 3;
}

/* 00 | bytes - 1 (3 bits) | count - 3 (3 bits) | the number */
static size_t decode_short_repeat(cursor *in, bool is_signed, uint64_t *numbers)
{
    uint8_t header = *in->at++;
    uint64_t number;
    if (!unpack(in, ((header >> 3 & 7U) + 1) * 8, &number, 1))
        return 0;
    size_t count = (header & 7U) + 3;
    for (size_t i = 0; i < count; i++)
        numbers[i] = is_signed ? (uint64_t)zigzag_decode(number) : number;
    return count;
}

/* The other three start: kind (2 bits) | width code (5 bits) | count - 1 (9 bits) */
static size_t read_header(cursor *in, unsigned *width_code)
{
    uint8_t header[2];
    if (!cursor_read(in, header, sizeof header))
        return 0;
    *width_code = header[0] >> 1 & 31U;
    return ((header[0] & 1U) << 8 | header[1]) + 1;
}

static size_t decode_direct(cursor *in, bool is_signed, uint64_t *numbers)
{
    unsigned code;
    size_t count = read_header(in, &code);
    if (count == 0 || !unpack(in, width_of_code(code), numbers, count))
        return 0;
    for (size_t i = 0; is_signed && i < count; i++)
        numbers[i] = (uint64_t)zigzag_decode(numbers[i]);
    return count;
}

/* header | base bytes - 1 (3 bits) | patch width code (5) | gap width - 1 (3) | patch count (5) | base, in sign and
 * magnitude | the low bits of each number | patches, each a gap and the high bits of one number */
static size_t decode_patched_base(cursor *in, bool is_signed, uint64_t *numbers)
{
    (void)is_signed;
    unsigned code;
    uint8_t extra[2];
    size_t count = read_header(in, &code);
    if (count == 0 || !cursor_read(in, extra, sizeof extra))
        return 0;
    unsigned width = width_of_code(code);
    unsigned base_width = ((extra[0] >> 5) + 1U) * 8;
    unsigned patch_width = width_of_code(extra[0] & 31U);
    unsigned entry_width = patch_width + (extra[1] >> 5) + 1;
    size_t patch_count = extra[1] & 31U;
    uint64_t base;
    uint64_t patches[MOST_PATCHES];
    if (entry_width > 64 || width == 64 || !unpack(in, base_width, &base, 1) || !unpack(in, width, numbers, count) ||
        !unpack(in, width_of_code(orc_code_of_width(entry_width)), patches, patch_count))
        return 0;

    for (size_t i = 0, position = 0; i < patch_count; i++) {
        position += patches[i] >> patch_width;
        if (position >= count)
            return 0;
        numbers[position] |= (patches[i] & ((UINT64_C(1) << patch_width) - 1)) << width;
    }
    uint64_t sign = UINT64_C(1) << (base_width - 1);
    base = base & sign ? sign - base : base;
    for (size_t i = 0; i < count; i++)
        numbers[i] += base;
    return count;
}

/* header | the first number | the first step, signed | the sizes of the other steps, unless the width code is 0 */
static size_t decode_delta(cursor *in, bool is_signed, uint64_t *numbers)
{
    unsigned code;
    int64_t step;
    size_t count = read_header(in, &code);
    if (count == 0 || !read_varint(in, is_signed, &numbers[0]) || !cursor_zigzag(in, &step))
        return 0;
    if (code == 0) {
        for (size_t i = 1; i < count; i++)
            numbers[i] = numbers[0] + i * (uint64_t)step;
        return count;
    }
    if (count < 2 || !unpack(in, width_of_code(code), numbers + 2, count - 2))
        return 0;
    numbers[1] = numbers[0] + (uint64_t)step;
    for (size_t i = 2; i < count; i++)
        numbers[i] = step < 0 ? numbers[i - 1] - numbers[i] : numbers[i - 1] + numbers[i];
    return count;
}

static size_t decode_v2(cursor *in, bool is_signed, uint64_t *numbers)
{
    static run_decoder *const decoders[] = {decode_short_repeat, decode_direct, decode_patched_base, decode_delta};
    return in->at < in->end ? decoders[*in->at >> 6](in, is_signed, numbers) : 0;
}

static serac_status decode_run(orc_run_reader *reader, int64_t *numbers, size_t *count, serac_error *error)
{
    static run_decoder *const decoders[] = {decode_bytes, decode_v1, decode_v2};
    TRY(orc_input_fill(&reader->input, LONGEST_RUN_BYTES, error));
    *count = decoders[reader->kind](&reader->input.window, reader->is_signed, (uint64_t *)numbers);
    return *count > 0 ? SERAC_OK : orc_fail_truncated(error);
}

serac_status orc_read_numbers(orc_run_reader *reader, int64_t *numbers, size_t count, serac_error *error)
{
    for (size_t done = 0, part = 0; done < count; done += part) {
        if (reader->next == reader->count && count - done >= ORC_LONGEST_RUN) {
            TRY(decode_run(reader, numbers + done, &part, error));
            continue;
        }
        if (!reader->pending)
            TRY_ALLOC(reader->pending = memory_alloc(ORC_LONGEST_RUN * sizeof *reader->pending), error);
        if (reader->next == reader->count) {
            reader->next = 0;
            TRY(decode_run(reader, reader->pending, &reader->count, error));
        }
        part = MIN(count - done, reader->count - reader->next);
        memcpy(numbers + done, reader->pending + reader->next, part * sizeof *numbers);
        reader->next += part;
    }
    return SERAC_OK;
}

serac_status orc_read_bits(orc_run_reader *reader, uint8_t *flags, size_t count, serac_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (reader->bits_left == 0) {
            int64_t byte;
            TRY(orc_read_numbers(reader, &byte, 1, error));
            reader->bits = (uint8_t)byte;
            reader->bits_left = 8;
        }
        flags[i] = reader->bits >> --reader->bits_left & 1;
    }
    return SERAC_OK;
}

void orc_run_reader_free(orc_run_reader *reader)
{
    buffer_free(&reader->input.held);
    memory_free(reader->pending);
}
