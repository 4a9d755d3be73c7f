/* RFC 1951. Each code gets one flat table, no wider than its longest codeword, and symbols are sorted by length while
 * their lengths are read. A table's entry is a symbol and the bits of its codeword:  symbol << 6 | length. */
#include "avro/small_inflate.h"

#include "base/error.h"

#define INLINE static inline __attribute__((always_inline))

#define LONGEST_CODEWORD 11
#define LITERAL_SYMBOLS 286
#define DISTANCE_SYMBOLS 30
#define LENGTH_CODE_SYMBOLS 19
#define END_OF_BLOCK 256
#define LONGEST_MATCH 258
#define SYMBOL_SHIFT 6
#define LENGTH_MASK 63

/* Bits come from a copy of the input with zeros after it, so a refill checks nothing: the loops check `next`. */
#define INPUT_PADDING 64

typedef struct bit_reader {
    const uint8_t *next;
    uint64_t bits;
    unsigned count; /* in its low six bits: whole entries are subtracted from it */
} bit_reader;

/* The entries of a code's symbols, in the order of their codewords. */
typedef struct sorted_code {
    unsigned counts[16];
    uint16_t entries[16][LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
} sorted_code;

typedef struct decode_table {
    unsigned mask;
    uint16_t entries[1 << LONGEST_CODEWORD];
} decode_table;

typedef struct stream {
    uint8_t input[SMALL_INFLATE_INPUT + INPUT_PADDING];
    const uint8_t *input_end; /* for a reader's `next`, which runs up to a word ahead of the bits taken */
    uint8_t *output;
    unsigned literal_count;
    unsigned distance_count;
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    sorted_code code;
    decode_table literals; /* first of the code that the lengths are in */
    decode_table distances;
} stream;

/* What changes with each symbol, and so is kept in registers. */
typedef struct progress {
    bit_reader in;
    unsigned position; /* among the lengths, and then in the output */
    enum {
        IN_LENGTHS,
        IN_SYMBOLS,
        ENDED,
        GAVE_UP
    } stage;
} progress;

/* Each 11-bit number with its bits in reverse order, since codewords are packed from their highest bit. */
#define REVERSED_1(n) (n), (n) + 1024
#define REVERSED_3(n) REVERSED_1(n), REVERSED_1((n) + 512), REVERSED_1((n) + 256), REVERSED_1((n) + 768)
#define REVERSED_5(n) REVERSED_3(n), REVERSED_3((n) + 128), REVERSED_3((n) + 64), REVERSED_3((n) + 192)
#define REVERSED_7(n) REVERSED_5(n), REVERSED_5((n) + 32), REVERSED_5((n) + 16), REVERSED_5((n) + 48)
#define REVERSED_9(n) REVERSED_7(n), REVERSED_7((n) + 8), REVERSED_7((n) + 4), REVERSED_7((n) + 12)
static const uint16_t reversed[1 << LONGEST_CODEWORD] = {REVERSED_9(0), REVERSED_9(2), REVERSED_9(1), REVERSED_9(3)};

/* Leaves 56 bits or more. */
static inline void refill(bit_reader *in)
{
    uint64_t word;
    memcpy(&word, in->next, sizeof word);
    in->bits |= word << (in->count & LENGTH_MASK);
    in->next += 7 - (in->count >> 3 & 7);
    in->count |= 56;
}

static inline unsigned take_bits(bit_reader *in, unsigned count)
{
    unsigned taken = (unsigned)in->bits & ((1U << count) - 1);
    in->bits >>= count;
    in->count -= count;
    return taken;
}

static inline unsigned take_symbol(bit_reader *in, const decode_table *table)
{
    unsigned entry = table->entries[in->bits & table->mask];
    in->bits >>= entry & LENGTH_MASK;
    in->count -= entry;
    return entry >> SYMBOL_SHIFT;
}

static inline void add_symbol(sorted_code *code, unsigned symbol, unsigned length)
{
    code->entries[length][code->counts[length]++] = (uint16_t)(symbol << SYMBOL_SHIFT | length);
}

/* The table is filled for the shortest length, and doubled for each further one. False unless the code is complete. */
static inline bool build_table(const sorted_code *code, decode_table *table)
{
    unsigned space = 0;
    for (unsigned length = 1; length < 16; length++)
        space += code->counts[length] << (15 - length);
    if (space != 1U << 15)
        return false;

    unsigned codeword = 0; /* from the highest of 11 bits */
    for (unsigned length = 1; length <= LONGEST_CODEWORD; length++) {
        size_t half = sizeof(uint16_t) << (length - 1);
        uint8_t *bytes = (uint8_t *)table->entries;
        for (size_t at = 0; at < half; at += 32) {
            uint8_t piece[32];
            memcpy(piece, bytes + at, sizeof piece);
            memcpy(bytes + half + at, piece, sizeof piece);
        }
        unsigned step = 1U << (LONGEST_CODEWORD - length);
        for (unsigned i = 0, count = code->counts[length]; i < count; i++, codeword += step)
            table->entries[reversed[codeword]] = code->entries[length][i];
        if (codeword == 1U << LONGEST_CODEWORD) {
            table->mask = (1U << length) - 1;
            return true;
        }
    }
    return false;
}

static bool build_from_lengths(const uint8_t *lengths, unsigned count, sorted_code *code, decode_table *table)
{
    memset(code->counts, 0, sizeof code->counts);
    for (unsigned symbol = 0; symbol < count; symbol++)
        add_symbol(code, symbol, lengths[symbol]);
    return build_table(code, table);
}

static inline bool read_length_code(bit_reader *in, sorted_code *code, decode_table *table)
{
    static const uint8_t order[LENGTH_CODE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                       11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LENGTH_CODE_SYMBOLS] = {0};
    unsigned count = 4 + take_bits(in, 4);
    lengths[order[0]] = (uint8_t)take_bits(in, 3);
    refill(in);
    for (unsigned i = 1; i < count; i++)
        lengths[order[i]] = (uint8_t)take_bits(in, 3);
    return build_from_lengths(lengths, LENGTH_CODE_SYMBOLS, code, table);
}

static void start(stream *state, slice in, uint8_t *out, progress *at)
{
    *at = (progress){.in = {state->input}, .stage = GAVE_UP};
    if (!small_inflate_may_take(in))
        return;
    memcpy(state->input, in.data, in.size);
    memset(state->input + in.size, 0, INPUT_PADDING);
    state->input_end = state->input + in.size + sizeof(uint64_t);
    state->output = out;

    refill(&at->in);
    take_bits(&at->in, 3);
    state->literal_count = 257 + take_bits(&at->in, 5);
    state->distance_count = 1 + take_bits(&at->in, 5);
    if (state->literal_count > LITERAL_SYMBOLS || state->distance_count > DISTANCE_SYMBOLS ||
        !read_length_code(&at->in, &state->code, &state->literals))
        return;
    memset(state->lengths, 0, sizeof state->lengths);
    memset(state->code.counts, 0, sizeof state->code.counts);
    at->stage = IN_LENGTHS;
}

/* Reads a few of the lengths of both codes, which run on from one to the other. */
INLINE void read_lengths(stream *state, progress *at)
{
    const unsigned total = state->literal_count + state->distance_count;
    unsigned symbol;
    refill(&at->in);
#pragma GCC unroll 7
    for (int i = 0; i < 7; i++) {
        symbol = take_symbol(&at->in, &state->literals);
        if (symbol >= 16)
            break;
        state->lengths[at->position] = (uint8_t)symbol;
        add_symbol(&state->code, at->position++, symbol);
        if (at->position == total)
            break;
    }
    if (symbol > 16) {
        at->position += symbol == 17 ? 3 + take_bits(&at->in, 3) : 11 + take_bits(&at->in, 7);
    } else if (symbol == 16) {
        unsigned stop = at->position > 0 ? at->position + 3 + take_bits(&at->in, 2) : UINT16_MAX;
        for (; stop <= total && at->position < stop; at->position++) {
            state->lengths[at->position] = state->lengths[at->position - 1];
            add_symbol(&state->code, at->position, state->lengths[at->position]);
        }
        at->position = stop;
    }
    if (at->position >= total || at->in.next > state->input_end)
        at->stage = at->position == total ? IN_SYMBOLS : GAVE_UP;
}

static bool build_codes(stream *state)
{
    const uint8_t *distance_lengths = state->lengths + state->literal_count;
    /* The distance symbols came last, so they are at the ends of the lists. */
    for (unsigned i = 0; i < state->distance_count; i++)
        state->code.counts[distance_lengths[i]]--;
    return build_table(&state->code, &state->literals) &&
           build_from_lengths(distance_lengths, state->distance_count, &state->code, &state->distances);
}

/* It may write 15 bytes too many. */
INLINE void copy_match(stream *state, progress *at, unsigned symbol)
{
    static const uint16_t length_bases[] = {3,  4,  5,  6,  7,  8,  9,  10, 11,  13,  15,  17,  19,  23, 27,
                                            31, 35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258};
    static const uint8_t length_bits[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2,
                                          2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0};
    refill(&at->in);
    unsigned length = length_bases[symbol - 257] + take_bits(&at->in, length_bits[symbol - 257]);
    unsigned code = take_symbol(&at->in, &state->distances);
    unsigned extra = code / 2 - (code >= 2);
    unsigned distance = 1 + (((code & 1) + (code >= 2 ? 2U : 0U)) << extra) + take_bits(&at->in, extra);
    if (distance > at->position) {
        at->stage = GAVE_UP;
        return;
    }
    uint8_t *to = state->output + at->position;
    const uint8_t *from = to - distance;
    if (distance >= MIN(length, 16)) {
        for (size_t done = 0; done < length; done += 16)
            memmove(to + done, from + done, 16);
    } else {
        for (size_t done = 0; done < length; done++)
            to[done] = from[done];
    }
    at->position += length;
}

/* Decodes a few literals, up to a match at most. */
INLINE void read_symbols(stream *state, progress *at)
{
    uint8_t *output = state->output;
    unsigned symbol;
    refill(&at->in);
#pragma GCC unroll 5
    for (int i = 0; i < 5; i++) {
        symbol = take_symbol(&at->in, &state->literals);
        if (symbol >= END_OF_BLOCK)
            break;
        output[at->position++] = (uint8_t)symbol;
    }
    if (symbol > END_OF_BLOCK)
        copy_match(state, at, symbol);
    else if (symbol == END_OF_BLOCK)
        at->stage = ENDED;
    if (at->in.next > state->input_end || at->position > SMALL_INFLATE_OUTPUT - LONGEST_MATCH - 32)
        at->stage = GAVE_UP;
}

INLINE void end_lengths(stream *state, progress *at)
{
    at->position = 0;
    if (at->stage == IN_SYMBOLS && !build_codes(state))
        at->stage = GAVE_UP;
}

/* A stream that took bits of the padding was cut short. */
INLINE size_t size_of_output(const stream *state, const progress *at)
{
    bool whole =
        at->stage == ENDED && at->in.next - (at->in.count & LENGTH_MASK) / 8 + sizeof(uint64_t) <= state->input_end;
    return whole ? at->position : 0;
}

void small_inflate_pair(const slice in[2], uint8_t *const out[2], size_t sizes[2])
{
    stream streams[2];
    progress started[2];
    start(&streams[0], in[0], out[0], &started[0]);
    start(&streams[1], in[1], out[1], &started[1]);
    progress first = started[0];
    progress second = started[1];
    while (first.stage == IN_LENGTHS || second.stage == IN_LENGTHS) {
        if (first.stage == IN_LENGTHS)
            read_lengths(&streams[0], &first);
        if (second.stage == IN_LENGTHS)
            read_lengths(&streams[1], &second);
    }
    end_lengths(&streams[0], &first);
    end_lengths(&streams[1], &second);
    while (first.stage == IN_SYMBOLS || second.stage == IN_SYMBOLS) {
        if (first.stage == IN_SYMBOLS)
            read_symbols(&streams[0], &first);
        if (second.stage == IN_SYMBOLS)
            read_symbols(&streams[1], &second);
    }
    sizes[0] = size_of_output(&streams[0], &first);
    sizes[1] = size_of_output(&streams[1], &second);
}
