/* A recursive descent over the grammar that expr/text.h describes. Builders give NULL when memory runs out, and that is
 * checked once, at the end. */
#include "arrow/value_text.h"
#include "base/limits.h"
#include "base/text.h"
#include "expr/literal.h"
#include "expr/scanner.h"

typedef struct parser {
    scanner in;
    arena *arena;
    size_t depth;
} parser;

static const struct {
    const char *word;
    type_kind kind;
} typed_strings[] = {
    {"date", TYPE_DATE},
    {"time", TYPE_TIME},
    {"timestamp", TYPE_TIMESTAMPTZ},
    {"timestamptz", TYPE_TIMESTAMPTZ},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"timestamp_ns", TYPE_TIMESTAMP_NS},
    {"uuid", TYPE_UUID},
    {"x", TYPE_BINARY},
};

static const struct {
    const char *symbol;
    expression_kind kind;
} comparisons[] = {
    {"=", EXPRESSION_EQ}, {"==", EXPRESSION_EQ},    {"!=", EXPRESSION_NOT_EQ}, {"<>", EXPRESSION_NOT_EQ},
    {"<", EXPRESSION_LT}, {"<=", EXPRESSION_LT_EQ}, {">", EXPRESSION_GT},      {">=", EXPRESSION_GT_EQ},
};

static serac_status expect(parser *state, const char *spelling, serac_error *error)
{
    return scanner_accept(&state->in, spelling) ? SERAC_OK : scanner_fail(&state->in, spelling, error);
}

static scanner peek(const parser *state)
{
    scanner ahead = state->in;
    scanner_advance(&ahead);
    return ahead;
}

/* ---- Literals. */

/* The type of the keyword that stands before a string, or NULL. */
static const data_type *typed_string_ahead(const parser *state)
{
    for (size_t i = 0; i < COUNT_OF(typed_strings); i++) {
        if (scanner_is(&state->in, typed_strings[i].word) && peek(state).kind == LEXEME_STRING)
            return type_of(typed_strings[i].kind);
    }
    return NULL;
}

static bool at_literal(const parser *state)
{
    const scanner *in = &state->in;
    return in->kind == LEXEME_STRING || in->kind == LEXEME_NUMBER || scanner_is(in, "-") || scanner_is(in, "+") ||
           scanner_is(in, "true") || scanner_is(in, "false") || scanner_is(in, "null") || typed_string_ahead(state);
}

/* Digits with at most one point, as a decimal; false for anything else, and for too many. */
static bool read_decimal(slice text, int128 *unscaled, int32_t *scale)
{
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t fraction = point ? (size_t)(text.data + text.size - point - 1) : 0;
    *scale = (int32_t)fraction;
    *unscaled = 0;
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        if (at == point)
            continue;
        if (*at < '0' || *at > '9' || !decimal_fits(*unscaled, DECIMAL_MAX_PRECISION - 1))
            return false;
        *unscaled = *unscaled * 10 + (*at - '0');
    }
    return fraction <= DECIMAL_MAX_PRECISION;
}

static serac_status parse_number(parser *state, literal *parsed, serac_error *error)
{
    int sign = scanner_is(&state->in, "-") ? -1 : 1;
    if (state->in.kind == LEXEME_SYMBOL)
        scanner_advance(&state->in);
    slice text = state->in.token;
    bool is_number = state->in.kind == LEXEME_NUMBER;
    int64_t integer;
    int128 unscaled;
    int32_t scale;
    double real;
    if (is_number && text_to_integer(text, &integer))
        *parsed = (literal){type_of(TYPE_LONG), VALUE_INTEGER(sign * integer)};
    else if (is_number && read_decimal(text, &unscaled, &scale))
        *parsed = (literal){type_decimal(state->arena, DECIMAL_MAX_PRECISION, scale), VALUE_DECIMAL(sign * unscaled)};
    else if (is_number && text_to_real(text, &real))
        *parsed = (literal){type_of(TYPE_DOUBLE), VALUE_REAL(sign * real)};
    else
        return scanner_fail(&state->in, "a number", error);
    TRY_ALLOC(parsed->type, error);
    return SERAC_OK;
}

static serac_status parse_string(parser *state, literal *parsed, serac_error *error)
{
    const data_type *type = typed_string_ahead(state);
    if (type)
        scanner_advance(&state->in);
    slice content = scanner_content(&state->in, state->arena);
    TRY_ALLOC(content.data, error);
    *parsed = (literal){type ? type : type_of(TYPE_STRING), VALUE_BYTES(content)};
    if (type && type_is_timestamp(type))
        return literal_read_time(state->arena, content, type, parsed, error);
    return type ? value_parse(state->arena, type, content, &parsed->item, error) : SERAC_OK;
}

