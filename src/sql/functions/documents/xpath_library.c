/* XPath's conversions, operators and functions. */
#include <math.h>

#include "sql/functions/documents/xpath.h"
#include "sql/functions/text/characters.h"
#include "sql/functions/text/digits.h"

#define SPACES " \t\r\n"

/* ---- Conversions. */

static serac_status finish_text(arena *arena, buffer *out, xpath_value *result, serac_error *error)
{
    *result = (xpath_value){XPATH_TEXT, .text = buffer_slice(out)};
    TRY_ALLOC(result->text.data = (const uint8_t *)buffer_finish(out, arena), error);
    return SERAC_OK;
}

static serac_status text_of_node(arena *arena, const xml_part *node, xpath_value *result, serac_error *error)
{
    buffer out = {0};
    for (const xml_part *part = node; node && part < node + node->span; part++) {
        if (part == node || part->kind == XML_TEXT)
            append_slice(&out, part->text);
    }
    return finish_text(arena, &out, result, error);
}

static void append_number(buffer *out, double number)
{
    if (!isfinite(number)) {
        java_append_real(out, number, false);
        return;
    }
    number_digits digits;
    digits_of_number(type_of(TYPE_DOUBLE), &VALUE_REAL(number), &digits);
    buffer_append(out, "-", number < 0);
    digits_write(out, &digits, MIN(digits.point - 1, 0), digits.point, 0);
    buffer_append(out, ".", digits.point < (int64_t)digits.count);
    digits_write(out, &digits, digits.point, (int64_t)digits.count, 0);
}

static double number_of_text(slice text)
{
    text = text_trimmed(text);
    for (size_t i = 0; i < text.size; i++) {
        if (!is_one_of(text.data[i], "0123456789.-"))
            return NAN;
    }
    number_digits digits;
    return number_digits_parse(text, &digits) ? number_digits_to_real(&digits, false) : (double)NAN;
}

serac_status xpath_convert(arena *arena, xpath_value *item, xpath_type type, serac_error *error)
{
    if (item->type == type)
        return SERAC_OK;
    if (type == XPATH_NODES)
        return fail(error, SERAC_INVALID, "the XPath gives a single value where nodes are needed");
    if (type == XPATH_TRUTH) {
        bool is_true = item->nodes.count || item->text.size || (item->number != 0 && !isnan(item->number));
        *item = (xpath_value){type, .number = is_true};
        return SERAC_OK;
    }
    if (item->type == XPATH_NODES)
        TRY(text_of_node(arena, item->nodes.count ? item->nodes.items[0] : NULL, item, error));
    if (type == XPATH_REAL)
        *item = (xpath_value){type, .number = item->type == XPATH_TEXT ? number_of_text(item->text) : item->number};
    if (item->type == type)
        return SERAC_OK;
    buffer out = {0};
    if (item->type == XPATH_TRUTH)
        buffer_append_string(&out, item->number != 0 ? "true" : "false");
    else
        append_number(&out, item->number);
    return finish_text(arena, &out, item, error);
}

/* ---- Comparisons. One with nodes holds if it does for any of them. */

static serac_status compare(arena *arena, const char *name, xpath_value left, xpath_value right, bool *holds,
                            serac_error *error)
{
    xpath_value *sides[] = {&left, &right};
    for (size_t side = 0; side < 2; side++) {
        xpath_nodes nodes = sides[side]->nodes;
        if (sides[side]->type != XPATH_NODES)
            continue;
        if (sides[!side]->type == XPATH_TRUTH) {
            TRY(xpath_convert(arena, sides[side], XPATH_TRUTH, error));
            continue;
        }
        for (size_t i = 0; i < nodes.count && !*holds; i++) {
            TRY(text_of_node(arena, nodes.items[i], sides[side], error));
            TRY(compare(arena, name, left, right, holds, error));
        }
        return SERAC_OK;
    }
    xpath_type type = is_one_of((uint8_t)name[0], "<>") ? XPATH_REAL : MIN(left.type, right.type);
    TRY(xpath_convert(arena, &left, type, error));
    TRY(xpath_convert(arena, &right, type, error));
    bool is_equal = type == XPATH_TEXT ? slice_equal(left.text, right.text) : left.number == right.number;
    *holds = name[0] == '!' ? !is_equal
                            : (strchr(name, '=') && is_equal) || (name[0] == '<' && left.number < right.number) ||
                                  (name[0] == '>' && left.number > right.number);
    return SERAC_OK;
}

