#include "ingest/json_tape.h"

#include "base/cursor.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

typedef struct tape_parser {
    cursor in;
    json_tape *tape;
    arena *arena;
    serac_status failure; /* SERAC_INVALID unless something else stopped it */
} tape_parser;

static bool parse_node(tape_parser *parser, slice key, int depth);

/* The next character that is not a space, or 0 at the end. */
static inline uint8_t peek(cursor *in)
{
    while (in->at < in->end && *in->at <= ' ' &&
           (*in->at == ' ' || *in->at == '\t' || *in->at == '\r' || *in->at == '\n'))
        in->at++;
    return in->at < in->end ? *in->at : 0;
}

static inline bool accept(cursor *in, uint8_t character)
{
    return peek(in) == character && cursor_skip(in, 1);
}

/* Escapes are rare, and left to jansson. */
static bool unescape(tape_parser *parser, slice *text)
{
    json_t *string;
    serac_status status = json_parse(slice_of(text->data - 1, text->size + 2), &string, NULL);
    if (status == SERAC_OK) {
        text->size = json_string_length(string);
        text->data = arena_copy(parser->arena, json_string_value(string), text->size);
        json_decref(string);
    }
    if (status == SERAC_NO_MEMORY || !text->data)
        parser->failure = SERAC_NO_MEMORY;
    return status == SERAC_OK && text->data;
}

static inline bool parse_string(tape_parser *parser, slice *text)
{
    if (!accept(&parser->in, '"'))
        return false;
    const uint8_t *at = parser->in.at;
    const uint8_t *end = parser->in.end;
    bool escaped = false;
    for (; at < end && *at != '"' && *at >= ' '; at++) {
        if (*at == '\\' && at + 1 < end) {
            escaped = true;
            at++;
        }
    }
    *text = slice_of(parser->in.at, (size_t)(at - parser->in.at));
    parser->in.at = at;
    return at < end && *at == '"' && cursor_skip(&parser->in, 1) && (!escaped || unescape(parser, text));
}

static inline bool skip_digits(cursor *in)
{
    const uint8_t *start = in->at;
    const uint8_t *at = start;
    while (at < in->end && *at >= '0' && *at <= '9')
        at++;
    in->at = at;
    return at > start;
}

static inline bool skip_one_of(cursor *in, uint8_t first, uint8_t second)
{
    return in->at < in->end && (*in->at == first || *in->at == second) && cursor_skip(in, 1);
}

static bool parse_number(cursor *in, tape_kind *kind)
{
    skip_one_of(in, '-', '-');
    bool whole = skip_digits(in);
    const uint8_t *integer_end = in->at;
    if (skip_one_of(in, '.', '.'))
        whole = whole && skip_digits(in);
    if (skip_one_of(in, 'e', 'E')) {
        skip_one_of(in, '+', '-');
        whole = whole && skip_digits(in);
    }
    *kind = in->at == integer_end ? TAPE_INTEGER : TAPE_FRACTION;
    return whole;
}

/* The last three are not JSON, but are what Python and others write. */
static bool parse_word(cursor *in, tape_kind *kind)
{
    static const struct {
        const char *word;
        tape_kind kind;
    } words[] = {{"null", TAPE_NULL},    {"true", TAPE_BOOLEAN},      {"false", TAPE_BOOLEAN},
                 {"NaN", TAPE_FRACTION}, {"Infinity", TAPE_FRACTION}, {"-Infinity", TAPE_FRACTION}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *kind = words[i].kind;
        if (slice_starts_with(slice_of(in->at, cursor_remaining(in)), slice_from_string(words[i].word)))
            return cursor_skip(in, strlen(words[i].word));
    }
    return false;
}

static bool parse_items(tape_parser *parser, tape_node *node, int depth)
{
    bool is_object = *parser->in.at++ == '{';
    uint8_t closer = is_object ? '}' : ']';
    node->kind = is_object ? TAPE_OBJECT : TAPE_ARRAY;
    if (depth >= LIMIT_NESTING) {
        parser->failure = SERAC_LIMIT;
        return false;
    }
    if (accept(&parser->in, closer))
        return true;
    do {
        slice key = {0};
        if ((is_object && (!parse_string(parser, &key) || !accept(&parser->in, ':'))) ||
            !parse_node(parser, key, depth + 1))
            return false;
        node->count++;
    } while (accept(&parser->in, ','));
    return accept(&parser->in, closer);
}

static bool parse_node(tape_parser *parser, slice key, int depth)
{
    size_t index = parser->tape->count;
    if (!list_reserve(NULL, parser->tape, 1)) {
        parser->failure = SERAC_NO_MEMORY;
        return false;
    }
    parser->tape->count++;
    tape_node node = {.kind = TAPE_STRING, .key = key};
    uint8_t first = peek(&parser->in);
    const uint8_t *start = parser->in.at;
    bool whole;
    if (first == '"')
        whole = parse_string(parser, &node.text);
    else if (first == '{' || first == '[')
        whole = parse_items(parser, &node, depth);
    else if (first >= '0' && first <= '9')
        whole = parse_number(&parser->in, &node.kind);
    else
        whole = parse_word(&parser->in, &node.kind) || parse_number(&parser->in, &node.kind);
    if (first != '"')
        node.text = slice_of(start, (size_t)(parser->in.at - start));
    node.span = (uint32_t)(parser->tape->count - index);
    parser->tape->items[index] = node;
    return whole;
}

serac_status tape_parse(json_tape *tape, arena *arena, slice record, serac_error *error)
{
    if (!utf8_is_valid(record))
        return fail(error, SERAC_INVALID, "the record is not UTF-8 text");
    tape_parser parser = {cursor_of(record), tape, arena, SERAC_INVALID};
    tape->count = 0;
    if (parse_node(&parser, (slice){0}, 0) && peek(&parser.in) == 0 && parser.in.at == parser.in.end)
        return SERAC_OK;
    if (parser.failure == SERAC_NO_MEMORY)
        return fail_no_memory(error);
    if (parser.failure == SERAC_LIMIT)
        return fail(error, SERAC_INVALID, "the record is nested deeper than the limit of %d", LIMIT_NESTING);
    return fail(error, SERAC_INVALID, "invalid JSON at byte %zu", record.size - cursor_remaining(&parser.in) + 1);
}

const tape_node *tape_member(const tape_node *node, const char *key)
{
    if (!node || node->kind != TAPE_OBJECT)
        return NULL;
    slice wanted = slice_from_string(key);
    for (const tape_node *item = node + 1; item < tape_after(node); item = tape_after(item)) {
        if (slice_equal(item->key, wanted))
            return item;
    }
    return NULL;
}
