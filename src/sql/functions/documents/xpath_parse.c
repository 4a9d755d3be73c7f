#include "base/limits.h"
#include "sql/functions/documents/xpath.h"
#include "sql/functions/text/characters.h"

#define ANY_KIND (~0U)

typedef struct path_parser {
    arena *arena;
    slice text;
    size_t at;
    int depth;
    serac_error *error;
} path_parser;

static uint8_t peek(path_parser *in)
{
    while (in->at < in->text.size && is_one_of(in->text.data[in->at], " \t\r\n"))
        in->at++;
    return in->at < in->text.size ? in->text.data[in->at] : 0;
}

static bool sees(path_parser *in, const char *token)
{
    return peek(in) && slice_starts_with(text_from(in->text, in->at), slice_from_string(token));
}

static bool accept(path_parser *in, const char *token)
{
    bool is_there = sees(in, token);
    in->at += is_there ? strlen(token) : 0;
    return is_there;
}

static serac_status malformed(const path_parser *in)
{
    return fail(in->error, SERAC_INVALID, "the XPath '%.*s' is malformed at byte %zu", SLICE_ARGS(in->text),
                in->at + 1);
}

static serac_status expect(path_parser *in, const char *token)
{
    return accept(in, token) ? SERAC_OK : malformed(in);
}

static bool at_name(path_parser *in)
{
    return text_is_word_byte(peek(in)) && !text_is_digit(peek(in));
}

/* A name may have a prefix. */
static slice take_name(path_parser *in)
{
    bool is_name = at_name(in);
    size_t start = in->at;
    while (is_name && in->at < in->text.size &&
           !slice_starts_with(text_from(in->text, in->at), slice_from_string("::")) &&
           (text_is_word_byte(in->text.data[in->at]) || is_one_of(in->text.data[in->at], "-.:")))
        in->at++;
    return text_between(in->text, start, in->at);
}

/* ---- Nodes. */

static serac_status too_deep(const path_parser *in)
{
    return fail(in->error, SERAC_LIMIT, "the XPath is nested deeper than the limit of %d", LIMIT_NESTING);
}

static serac_status add_operand(path_parser *in, xpath_expr *expr, const xpath_expr *operand)
{
    TRY_ALLOC(list_push(in->arena, &expr->operands, operand), in->error);
    expr->depth = MAX(expr->depth, operand->depth + 1);
    return expr->depth > LIMIT_NESTING ? too_deep(in) : SERAC_OK;
}

/* Replaces `*expr` with a new node, whose first operand it becomes unless it is NULL. */
static serac_status wrap(path_parser *in, xpath_expr model, xpath_expr **expr)
{
    const xpath_expr *operand = *expr;
    TRY_ALLOC(*expr = arena_copy(in->arena, &model, sizeof model), in->error);
    return operand ? add_operand(in, *expr, operand) : SERAC_OK;
}

static serac_status parse_level(path_parser *in, size_t level, xpath_expr **expr);

static serac_status parse_operand(path_parser *in, size_t level, xpath_expr *parent)
{
    xpath_expr *operand;
    TRY(parse_level(in, level, &operand));
    return add_operand(in, parent, operand);
}

static serac_status parse_predicates(path_parser *in, xpath_expr *expr)
{
    while (accept(in, "[")) {
        TRY(parse_operand(in, 0, expr));
        TRY(expect(in, "]"));
    }
    return SERAC_OK;
}

static serac_status parse_string(path_parser *in, const char **text)
{
    size_t end = text_find(in->text, text_between(in->text, in->at, in->at + 1), in->at + 1);
    if (end == NOT_FOUND)
        return malformed(in);
    TRY_ALLOC(*text = arena_string(in->arena, text_between(in->text, in->at + 1, end)), in->error);
    in->at = end + 1;
    return SERAC_OK;
}

/* ---- Steps. */

/* The kinds that a test such as text() takes, or 0 for another name. */
static unsigned kinds_of_test(slice name)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } tests[] = {{"node", ANY_KIND},
                 {"text", 1 << XML_TEXT},
                 {"comment", 1 << XML_COMMENT},
                 {"processing-instruction", 1 << XML_INSTRUCTION}};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (slice_equal(name, slice_from_string(tests[i].name)))
            return tests[i].kinds;
    }
    return 0;
}

static serac_status parse_axis(path_parser *in, xpath_axis *axis)
{
    static const char *const names[] = {
        "ancestor",   "ancestor-or-self",   "preceding", "preceding-sibling", "attribute", "child",
        "descendant", "descendant-or-self", "following", "following-sibling", "parent",    "self"};
    *axis = accept(in, "@") ? AXIS_ATTRIBUTE : AXIS_CHILD;
    path_parser ahead = *in;
    slice name = take_name(&ahead);
    if (*axis == AXIS_ATTRIBUTE || !accept(&ahead, "::"))
        return SERAC_OK;
    *in = ahead;
    for (*axis = 0; *axis <= AXIS_SELF; ++*axis) {
        if (slice_equal(name, slice_from_string(names[*axis])))
            return SERAC_OK;
    }
    return fail(in->error, SERAC_UNSUPPORTED, "the XPath axis %.*s is not supported", SLICE_ARGS(name));
}