/* ---- Functions. */

/* Those that give a number, then those that give a truth, then those that give text. */
typedef enum builtin {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    FLOOR,
    CEILING,
    ROUND,
    NUMBER,
    LAST,
    POSITION,
    COUNT,
    SUM,
    STRING_LENGTH,
    BOOLEAN,
    NOT,
    ALWAYS,
    NEVER,
    STARTS_WITH,
    CONTAINS,
    CONCAT,
    STRING,
    NAME,
    LOCAL_NAME,
    BEFORE,
    AFTER,
    SUBSTRING,
    NORMALIZE_SPACE,
    TRANSLATE,
} builtin;

/* A letter of `parameters` is the place of a type in "nbrt", and the last stands for any more. A function of one
 * parameter that needs no argument takes the context's node. */
static const struct {
    const char *name;
    const char *parameters;
    size_t least;
} builtins[] = {
    [ADD] = {"+", "rr", 2},
    [SUBTRACT] = {"-", "rr", 1},
    [MULTIPLY] = {"*", "rr", 2},
    [DIVIDE] = {"div", "rr", 2},
    [MODULO] = {"mod", "rr", 2},
    [FLOOR] = {"floor", "r", 1},
    [CEILING] = {"ceiling", "r", 1},
    [ROUND] = {"round", "r", 1},
    [NUMBER] = {"number", "r"},
    [LAST] = {"last", ""},
    [POSITION] = {"position", ""},
    [COUNT] = {"count", "n", 1},
    [SUM] = {"sum", "n", 1},
    [STRING_LENGTH] = {"string-length", "t"},
    [BOOLEAN] = {"boolean", "b", 1},
    [NOT] = {"not", "b", 1},
    [ALWAYS] = {"true", ""},
    [NEVER] = {"false", ""},
    [STARTS_WITH] = {"starts-with", "tt", 2},
    [CONTAINS] = {"contains", "tt", 2},
    [CONCAT] = {"concat", "tt", 2},
    [STRING] = {"string", "t"},
    [NAME] = {"name", "n"},
    [LOCAL_NAME] = {"local-name", "n"},
    [BEFORE] = {"substring-before", "tt", 2},
    [AFTER] = {"substring-after", "tt", 2},
    [SUBSTRING] = {"substring", "trr", 2},
    [NORMALIZE_SPACE] = {"normalize-space", "t"},
    [TRANSLATE] = {"translate", "ttt", 3},
};

static double rounded(double number)
{
    return copysign(floor(number + 0.5), number);
}

/* The nodes of sum() have been added up already. */
static double compute_number(const xpath_context *context, builtin function, const xpath_value *args, size_t count)
{
    double a = args[0].number;
    double b = count > 1 ? args[1].number : 0;
    switch (function) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return count == 1 ? -a : a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return a / b;
    case MODULO:
        return fmod(a, b);
    case FLOOR:
        return floor(a);
    case CEILING:
        return ceil(a);
    case ROUND:
        return rounded(a);
    case LAST:
        return (double)context->size;
    case POSITION:
        return (double)context->position;
    case COUNT:
        return (double)args[0].nodes.count;
    case STRING_LENGTH:
        return (double)character_count(args[0].text);
    case NOT:
        return a == 0;
    case ALWAYS:
        return 1;
    case STARTS_WITH:
        return slice_starts_with(args[0].text, args[1].text);
    case CONTAINS:
        return text_find(args[0].text, args[1].text, 0) != NOT_FOUND;
    default:
        return a;
    }
}

