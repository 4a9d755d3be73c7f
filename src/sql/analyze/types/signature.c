/* Matches a call's arguments with a function's signatures, whose notation sql/functions/function.h describes. */
#include "base/text.h"
#include "sql/analyze/types.h"

#define MOST_PARAMETERS 12

typedef struct parameter {
    slice name;
    slice types; /* one, or several with slashes between */
    slice fallback;
    bool is_constant;
    bool is_optional;
    bool repeats;
} parameter;

typedef struct signature {
    parameter parameters[MOST_PARAMETERS];
    size_t count;
    slice result;
} signature;

/* ---- Reading a signature. */

static bool skip(const char **at, const char *text)
{
    *at += strspn(*at, " ");
    bool found = text_starts_with(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

/* A name, a type or a literal. A comma ends it unless it stands in quotes or brackets. */
static slice read_item(const char **at)
{
    const char *start = *at += strspn(*at, " ");
    if (**at == '\'')
        *at = strchr(*at + 1, '\'') + 1;
    while (**at && !strchr(" ,:?|", **at) && !text_starts_with(*at, "..."))
        *at = **at == '(' ? strchr(*at, ')') : *at + 1;
    return slice_of(start, (size_t)(*at - start));
}

/* Leaves `*at` at the next alternative, or at the end. */
static void read_signature(const char **at, signature *read)
{
    *read = (signature){0};
    while (!skip(at, "|") && **at) {
        if (skip(at, "->")) {
            read->result = read_item(at);
            continue;
        }
        parameter *next = &read->parameters[read->count++];
        next->types = read_item(at);
        if (skip(at, ":")) {
            next->name = next->types;
            next->types = read_item(at);
        }
        if ((next->is_constant = text_is_word(next->types, "const")))
            next->types = read_item(at);
        next->repeats = skip(at, "...");
        next->is_optional = skip(at, "?") || next->repeats;
        if (skip(at, "="))
            next->fallback = read_item(at);
        skip(at, ",");
    }
}

/* ---- Types. */

typedef enum family {
    FAMILY_NONE,
    FAMILY_INTEGRAL,
    FAMILY_NUMERIC,
    FAMILY_TIMESTAMP,
    FAMILY_KIND, /* every type of the kind and refinement */
    FAMILY_ANY,
    FAMILY_LAMBDA,
} family;

static const field void_element[] = {{FIELD_NO_ID, "element", &(const data_type){TYPE_UNKNOWN}}};
static const field void_entry[] = {{FIELD_NO_ID, "key", &(const data_type){TYPE_UNKNOWN}, true},
                                   {FIELD_NO_ID, "value", &(const data_type){TYPE_UNKNOWN}}};

/* A family's `type` is the one that an argument from outside it is cast to. */
static const struct named_type {
    const char *name;
    data_type type;
    family family;
} named_types[] = {
    {"any", {TYPE_UNKNOWN}, FAMILY_ANY},
    {"string", {TYPE_STRING}},
    {"int", {TYPE_INT}},
    {"bigint", {TYPE_LONG}},
    {"double", {TYPE_DOUBLE}},
    {"boolean", {TYPE_BOOLEAN}},
    {"tinyint", {TYPE_INT, .refinement = REFINED_TINYINT}},
    {"smallint", {TYPE_INT, .refinement = REFINED_SMALLINT}},
    {"float", {TYPE_FLOAT}},
    {"binary", {TYPE_BINARY}},
    {"date", {TYPE_DATE}},
    {"time", {TYPE_TIME}},
    {"timestamp", {TYPE_TIMESTAMPTZ}},
    {"timestamp_ntz", {TYPE_TIMESTAMP}},
    {"variant", {TYPE_VARIANT}},
    {"integral", {TYPE_INT}, FAMILY_INTEGRAL},
    {"decimal", {TYPE_DECIMAL, 38, 18}, FAMILY_KIND},
    {"numeric", {TYPE_DOUBLE}, FAMILY_NUMERIC},
    {"anytimestamp", {TYPE_TIMESTAMPTZ}, FAMILY_TIMESTAMP},
    {"yearmonth", {TYPE_INT, .refinement = REFINED_YEAR_MONTH, .last_unit = UNIT_MONTH}, FAMILY_KIND},
    {"daytime",
     {TYPE_LONG, .refinement = REFINED_DAY_TIME, .first_unit = UNIT_DAY, .last_unit = UNIT_SECOND},
     FAMILY_KIND},
    {"calendar", {TYPE_FIXED, .length = sizeof(calendar_interval), .refinement = REFINED_CALENDAR}, FAMILY_KIND},
    {"array", {TYPE_LIST, .fields = void_element, .field_count = 1}, FAMILY_KIND},
    {"map", {TYPE_MAP, .fields = void_entry, .field_count = 2}, FAMILY_KIND},
    {"struct", {TYPE_STRUCT}, FAMILY_KIND},
    {"lambda", {TYPE_UNKNOWN}, FAMILY_LAMBDA},
};

static const struct named_type *find_type(slice name)
{
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        if (text_is_word(name, named_types[i].name))
            return &named_types[i];
    }
    return NULL;
}

static bool is_member(const struct named_type *wanted, const data_type *type)
{
    switch (wanted->family) {
    case FAMILY_INTEGRAL:
        return sql_type_is_integral(type);
    case FAMILY_NUMERIC:
        return sql_type_is_numeric(type);
    case FAMILY_TIMESTAMP:
        return type_is_micro_timestamp(type);
    case FAMILY_ANY:
        return true;
    case FAMILY_LAMBDA:
        return false;
    default:
        return type->kind == wanted->type.kind && type->refinement == wanted->type.refinement;
    }
}

/* The type that an argument of type `from` takes for a parameter, or NULL when it cannot be passed. */
static const data_type *implicit_type(const struct named_type *wanted, const data_type *from)
{
    const data_type *to = &wanted->type;
    if (is_member(wanted, from))
        return from;
    from = sql_type_in_spark(from);
    if (is_member(wanted, from))
        return from;
    if (wanted->family == FAMILY_LAMBDA)
        return NULL;
    if (from->kind == TYPE_UNKNOWN)
        return to;
    if (wanted->family == FAMILY_INTEGRAL || type_is_nested(to) || sql_type_is_interval(to))
        return NULL;
    if (to->kind == TYPE_DECIMAL && sql_type_is_numeric(from))
        return sql_type_as_decimal(from);
    return sql_can_cast(from, to, CAST_STORE) ? to : NULL;
}

/* The same for the name of a type, which may be an array's. */
static serac_status convert(arena *arena, slice name, const data_type *from, const data_type **to, serac_error *error)
{
    slice prefix = slice_from_string("array<");
    *to = NULL;
    if (!slice_starts_with(name, prefix)) {
        const struct named_type *wanted = find_type(name);
        if (!wanted)
            return fail(error, SERAC_INVALID, "a signature has the unknown type %.*s", SLICE_ARGS(name));
        *to = implicit_type(wanted, from);
    } else if (from->kind == TYPE_LIST || from->kind == TYPE_UNKNOWN) {
        const data_type *element = from->kind == TYPE_LIST ? from->fields[0].type : from;
        TRY(convert(arena, slice_of(name.data + prefix.size, name.size - prefix.size - 1), element, to, error));
        if (*to)
            TRY_ALLOC(*to = *to == element && from != element ? from : sql_type_array(arena, *to), error);
    }
    return SERAC_OK;
}

/* How far an argument is from what a parameter wants. A NULL counts for less than a value that needs a cast. */
static size_t distance(const data_type *from, const data_type *to)
{
    if (from == to)
        return 0;
    return from->kind == TYPE_UNKNOWN || sql_type_in_spark(from) == to ? 1 : MOST_PARAMETERS;
}

static serac_status choose_type(arena *arena, slice names, const data_type *from, const data_type **chosen,
                                serac_error *error)
{
    *chosen = NULL;
    for (size_t start = 0, end = 0; end <= names.size; end++) {
        if (end < names.size && names.data[end] != '/')
            continue;
        const data_type *to;
        TRY(convert(arena, slice_of(names.data + start, end - start), from, &to, error));
        if (to && (!*chosen || distance(from, to) < distance(from, *chosen)))
            *chosen = to;
        start = end + 1;
    }
    return SERAC_OK;
}

/* ---- Matching. */

typedef struct match {
    signature wanted;
    const sql_expr **args; /* by position, with NULL for one that was left out */
    const data_type **types;
    size_t count;
    size_t distance;
    bool has_right_count;
} match;

static const parameter *parameter_at(const signature *wanted, size_t position)
{
    return &wanted->parameters[MIN(position, wanted->count - 1)];
}

static serac_status find_named(const char *function, const signature *wanted, const char *name, size_t *position,
                               serac_error *error)
{
    for (*position = 0; *position < wanted->count; ++*position) {
        if (slice_equal(wanted->parameters[*position].name, slice_from_string(name)))
            return SERAC_OK;
    }
    return fail(error, SERAC_INVALID, "%s() has no parameter called %s", function, name);
}

static serac_status place_arguments(const char *function, const char *const *names, const sql_expr *call, match *found,
                                    serac_error *error)
{
    const signature *wanted = &found->wanted;
    bool repeats = wanted->count > 0 && wanted->parameters[wanted->count - 1].repeats;
    if (call->count > wanted->count && !repeats)
        return fail(error, SERAC_INVALID, "%s() does not take %zu argument%s", function, call->count,
                    call->count == 1 ? "" : "s");
    for (size_t i = 0; i < call->count; i++) {
        size_t position = i;
        if (names && names[i])
            TRY(find_named(function, wanted, names[i], &position, error));
        else if (names && i > 0 && names[i - 1])
            return fail(error, SERAC_INVALID, "an argument of %s() without a name follows one with a name", function);
        if (names && found->args[position])
            return fail(error, SERAC_INVALID, "the argument %s of %s() is given twice", names[i], function);
        found->args[position] = call->args[i];
        found->count = MAX(found->count, position + 1);
    }
    for (size_t i = 0; i < wanted->count; i++) {
        if (wanted->parameters[i].fallback.size)
            found->count = MAX(found->count, i + 1);
        else if (!found->args[i] && !wanted->parameters[i].is_optional)
            return fail(error, SERAC_INVALID, "argument %zu of %s() is missing", i + 1, function);
    }
    found->has_right_count = true;
    return SERAC_OK;
}

static serac_status choose_types(arena *arena, const char *function, match *found, serac_error *error)
{
    for (size_t i = 0; i < found->count; i++) {
        const sql_expr *argument = found->args[i];
        slice names = parameter_at(&found->wanted, i)->types;
        if (!argument)
            continue;
        if (argument->kind == EXPR_LAMBDA) {
            if (!memmem(names.data, names.size, "lambda", strlen("lambda")))
                return fail(error, SERAC_INVALID, "argument %zu of %s() cannot be a lambda", i + 1, function);
            continue;
        }
        TRY(choose_type(arena, names, argument->type, &found->types[i], error));
        if (!found->types[i])
            return fail(error, SERAC_INVALID, "argument %zu of %s() must be of the type %.*s, not %s", i + 1, function,
                        SLICE_ARGS(names), sql_type_text(argument->type).text);
        found->distance += distance(argument->type, found->types[i]);
    }
    return SERAC_OK;
}

static serac_status build_default(sql_builder *in, slice text, const sql_expr **constant, serac_error *error)
{
    if (text.size == 0 || text_is_word(text, "null"))
        return sql_constant(in, type_of(TYPE_UNKNOWN), VALUE_NULL, constant, error);
    if (text.data[0] == '\'')
        return sql_constant(in, type_of(TYPE_STRING), VALUE_BYTES(slice_of(text.data + 1, text.size - 2)), constant,
                            error);
    if (text_is_word(text, "true") || text_is_word(text, "false"))
        return sql_constant(in, type_of(TYPE_BOOLEAN), VALUE_INTEGER(text_is_word(text, "true")), constant, error);
    return sql_number_literal(in, text, constant, error);
}

static serac_status make_constant(sql_builder *in, const sql_expr **argument, serac_error *error)
{
    const sql_expr *written = *argument;
    sql_expr *constant;
    value item;
    TRY(sql_constant_value(in, written, &item, error));
    TRY(sql_constant(in, written->type, item, argument, error));
    TRY_ALLOC(*argument = constant = arena_copy(in->arena, *argument, sizeof *constant), error);
    constant->spelling = written->spelling;
    return SERAC_OK;
}

static serac_status apply(sql_builder *in, const char *function, const match *found, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < found->count; i++) {
        const parameter *wanted = parameter_at(&found->wanted, i);
        const sql_expr **argument = &found->args[i];
        if (!*argument) {
            TRY(build_default(in, wanted->fallback, argument, error));
            TRY(choose_type(in->arena, wanted->types, (*argument)->type, &found->types[i], error));
        }
        if (found->types[i])
            TRY(sql_coerce(in, argument, found->types[i], error));
        if (wanted->is_constant && !sql_expr_is_foldable(*argument))
            return fail(error, SERAC_INVALID, "argument %zu of %s() must be a constant", i + 1, function);
        if (wanted->is_constant && (*argument)->kind != EXPR_CONSTANT)
            TRY(make_constant(in, argument, error));
    }
    call->args = found->args;
    call->count = found->count;
    slice result = found->wanted.result;
    if (result.size && result.data[0] == '$')
        call->type = call->args[result.data[1] - '1']->type;
    else if (result.size)
        TRY(convert(in->arena, result, type_of(TYPE_UNKNOWN), &call->type, error));
    return SERAC_OK;
}

serac_status sql_match_signature(sql_builder *in, const char *signatures, const char *const *names, sql_expr *call,
                                 serac_error *error)
{
    const char *function = in->called ? in->called : call->name;
    match best = {0};
    bool has_explained = false;
    do {
        match next = {0};
        read_signature(&signatures, &next.wanted);
        size_t room = MAX(call->count, next.wanted.count);
        TRY_ALLOC(next.args = arena_new(in->arena, const sql_expr *, room), error);
        TRY_ALLOC(next.types = arena_new(in->arena, const data_type *, room), error);
        /* The message comes from the first alternative that takes so many arguments. */
        serac_error *report = has_explained ? NULL : error;
        serac_status status = place_arguments(function, names, call, &next, report);
        if (status == SERAC_OK)
            status = choose_types(in->arena, function, &next, report);
        if (status == SERAC_NO_MEMORY)
            return fail_no_memory(error);
        has_explained |= next.has_right_count;
        if (status == SERAC_OK && (!best.args || next.distance < best.distance))
            best = next;
    } while (*signatures && (!best.args || best.distance > 0));
    return best.args ? apply(in, function, &best, call, error) : SERAC_INVALID;
}
