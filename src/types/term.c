/* Parsing, binding and printing partition and sort terms. */
#include "types/term.h"

#include "base/text.h"
#include "types/schema_json.h"

typedef struct term_parser {
    arena *arena;
    slice text;
    size_t at;
} term_parser;

/* The next byte after any spaces, or 0 at the end. */
static uint8_t peek(term_parser *in)
{
    while (in->at < in->text.size && in->text.data[in->at] <= ' ')
        in->at++;
    return in->at < in->text.size ? in->text.data[in->at] : 0;
}

static bool accept(term_parser *in, char symbol)
{
    bool found = peek(in) == (uint8_t)symbol;
    in->at += found;
    return found;
}

static slice peek_word(term_parser *in)
{
    peek(in);
    size_t end = in->at;
    while (end < in->text.size && text_is_word_byte(in->text.data[end]))
        end++;
    return end > in->at ? slice_of(in->text.data + in->at, end - in->at) : slice_from_string("");
}

static bool accept_word(term_parser *in, const char *word)
{
    bool found = text_is_word(peek_word(in), word);
    in->at += found ? strlen(word) : 0;
    return found;
}

static bool accept_number(term_parser *in, int64_t *number)
{
    slice word = peek_word(in);
    bool found = text_to_integer(word, number);
    in->at += found ? word.size : 0;
    return found;
}

static serac_status expected(term_parser *in, const char *what, serac_error *error)
{
    if (!peek(in))
        return fail(error, SERAC_INVALID, "expected %s at the end of \"%.*s\"", what, SLICE_ARGS(in->text));
    return fail(error, SERAC_INVALID, "expected %s at character %zu of \"%.*s\"", what, in->at + 1,
                SLICE_ARGS(in->text));
}

/* Appends one name, bare or quoted. Inside quotes, a doubled quote stands for itself. */
static bool read_part(term_parser *in, buffer *out)
{
    uint8_t quote = peek(in);
    if (quote != '`' && quote != '"') {
        slice word = peek_word(in);
        buffer_append(out, word.data, word.size);
        in->at += word.size;
        return word.size > 0;
    }
    for (in->at++; in->at < in->text.size; in->at++) {
        if (in->text.data[in->at] == quote && (++in->at == in->text.size || in->text.data[in->at] != quote))
            return true;
        buffer_append_byte(out, in->text.data[in->at]);
    }
    return false;
}

static serac_status read_path(term_parser *in, const char **path, serac_error *error)
{
    buffer text = {0};
    bool whole = read_part(in, &text);
    while (whole && accept(in, '.')) {
        buffer_append_byte(&text, '.');
        whole = read_part(in, &text);
    }
    TRY_ALLOC(*path = buffer_finish(&text, in->arena), error);
    return whole ? SERAC_OK : expected(in, "a column name", error);
}

static serac_status read_arguments(term_parser *in, term *result, serac_error *error)
{
    if (!transform_has_parameter(result->transform.kind))
        return read_path(in, &result->column, error);
    int64_t number = 0;
    bool number_first = accept_number(in, &number);
    if (number_first && !accept(in, ','))
        return expected(in, "a comma and a column", error);
    TRY(read_path(in, &result->column, error));
    if (!number_first && !(accept(in, ',') && accept_number(in, &number)))
        return expected(in, "a comma and a positive number", error);
    if (number < 1 || number > INT32_MAX)
        return fail(error, SERAC_INVALID, "%s of %s needs a number from 1 to %d",
                    transform_kind_name(result->transform.kind), result->column, INT32_MAX);
    result->transform.parameter = (int32_t)number;
    return SERAC_OK;
}

static serac_status read_term(term_parser *in, term *result, serac_error *error)
{
    TRY(read_path(in, &result->column, error));
    if (!accept(in, '('))
        return SERAC_OK;
    const char *dot = strrchr(result->column, '.'); /* as in system.bucket */
    result->transform.kind = transform_kind_from_sql(slice_from_string(dot ? dot + 1 : result->column));
    if (result->transform.kind == TRANSFORM_UNKNOWN)
        return fail(error, SERAC_INVALID,
                    "no transform named %s; there are identity, bucket, truncate, year, month, day and hour",
                    result->column);
    TRY(read_arguments(in, result, error));
    return accept(in, ')') ? SERAC_OK : expected(in, "a closing parenthesis", error);
}

static serac_status read_alias(term_parser *in, term *result, serac_error *error)
{
    return accept_word(in, "as") ? read_path(in, &result->name, error) : SERAC_OK;
}

