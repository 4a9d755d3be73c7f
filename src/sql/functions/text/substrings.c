/* The functions that measure a string, search it, or give a part of it. */
#include "sql/functions/text/characters.h"

/* ---- Lengths and positions count characters in a string, and bytes in a binary. */

static bool counts_bytes(const sql_row *row)
{
    return row->call->args[0]->type->kind != TYPE_STRING;
}

static int64_t length_of(const sql_row *row, slice text)
{
    return (int64_t)(counts_bytes(row) ? text.size : character_count(text));
}

static size_t offset_of(const sql_row *row, slice text, int64_t count)
{
    if (count <= 0 || (uint64_t)count >= text.size)
        return count <= 0 ? 0 : text.size;
    return counts_bytes(row) ? (size_t)count : utf8_prefix(text, (size_t)count).size;
}

/* Positions start at 1, for which 0 may stand, and a negative one counts from the end. */
static slice part_of(const sql_row *row, slice text, int64_t position, int64_t length)
{
    int64_t start = position < 0 ? length_of(row, text) + position : MAX(position - 1, 0);
    slice rest = text_from(text, offset_of(row, text, start));
    return text_between(rest, 0, offset_of(row, rest, length + MIN(start, 0)));
}

static serac_status measure(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER(length_of(row, args[0].bytes));
    return SERAC_OK;
}

static serac_status resolve_length(sql_builder *in, sql_expr *call, serac_error *error)
{
    type_kind kind = call->args[0]->type->kind;
    if (kind == TYPE_BINARY)
        call->duckdb = "octet_length($1)::INTEGER";
    if (kind != TYPE_LIST)
        return SERAC_OK;
    const sql_expr *size;
    TRY(SQL_CALL(in, "array_size", &size, error, call->args[0]));
    return sql_become(call, size);
}

static serac_status measure_bytes(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER((int32_t)(args[0].bytes.size * (size_t)row->call->option));
    return SERAC_OK;
}

static serac_status substring(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_BYTES(part_of(row, args[0].bytes, args[1].integer, args[2].integer));
    return SERAC_OK;
}

/* DuckDB reads a position below 1 and a negative length in ways of its own. */
static serac_status resolve_substring(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const value *position = sql_known_argument(call, 1);
    const value *length = sql_known_argument(call, 2);
    if (call->type->kind == TYPE_STRING && position && position->integer >= 1 && length && length->integer >= 0)
        call->duckdb = length->integer == INT32_MAX ? "substring($1, $2)" : "substring($1, $2, $3)";
    return SERAC_OK;
}

static serac_status right_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    int64_t length = args[1].integer;
    *result = VALUE_BYTES(part_of(row, args[0].bytes, -length, length));
    return SERAC_OK;
}

static serac_status overlay(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    int64_t position = args[2].integer;
    int64_t length = args[3].integer >= 0 ? args[3].integer : length_of(row, args[1].bytes);
    /* Spark computes both in 32 bits, and lets them wrap around. */
    append_slice(row->text, part_of(row, args[0].bytes, 1, (int32_t)(position - 1)));
    append_slice(row->text, args[1].bytes);
    append_slice(row->text, part_of(row, args[0].bytes, (int32_t)(position + length), INT32_MAX));
    return sql_return_text(row, result);
}

/* ---- Padding and trimming. */

enum {
    AT_START = 1,
    AT_END = 2,
};

static serac_status pad(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    slice filler = row->call->count == 3 ? args[2].bytes : slice_of("", 1);
    int64_t missing = args[1].integer - length_of(row, text);
    int64_t filler_length = length_of(row, filler);
    if (missing <= 0 || filler_length == 0) {
        *result = VALUE_BYTES(part_of(row, text, 1, args[1].integer));
        return SERAC_OK;
    }
    TRY(sql_check_text_size(row, text.size + (uint128)(missing / filler_length) * filler.size, error));
    if (row->call->option == AT_END)
        append_slice(row->text, text);
    for (; missing >= filler_length; missing -= filler_length)
        append_slice(row->text, filler);
    append_slice(row->text, part_of(row, filler, 1, missing));
    if (row->call->option == AT_START)
        append_slice(row->text, text);
    return sql_return_text(row, result);
}

