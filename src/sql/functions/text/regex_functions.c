/* The functions that take a regular expression. */
#include "sql/functions/text/characters.h"
#include "sql/functions/text/regex.h"

static serac_status find_first(const sql_row *row, const value *args, regex_search *search, serac_error *error)
{
    TRY(regex_start(row, 1, args[1].bytes, args[0].bytes, search, error));
    return regex_find(search, error);
}

static serac_status rlike(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    TRY(find_first(row, args, &search, error));
    *result = VALUE_INTEGER(search.is_found);
    return SERAC_OK;
}

static serac_status count_matches(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    TRY(find_first(row, args, &search, error));
    for (*result = VALUE_INTEGER(0); search.is_found; result->integer++)
        TRY(regex_find(&search, error));
    return SERAC_OK;
}

/* Spark takes a group's number here, and ignores it. */
static serac_status match_position(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    TRY(find_first(row, args, &search, error));
    *result =
        VALUE_INTEGER(search.is_found ? (int64_t)character_count(text_between(search.text, 0, search.start)) + 1 : 0);
    return SERAC_OK;
}

static serac_status first_match(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    TRY(find_first(row, args, &search, error));
    if (search.is_found && search.end > search.start)
        *result = VALUE_BYTES(regex_group(&search, 0));
    return SERAC_OK;
}

static serac_status get_group(const regex_search *search, int64_t group, slice *text, serac_error *error)
{
    size_t count = regex_groups(search)->count;
    if (group < 0 || (uint64_t)group > count)
        return fail(error, SERAC_INVALID, "the regular expression has no group %" PRId64 ": its last is %zu", group,
                    count);
    *text = regex_group(search, (size_t)group);
    return SERAC_OK;
}

static serac_status extract(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    TRY(find_first(row, args, &search, error));
    *result = value_from_string("");
    return search.is_found ? get_group(&search, args[2].integer, &result->bytes, error) : SERAC_OK;
}

static serac_status extract_all(const sql_row *row, const value *args, value *result, serac_error *error)
{
    regex_search search;
    value_list matches = {0};
    TRY(find_first(row, args, &search, error));
    while (search.is_found) {
        slice text;
        TRY(get_group(&search, args[2].integer, &text, error));
        TRY_ALLOC(list_push(row->arena, &matches, VALUE_BYTES(text)), error);
        TRY(regex_find(&search, error));
    }
    return sql_return_list(&matches, result);
}

/* ---- Replacing. */

/* Reads what follows a dollar: {name}, or as many digits as still give the number of a group. */
static serac_status read_group(const string_list *groups, slice replacement, size_t *at, int64_t *group,
                               serac_error *error)
{
    slice rest = text_from(replacement, *at);
    if (rest.size && text_is_digit(rest.data[0])) {
        *group = replacement.data[(*at)++] - '0';
        while (*at < replacement.size && text_is_digit(replacement.data[*at]) &&
               *group * 10 + replacement.data[*at] - '0' <= (int64_t)groups->count)
            *group = *group * 10 + replacement.data[(*at)++] - '0';
        return SERAC_OK;
    }
    size_t end = rest.size && rest.data[0] == '{' ? text_find(rest, slice_from_string("}"), 0) : NOT_FOUND;
    for (size_t i = 0; i < groups->count && end != NOT_FOUND; i++) {
        if (groups->items[i] && slice_equal(text_between(rest, 1, end), slice_from_string(groups->items[i]))) {
            *group = (int64_t)i + 1;
            *at += end + 1;
            return SERAC_OK;
        }
    }
    return fail(error, SERAC_INVALID, "a $ in the replacement '%.*s' names no group; write \\$ for a dollar sign",
                SLICE_ARGS(replacement));
}

static serac_status append_replacement(buffer *out, const regex_search *search, slice replacement, serac_error *error)
{
    for (size_t at = 0; at < replacement.size;) {
        uint8_t byte = replacement.data[at++];
        if (byte == '$') {
            int64_t group;
            slice text;
            TRY(read_group(regex_groups(search), replacement, &at, &group, error));
            TRY(get_group(search, group, &text, error));
            append_slice(out, text);
        } else if (byte == '\\' && at == replacement.size) {
            return fail(error, SERAC_INVALID, "the replacement '%.*s' ends with a backslash", SLICE_ARGS(replacement));
        } else {
            buffer_append_byte(out, byte == '\\' ? replacement.data[at++] : byte);
        }
    }
    return SERAC_OK;
}

