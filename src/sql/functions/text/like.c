/* LIKE and its kin. A constant pattern becomes the simplest of DuckDB's own tests, which scans can prune by. */
#include "sql/functions/text/characters.h"

static slice escape_of(const sql_expr *call)
{
    return call->count > 2 ? call->args[2]->constant.bytes : slice_from_string("\\");
}

/* Takes the next element of a checked pattern, and gives '%', '_', or 0 for the character in `*literal`. */
static char next_element(slice pattern, slice escape, size_t *at, slice *literal)
{
    bool is_escaped = slice_starts_with(text_from(pattern, *at), escape);
    size_t start = *at + (is_escaped ? escape.size : 0);
    *at = character_end(pattern, start);
    *literal = text_between(pattern, start, *at);
    return !is_escaped && is_one_of(literal->data[0], "%_") ? (char)literal->data[0] : '\0';
}

static bool is_well_escaped(slice pattern, slice escape)
{
    for (size_t at = 0; at < pattern.size; at = character_end(pattern, at)) {
        if (!slice_starts_with(text_from(pattern, at), escape))
            continue;
        at += escape.size;
        if (at == pattern.size ||
            !(is_one_of(pattern.data[at], "%_") || slice_starts_with(text_from(pattern, at), escape)))
            return false;
    }
    return true;
}

/* Only the latest % is ever tried again, so the work is at most the product of the two lengths. */
static bool matches(slice text, slice pattern, slice escape)
{
    size_t retry_pattern = NOT_FOUND;
    size_t retry_text = 0;
    for (size_t in_text = 0, in_pattern = 0; in_text < text.size || in_pattern < pattern.size;) {
        slice literal = {0};
        int element = in_pattern < pattern.size ? next_element(pattern, escape, &in_pattern, &literal) : -1;
        if (element == '%') {
            retry_pattern = in_pattern;
            retry_text = in_text;
        } else if (element == '_' && in_text < text.size) {
            in_text = character_end(text, in_text);
        } else if (element == 0 && slice_starts_with(text_from(text, in_text), literal)) {
            in_text += literal.size;
        } else if (retry_pattern != NOT_FOUND && retry_text < text.size) {
            in_pattern = retry_pattern;
            in_text = retry_text = character_end(text, retry_text);
        } else {
            return false;
        }
    }
    return true;
}

static serac_status like(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice escape = escape_of(row->call);
    if (!is_well_escaped(args[1].bytes, escape))
        return fail(error, SERAC_INVALID,
                    "in the LIKE pattern '%.*s', the escape character %.*s must be followed by %%, _ or itself",
                    SLICE_ARGS(args[1].bytes), SLICE_ARGS(escape));
    *result = VALUE_INTEGER(matches(args[0].bytes, args[1].bytes, escape));
    return SERAC_OK;
}

/* Gives the function that tests for a pattern whose only wildcards are a % at either end, or NULL. */
static const char *simpler_function(slice pattern, slice escape, buffer *fixed)
{
    bool open_start = false;
    bool open_end = false;
    for (size_t at = 0; at < pattern.size;) {
        slice literal;
        char element = next_element(pattern, escape, &at, &literal);
        if (element == '_' || (!element && open_end))
            return NULL;
        if (!element)
            append_slice(fixed, literal);
        else
            *(fixed->size ? &open_end : &open_start) = true;
    }
    return open_start ? (open_end ? "contains" : "endswith") : (open_end ? "startswith" : "=");
}

static serac_status check_escape(const sql_expr *call, serac_error *error)
{
    const value *escape = call->count > 2 ? sql_known_argument(call, 2) : NULL;
    if (call->count > 2 && (!escape || character_count(escape->bytes) != 1 || escape->bytes.size > 3))
        return fail(error, SERAC_INVALID, "the escape of LIKE must be one character");
    return SERAC_OK;
}

static serac_status resolve_like(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(check_escape(call, error));
    slice escape = escape_of(call);
    if (!slice_equal(escape, slice_from_string("\\")))
        call->spelling.pattern = "$1 LIKE $2 ESCAPE '$3'";
    const value *pattern = sql_known_argument(call, 1);
    if (!pattern || !is_well_escaped(pattern->bytes, escape))
        return SERAC_OK;

    buffer fixed = {0};
    const char *name = simpler_function(pattern->bytes, escape, &fixed);
    size_t size = fixed.size;
    const char *bytes = buffer_finish(&fixed, in->arena);
    TRY_ALLOC(bytes, error);
    if (!name) {
        if (text_find(pattern->bytes, escape, 0) == NOT_FOUND)
            call->duckdb = "$1 LIKE $2";
        return SERAC_OK;
    }
    const sql_expr *simpler;
    TRY(sql_constant(in, type_of(TYPE_STRING), VALUE_BYTES(slice_of(bytes, size)), &simpler, error));
    TRY(SQL_CALL(in, name, &simpler, error, call->args[0], simpler));
    return sql_become(call, simpler);
}

static serac_status resolve_ilike(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *args[] = {NULL, NULL, call->args[call->count - 1]};
    for (size_t i = 0; i < 2; i++)
        TRY(SQL_CALL(in, "lower", &args[i], error, call->args[i]));
    const sql_expr *lowered;
    TRY(sql_call(in, "like", args, call->count, &lowered, error));
    return sql_become(call, lowered);
}

enum {
    EVERY_PATTERN = 1,
    NEGATED = 2,
};

static serac_status resolve_many_patterns(sql_builder *in, sql_expr *call, serac_error *error)
{
    size_t count = call->count - 1;
    const sql_expr **tests = arena_new(in->arena, const sql_expr *, count);
    TRY_ALLOC(tests, error);
    bool are_literals = true;
    for (size_t i = 0; i < count; i++) {
        const sql_expr *pattern = call->args[i + 1];
        are_literals &= pattern->kind == EXPR_CONSTANT && pattern->type->kind == TYPE_STRING;
        TRY(SQL_CALL(in, "like", &tests[i], error, call->args[0], pattern));
        if (call->option & NEGATED)
            TRY(SQL_CALL(in, "not", &tests[i], error, tests[i]));
    }
    const sql_expr *whole = tests[0];
    if (count > 1)
        TRY(sql_call(in, call->option & EVERY_PATTERN ? "and" : "or", tests, count, &whole, error));
    if (!are_literals)
        call->spelling = whole->spelling;
    return sql_become(call, whole);
}

#define MANY_PATTERNS(name, how)                                                                                       \
    {                                                                                                                  \
        name, "any, any, any...", .resolve = resolve_many_patterns, .flags = SQL_INTERNAL, .option = (how),            \
                                  .spelling = name "($1)"                                                              \
    }

const sql_function sql_like_functions[] = {
    {"like", "string, string, const string? -> boolean", .kernel = like, .resolve = resolve_like,
     .spelling = "$1 LIKE $2"},
    {"ilike", "string, string, const string? -> boolean", .resolve = resolve_ilike, .spelling = "ilike($1, $2)"},
    MANY_PATTERNS("likeany", 0),
    MANY_PATTERNS("likeall", EVERY_PATTERN),
    MANY_PATTERNS("notlikeany", NEGATED),
    MANY_PATTERNS("notlikeall", NEGATED | EVERY_PATTERN),
    {0},
};