static serac_status resolve_pad(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    if (call->count == 2)
        call->spelling.pattern = call->option == AT_START ? "lpad($*, X'00')" : "rpad($*, X'00')";
    return SERAC_OK;
}

static serac_status trim(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    slice unwanted = row->call->count == 2 ? args[0].bytes : slice_from_string(" ");
    slice text = args[row->call->count - 1].bytes;
    while (text.size && (row->call->option & AT_START)) {
        size_t end = character_end(text, 0);
        if (text_find(unwanted, text_between(text, 0, end), 0) == NOT_FOUND)
            break;
        text = text_from(text, end);
    }
    while (text.size && (row->call->option & AT_END)) {
        size_t start = text.size - 1;
        while (start > 0 && (text.data[start] & 0xc0) == 0x80)
            start--;
        if (text_find(unwanted, text_from(text, start), 0) == NOT_FOUND)
            break;
        text.size = start;
    }
    *result = VALUE_BYTES(text);
    return SERAC_OK;
}

static serac_status resolve_trim(sql_builder *in, sql_expr *call, serac_error *error)
{
    static const char *const spellings[] = {NULL, "TRIM(LEADING $1 FROM $2)", "TRIM(TRAILING $1 FROM $2)",
                                            "TRIM(BOTH $1 FROM $2)"};
    (void)in, (void)error;
    if (call->count == 2)
        call->spelling.pattern = spellings[call->option];
    return SERAC_OK;
}

static serac_status resolve_btrim(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *reversed[] = {call->args[call->count - 1], call->args[0]};
    const sql_expr *trimmed;
    TRY(sql_call(in, "trim", reversed, call->count, &trimmed, error));
    return sql_become(call, trimmed);
}

/* ---- Searching. */

static serac_status has_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    slice text = args[0].bytes;
    slice part = args[1].bytes;
    if (row->call->option == AT_END && part.size <= text.size)
        text = text_from(text, text.size - part.size);
    *result = VALUE_INTEGER(row->call->option ? slice_starts_with(text, part) : text_find(text, part, 0) != NOT_FOUND);
    return SERAC_OK;
}

static serac_status resolve_has_part(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const value *part = sql_known_argument(call, 1);
    if (call->args[0]->type->kind != TYPE_STRING)
        call->duckdb = NULL;
    if (strcmp(call->name, "contains") == 0 && part && part->bytes.size > 0)
        call->batch_kernel = text_column_contains;
    return SERAC_OK;
}

static serac_status locate(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    if (args[2].is_null) {
        *result = VALUE_INTEGER(0);
    } else if (!args[0].is_null && !args[1].is_null) {
        slice text = args[1].bytes;
        size_t start = args[0].bytes.size ? offset_of(row, text, args[2].integer - 1) : 0;
        size_t found = args[2].integer < 1 ? NOT_FOUND : text_find(text, args[0].bytes, start);
        *result = VALUE_INTEGER(found == NOT_FOUND ? 0 : length_of(row, text_between(text, 0, found)) + 1);
    }
    return SERAC_OK;
}

/* Here occurrences of the delimiter may overlap. */
static serac_status substring_index(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    slice text = args[0].bytes;
    slice delimiter = args[1].bytes;
    int64_t count = args[2].integer;
    *result = VALUE_BYTES(delimiter.size && count ? text : slice_from_string(""));
    for (size_t i = 0; i < text.size && delimiter.size && count; i++) {
        size_t at = count > 0 ? i : text.size - 1 - i;
        if (!slice_starts_with(text_from(text, at), delimiter))
            continue;
        if (count == 1 || count == -1)
            result->bytes = count > 0 ? text_between(text, 0, at) : text_from(text, at + delimiter.size);
        count += count > 0 ? -1 : 1;
    }
    return SERAC_OK;
}

