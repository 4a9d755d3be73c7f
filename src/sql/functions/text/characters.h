/* The characters of a string, for the functions on text. A string is usually UTF-8, but one cast from binary may not
 * be, so nothing here reads past the end of malformed text. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_CHARACTERS_H
#define SERAC_SQL_FUNCTIONS_TEXT_CHARACTERS_H

#include "base/text.h"
#include "sql/analyze/types.h"

#define REPLACEMENT_CHARACTER 0xfffd
#define NOT_FOUND SIZE_MAX

static inline slice text_between(slice text, size_t start, size_t end)
{
    return start < end ? slice_of(text.data + start, end - start) : slice_of("", 0);
}

static inline slice text_from(slice text, size_t start)
{
    return text_between(text, start, text.size);
}

static inline void append_slice(buffer *out, slice text)
{
    buffer_append(out, text.data, text.size);
}

static inline bool is_ascii_letter(uint32_t character)
{
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

/* Whether `byte` is one of `bytes`, whose closing zero does not count. */
static inline bool is_one_of(uint32_t byte, const char *bytes)
{
    return byte > 0 && byte < 0x80 && strchr(bytes, (int)byte);
}

size_t character_count(slice text);
/* Where the character that starts at `at` ends. */
size_t character_end(slice text, size_t at);
/* Reads the character at `*at` and steps over it. A malformed sequence gives REPLACEMENT_CHARACTER. */
uint32_t character_read(slice text, size_t *at);
/* The character of `to` that stands where `from` first has `character`, or `character` itself if `from` lacks it. The
 * result is empty when that counterpart is missing or is the zero character. */
slice character_translated(slice character, slice from, slice to);
/* Java's Character.isWhitespace(). */
bool character_is_whitespace(uint32_t character);
/* The value of a decimal digit of any script, or -1. */
int character_digit(uint32_t character);
/* The value of a hexadecimal digit, or -1. */
int character_hex_digit(uint32_t character);

/* Java measures a string in UTF-16, where a character past U+FFFF counts twice. */
size_t utf16_length(slice text);
slice utf16_prefix(slice text, size_t length);

void append_upper_case(buffer *out, slice text);

bool text_is_ascii(slice text);
/* The first place at or after `start` where `text` has `part`, or NOT_FOUND. */
size_t text_find(slice text, slice part, size_t start);
/* contains() of a column and a constant that is not empty. */
sql_batch_kernel text_column_contains;
/* Without the spaces and control characters at either end, as Java's String.trim() gives it. */
slice text_trimmed(slice text);
/* Replaces each malformed sequence by REPLACEMENT_CHARACTER, as Java does when it decodes UTF-8. */
serac_status text_make_valid(arena *arena, slice *text, serac_error *error);
void append_repeated(buffer *out, uint8_t byte, size_t count);

/* Ends a kernel whose result is a list, or a map of keys and values in turn. */
typedef LIST(value) value_list;

static inline serac_status sql_return_list(const value_list *items, value *result)
{
    *result = VALUE_NESTED(items->items, items->count);
    return SERAC_OK;
}

/* Fails with `failure` when the items of a map have a string key twice. */
serac_status sql_check_distinct_keys(const value_list *items, serac_status failure, serac_error *error);

/* The value of an argument that is a constant and not null, or NULL. */
static inline const value *sql_known_argument(const sql_expr *call, size_t index)
{
    const sql_expr *argument = call->args[index];
    return argument->kind == EXPR_CONSTANT && !argument->constant.is_null ? &argument->constant : NULL;
}

/* Fails unless an argument is a string or NULL, for the functions to whose arguments Spark applies no casts. */
serac_status sql_require_string(const sql_builder *in, const sql_expr *call, size_t index, serac_error *error);
/* Moves what the row's text holds from `start` into its arena, for a kernel that appends it again in another form. */
serac_status sql_take_text(const sql_row *row, size_t start, slice *text, serac_error *error);
/* Fails when a result of `size` bytes is more than one value can hold. */
serac_status sql_check_text_size(const sql_row *row, uint128 size, serac_error *error);

#endif
