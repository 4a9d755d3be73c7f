/* The parser reads a copy of the record that ends in zero bytes. No token holds one, so it needs no other check of the
 * end, and can take strings and digits eight bytes at a time. Each function gives the byte after what it read, or NULL.
 */
#include "ingest/json_tape.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

typedef struct tape_parser {
    json_tape *tape;
    arena *arena;
    bool beyond_ascii;
    serac_status failure;
    const uint8_t *failed_at;
} tape_parser;

static const uint8_t *stop(tape_parser *parser, serac_status failure, const uint8_t *at)
{
    parser->failure = failure;
    parser->failed_at = at;
    return NULL;
}

static inline uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline const uint8_t *skip_spaces(const uint8_t *at)
{
    at += *at == ' ';
    while (*at <= ' ' && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
        at++;
    return at;
}

/* ---- Strings. */

/* The next quote, backslash, control character or byte beyond ASCII. */
static inline const uint8_t *skip_plain_text(const uint8_t *at)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = load_word(at);
        /* A byte's top bit is set by the borrow of a subtraction. Only bytes after the first such one can be wrong. */
        uint64_t found = ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) | ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
                         (word - EACH_BYTE(' ')) | word;
        if (found & EACH_BYTE(0x80))
            return at + __builtin_ctzll(found & EACH_BYTE(0x80)) / 8;
    }
}

/* Escapes are rare, and left to jansson. */
static serac_status unescape(arena *arena, slice *text)
{
    json_t *string;
    serac_status status = json_parse(slice_of(text->data - 1, text->size + 2), &string, NULL);
    if (status != SERAC_OK)
        return status == SERAC_NO_MEMORY ? status : SERAC_INVALID;
    text->size = json_string_length(string);
    text->data = arena_copy(arena, json_string_value(string), text->size);
    json_decref(string);
    return text->data ? SERAC_OK : SERAC_NO_MEMORY;
}

/* The rest of a string that starts at `text->data` and is not plain at `at`. */
static const uint8_t *finish_string(tape_parser *parser, const uint8_t *at, slice *text)
{
    bool escaped = false;
    for (; *at != '"'; at = skip_plain_text(at + 1)) {
        if (*at < ' ')
            return stop(parser, SERAC_INVALID, at);
        escaped |= *at == '\\';
        at += *at == '\\' && at[1] != 0;
        parser->beyond_ascii |= *at >= 0x80;
    }
    text->size = (size_t)(at - text->data);
    serac_status status = escaped ? unescape(parser->arena, text) : SERAC_OK;
    return status == SERAC_OK ? at + 1 : stop(parser, status, at + 1);
}

static inline const uint8_t *parse_string(tape_parser *parser, const uint8_t *quote, slice *text)
{
    const uint8_t *at = skip_plain_text(quote + 1);
    *text = slice_of(quote + 1, (size_t)(at - quote - 1));
    return *at == '"' ? at + 1 : finish_string(parser, at, text);
}

/* ---- Numbers and words. */

