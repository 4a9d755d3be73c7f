#include "expr/json.h"

#include "base/limits.h"
#include "expr/order.h"
#include "types/schema_json.h"
#include "types/single_value.h"

static const char *const type_names[] = {
    [EXPRESSION_TRUE] = "true",
    [EXPRESSION_FALSE] = "false",
    [EXPRESSION_AND] = "and",
    [EXPRESSION_OR] = "or",
    [EXPRESSION_NOT] = "not",
    [EXPRESSION_IS_NULL] = "is-null",
    [EXPRESSION_NOT_NULL] = "not-null",
    [EXPRESSION_IS_NAN] = "is-nan",
    [EXPRESSION_NOT_NAN] = "not-nan",
    [EXPRESSION_LT] = "lt",
    [EXPRESSION_LT_EQ] = "lt-eq",
    [EXPRESSION_GT] = "gt",
    [EXPRESSION_GT_EQ] = "gt-eq",
    [EXPRESSION_EQ] = "eq",
    [EXPRESSION_NOT_EQ] = "not-eq",
    [EXPRESSION_STARTS_WITH] = "starts-with",
    [EXPRESSION_NOT_STARTS_WITH] = "not-starts-with",
    [EXPRESSION_IN] = "in",
    [EXPRESSION_NOT_IN] = "not-in",
};

/* In the protocol, these match a null. */
static bool is_negative(expression_kind kind)
{
    return kind == EXPRESSION_NOT_NAN || kind == EXPRESSION_NOT_EQ || kind == EXPRESSION_NOT_STARTS_WITH ||
           kind == EXPRESSION_NOT_IN;
}

/* In SQL, these match NaN; in the protocol they do not. */
static bool differs_on_nan(expression_kind kind, const data_type *type)
{
    return (kind == EXPRESSION_GT || kind == EXPRESSION_GT_EQ) && layout_is_real(type_kind_layout(type->kind));
}

/* ---- Reading. */

typedef struct json_reader {
    arena scratch;
    const schema *schema;
} json_reader;

static bool has_type(const json_t *json, const char *name)
{
    const char *type = json_string_value(json_object_get(json, "type"));
    return type && strcmp(type, name) == 0;
}

static serac_status read_column(json_reader *reader, const json_t *json, const schema_column **column,
                                serac_error *error)
{
    if (has_type(json, "transform") || has_type(json, "apply"))
        return fail(error, SERAC_UNSUPPORTED, "a filter on a transform or a function of a column is not supported");
    const json_t *id = json_object_get(json, "id");
    if (json_is_integer(id)) {
        json_int_t number = json_integer_value(id);
        *column = number == (int32_t)number ? schema_find_id(reader->schema, (int32_t)number) : NULL;
        return *column ? SERAC_OK : fail(error, SERAC_INVALID, "no column has the id %" PRId64, (int64_t)number);
    }
    if (json_is_object(json))
        json = json_object_get(json, json_object_get(json, "name") ? "name" : "term");
    if (!json_is_string(json))
        return fail(error, SERAC_INVALID, "a predicate names no column");
    return schema_resolve(reader->schema, json_string_value(json), column, error);
}

/* Takes the "data-type" of a literal, or of a list of them, if it has one. */
static serac_status read_data_type(json_reader *reader, const json_t *json, const data_type **type, serac_error *error)
{
    const json_t *given = json_object_get(json, "data-type");
    return given ? type_from_json(&reader->scratch, given, type, error) : SERAC_OK;
}

static serac_status read_literal(json_reader *reader, const json_t *json, const data_type *type, literal *result,
                                 serac_error *error)
{
    if (has_type(json, "literal")) {
        TRY(read_data_type(reader, json, &type, error));
        json = json_object_get(json, "value");
    }
    if (!json || json_is_null(json) || json_is_object(json) || json_is_array(json))
        return fail(error, SERAC_INVALID, "a comparison needs a column and a literal that is not null");
    *result = (literal){type};
    return single_value_from_json(&reader->scratch, type, json, false, &result->item, error);
}

static serac_status read_literals(json_reader *reader, const json_t *json, const data_type *type, literal **literals,
                                  size_t *count, serac_error *error)
{
    if (has_type(json, "literals")) {
        TRY(read_data_type(reader, json, &type, error));
        json = json_object_get(json, "values");
    }
    if (!json_is_array(json))
        return fail(error, SERAC_INVALID, "a set predicate needs a list of values");
    *count = json_array_size(json);
    TRY_ALLOC(*literals = arena_new(&reader->scratch, literal, *count), error);
    for (size_t i = 0; i < *count; i++)
        TRY(read_literal(reader, json_array_get(json, i), type, &(*literals)[i], error));
    return SERAC_OK;
}

/* A predicate that is never null, so that NOT above it means what it does in the protocol. */
static const expression *two_valued(arena *arena, expression_kind kind, const field *column, const literal *literals,
                                    size_t count)
{
    const expression *test = expression_on_id(arena, kind, column->id, literals, count);
    if (kind == EXPRESSION_IS_NULL || kind == EXPRESSION_NOT_NULL)
        return test;
    if (is_negative(kind))
        return expression_or(arena, test, expression_on_id(arena, EXPRESSION_IS_NULL, column->id, NULL, 0));
    if (differs_on_nan(kind, column->type))
        test = expression_and(arena, test, expression_on_id(arena, EXPRESSION_NOT_NAN, column->id, NULL, 0));
    return expression_and(arena, test, expression_on_id(arena, EXPRESSION_NOT_NULL, column->id, NULL, 0));
}

