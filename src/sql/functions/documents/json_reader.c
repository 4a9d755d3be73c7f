#include "sql/functions/documents/json_reader.h"

#include <math.h>

#include "base/limits.h"
#include "sql/functions/documents/json_text.h"
#include "sql/functions/numbers/java_number.h"
#include "sql/functions/text/characters.h"

#define USUAL_NODES 32

typedef struct json_reader {
    arena *arena;
    slice text;
    size_t at;
    unsigned allowed;
    LIST(tape_node) nodes;
} json_reader;

static uint8_t peek(const json_reader *in)
{
    return in->at < in->text.size ? in->text.data[in->at] : 0;
}

static bool skip_byte(json_reader *in, uint8_t byte)
{
    bool is_there = peek(in) == byte;
    in->at += is_there;
    return is_there;
}

static bool skip(json_reader *in, const char *word)
{
    bool is_there =
        peek(in) == (uint8_t)*word && slice_starts_with(text_from(in->text, in->at), slice_from_string(word));
    in->at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* A comment that is not closed stays, and so makes the text malformed. */
static void skip_spaces(json_reader *in)
{
    for (;;) {
        while (is_space(peek(in)))
            in->at++;
        if (peek(in) != '/' || !(in->allowed & JSON_COMMENTS))
            return;
        if (skip(in, "//")) {
            while (in->at < in->text.size && !is_one_of(peek(in), "\r\n"))
                in->at++;
            continue;
        }
        size_t end = text_find(in->text, slice_from_string("*/"), in->at + 2);
        if (end == NOT_FOUND || !skip(in, "/*"))
            return;
        in->at = end + 2;
    }
}

static serac_status malformed(const json_reader *in, serac_error *error)
{
    return fail(error, SERAC_INVALID, "invalid JSON at byte %zu", in->at + 1);
}

/* ---- Strings. */

/* The four digits of the \u at `at`, or -1. */
static int32_t code_unit(slice text, size_t at)
{
    int32_t unit = slice_starts_with(text_from(text, at), slice_from_string("\\u")) && text.size - at >= 6 ? 0 : -1;
    for (size_t i = 2; i < 6 && unit >= 0; i++) {
        int digit = character_hex_digit(text.data[at + i]);
        unit = digit < 0 ? -1 : unit * 16 + digit;
    }
    return unit;
}

/* Half a surrogate pair becomes a question mark, as it does when Java encodes it. */
static bool append_escape(buffer *out, slice text, size_t *at, unsigned allowed)
{
    static const char letters[] = "\"\\/bfnrt";
    uint8_t letter = text.data[*at + 1];
    if (letter != 'u') {
        bool is_known = is_one_of(letter, letters);
        buffer_append_byte(out, is_known ? (uint8_t) "\"\\/\b\f\n\r\t"[strchr(letters, letter) - letters] : letter);
        *at += 2;
        return is_known || (allowed & JSON_ANY_ESCAPE) || (letter == '\'' && (allowed & JSON_SINGLE_QUOTES));
    }
    int32_t unit = code_unit(text, *at);
    if (unit < 0)
        return false;
    *at += 6;
    int32_t low = unit >> 10 == 0xd800 >> 10 ? code_unit(text, *at) : -1;
    if (low >= 0xdc00 && low < 0xe000) {
        unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
        *at += 6;
    }
    utf8_append(out, unit >> 11 == 0xd800 >> 11 ? '?' : (uint32_t)unit);
    return true;
}

static bool at_quote(const json_reader *in)
{
    return peek(in) == '"' || (peek(in) == '\'' && (in->allowed & JSON_SINGLE_QUOTES));
}

static serac_status read_string(json_reader *in, slice *string, serac_error *error)
{
    uint8_t quote = peek(in);
    size_t start = ++in->at;
    bool has_escapes = false;
    for (uint8_t byte; (byte = peek(in)) != quote; in->at += 1 + (byte == '\\')) {
        if (byte < ' ' && (in->at >= in->text.size || !(in->allowed & JSON_CONTROL_CHARACTERS)))
            return malformed(in, error);
        has_escapes |= byte == '\\';
    }
    *string = text_between(in->text, start, in->at++);
    if (!has_escapes)
        return SERAC_OK;
    /* No escape is shorter than what it stands for, so this buffer never grows. */
    buffer plain = {arena_alloc(in->arena, string->size), .capacity = string->size};
    TRY_ALLOC(plain.data, error);
    for (size_t at = 0; at < string->size;) {
        if (string->data[at] != '\\')
            buffer_append_byte(&plain, string->data[at++]);
        else if (!append_escape(&plain, *string, &at, in->allowed))
            return malformed(in, error);
    }
    *string = buffer_slice(&plain);
    return SERAC_OK;
}

static serac_status read_key(json_reader *in, slice *key, serac_error *error)
{
    size_t start = in->at;
    if (at_quote(in)) {
        TRY(read_string(in, key, error));
    } else {
        while ((in->allowed & JSON_BARE_KEYS) && (text_is_word_byte(peek(in)) || is_one_of(peek(in), "$@#*+-")))
            in->at++;
        *key = text_between(in->text, start, in->at);
    }
    bool has_key = in->at > start;
    skip_spaces(in);
    return has_key && skip_byte(in, ':') ? SERAC_OK : malformed(in, error);
}

/* ---- Numbers and words. */

static size_t skip_digits(json_reader *in)
{
    size_t start = in->at;
    while (text_is_digit(peek(in)))
        in->at++;
    return in->at - start;
}

static bool read_number(json_reader *in, tape_kind *kind)
{
    skip_byte(in, '-');
    bool starts_with_zero = peek(in) == '0';
    size_t digits = skip_digits(in);
    bool is_valid = digits == 1 || (digits > 1 && (!starts_with_zero || (in->allowed & JSON_LEADING_ZEROS)));
    size_t end_of_whole = in->at;
    if (skip_byte(in, '.'))
        is_valid &= skip_digits(in) > 0;
    if (skip_byte(in, 'e') || skip_byte(in, 'E')) {
        in->at += peek(in) == '+' || peek(in) == '-';
        is_valid &= skip_digits(in) > 0;
    }
    *kind = in->at == end_of_whole ? TAPE_INTEGER : TAPE_FRACTION;
    return is_valid && (in->nodes.count > 1 || in->at == in->text.size || is_space(peek(in)));
}

static bool read_number_or_word(json_reader *in, tape_kind *kind)
{
    static const char *const non_finite[] = {"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"};
    if (text_is_digit(peek(in)))
        return read_number(in, kind);
    for (size_t i = 0; i < COUNT_OF(non_finite) && (in->allowed & JSON_NON_FINITE); i++) {
        *kind = TAPE_FRACTION;
        if (skip(in, non_finite[i]))
            return !text_is_word_byte(peek(in));
    }
    *kind = peek(in) == 'n' ? TAPE_NULL : TAPE_BOOLEAN;
    if (skip(in, "null") || skip(in, "true") || skip(in, "false"))
        return !text_is_word_byte(peek(in));
    return read_number(in, kind);
}

/* Gives an infinity, and a number past the range of a double, the spelling that the tape's other readers know. */
static void respell_extreme(tape_node *number)
{
    if (!memchr(number->text.data, 'e', number->text.size) && !memchr(number->text.data, 'E', number->text.size) &&
        text_is_digit(number->text.data[number->text.size - 1]))
        return;
    double real = json_node_real(number, false);
    if (isinf(real))
        number->text = slice_from_string(real < 0 ? "-Infinity" : "Infinity");
    else if (real == 0)
        number->text = slice_from_string(signbit(real) ? "-0e0" : "0e0");
}

/* ---- Nodes. */

static serac_status read_value(json_reader *in, slice key, int depth, serac_error *error);

static serac_status read_items(json_reader *in, tape_node *container, int depth, serac_error *error)
{
    if (depth >= LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "the JSON is nested deeper than the limit of %d", LIMIT_NESTING);
    uint8_t closer = container->kind == TAPE_OBJECT ? '}' : ']';
    for (skip_spaces(in); !skip_byte(in, closer); container->count++) {
        if (container->count && !skip_byte(in, ','))
            return malformed(in, error);
        slice key = {0};
        skip_spaces(in);
        if (container->kind == TAPE_OBJECT)
            TRY(read_key(in, &key, error));
        skip_spaces(in);
        TRY(read_value(in, key, depth + 1, error));
        skip_spaces(in);
    }
    return SERAC_OK;
}

static serac_status read_value(json_reader *in, slice key, int depth, serac_error *error)
{
    size_t index = in->nodes.count;
    size_t start = in->at;
    tape_node node = {TAPE_STRING, .key = key};
    TRY_ALLOC(list_push(in->arena, &in->nodes, node), error);
    if (at_quote(in)) {
        TRY(read_string(in, &node.text, error));
    } else if (skip_byte(in, '{') || skip_byte(in, '[')) {
        node.kind = in->text.data[start] == '{' ? TAPE_OBJECT : TAPE_ARRAY;
        TRY(read_items(in, &node, depth, error));
    } else if (!read_number_or_word(in, &node.kind)) {
        return malformed(in, error);
    }
    if (node.kind != TAPE_STRING)
        node.text = text_between(in->text, start, in->at);
    if (node.kind == TAPE_FRACTION)
        respell_extreme(&node);
    node.span = (uint32_t)(in->nodes.count - index);
    in->nodes.items[index] = node;
    return SERAC_OK;
}

serac_status json_read(arena *arena, slice text, unsigned allowed, const tape_node **root, serac_error *error)
{
    *root = NULL;
    TRY(text_make_valid(arena, &text, error));
    json_reader in = {arena, text, 0, allowed};
    skip_spaces(&in);
    if (in.at == text.size)
        return SERAC_OK;
    TRY_ALLOC(list_reserve(arena, &in.nodes, USUAL_NODES), error);
    TRY(read_value(&in, (slice){0}, 0, error));
    *root = in.nodes.items;
    return SERAC_OK;
}

double json_node_real(const tape_node *number, bool single_precision)
{
    number_digits digits;
    if (number_digits_parse(number->text, &digits)) {
        digits.is_negative &= digits.count > 0 || number->kind != TAPE_INTEGER;
        return number_digits_to_real(&digits, single_precision);
    }
    return number->text.data[0] == 'N' ? (double)NAN : number->text.data[0] == '-' ? -HUGE_VAL : HUGE_VAL;
}

void json_append_node(buffer *out, const tape_node *node, bool escapes_pairs)
{
    int64_t integer;
    if (node->kind == TAPE_STRING) {
        json_text_append_string(out, node->text, escapes_pairs);
    } else if (node->kind == TAPE_FRACTION) {
        json_text_append_real(out, json_node_real(node, false), false);
    } else if (node->kind == TAPE_INTEGER && is_one_of(node->text.data[0], "-0") &&
               text_to_integer(node->text, &integer)) {
        buffer_printf(out, "%" PRId64, integer);
    } else if (node->kind != TAPE_OBJECT && node->kind != TAPE_ARRAY) {
        append_slice(out, node->text);
    } else {
        buffer_append_byte(out, node->kind == TAPE_OBJECT ? '{' : '[');
        FOR_EACH_ITEM (item, node) {
            buffer_append(out, ",", item > node + 1);
            if (node->kind == TAPE_OBJECT) {
                json_text_append_string(out, item->key, escapes_pairs);
                buffer_append_byte(out, ':');
            }
            json_append_node(out, item, escapes_pairs);
        }
        buffer_append_byte(out, node->kind == TAPE_OBJECT ? '}' : ']');
    }
}

serac_status json_node_text(arena *arena, const tape_node *node, value *text, serac_error *error)
{
    buffer out = {0};
    json_append_node(&out, node, true);
    *text = VALUE_BYTES(buffer_slice(&out));
    TRY_ALLOC(text->bytes.data = (const uint8_t *)buffer_finish(&out, arena), error);
    return SERAC_OK;
}