static serac_status replace_matches(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice skipped = utf8_prefix(args[0].bytes, (size_t)args[3].integer - 1);
    regex_search search;
    TRY(regex_start(row, 1, args[1].bytes, text_from(args[0].bytes, skipped.size), &search, error));
    if (args[3].integer == 1 || search.text.size)
        TRY(regex_find(&search, error));
    append_slice(row->text, skipped);
    size_t copied = 0;
    while (search.is_found) {
        append_slice(row->text, text_between(search.text, copied, search.start));
        TRY(append_replacement(row->text, &search, args[2].bytes, error));
        TRY(sql_check_text_size(row, row->text->size, error));
        copied = search.end;
        TRY(regex_find(&search, error));
    }
    append_slice(row->text, text_from(search.text, copied));
    return sql_return_text(row, result);
}

static serac_status resolve_replace(sql_builder *in, sql_expr *call, serac_error *error)
{
    const value *position = sql_known_argument(call, 3);
    if (position && position->integer < 1)
        return fail(error, SERAC_INVALID, "the position of regexp_replace must be 1 or more");
    return sql_keeps_compiled(in, call, error);
}

/* ---- Splitting. */

/* Adds at most `limit` parts, if that is positive. An empty pattern parts the characters. */
static serac_status add_parts(const sql_row *row, const value *args, size_t position, slice text, int64_t limit,
                              value_list *parts, serac_error *error)
{
    regex_search search;
    TRY(regex_start(row, position, args[position].bytes, text, &search, error));
    size_t start = 0;
    while (limit != 1) {
        TRY(regex_find(&search, error));
        if (!search.is_found || (args[position].bytes.size == 0 && search.end == search.text.size))
            break;
        if (search.end == 0)
            continue;
        TRY_ALLOC(list_push(row->arena, parts, VALUE_BYTES(text_between(search.text, start, search.start))), error);
        start = search.end;
        limit--;
    }
    TRY_ALLOC(list_push(row->arena, parts, VALUE_BYTES(text_from(search.text, start))), error);
    return SERAC_OK;
}

static serac_status split(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value_list parts = {0};
    TRY(add_parts(row, args, 1, args[0].bytes, args[2].integer, &parts, error));
    return sql_return_list(&parts, result);
}

static serac_status split_to_map(const sql_row *row, const value *args, value *result, serac_error *error)
{
    value_list pairs = {0};
    value_list items = {0};
    TRY(add_parts(row, args, 1, args[0].bytes, -1, &pairs, error));
    for (size_t i = 0; i < pairs.count; i++) {
        TRY(add_parts(row, args, 2, pairs.items[i].bytes, 2, &items, error));
        TRY_ALLOC(items.count % 2 == 0 || list_push(row->arena, &items, VALUE_NULL), error);
    }
    TRY(sql_check_distinct_keys(&items, SERAC_INVALID, error));
    return sql_return_list(&items, result);
}

static serac_status resolve_split_to_map(sql_builder *in, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < call->count; i++)
        TRY(sql_require_string(in, call, i, error));
    TRY_ALLOC(call->type = sql_type_map(in->arena, type_of(TYPE_STRING), type_of(TYPE_STRING)), error);
    return sql_keeps_compiled(in, call, error);
}

#define TESTS(name, shown)                                                                                             \
    {                                                                                                                  \
        name, "string, string -> boolean", .kernel = rlike, .resolve = sql_keeps_compiled, .spelling = shown "($*)"    \
    }

const sql_function sql_regex_functions[] = {
    TESTS("rlike", "RLIKE"),
    TESTS("regexp", "REGEXP"),
    TESTS("regexp_like", "REGEXP_LIKE"),
    {"regexp_count", "string, string -> int", .kernel = count_matches, .resolve = sql_keeps_compiled},
    {"regexp_instr", "string, string, int = 0 -> int", .kernel = match_position, .resolve = sql_keeps_compiled},
    {"regexp_substr", "string, string -> string", .kernel = first_match, .resolve = sql_keeps_compiled},
    {"regexp_extract", "string, string, int = 1 -> string", .kernel = extract, .resolve = sql_keeps_compiled},
    {"regexp_extract_all", "string, string, int = 1 -> array<string>", .kernel = extract_all,
     .resolve = sql_keeps_compiled},
    {"regexp_replace", "string, string, string, const int = 1 -> string", .kernel = replace_matches,
     .resolve = resolve_replace},
    {"split", "string, string, int = -1 -> array<string>", .kernel = split, .resolve = sql_keeps_compiled},
    {"str_to_map", "any, any = ',', any = ':'", .kernel = split_to_map, .resolve = resolve_split_to_map},
    {0},
};