static serac_status parse_literal(parser *state, literal *parsed, serac_error *error)
{
    scanner *in = &state->in;
    if (!at_literal(state))
        return scanner_fail(in, "a literal, such as 42 or 'text',", error);
    if (scanner_is(in, "null"))
        *parsed = (literal){type_of(TYPE_UNKNOWN), VALUE_NULL};
    else if (scanner_is(in, "true") || scanner_is(in, "false"))
        *parsed = (literal){type_of(TYPE_BOOLEAN), VALUE_INTEGER(scanner_is(in, "true"))};
    else if (in->kind == LEXEME_NUMBER || in->kind == LEXEME_SYMBOL)
        TRY(parse_number(state, parsed, error));
    else
        TRY(parse_string(state, parsed, error));
    scanner_advance(in);
    return SERAC_OK;
}

/* ---- Predicates. */

static serac_status parse_column(parser *state, string_list *path, serac_error *error)
{
    do {
        if (state->in.kind != LEXEME_WORD && state->in.kind != LEXEME_QUOTED_NAME)
            return scanner_fail(&state->in, "a column", error);
        if (path->count == LIMIT_NESTING)
            return fail(error, SERAC_LIMIT, "a name in the filter has more than %d parts", LIMIT_NESTING);
        const char *name = (const char *)scanner_content(&state->in, state->arena).data;
        TRY_ALLOC(name && list_push(state->arena, path, name), error);
        scanner_advance(&state->in);
    } while (scanner_accept(&state->in, "."));
    return SERAC_OK;
}

/* `operand` is NULL for a test without one. */
static const expression *test(parser *state, expression_kind kind, const string_list *path, const literal *operand)
{
    return expression_on_path(state->arena, kind, path->items, path->count, operand, operand != NULL);
}

static const expression *null_safe_equal(parser *state, const string_list *path, const literal *operand)
{
    if (operand->item.is_null)
        return test(state, EXPRESSION_IS_NULL, path, NULL);
    return expression_and(state->arena, test(state, EXPRESSION_EQ, path, operand),
                          test(state, EXPRESSION_NOT_NULL, path, NULL));
}

static bool accept_comparison(parser *state, expression_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (scanner_accept(&state->in, comparisons[i].symbol)) {
            *kind = comparisons[i].kind;
            return true;
        }
    }
    return false;
}

static serac_status parse_is(parser *state, const string_list *path, const expression **result, serac_error *error)
{
    bool negated = scanner_accept(&state->in, "NOT");
    if (scanner_accept(&state->in, "NAN")) {
        *result = test(state, EXPRESSION_IS_NAN, path, NULL);
    } else {
        if (scanner_accept(&state->in, "DISTINCT")) {
            TRY(expect(state, "FROM", error));
            negated = !negated;
        } else if (!at_literal(state) || state->in.kind != LEXEME_WORD) {
            return scanner_fail(&state->in, "NULL, NAN, TRUE, FALSE or DISTINCT FROM", error);
        }
        literal operand;
        TRY(parse_literal(state, &operand, error));
        *result = null_safe_equal(state, path, &operand);
    }
    if (negated)
        *result = expression_not(state->arena, *result);
    return SERAC_OK;
}

static serac_status parse_in(parser *state, const string_list *path, const expression **result, serac_error *error)
{
    LIST(literal) literals = {0};
    TRY(expect(state, "(", error));
    do {
        literal parsed;
        TRY(parse_literal(state, &parsed, error));
        TRY_ALLOC(list_push(state->arena, &literals, parsed), error);
    } while (scanner_accept(&state->in, ","));
    *result = expression_on_path(state->arena, EXPRESSION_IN, path->items, path->count, literals.items, literals.count);
    return expect(state, ")", error);
}

static serac_status parse_between(parser *state, const string_list *path, const expression **result, serac_error *error)
{
    literal low;
    literal high;
    TRY(parse_literal(state, &low, error));
    TRY(expect(state, "AND", error));
    TRY(parse_literal(state, &high, error));
    *result = expression_and(state->arena, test(state, EXPRESSION_GT_EQ, path, &low),
                             test(state, EXPRESSION_LT_EQ, path, &high));
    return SERAC_OK;
}

/* A backslash makes the next character plain. */
static serac_status parse_like(parser *state, const string_list *path, const expression **result, serac_error *error)
{
    if (state->in.kind != LEXEME_STRING)
        return scanner_fail(&state->in, "a pattern", error);
    slice pattern = scanner_content(&state->in, state->arena);
    uint8_t *plain = arena_alloc(state->arena, pattern.size);
    TRY_ALLOC(pattern.data && plain, error);
    size_t size = 0;
    size_t at = 0;
    for (; at < pattern.size && pattern.data[at] != '%' && pattern.data[at] != '_'; at++) {
        at += pattern.data[at] == '\\';
        if (at == pattern.size)
            return scanner_fail(&state->in, "a character after the pattern's last backslash", error);
        plain[size++] = pattern.data[at];
    }
    if (at + strspn((const char *)pattern.data + at, "%") != pattern.size)
        return scanner_fail(&state->in, "a prefix pattern such as 'abc%', with \\_ for an underscore,", error);
    literal operand = {type_of(TYPE_STRING), VALUE_BYTES(slice_of(plain, size))};
    *result = test(state, at < pattern.size ? EXPRESSION_STARTS_WITH : EXPRESSION_EQ, path, &operand);
    scanner_advance(&state->in);
    return SERAC_OK;
}