static serac_status parse_step(path_parser *in, xpath_expr **expr)
{
    TRY(wrap(in, (xpath_expr){XPATH_STEP, .kinds = ANY_KIND}, expr));
    xpath_expr *step = *expr;
    step->axis = sees(in, "..") ? AXIS_PARENT : AXIS_SELF;
    if (accept(in, "..") || accept(in, "."))
        return SERAC_OK;
    TRY(parse_axis(in, &step->axis));
    step->kinds = 1 << (step->axis == AXIS_ATTRIBUTE ? XML_ATTRIBUTE : XML_ELEMENT);
    slice name = take_name(in);
    if (name.size == 0) {
        TRY(expect(in, "*"));
    } else if (kinds_of_test(name) && accept(in, "(")) {
        step->kinds = kinds_of_test(name);
        if (step->kinds == 1 << XML_INSTRUCTION && is_one_of(peek(in), "'\""))
            TRY(parse_string(in, &step->text));
        TRY(expect(in, ")"));
    } else {
        TRY_ALLOC(step->text = arena_string(in->arena, name), in->error);
    }
    return parse_predicates(in, step);
}

static serac_status parse_further_steps(path_parser *in, xpath_expr **expr)
{
    while (sees(in, "/")) {
        bool descends = accept(in, "//");
        if (descends)
            TRY(wrap(in, (xpath_expr){XPATH_STEP, .axis = AXIS_DESCENDANT_OR_SELF, .kinds = ANY_KIND}, expr));
        else
            in->at++;
        TRY(parse_step(in, expr));
        (*expr)->counts_prefix = descends && (*expr)->operands.count == 1;
    }
    return SERAC_OK;
}

/* ---- Expressions. */

static serac_status parse_call(path_parser *in, slice name, xpath_expr **expr)
{
    TRY(wrap(in, (xpath_expr){XPATH_CALL}, expr));
    TRY_ALLOC((*expr)->text = arena_string(in->arena, name), in->error);
    while (!accept(in, ")")) {
        if ((*expr)->operands.count)
            TRY(expect(in, ","));
        TRY(parse_operand(in, 0, *expr));
    }
    return SERAC_OK;
}

/* Leaves `*expr` NULL where a path starts instead. */
static serac_status parse_primary(path_parser *in, xpath_expr **expr)
{
    if (accept(in, "(")) {
        TRY(parse_level(in, 0, expr));
        return expect(in, ")");
    }
    if (is_one_of(peek(in), "'\"")) {
        TRY(wrap(in, (xpath_expr){XPATH_STRING}, expr));
        return parse_string(in, &(*expr)->text);
    }
    size_t end = in->at;
    while (end < in->text.size && is_one_of(in->text.data[end], "0123456789."))
        end++;
    double number;
    if (end > in->at && text_to_real(text_between(in->text, in->at, end), &number)) {
        in->at = end;
        return wrap(in, (xpath_expr){XPATH_NUMBER, .number = number}, expr);
    }
    path_parser ahead = *in;
    slice name = take_name(&ahead);
    if (name.size == 0 || kinds_of_test(name) || !accept(&ahead, "("))
        return SERAC_OK;
    *in = ahead;
    return parse_call(in, name, expr);
}

static serac_status parse_path(path_parser *in, xpath_expr **expr)
{
    *expr = NULL;
    TRY(parse_primary(in, expr));
    if (*expr && sees(in, "[")) {
        TRY(wrap(in, (xpath_expr){XPATH_FILTER}, expr));
        TRY(parse_predicates(in, *expr));
    } else if (!*expr) {
        TRY(wrap(in, (xpath_expr){sees(in, "/") ? XPATH_ROOT : XPATH_CONTEXT}, expr));
        bool is_from_root = !sees(in, "//") && accept(in, "/");
        if (is_from_root && !at_name(in) && !is_one_of(peek(in), "@.*"))
            return SERAC_OK;
        if (!sees(in, "//"))
            TRY(parse_step(in, expr));
    }
    return parse_further_steps(in, expr);
}

/* The operators, from those that bind least. The level that has none is that of negation. */
static const char *const levels[][4] = {
    {"or"}, {"and"}, {"=", "!="}, {"<=", "<", ">=", ">"}, {"+", "-"}, {"*", "div", "mod"}, {NULL}, {"|"}};

static const char *accept_operator(path_parser *in, size_t level)
{
    for (size_t i = 0; i < COUNT_OF(levels[level]) && levels[level][i]; i++) {
        if (accept(in, levels[level][i]))
            return levels[level][i];
    }
    return NULL;
}

static serac_status parse_level(path_parser *in, size_t level, xpath_expr **expr)
{
    if (level == COUNT_OF(levels))
        return parse_path(in, expr);
    if (++in->depth > LIMIT_NESTING)
        return too_deep(in);
    *expr = NULL;
    if (!levels[level][0] && accept(in, "-")) {
        TRY(wrap(in, (xpath_expr){XPATH_CALL, .text = "-"}, expr));
        TRY(parse_operand(in, level, *expr));
    } else {
        TRY(parse_level(in, level + 1, expr));
    }
    for (const char *name; (name = accept_operator(in, level));) {
        TRY(wrap(in, (xpath_expr){XPATH_CALL, .text = name}, expr));
        TRY(parse_operand(in, level + 1, *expr));
    }
    in->depth--;
    return SERAC_OK;
}

serac_status xpath_parse(arena *arena, slice text, const xpath_expr **path, serac_error *error)
{
    path_parser in = {arena, text, .error = error};
    xpath_expr *expr;
    TRY(parse_level(&in, 0, &expr));
    *path = expr;
    peek(&in);
    return in.at == text.size ? SERAC_OK : malformed(&in);
}