/* Takes the text up to the next delimiter from `*at`, which is NOT_FOUND after the last part. */
static slice next_part(slice text, slice delimiter, size_t *at)
{
    size_t start = *at;
    size_t end = delimiter.size ? text_find(text, delimiter, start) : NOT_FOUND;
    *at = end == NOT_FOUND ? NOT_FOUND : end + delimiter.size;
    return text_between(text, start, MIN(end, text.size));
}

static serac_status split_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    int64_t wanted = args[2].integer;
    if (wanted == 0)
        return fail(error, SERAC_INVALID, "split_part has no part 0: the first is 1, and the last is -1");
    if (wanted < 0) {
        wanted++;
        for (size_t at = 0; at != NOT_FOUND; wanted++)
            next_part(args[0].bytes, args[1].bytes, &at);
    }
    *result = value_from_string("");
    for (size_t at = 0; at != NOT_FOUND && wanted > 0;) {
        slice part = next_part(args[0].bytes, args[1].bytes, &at);
        if (--wanted == 0)
            result->bytes = part;
    }
    return SERAC_OK;
}

static serac_status find_in_set(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(0);
    for (size_t at = 0, position = 1; at != NOT_FOUND && result->integer == 0; position++) {
        if (slice_equal(next_part(args[1].bytes, slice_from_string(","), &at), args[0].bytes))
            result->integer = (int64_t)position;
    }
    return SERAC_OK;
}

#define MEASURES "string -> int | binary -> int"
#define SEARCHES "string, string -> boolean | binary, binary -> boolean"
#define PADS "string, int, string = ' ' -> string | binary, int, binary? -> binary"

const sql_function sql_substring_functions[] = {
    {"length char_length character_length", MEASURES, "length($1)::INTEGER", measure, resolve_length},
    {"len", MEASURES " | array -> int", "length($1)::INTEGER", measure, resolve_length},
    {"octet_length", MEASURES, .kernel = measure_bytes, .option = 1},
    {"bit_length", MEASURES, .kernel = measure_bytes, .option = 8},
    {"substring substr", "string, int, int = 2147483647 -> string | binary, int, int = 2147483647 -> binary",
     .kernel = substring, .resolve = resolve_substring},
    {"left", "string, int | binary, int", .expansion = "substring(_1, 1, _2)"},
    {"right", "string, int -> string", .kernel = right_part},
    {"overlay", "string, string, int, int = -1 -> string | binary, binary, int, int = -1 -> binary", .kernel = overlay},
    {"lpad", PADS, .kernel = pad, .resolve = resolve_pad, .option = AT_START},
    {"rpad", PADS, .kernel = pad, .resolve = resolve_pad, .option = AT_END},
    {"trim", "string, string? -> string", .kernel = trim, .resolve = resolve_trim, .option = AT_START | AT_END},
    {"ltrim", "string, string? -> string", .kernel = trim, .resolve = resolve_trim, .option = AT_START},
    {"rtrim", "string, string? -> string", .kernel = trim, .resolve = resolve_trim, .option = AT_END},
    {"btrim", "string, string? -> string", .resolve = resolve_btrim},
    {"contains", SEARCHES, "contains($1, $2)", has_part, resolve_has_part},
    {"startswith", SEARCHES, "prefix($1, $2)", has_part, resolve_has_part, .option = AT_START},
    {"endswith", SEARCHES, "suffix($1, $2)", has_part, resolve_has_part, .option = AT_END},
    {"locate position", "string, string, int = 1 -> int", .kernel = locate, .flags = SQL_SEES_NULLS},
    {"instr", "string, string", .expansion = "locate(_2, _1)"},
    {"substring_index", "string, string, int -> string", .kernel = substring_index},
    {"split_part", "string, string, int -> string", .kernel = split_part},
    {"find_in_set", "string, string -> int", .kernel = find_in_set},
    {0},
};