static serac_status read_direction(term_parser *in, term *result, serac_error *error)
{
    result->descending = !accept_word(in, "asc") && accept_word(in, "desc");
    result->nulls_first = !result->descending;
    if (!accept_word(in, "nulls"))
        return SERAC_OK;
    result->nulls_first = accept_word(in, "first");
    return result->nulls_first || accept_word(in, "last") ? SERAC_OK : expected(in, "FIRST or LAST", error);
}

static serac_status read_list(term_parser *in, serac_status (*read_tail)(term_parser *, term *, serac_error *),
                              term_list *terms, serac_error *error)
{
    bool enclosed = accept(in, '(');
    for (bool more = peek(in) && peek(in) != ')'; more; more = accept(in, ',')) {
        term next = {0};
        TRY(read_term(in, &next, error));
        TRY(read_tail(in, &next, error));
        TRY_ALLOC(list_push(in->arena, terms, next), error);
    }
    if (enclosed && !accept(in, ')'))
        return expected(in, "a comma or a closing parenthesis", error);
    return peek(in) ? expected(in, "a comma", error) : SERAC_OK;
}

serac_status terms_parse_partition(arena *arena, slice text, term_list *terms, serac_error *error)
{
    *terms = (term_list){0};
    return read_list(&(term_parser){arena, text}, read_alias, terms, error);
}

serac_status terms_parse_sort(arena *arena, slice text, term_list *terms, serac_error *error)
{
    *terms = (term_list){0};
    return read_list(&(term_parser){arena, text}, read_direction, terms, error);
}

serac_status term_check_source(transform function, const schema_column *source, serac_error *error)
{
    if (source->repeated)
        return fail(error, SERAC_INVALID, "cannot partition or sort by %s: it is inside a list or a map", source->path);
    if (!transform_accepts(function, source->field->type))
        return fail(error, SERAC_INVALID, "the transform %s does not apply to %s, which is of type %s",
                    transform_text(function).text, source->path, type_text(source->field->type).text);
    return SERAC_OK;
}

serac_status term_bind(const term *unbound, const schema *schema, const schema_column **source, serac_error *error)
{
    TRY(schema_resolve(schema, unbound->column, source, error));
    return term_check_source(unbound->transform, *source, error);
}

static void append_path(buffer *out, const schema_column *column)
{
    if (column->parent) {
        append_path(out, column->parent);
        buffer_append_byte(out, '.');
    }
    const char *name = column->field->name;
    bool bare = *name && !text_is_digit((uint8_t)*name);
    for (const char *at = name; *at; at++)
        bare = bare && text_is_word_byte((uint8_t)*at);
    if (bare)
        buffer_append_string(out, name);
    else
        text_append_quoted(out, slice_from_string(name), '`');
}

void term_append_text(buffer *out, transform function, const schema *schema, int32_t source_id)
{
    if (function.kind != TRANSFORM_IDENTITY)
        buffer_printf(out, "%s(", function.unknown_name ? function.unknown_name : transform_kind_name(function.kind));
    if (transform_has_parameter(function.kind))
        buffer_printf(out, "%d, ", function.parameter);
    const schema_column *source = schema_find_id(schema, source_id);
    if (source)
        append_path(out, source);
    else
        buffer_printf(out, "#%d", source_id);
    if (function.kind != TRANSFORM_IDENTITY)
        buffer_append_byte(out, ')');
}

serac_status term_from_json(arena *arena, const json_t *json, transform *function, int32_t *source_id,
                            serac_error *error)
{
    const char *text;
    json_t *sources = NULL;
    TRY(json_get_string(json, "transform", JSON_REQUIRED, NULL, &text, error));
    TRY(json_get_array(json, "source-ids", JSON_OPTIONAL, &sources, error));
    if (json_array_size(sources) == 0) {
        TRY(json_get_int32(json, "source-id", JSON_REQUIRED, source_id, error));
        return transform_parse(arena, text, function, error);
    }
    const int32_t *ids;
    TRY(field_ids_from_json(arena, sources, &ids, error));
    *source_id = ids[0];
    if (json_array_size(sources) == 1)
        return transform_parse(arena, text, function, error);
    /* No transform that serac knows takes several columns. */
    *function = (transform){TRANSFORM_UNKNOWN, .unknown_name = arena_strdup(arena, text)};
    TRY_ALLOC(function->unknown_name, error);
    return SERAC_OK;
}