static serac_status read_predicate(json_reader *reader, const json_t *json, expression_kind kind,
                                   const expression **result, serac_error *error)
{
    bool compares = kind >= EXPRESSION_LT && kind < EXPRESSION_IN;
    const json_t *subject = json_object_get(json, "term");
    const json_t *operand = json_object_get(json, subject ? "value" : "right");
    if (!subject)
        subject = json_object_get(json, compares ? "left" : "child");
    if (compares && kind <= EXPRESSION_NOT_EQ && has_type(operand, "reference") && !has_type(subject, "reference")) {
        const json_t *reference = operand;
        operand = subject;
        subject = reference;
        kind = expression_kind_mirror(kind);
    }
    const schema_column *column;
    TRY(read_column(reader, subject, &column, error));
    literal one;
    literal *literals = &one;
    size_t count = compares;
    if (compares)
        TRY(read_literal(reader, operand, column->field->type, &one, error));
    else if (kind >= EXPRESSION_IN)
        TRY(read_literals(reader, json_object_get(json, "values"), column->field->type, &literals, &count, error));
    *result = two_valued(&reader->scratch, kind, column->field, literals, count);
    return SERAC_OK;
}

static serac_status read_node(json_reader *reader, const json_t *json, size_t depth, const expression **result,
                              serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "the filter is nested more than %d deep", LIMIT_NESTING);
    if (has_type(json, "literal"))
        json = json_object_get(json, "value");
    if (json_is_boolean(json) || has_type(json, "true") || has_type(json, "false")) {
        *result = expression_constant(json_is_true(json) || has_type(json, "true"));
        return SERAC_OK;
    }
    expression_kind kind = EXPRESSION_AND;
    while (kind < COUNT_OF(type_names) && !has_type(json, type_names[kind]))
        kind++;
    const expression *operands[2];
    if (kind == COUNT_OF(type_names))
        return fail(error, SERAC_INVALID, "an expression has no known \"type\"");
    if (kind >= EXPRESSION_IS_NULL) {
        TRY(read_predicate(reader, json, kind, result, error));
    } else if (kind == EXPRESSION_NOT) {
        TRY(read_node(reader, json_object_get(json, "child"), depth + 1, &operands[0], error));
        *result = expression_not(&reader->scratch, operands[0]);
    } else {
        TRY(read_node(reader, json_object_get(json, "left"), depth + 1, &operands[0], error));
        TRY(read_node(reader, json_object_get(json, "right"), depth + 1, &operands[1], error));
        *result = expression_join(&reader->scratch, kind, operands, 2);
    }
    TRY_ALLOC(*result, error);
    return SERAC_OK;
}

serac_status expression_from_json(arena *arena, const json_t *json, const data_type *row_type, const expression **bound,
                                  serac_error *error)
{
    json_reader reader = {0};
    const expression *unbound = NULL;
    serac_status status = schema_new(&reader.scratch, 0, row_type, NULL, 0, &reader.schema, error);
    if (status == SERAC_OK)
        status = read_node(&reader, json, 0, &unbound, error);
    if (status == SERAC_OK)
        status = expression_bind(arena, unbound, row_type, bound, error);
    arena_free(&reader.scratch);
    if (status != SERAC_CORRUPT)
        return status;
    if (error)
        error->status = SERAC_INVALID;
    return SERAC_INVALID;
}

/* ---- Writing. */

static json_t *write_node(expression_kind kind)
{
    json_t *json = json_object();
    json_put(&json, "type", json_string(type_names[kind]));
    return json;
}

static json_t *write_pair(expression_kind kind, json_t *left, json_t *right)
{
    json_t *json = write_node(kind);
    json_put(&json, "left", left);
    json_put(&json, "right", right);
    return json;
}

/* The predicate as if its kind were `kind`. */
static json_t *write_test(const expression *predicate, expression_kind kind)
{
    json_t *json = write_node(kind);
    json_put(&json, "term", json_string(predicate->path[0]));
    if (kind >= EXPRESSION_IN) {
        json_t *values = json_array();
        for (size_t i = 0; i < predicate->value_count; i++)
            json_push(&values, single_value_to_json(predicate->type, &predicate->values[i]));
        json_put(&json, "values", values);
    } else if (kind >= EXPRESSION_LT) {
        json_put(&json, "value", single_value_to_json(predicate->type, predicate->values));
    }
    return json;
}

/* Halving keeps the nesting of a long chain shallow. */
static json_t *write_chain(expression_kind kind, const expression *const *operands, size_t count)
{
    if (count == 1)
        return expression_to_json(operands[0]);
    size_t half = count / 2;
    return write_pair(kind, write_chain(kind, operands, half), write_chain(kind, operands + half, count - half));
}

json_t *expression_to_json(const expression *bound)
{
    if (expression_is_true(bound) || bound->kind == EXPRESSION_FALSE)
        return json_boolean(expression_is_true(bound));
    if (!expression_is_predicate(bound))
        return write_chain(bound->kind, bound->children, bound->child_count);
    json_t *test = write_test(bound, bound->kind);
    if (is_negative(bound->kind))
        return write_pair(EXPRESSION_AND, test, write_test(bound, EXPRESSION_NOT_NULL));
    if (differs_on_nan(bound->kind, bound->type))
        return write_pair(EXPRESSION_OR, test, write_test(bound, EXPRESSION_IS_NAN));
    return test;
}
