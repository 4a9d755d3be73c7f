/* Between text and bytes: hexadecimal, Base64, character sets, and checks of UTF-8. */
#include "base/base64.h"
#include "sql/functions/text/characters.h"

#define BYTES_PER_BASE64_LINE 57
#define BYTE_ORDER_MARK 0xfeff

/* ---- Hexadecimal and Base64. */

/* The option of a decoder. */
enum {
    LENIENT,
    STRICT,
};

static serac_status to_hex(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    if (row->call->args[0]->type->kind == TYPE_LONG) {
        buffer_printf(row->text, "%" PRIX64, (uint64_t)args[0].integer);
        return sql_return_text(row, result);
    }
    text_append_hex(row->text, args[0].bytes);
    for (size_t i = 0; i < row->text->size; i++)
        row->text->data[i] -= row->text->data[i] >= 'a' ? 0x20 : 0;
    return sql_return_text(row, result);
}

static serac_status from_hex(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    int first = text.size % 2 ? character_hex_digit(text.data[0]) : 0;
    if (text.size % 2)
        buffer_append_byte(row->text, (uint8_t)first);
    if (first >= 0 && text_decode_hex(row->text, text_from(text, text.size % 2)))
        return sql_return_text(row, result);
    if (row->call->option == LENIENT)
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "'%.*s' is not hexadecimal", SLICE_ARGS(utf8_prefix(text, 100)));
}

static serac_status to_base64(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    slice bytes = args[0].bytes;
    for (size_t at = 0; at < bytes.size; at += BYTES_PER_BASE64_LINE) {
        buffer_append(row->text, "\r\n", at ? 2 : 0);
        base64_append(row->text, text_between(bytes, at, MIN(at + BYTES_PER_BASE64_LINE, bytes.size)));
    }
    return sql_return_text(row, result);
}

/* The lenient form skips whatever is not of the alphabet, and the strict one only white space before the padding. */
static serac_status from_base64(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    bool is_strict = row->call->option == STRICT;
    uint8_t *digits = arena_alloc(row->arena, text.size);
    TRY_ALLOC(digits, error);
    size_t count = 0;
    size_t padding = 0;
    bool is_valid = true;
    for (size_t at = 0; at < text.size && is_valid;) {
        uint32_t character = character_read(text, &at);
        if (is_ascii_letter(character) || is_one_of(character, "0123456789+/")) {
            digits[count++] = (uint8_t)character;
            is_valid = padding == 0;
        } else if (character != '=') {
            is_valid = !is_strict || (character_is_whitespace(character) && padding == 0);
        } else if (padding++ == 0) {
            is_valid = count % 4 == 3 || (count % 4 == 2 && slice_starts_with(text_from(text, at), slice_of("=", 1)));
        } else {
            is_valid = !is_strict || count % 4 + padding <= 4;
        }
    }
    if (!is_valid || !base64_decode(row->text, slice_of(digits, count)))
        return fail(error, SERAC_INVALID, "'%.*s' is not Base64", SLICE_ARGS(utf8_prefix(text, 100)));
    return sql_return_text(row, result);
}

static serac_status same_bytes(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = args[0];
    return SERAC_OK;
}

static serac_status resolve_to_binary(sql_builder *in, sql_expr *call, serac_error *error)
{
    call->kernel = from_hex;
    if (call->count == 1)
        return SERAC_OK;
    TRY(call->flags & SQL_TRIES ? sql_coerce(in, &call->args[1], type_of(TYPE_STRING), error)
                                : sql_require_string(in, call, 1, error));
    const value *format = sql_known_argument(call, 1);
    if (!format || text_is_word(format->bytes, "hex"))
        return SERAC_OK;
    if (text_is_word(format->bytes, "base64")) {
        call->kernel = from_base64;
    } else if (text_is_word(format->bytes, "utf-8") || text_is_word(format->bytes, "utf8")) {
        call->kernel = same_bytes;
    } else if (call->flags & SQL_TRIES) {
        return sql_constant(in, type_of(TYPE_STRING), VALUE_NULL, &call->args[1], error);
    } else {
        return fail(error, SERAC_INVALID, "the format of to_binary is 'hex', 'base64' or 'utf-8', not '%.*s'",
                    SLICE_ARGS(format->bytes));
    }
    return SERAC_OK;
}

/* ---- Character sets. */

typedef struct charset {
    const char *name;
    size_t width; /* of a code unit, or 0 for UTF-8 */
    uint32_t largest;
    bool is_little_endian;
    bool reads_mark; /* of the byte order */
    bool writes_mark;
} charset;

static serac_status find_charset(slice name, const charset **found, serac_error *error)
{
    static const charset charsets[] = {
        {"UTF-8", 0},
        {"US-ASCII", 1, 0x7f},
        {"ISO-8859-1", 1, 0xff},
        {"UTF-16BE", 2, 0x10ffff},
        {"UTF-16LE", 2, 0x10ffff, .is_little_endian = true},
        {"UTF-16", 2, 0x10ffff, .reads_mark = true, .writes_mark = true},
        {"UTF-32", 4, 0x10ffff, .reads_mark = true},
    };
    for (*found = charsets; *found < charsets + COUNT_OF(charsets); ++*found) {
        if (text_is_word(name, (*found)->name))
            return SERAC_OK;
    }
    return fail(error, SERAC_INVALID,
                "the character set must be US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 or UTF-32, not "
                "'%.*s'",
                SLICE_ARGS(name));
}

static void append_unit(buffer *out, const charset *set, uint32_t unit)
{
    for (size_t i = 0; i < set->width; i++)
        buffer_append_byte(out, (uint8_t)(unit >> 8 * (set->is_little_endian ? i : set->width - 1 - i)));
}

