#include "sql/functions/text/characters.h"

#include <utf8proc.h>

#include "base/hash_map.h"
#include "base/limits.h"

static bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t character_count(slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !is_continuation(text.data[i]);
    return count;
}

size_t character_end(slice text, size_t at)
{
    for (at++; at < text.size && is_continuation(text.data[at]);)
        at++;
    return at;
}

/* A malformed sequence is the longest start of a valid one, or else one byte. A whole surrogate is one sequence too. */
uint32_t character_read(slice text, size_t *at)
{
    uint8_t first = text.data[(*at)++];
    if (first < 0x80)
        return first;
    if (first < 0xc2 || first > 0xf4)
        return REPLACEMENT_CHARACTER;
    int following = 1 + (first >= 0xe0) + (first >= 0xf0);
    uint8_t least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t most = first == 0xf4 ? 0x8f : 0xbf;
    uint32_t character = first & (0x3fU >> following);
    for (; following > 0; following--, least = 0x80, most = 0xbf) {
        if (*at == text.size || text.data[*at] < least || text.data[*at] > most)
            return REPLACEMENT_CHARACTER;
        character = character << 6 | (text.data[(*at)++] & 0x3fU);
    }
    return character >= 0xd800 && character <= 0xdfff ? REPLACEMENT_CHARACTER : character;
}

slice character_translated(slice character, slice from, slice to)
{
    size_t found = text_find(from, character, 0);
    if (found == NOT_FOUND)
        return character;
    slice rest = text_from(to, utf8_prefix(to, character_count(text_between(from, 0, found))).size);
    return utf8_prefix(rest, rest.size && rest.data[0] != 0);
}

bool character_is_whitespace(uint32_t character)
{
    if (character < 0x80)
        return (character >= '\t' && character <= '\r') || (character >= 0x1c && character <= ' ');
    utf8proc_category_t category = utf8proc_category((int32_t)character);
    bool never_breaks = character == 0xa0 || character == 0x2007 || character == 0x202f;
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP && !never_breaks;
}

/* Unicode keeps each script's digits in a run from zero to nine. */
int character_digit(uint32_t character)
{
    if (character < 0x80)
        return text_is_digit((int)character) ? (int)character - '0' : -1;
    int run = 0;
    while (utf8proc_category((int32_t)character - run) == UTF8PROC_CATEGORY_ND)
        run++;
    return run ? (run - 1) % 10 : -1;
}

int character_hex_digit(uint32_t character)
{
    if (character >= '0' && character <= '9')
        return (int)character - '0';
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'f' ? (int)(character | 0x20) - 'a' + 10 : -1;
}

size_t utf16_length(slice text)
{
    size_t length = character_count(text);
    for (size_t i = 0; i < text.size; i++)
        length += text.data[i] >= 0xf0;
    return length;
}

slice utf16_prefix(slice text, size_t length)
{
    size_t end = 0;
    for (; end < text.size && length > (text.data[end] >= 0xf0); end = character_end(text, end))
        length -= 1 + (text.data[end] >= 0xf0);
    return text_between(text, 0, end);
}

bool text_is_ascii(slice text)
{
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= text.data[i];
    return all < 0x80;
}

size_t text_find(slice text, slice part, size_t start)
{
    if (start > text.size || part.size > text.size - start)
        return NOT_FOUND;
    if (part.size == 0)
        return start;
    const uint8_t *found = memmem(text.data + start, text.size - start, part.data, part.size);
    return found ? (size_t)(found - text.data) : NOT_FOUND;
}

slice text_trimmed(slice text)
{
    size_t start = 0;
    size_t end = text.size;
    while (start < end && text.data[start] <= ' ')
        start++;
    while (start < end && text.data[end - 1] <= ' ')
        end--;
    return text_between(text, start, end);
}

serac_status text_make_valid(arena *arena, slice *text, serac_error *error)
{
    if (utf8_is_valid(*text))
        return SERAC_OK;
    buffer out = {0};
    for (size_t at = 0; at < text->size;)
        utf8_append(&out, character_read(*text, &at));
    size_t size = out.size;
    const char *valid = buffer_finish(&out, arena);
    TRY_ALLOC(valid, error);
    *text = slice_of(valid, size);
    return SERAC_OK;
}

void append_repeated(buffer *out, uint8_t byte, size_t count)
{
    void *end = buffer_extend(out, count);
    if (end)
        memset(end, byte, count);
}

serac_status sql_check_distinct_keys(const value_list *items, serac_status failure, serac_error *error)
{
    hash_map keys = {0};
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < items->count && status == SERAC_OK; i += 2) {
        bool is_new;
        if (!hash_map_insert(&keys, items->items[i].bytes, &is_new))
            status = fail_no_memory(error);
        else if (!is_new)
            status = fail(error, failure, "the map has the key '%.*s' twice", SLICE_ARGS(items->items[i].bytes));
    }
    hash_map_free(&keys);
    return status;
}

serac_status sql_require_string(const sql_builder *in, const sql_expr *call, size_t index, serac_error *error)
{
    const data_type *type = call->args[index]->type;
    if (type->kind == TYPE_STRING || type->kind == TYPE_UNKNOWN)
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "argument %zu of %s must be a STRING, not %s", index + 1, in->called,
                sql_type_text(type).text);
}

serac_status sql_take_text(const sql_row *row, size_t start, slice *text, serac_error *error)
{
    *text = text_from(buffer_slice(row->text), start);
    TRY_ALLOC(text->data = arena_copy(row->arena, text->data, text->size), error);
    row->text->size = start;
    return SERAC_OK;
}

serac_status sql_check_text_size(const sql_row *row, uint128 size, serac_error *error)
{
    if (size <= LIMIT_BLOCK_BYTES)
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "the result of %s would be larger than 2 GB", row->call->name);
}