/* Adds a run of digits to the end of `*number`, which wraps when they are many. */
static inline const uint8_t *read_digits(const uint8_t *at, uint64_t *number)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (unsigned count = 8; count == 8; at += count) {
        uint64_t digits = load_word(at) ^ EACH_BYTE('0');
        uint64_t others = (digits | (digits + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
        count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        if (count == 0)
            break;
        /* Zeros go in front. Then neighbours merge into numbers of two digits, of four and of eight. */
        digits <<= 64 - 8 * count;
        digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
        *number = *number * powers[count] + (uint32_t)(digits * 10000 + (digits >> 32));
    }
    return at;
}

/* The last three are not JSON, but are what Python and others write. */
static const uint8_t *parse_word(tape_parser *parser, const uint8_t *at, tape_node *node)
{
    static const struct {
        char word[10];
        uint8_t size;
        tape_kind kind;
    } words[] = {{"null", 4, TAPE_NULL},    {"true", 4, TAPE_BOOLEAN},      {"false", 5, TAPE_BOOLEAN},
                 {"NaN", 3, TAPE_FRACTION}, {"Infinity", 8, TAPE_FRACTION}, {"-Infinity", 9, TAPE_FRACTION}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        node->kind = words[i].kind;
        if (*at == (uint8_t)words[i].word[0] && strncmp((const char *)at, words[i].word, words[i].size) == 0)
            return at + words[i].size;
    }
    return stop(parser, SERAC_INVALID, at);
}

static const uint8_t *parse_exponent(tape_parser *parser, const uint8_t *at, tape_node *node)
{
    const uint8_t *first = at + 1 + (at[1] == '+' || at[1] == '-');
    at = read_digits(first, &(uint64_t){0});
    node->kind = TAPE_FRACTION;
    return at > first ? at : stop(parser, SERAC_INVALID, at);
}

static inline __attribute__((always_inline)) const uint8_t *parse_number_or_word(tape_parser *parser,
                                                                                 const uint8_t *start, tape_node *node)
{
    bool negative = *start == '-';
    uint64_t digits = 0;
    const uint8_t *point = read_digits(start + negative, &digits);
    size_t whole = (size_t)(point - start) - negative;
    if (whole == 0)
        return parse_word(parser, start, node);
    const uint8_t *at = *point == '.' ? read_digits(point + 1, &digits) : point;
    if (at == point + 1)
        return stop(parser, SERAC_INVALID, at);
    if ((*at | 0x20) == 'e')
        return parse_exponent(parser, at, node);
    size_t places = at > point ? (size_t)(at - point - 1) : 0;
    node->kind = places ? TAPE_FRACTION : TAPE_INTEGER;
    node->is_short = whole + places <= TAPE_SHORT_DIGITS && (digits != 0 || !negative);
    node->places = (uint8_t)places;
    node->digits = (int64_t)(negative ? 0 - digits : digits);
    return at;
}

/* ---- Nodes. */

static const uint8_t *parse_container(tape_parser *parser, const uint8_t *start, int depth);

static inline tape_node *add_node(json_tape *tape)
{
    if (!list_reserve(NULL, &tape->nodes, 1))
        return NULL;
    tape_node *node = &tape->nodes.items[tape->nodes.count++];
    *node = (tape_node){TAPE_STRING, .span = 1};
    return node;
}

/* `node` is the last of the tape. */
static inline __attribute__((always_inline)) const uint8_t *parse_value(tape_parser *parser, const uint8_t *start,
                                                                        tape_node *node, int depth)
{
    if (*start == '"')
        return parse_string(parser, start, &node->text);
    if (*start == '{' || *start == '[')
        return parse_container(parser, start, depth);
    const uint8_t *end = parse_number_or_word(parser, start, node);
    node->text = slice_of(start, end ? (size_t)(end - start) : 0);
    return end;
}

static inline const uint8_t *parse_key(tape_parser *parser, const uint8_t *at, slice *key)
{
    if (*at != '"')
        return stop(parser, SERAC_INVALID, at);
    if (!(at = parse_string(parser, at, key)))
        return NULL;
    at = *at == ':' ? at : skip_spaces(at);
    return *at == ':' ? skip_spaces(at + 1) : stop(parser, SERAC_INVALID, at);
}

/* Into the last node of the tape. */
static const uint8_t *parse_container(tape_parser *parser, const uint8_t *start, int depth)
{
    if (depth >= LIMIT_NESTING)
        return stop(parser, SERAC_LIMIT, start);
    json_tape *tape = parser->tape;
    size_t index = tape->nodes.count - 1;
    bool is_object = *start == '{';
    uint8_t closer = is_object ? '}' : ']';
    uint32_t count = 0;
    const uint8_t *at = skip_spaces(start + 1);
    for (bool more = *at != closer; more; count++) {
        tape_node *item = add_node(tape);
        if (!item)
            return stop(parser, SERAC_NO_MEMORY, at);
        if ((is_object && !(at = parse_key(parser, at, &item->key))) ||
            !(at = parse_value(parser, at, item, depth + 1)))
            return NULL;
        at = *at == ',' ? at : skip_spaces(at);
        more = *at == ',';
        at = more ? skip_spaces(at + 1) : at;
    }
    if (*at != closer)
        return stop(parser, SERAC_INVALID, at);
    tape_node *node = &tape->nodes.items[index];
    node->kind = is_object ? TAPE_OBJECT : TAPE_ARRAY;
    node->count = count;
    node->span = (uint32_t)(tape->nodes.count - index);
    node->text = slice_of(start, (size_t)(at + 1 - start));
    return at + 1;
}

serac_status tape_parse(json_tape *tape, arena *arena, slice record, serac_error *error)
{
    tape->nodes.count = 0;
    tape->text.size = 0;
    tape_node *root = add_node(tape);
    buffer_append(&tape->text, record.data, record.size);
    TRY_ALLOC(root && !tape->text.failed, error);
    uint8_t *end = tape->text.data + record.size;
    memset(end, 0, 2 * sizeof(uint64_t)); /* in the buffer's padding */

    tape_parser parser = {tape, arena};
    const uint8_t *at = parse_value(&parser, skip_spaces(tape->text.data), root, 0);
    if (at && skip_spaces(at) != end)
        stop(&parser, SERAC_INVALID, skip_spaces(at));
    if ((parser.beyond_ascii || parser.failure != SERAC_OK) && !utf8_is_valid(record))
        return fail(error, SERAC_INVALID, "the record is not UTF-8 text");
    if (parser.failure == SERAC_INVALID)
        return fail(error, SERAC_INVALID, "invalid JSON at byte %td", parser.failed_at - tape->text.data + 1);
    if (parser.failure == SERAC_LIMIT)
        return fail(error, SERAC_INVALID, "the record is nested deeper than the limit of %d", LIMIT_NESTING);
    return parser.failure == SERAC_OK ? SERAC_OK : fail_no_memory(error);
}

void tape_free(json_tape *tape)
{
    memory_free(tape->nodes.items);
    buffer_free(&tape->text);
}