static serac_status encode(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const charset *set;
    TRY(find_charset(args[1].bytes, &set, error));
    *result = args[0];
    if (set->width == 0)
        return text_make_valid(row->arena, &result->bytes, error);
    if (set->writes_mark && args[0].bytes.size)
        append_unit(row->text, set, BYTE_ORDER_MARK);
    for (size_t at = 0; at < args[0].bytes.size;) {
        uint32_t character = character_read(args[0].bytes, &at);
        if (character > set->largest)
            return fail(error, SERAC_INVALID, "%s has no character U+%04" PRIX32, set->name, character);
        if (set->width == 2 && character > 0xffff) {
            append_unit(row->text, set, 0xd800 + ((character - 0x10000) >> 10));
            character = 0xdc00 + (character & 0x3ff);
        }
        append_unit(row->text, set, character);
    }
    return sql_return_text(row, result);
}

static uint32_t unit_at(slice bytes, size_t at, size_t width, bool is_little_endian)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < width && at + i < bytes.size; i++)
        unit |= (uint32_t)bytes.data[at + i] << 8 * (is_little_endian ? i : width - 1 - i);
    return unit;
}

static bool append_decoded(buffer *out, const charset *set, slice bytes)
{
    bool is_little_endian = set->is_little_endian;
    size_t at = 0;
    if (set->reads_mark) {
        is_little_endian = unit_at(bytes, 0, set->width, true) == BYTE_ORDER_MARK;
        at = unit_at(bytes, 0, set->width, is_little_endian) == BYTE_ORDER_MARK ? set->width : 0;
    }
    for (; at < bytes.size; at += set->width) {
        uint32_t character = unit_at(bytes, at, set->width, is_little_endian);
        uint32_t next = set->width == 2 ? unit_at(bytes, at + 2, 2, is_little_endian) : 0;
        if (character >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
            character = 0x10000 + ((character & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        if (character > set->largest || character >> 11 == 0xd800 >> 11)
            return false;
        utf8_append(out, character);
    }
    return bytes.size % set->width == 0;
}

static serac_status decode(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const charset *set;
    TRY(find_charset(args[1].bytes, &set, error));
    if (set->width ? !append_decoded(row->text, set, args[0].bytes) : !utf8_is_valid(args[0].bytes))
        return fail(error, SERAC_INVALID, "the bytes given to decode are not text in %s", set->name);
    *result = set->width ? VALUE_BYTES(buffer_slice(row->text)) : args[0];
    return SERAC_OK;
}

/* With more than two arguments it is Oracle's decode(value, search, result, ...[, default]). */
static serac_status resolve_decode(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count == 2)
        return SERAC_OK;
    size_t pairs = (call->count - 1) / 2;
    const sql_expr **branches = arena_new(in->arena, const sql_expr *, 2 * pairs + 1);
    TRY_ALLOC(branches, error);
    for (size_t i = 0; i < 2 * pairs; i += 2) {
        TRY(SQL_CALL(in, "<=>", &branches[i], error, call->args[0], call->args[i + 1]));
        branches[i + 1] = call->args[i + 2];
    }
    branches[2 * pairs] = call->args[call->count - 1];
    if (call->count % 2)
        TRY(sql_constant(in, type_of(TYPE_STRING), VALUE_NULL, &branches[2 * pairs], error));
    const sql_expr *chosen;
    TRY(sql_call(in, "when", branches, 2 * pairs + 1, &chosen, error));
    return sql_become(call, chosen);
}

/* ---- Checks of UTF-8. They take a binary as it is, because DuckDB holds no string that is malformed. */

static serac_status is_valid_utf8(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(utf8_is_valid(args[0].bytes));
    return SERAC_OK;
}

static serac_status make_valid_utf8(const sql_row *row, const value *args, value *result, serac_error *error)
{
    *result = args[0];
    return text_make_valid(row->arena, &result->bytes, error);
}

static serac_status validate_utf8(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    if (!utf8_is_valid(args[0].bytes))
        return fail(error, SERAC_INVALID, "the text given to validate_utf8 is not valid UTF-8");
    *result = args[0];
    return SERAC_OK;
}

static serac_status skip_cast_of_binary(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const sql_expr *text = call->args[0];
    if (text->kind == EXPR_CALL && text_equal(text->name, "cast") && text->args[0]->type->kind == TYPE_BINARY)
        call->args[0] = text->args[0];
    return SERAC_OK;
}

const sql_function sql_encoding_functions[] = {
    {"hex", "bigint -> string | binary -> string | string -> string", .kernel = to_hex},
    {"unhex", "string -> binary", .kernel = from_hex},
    {"base64", "binary -> string", .kernel = to_base64},
    {"unbase64", "string -> binary", .kernel = from_base64},
    {"to_binary", "string, const any? -> binary", .resolve = resolve_to_binary, .option = STRICT},
    {"try_to_binary", "string, const any? -> binary", .resolve = resolve_to_binary, .flags = SQL_TRIES,
     .option = STRICT},
    {"encode", "string, string -> binary", .kernel = encode},
    {"decode", "binary, string -> string | any, any, any, any...", .kernel = decode, .resolve = resolve_decode},
    {"is_valid_utf8", "string/binary -> boolean", .kernel = is_valid_utf8, .resolve = skip_cast_of_binary},
    {"make_valid_utf8", "string/binary -> string", .kernel = make_valid_utf8, .resolve = skip_cast_of_binary},
    {"validate_utf8", "string/binary -> string", .kernel = validate_utf8, .resolve = skip_cast_of_binary},
    {"try_validate_utf8", "string/binary -> string", .kernel = validate_utf8, .resolve = skip_cast_of_binary,
     .flags = SQL_TRIES},
    {0},
};
