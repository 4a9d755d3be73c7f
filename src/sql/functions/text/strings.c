/* The functions that build a string from others. */
#include <utf8proc.h>

#include "sql/functions/text/characters.h"

/* ---- Joining. */

static serac_status concatenate(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < row->call->count; i++)
        append_slice(row->text, args[i].bytes);
    return sql_return_text(row, result);
}

static serac_status become_array_function(sql_builder *in, sql_expr *call, const char *name, serac_error *error)
{
    const sql_expr *other;
    TRY(sql_call(in, name, call->args, call->count, &other, error));
    return sql_become(call, other);
}

/* Binaries stay binary only when no argument is anything else. */
static bool are_binaries(const sql_expr *call, size_t first)
{
    for (size_t i = first; i < call->count; i++) {
        if (sql_type_in_spark(call->args[i]->type)->kind != TYPE_BINARY)
            return false;
    }
    return first < call->count;
}

static serac_status resolve_concat(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count && call->args[0]->type->kind == TYPE_LIST)
        return become_array_function(in, call, "array_concat", error);
    TRY(sql_match_signature(in, are_binaries(call, 0) ? "binary... -> binary" : "string... -> string", NULL, call,
                            error));
    if (call->count == 2 && call->type->kind == TYPE_STRING)
        call->duckdb = "$1 || $2";
    return SERAC_OK;
}

static serac_status concat_with_separator(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    if (args[0].is_null)
        return SERAC_OK;
    size_t joined = 0;
    for (size_t i = 1; i < row->call->count; i++) {
        bool is_list = row->call->args[i]->type->kind == TYPE_LIST && !args[i].is_null;
        const value *items = is_list ? args[i].nested.items : &args[i];
        for (size_t j = 0; j < (is_list ? args[i].nested.count : 1); j++) {
            if (items[j].is_null)
                continue;
            if (joined++)
                append_slice(row->text, args[0].bytes);
            append_slice(row->text, items[j].bytes);
        }
    }
    return sql_return_text(row, result);
}

static serac_status choose(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t count = row->call->count - 1;
    if (args[0].is_null)
        return SERAC_OK;
    if (args[0].integer < 1 || (uint64_t)args[0].integer > count)
        return fail(error, SERAC_INVALID, "the index %" PRId64 " of elt is out of bounds: it has %zu choices",
                    args[0].integer, count);
    *result = args[args[0].integer];
    return SERAC_OK;
}

static serac_status resolve_choose(sql_builder *in, sql_expr *call, serac_error *error)
{
    return sql_match_signature(in, are_binaries(call, 1) ? "int, binary... -> binary" : "int, string... -> string",
                               NULL, call, error);
}

static serac_status repeat(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int64_t count = args[0].bytes.size ? MAX(args[1].integer, 0) : 0;
    TRY(sql_check_text_size(row, (uint128)count * args[0].bytes.size, error));
    for (; count > 0 && !row->text->failed; count--)
        append_slice(row->text, args[0].bytes);
    return sql_return_text(row, result);
}

/* ---- Replacing. */

static void append_replaced(buffer *out, slice text, slice old, slice new)
{
    size_t at = 0;
    for (size_t found; old.size && (found = text_find(text, old, at)) != NOT_FOUND; at = found + old.size) {
        append_slice(out, text_between(text, at, found));
        append_slice(out, new);
    }
    append_slice(out, text_from(text, at));
}

static serac_status replace(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    append_replaced(row->text, args[0].bytes, args[1].bytes, args[2].bytes);
    return sql_return_text(row, result);
}

static serac_status quote(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    buffer_append_byte(row->text, '\'');
    append_replaced(row->text, args[0].bytes, slice_from_string("'"), slice_from_string("\\'"));
    buffer_append_byte(row->text, '\'');
    return sql_return_text(row, result);
}

static serac_status translate(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    slice text = args[0].bytes;
    for (size_t at = 0, end; at < text.size; at = end) {
        end = character_end(text, at);
        append_slice(row->text, character_translated(text_between(text, at, end), args[1].bytes, args[2].bytes));
    }
    return sql_return_text(row, result);
}

static serac_status reverse(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    uint8_t *reversed = buffer_extend(row->text, text.size);
    TRY_ALLOC(reversed, error);
    for (size_t at = 0, end; at < text.size; at = end) {
        end = character_end(text, at);
        memcpy(reversed + text.size - end, text.data + at, end - at);
    }
    return sql_return_text(row, result);
}

static serac_status resolve_reverse(sql_builder *in, sql_expr *call, serac_error *error)
{
    return call->args[0]->type->kind == TYPE_LIST ? become_array_function(in, call, "array_reverse", error) : SERAC_OK;
}

/* Spark masks UTF-16, where a character past U+FFFF is two that are neither letters nor digits. */
static serac_status mask(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    if (args[0].is_null)
        return SERAC_OK;
    for (size_t at = 0; at < args[0].bytes.size;) {
        uint32_t character = character_read(args[0].bytes, &at);
        utf8proc_category_t category = utf8proc_category(character > 0xffff ? 0 : (int32_t)character);
        const value *cover = &args[category == UTF8PROC_CATEGORY_LU   ? 1
                                   : category == UTF8PROC_CATEGORY_LL ? 2
                                   : category == UTF8PROC_CATEGORY_ND ? 3
                                                                      : 4];
        if (cover->is_null)
            utf8_append(row->text, character);
        for (int units = character > 0xffff ? 2 : 1; units > 0 && !cover->is_null; units--)
            append_slice(row->text, cover->bytes);
    }
    return sql_return_text(row, result);
}

static serac_status resolve_mask(sql_builder *in, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        TRY(sql_require_string(in, call, i, error));
        const value *cover = i ? sql_known_argument(call, i) : NULL;
        if (cover && (character_count(cover->bytes) != 1 || cover->bytes.size > 3))
            return fail(error, SERAC_INVALID, "argument %zu of mask must be one character or NULL", i + 1);
    }
    return SERAC_OK;
}

/* ---- Single characters. */

static serac_status first_character(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(args[0].bytes.size ? character_read(args[0].bytes, &(size_t){0}) : 0);
    return SERAC_OK;
}

static serac_status latin_character(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    if (args[0].integer >= 0)
        utf8_append(row->text, (uint8_t)args[0].integer);
    return sql_return_text(row, result);
}

const sql_function sql_string_functions[] = {
    {"concat", "any...", .kernel = concatenate, .resolve = resolve_concat},
    {"concat_ws", "string, string/array<string>... -> string", .kernel = concat_with_separator,
     .flags = SQL_SEES_NULLS},
    {"elt", "int, any, any...", .kernel = choose, .resolve = resolve_choose, .flags = SQL_SEES_NULLS},
    {"repeat", "string, int -> string", .kernel = repeat},
    {"space", "int", .expansion = "repeat(' ', _1)"},
    {"replace", "string, string, string = '' -> string", "replace($1, $2, $3)", replace},
    {"quote", "string -> string", .kernel = quote},
    {"translate", "string, string, string -> string", .kernel = translate},
    {"reverse", "string -> string | array", .kernel = reverse, .resolve = resolve_reverse},
    {"mask",
     "str: any, upperChar: const any = 'X', lowerChar: const any = 'x', digitChar: const any = 'n', "
     "otherChar: const any = NULL -> string",
     .kernel = mask, .resolve = resolve_mask, .flags = SQL_SEES_NULLS},
    {"ascii", "string -> int", .kernel = first_character},
    {"chr char", "bigint -> string", .kernel = latin_character},
    {0},
};