static serac_status parse_column_test(parser *state, const expression **result, serac_error *error)
{
    string_list path = {0};
    TRY(parse_column(state, &path, error));
    if (scanner_accept(&state->in, "IS"))
        return parse_is(state, &path, result, error);
    expression_kind kind = EXPRESSION_EQ;
    literal operand = {type_of(TYPE_BOOLEAN), VALUE_INTEGER(true)};
    bool null_safe = scanner_accept(&state->in, "<=>");
    if (null_safe || accept_comparison(state, &kind)) {
        TRY(parse_literal(state, &operand, error));
        *result = null_safe ? null_safe_equal(state, &path, &operand) : test(state, kind, &path, &operand);
        return SERAC_OK;
    }
    bool negated = scanner_accept(&state->in, "NOT");
    if (scanner_accept(&state->in, "IN"))
        TRY(parse_in(state, &path, result, error));
    else if (scanner_accept(&state->in, "BETWEEN"))
        TRY(parse_between(state, &path, result, error));
    else if (scanner_accept(&state->in, "LIKE"))
        TRY(parse_like(state, &path, result, error));
    else if (negated)
        return scanner_fail(&state->in, "IN, BETWEEN or LIKE", error);
    else
        *result = test(state, EXPRESSION_EQ, &path, &operand);
    if (negated)
        *result = expression_not(state->arena, *result);
    return SERAC_OK;
}

static serac_status parse_literal_test(parser *state, const expression **result, serac_error *error)
{
    literal operand;
    TRY(parse_literal(state, &operand, error));
    expression_kind kind;
    if (accept_comparison(state, &kind)) {
        string_list path = {0};
        TRY(parse_column(state, &path, error));
        *result = test(state, expression_kind_mirror(kind), &path, &operand);
        return SERAC_OK;
    }
    if (operand.type->kind != TYPE_BOOLEAN)
        return scanner_fail(&state->in, "a comparison", error);
    *result = expression_constant(operand.item.integer);
    return SERAC_OK;
}

static serac_status parse_function(parser *state, const expression **result, serac_error *error)
{
    bool prefix = scanner_accept(&state->in, "starts_with") || scanner_accept(&state->in, "startswith");
    if (!prefix && !scanner_accept(&state->in, "isnan"))
        return scanner_fail(&state->in, "a column, isnan() or starts_with()", error);
    string_list path = {0};
    literal operand;
    TRY(expect(state, "(", error));
    TRY(parse_column(state, &path, error));
    if (prefix) {
        TRY(expect(state, ",", error));
        TRY(parse_literal(state, &operand, error));
    }
    *result = test(state, prefix ? EXPRESSION_STARTS_WITH : EXPRESSION_IS_NAN, &path, prefix ? &operand : NULL);
    return expect(state, ")", error);
}

/* ---- Logic. */

static serac_status parse_chain(parser *state, expression_kind kind, const expression **result, serac_error *error);

static serac_status parse_operand(parser *state, const expression **result, serac_error *error)
{
    bool negated = false;
    while (scanner_accept(&state->in, "NOT"))
        negated = !negated;
    scanner ahead = peek(state);
    if (scanner_accept(&state->in, "(")) {
        if (++state->depth > LIMIT_NESTING)
            return fail(error, SERAC_LIMIT, "the filter is nested more than %d deep", LIMIT_NESTING);
        TRY(parse_chain(state, EXPRESSION_OR, result, error));
        TRY(expect(state, ")", error));
        state->depth--;
    } else if (at_literal(state)) {
        TRY(parse_literal_test(state, result, error));
    } else if (scanner_is(&ahead, "(")) {
        TRY(parse_function(state, result, error));
    } else {
        TRY(parse_column_test(state, result, error));
    }
    if (negated)
        *result = expression_not(state->arena, *result);
    return SERAC_OK;
}

/* A chain of OR is made of chains of AND. */
static serac_status parse_chain(parser *state, expression_kind kind, const expression **result, serac_error *error)
{
    LIST(const expression *) operands = {0};
    do {
        const expression *operand = NULL;
        TRY(kind == EXPRESSION_OR ? parse_chain(state, EXPRESSION_AND, &operand, error)
                                  : parse_operand(state, &operand, error));
        TRY_ALLOC(operand && list_push(state->arena, &operands, operand), error);
    } while (scanner_accept(&state->in, kind == EXPRESSION_OR ? "OR" : "AND"));
    TRY_ALLOC(*result = expression_join(state->arena, kind, operands.items, operands.count), error);
    return SERAC_OK;
}

serac_status expression_parse(arena *arena, slice text, double_quotes quotes, const expression **filter,
                              serac_error *error)
{
    if (text.size == 0)
        return fail(error, SERAC_INVALID, "the filter is empty");
    parser state = {{.text = text, .quotes = quotes, .token = slice_of(text.data, 0)}, arena};
    scanner_advance(&state.in);
    TRY(parse_chain(&state, EXPRESSION_OR, filter, error));
    return state.in.kind == LEXEME_END ? SERAC_OK : scanner_fail(&state.in, "a comparison, AND or OR", error);
}