static void append_characters(buffer *out, builtin function, const xpath_value *args, size_t count)
{
    slice text = function == NORMALIZE_SPACE ? text_trimmed(args[0].text) : args[0].text;
    double first = function == SUBSTRING ? rounded(args[1].number) : 0;
    double limit = function == SUBSTRING && count == 3 ? first + rounded(args[2].number) : HUGE_VAL;
    for (size_t at = 0, position = 1; at < text.size; at = character_end(text, at), position++) {
        slice character = text_between(text, at, character_end(text, at));
        if (function == TRANSLATE)
            character = character_translated(character, args[1].text, args[2].text);
        if (function == NORMALIZE_SPACE && is_one_of(text.data[at], SPACES))
            character = slice_of(" ", !is_one_of(text.data[at - 1], SPACES));
        if ((double)position >= first && (double)position < limit)
            append_slice(out, character);
    }
}

static void append_text(buffer *out, builtin function, const xpath_value *args, size_t count)
{
    if (function == NAME || function == LOCAL_NAME) {
        const char *name = args[0].nodes.count ? args[0].nodes.items[0]->name : "";
        buffer_append_string(out, function == LOCAL_NAME && strchr(name, ':') ? strchr(name, ':') + 1 : name);
    } else if (function == BEFORE || function == AFTER) {
        size_t at = text_find(args[0].text, args[1].text, 0);
        if (at != NOT_FOUND)
            append_slice(out, function == BEFORE ? text_between(args[0].text, 0, at)
                                                 : text_from(args[0].text, at + args[1].text.size));
    } else if (function >= SUBSTRING) {
        append_characters(out, function, args, count);
    } else {
        for (size_t i = 0; i < count; i++)
            append_slice(out, args[i].text);
    }
}

static serac_status convert_arguments(const xpath_context *context, builtin function, xpath_value *args, size_t *count,
                                      serac_error *error)
{
    static const char letters[] = "nbrt";
    const char *parameters = builtins[function].parameters;
    size_t most = strlen(parameters);
    if (*count < builtins[function].least || (*count > most && function != CONCAT))
        return fail(error, SERAC_INVALID, "XPath's %s() does not take %zu arguments", builtins[function].name, *count);
    if (*count == 0 && most == 1)
        TRY_ALLOC(list_push(context->arena, &args[0].nodes, context->node) && ++*count, error);
    for (size_t i = 0; i < *count; i++)
        TRY(xpath_convert(context->arena, &args[i],
                          (xpath_type)(strchr(letters, parameters[MIN(i, most - 1)]) - letters), error));
    for (size_t i = 0; function == SUM && i < args[0].nodes.count; i++) {
        xpath_value term;
        TRY(text_of_node(context->arena, args[0].nodes.items[i], &term, error));
        args[0].number += number_of_text(term.text);
    }
    return SERAC_OK;
}

serac_status xpath_call(const xpath_context *context, const char *name, xpath_value *args, size_t count,
                        xpath_value *result, serac_error *error)
{
    if (is_one_of((uint8_t)name[0], "=!<>")) {
        bool holds = false;
        TRY(compare(context->arena, name, args[0], args[1], &holds, error));
        *result = (xpath_value){XPATH_TRUTH, .number = holds};
        return SERAC_OK;
    }
    builtin function = 0;
    while (function < COUNT_OF(builtins) && !text_equal(name, builtins[function].name))
        function++;
    if (function == COUNT_OF(builtins))
        return fail(error, SERAC_UNSUPPORTED, "the XPath function %s() is not supported", name);
    TRY(convert_arguments(context, function, args, &count, error));
    if (function < CONCAT) {
        *result = (xpath_value){function < BOOLEAN ? XPATH_REAL : XPATH_TRUTH,
                                .number = compute_number(context, function, args, count)};
        return SERAC_OK;
    }
    buffer out = {0};
    append_text(&out, function, args, count);
    return finish_text(context->arena, &out, result, error);
}
