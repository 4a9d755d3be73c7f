#include "sql/duckdb/filter.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/text.h"
#include "sql/analyze/threshold.h"
#include "sql/duckdb/logical_type.h"
#include "sql/duckdb/vectors.h"

/* What has no translation stays with DuckDB. The functions below give this status for it, and no message. */
#define UNTRANSLATED SERAC_UNSUPPORTED

typedef duckdb_v2_expression_handle node;

typedef struct translator {
    arena *arena;
    const sql_source *source;
    duckdb_v2_table_function_filter_pushdown_info_handle offer;
    size_t depth;
} translator;

/* A field, perhaps under a cast that changes no comparison but for `as_date`, and under calls of serac's kernels. */
typedef struct operand {
    const field *field;
    bool as_date;             /* a timestamp, cast to its day */
    const sql_expr *calls[4]; /* from the outermost */
    size_t call_count;
} operand;

static const struct {
    DUCKDB_V2_EXPRESSION_TYPE type;
    expression_kind kind;
} comparisons[] = {
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_EQUAL, EXPRESSION_EQ},
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_NOTEQUAL, EXPRESSION_NOT_EQ},
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_LESSTHAN, EXPRESSION_LT},
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_LESSTHANOREQUALTO, EXPRESSION_LT_EQ},
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_GREATERTHAN, EXPRESSION_GT},
    {DUCKDB_V2_EXPRESSION_TYPE_COMPARE_GREATERTHANOREQUALTO, EXPRESSION_GT_EQ},
};

static DUCKDB_V2_EXPRESSION_TYPE type_of_node(node filter)
{
    DUCKDB_V2_EXPRESSION_TYPE type = DUCKDB_V2_EXPRESSION_TYPE_INVALID;
    (void)DUCKDB(NULL, expression_get_type, filter, &type);
    return type;
}

static idx_t child_count(node filter)
{
    idx_t count = 0;
    (void)DUCKDB(NULL, expression_get_child_count, filter, &count);
    return count;
}

/* NULL when there is none, which is of no type. */
static node child(node filter, idx_t index)
{
    node found = NULL;
    (void)DUCKDB(NULL, expression_get_child, filter, index, &found);
    return found;
}

static bool calls(node filter, const char *function)
{
    duckdb_v2_identifier_t name;
    return type_of_node(filter) == DUCKDB_V2_EXPRESSION_TYPE_BOUND_FUNCTION &&
           DUCKDB(NULL, expression_function_get_name, filter, &name) == SERAC_OK &&
           text_is_word(slice_of(name.ptr, name.len), function);
}

static bool is_null(node filter)
{
    duckdb_v2_value_handle constant = NULL;
    bool found = false;
    if (type_of_node(filter) == DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT &&
        DUCKDB(NULL, expression_constant_get_value, filter, &constant) == SERAC_OK)
        (void)DUCKDB(NULL, value_is_null, constant, &found);
    DUCKDB_DESTROY(value, &constant);
    return found;
}

static serac_status read_type(translator *in, node filter, DUCKDB_V2_LOGICAL_TYPE_ID *id, const data_type **type)
{
    duckdb_v2_logical_type_handle logical;
    TRY(DUCKDB(NULL, expression_get_return_type, filter, &logical));
    serac_status status = DUCKDB(NULL, logical_type_get_id, logical, id);
    if (status == SERAC_OK)
        status = duckdb_type_read(in->arena, logical, FOREIGN_FOR_RESULT, type, NULL);
    DUCKDB_DESTROY(logical_type, &logical);
    return status;
}

static serac_status read_value(arena *arena, duckdb_v2_value_handle constant, DUCKDB_V2_LOGICAL_TYPE_ID id, value *item)
{
    serac_status status;
    int32_t narrow;
    float single;
    bool truth;
    uint8_t digits;
    duckdb_v2_hugeint_t wide;
    duckdb_v2_str text;
    uint8_t uuid[16];
    switch (id) {
    case DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN:
        TRY(DUCKDB(NULL, value_get_bool, constant, &truth));
        item->integer = truth;
        return SERAC_OK;
    case DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER:
    case DUCKDB_V2_LOGICAL_TYPE_ID_DATE:
        TRY(id == DUCKDB_V2_LOGICAL_TYPE_ID_DATE ? DUCKDB(NULL, value_get_date, constant, &narrow)
                                                 : DUCKDB(NULL, value_get_int, constant, &narrow));
        item->integer = narrow;
        return SERAC_OK;
    case DUCKDB_V2_LOGICAL_TYPE_ID_BIGINT:
        return DUCKDB(NULL, value_get_bigint, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_TIME:
        return DUCKDB(NULL, value_get_time, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP:
        return DUCKDB(NULL, value_get_timestamp, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ:
        return DUCKDB(NULL, value_get_timestamp_tz, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_NS:
        return DUCKDB(NULL, value_get_timestamp_ns, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ_NS:
        return DUCKDB(NULL, value_get_timestamp_tz_ns, constant, &item->integer);
    case DUCKDB_V2_LOGICAL_TYPE_ID_FLOAT:
        TRY(DUCKDB(NULL, value_get_float, constant, &single));
        item->real = single;
        return SERAC_OK;
    case DUCKDB_V2_LOGICAL_TYPE_ID_DOUBLE:
        return DUCKDB(NULL, value_get_double, constant, &item->real);
    case DUCKDB_V2_LOGICAL_TYPE_ID_DECIMAL:
        TRY(DUCKDB(NULL, value_get_decimal, constant, &wide, &digits, &digits));
        memcpy(&item->decimal, &wide, sizeof wide);
        return SERAC_OK;
    case DUCKDB_V2_LOGICAL_TYPE_ID_UUID:
        status = DUCKDB(NULL, value_get_uuid, constant, &wide);
        duckdb_uuid_to_bytes(wide, uuid);
        text = (duckdb_v2_str){(const char *)uuid, sizeof uuid};
        break;
    case DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR:
        status = DUCKDB(NULL, value_get_varchar, constant, &text);
        break;
    case DUCKDB_V2_LOGICAL_TYPE_ID_BLOB:
        status = DUCKDB(NULL, value_get_blob, constant, &text);
        break;
    default:
        return UNTRANSLATED;
    }
    TRY(status);
    item->bytes = slice_of(arena_copy(arena, text.ptr, text.len), text.len);
    TRY_ALLOC(item->bytes.data, NULL);
    return SERAC_OK;
}

/* DuckDB's getters refuse a null, so none is ever translated. */
static serac_status read_constant(translator *in, node filter, literal *constant)
{
    if (type_of_node(filter) != DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT)
        return UNTRANSLATED;
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    duckdb_v2_value_handle handle;
    *constant = (literal){0};
    TRY(read_type(in, filter, &id, &constant->type));
    TRY(DUCKDB(NULL, expression_constant_get_value, filter, &handle));
    serac_status status = read_value(in->arena, handle, id, &constant->item);
    DUCKDB_DESTROY(value, &handle);
    return status;
}

static int32_t whole_digits(const data_type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return type->precision - type->scale;
    return type->kind == TYPE_INT ? 10 : 19;
}

/* Whether a cast keeps every value as it is. */
static bool widens(const data_type *from, const data_type *to, bool utc)
{
    bool is_whole = from->kind == TYPE_INT || from->kind == TYPE_LONG;
    bool is_micros = type_is_micro_timestamp(from);
    switch (to->kind) {
    case TYPE_LONG:
        return is_whole;
    case TYPE_DOUBLE:
        return from->kind == TYPE_FLOAT || from->kind == TYPE_INT;
    case TYPE_DECIMAL:
        return (is_whole || from->kind == TYPE_DECIMAL) && to->scale >= from->scale &&
               whole_digits(to) >= whole_digits(from);
    case TYPE_TIMESTAMP:
        return from->kind == TYPE_DATE || (utc && is_micros);
    case TYPE_TIMESTAMPTZ:
        return utc && (from->kind == TYPE_DATE || is_micros);
    default:
        return false;
    }
}

static serac_status read_field(translator *in, node filter, const field **found)
{
    const data_type *row = in->source->type;
    if (type_of_node(filter) == DUCKDB_V2_EXPRESSION_TYPE_BOUND_COLUMN_REF) {
        idx_t index;
        TRY(DUCKDB(NULL, expression_column_ref_get_index, filter, &index));
        TRY(DUCKDB(NULL, table_function_filter_pushdown_get_column_index, in->offer, index, &index));
        /* ROW_COLUMN wraps around to the end. Metadata columns are not the schema's. */
        index -= in->source->has_row_column;
        if (index >= row->field_count || !schema_find_id(in->source->version.schema, row->fields[index].id))
            return UNTRANSLATED;
        *found = &row->fields[index];
        return SERAC_OK;
    }
    literal key;
    const char *name;
    if (!calls(filter, "struct_extract"))
        return UNTRANSLATED;
    TRY(read_constant(in, child(filter, 1), &key));
    TRY(read_field(in, child(filter, 0), found));
    if (key.type->kind != TYPE_STRING || (*found)->type->kind != TYPE_STRUCT)
        return UNTRANSLATED;
    TRY_ALLOC(name = arena_string(in->arena, key.item.bytes), NULL);
    ptrdiff_t position = in->source->positional ? strtol(name + 1, NULL, 10) - 1 : type_find_name((*found)->type, name);
    if (position < 0)
        return UNTRANSLATED;
    *found = &(*found)->type->fields[position];
    return SERAC_OK;
}

static serac_status read_call(translator *in, node filter, operand *column)
{
    const sql_query *query = in->source->query;
    literal key;
    if (child_count(filter) != 2 || column->call_count == COUNT_OF(column->calls))
        return UNTRANSLATED;
    TRY(read_constant(in, child(filter, 0), &key));
    uint64_t position = (uint64_t)key.item.integer - (uint64_t)query->first_call_key;
    if (position >= query->calls.count)
        return UNTRANSLATED;
    column->calls[column->call_count++] = query->calls.items[position];
    return SERAC_OK;
}

static serac_status read_operand(translator *in, node filter, operand *column)
{
    *column = (operand){0};
    for (; calls(filter, CALL_FUNCTION); filter = child(filter, 1))
        TRY(read_call(in, filter, column));
    if (type_of_node(filter) != DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_CAST)
        return read_field(in, filter, &column->field);
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    const data_type *to;
    TRY(read_field(in, child(filter, 0), &column->field));
    TRY(read_type(in, filter, &id, &to));
    const data_type *from = column->field->type;
    bool utc = !in->source->query->statement->time_zone;
    column->as_date =
        to->kind == TYPE_DATE && (from->kind == TYPE_TIMESTAMP || (utc && from->kind == TYPE_TIMESTAMPTZ));
    bool rounds = id == DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_SEC || id == DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_MS ||
                  id == DUCKDB_V2_LOGICAL_TYPE_ID_UINTEGER || id == DUCKDB_V2_LOGICAL_TYPE_ID_UBIGINT;
    return column->as_date || (!rounds && widens(from, to, utc)) ? SERAC_OK : UNTRANSLATED;
}

/* Whether the operand's values are not the field's, but rise with them. */
static bool is_derived(const operand *column)
{
    return column->as_date || column->call_count > 0;
}

/* The predicate on the field that holds just where a derived operand is less than `constant` plus `step`. */
static serac_status is_below(translator *in, const operand *column, literal constant, int64_t step,
                             const expression **predicate)
{
    int64_t *bound = &constant.item.integer;
    if (__builtin_add_overflow(*bound, step, bound))
        return UNTRANSLATED;
    for (size_t i = 0; i < column->call_count; i++) {
        if (!call_find_threshold(column->calls[i], in->source->query->statement->environment, bound, &constant.type))
            return UNTRANSLATED;
    }
    if (column->as_date) {
        constant.type = column->field->type;
        if (__builtin_mul_overflow(*bound, MICROS_PER_DAY, bound))
            return UNTRANSLATED;
    }
    TRY_ALLOC(*predicate = expression_on_id(in->arena, EXPRESSION_LT, column->field->id, &constant, 1), NULL);
    return SERAC_OK;
}

/* The values of the field that give one value of the operand are those that are not `before` it, `until` the next. */
static const expression *compare_range(arena *arena, expression_kind kind, const expression *before,
                                       const expression *until)
{
    const expression *during = expression_and(arena, expression_not(arena, before), until);
    switch (kind) {
    case EXPRESSION_LT:
        return before;
    case EXPRESSION_LT_EQ:
        return until;
    case EXPRESSION_EQ:
        return during;
    default:
        return expression_not(arena, kind == EXPRESSION_NOT_EQ ? during : kind == EXPRESSION_GT ? until : before);
    }
}

static serac_status compare_with(translator *in, expression_kind kind, const operand *column, literal constant,
                                 const expression **predicate)
{
    if (is_derived(column)) {
        const expression *before;
        const expression *until;
        TRY(is_below(in, column, constant, 0, &before));
        TRY(is_below(in, column, constant, 1, &until));
        *predicate = compare_range(in->arena, kind, before, until);
    } else {
        *predicate = expression_on_id(in->arena, kind, column->field->id, &constant, 1);
    }
    TRY_ALLOC(*predicate, NULL);
    return SERAC_OK;
}

static serac_status is_among(translator *in, const operand *column, const literal *constants, size_t count,
                             const expression **predicate)
{
    const expression **ranges;
    TRY_ALLOC(ranges = arena_new(in->arena, const expression *, count), NULL);
    for (size_t i = 0; i < count; i++)
        TRY(compare_with(in, EXPRESSION_EQ, column, constants[i], &ranges[i]));
    TRY_ALLOC(*predicate = expression_join(in->arena, EXPRESSION_OR, ranges, count), NULL);
    return SERAC_OK;
}

static serac_status compare(translator *in, expression_kind kind, node left, node right, const expression **predicate)
{
    if (type_of_node(left) == DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT && kind != EXPRESSION_STARTS_WITH &&
        type_of_node(right) != DUCKDB_V2_EXPRESSION_TYPE_VALUE_CONSTANT)
        return compare(in, expression_kind_mirror(kind), right, left, predicate);
    operand column;
    literal constant;
    TRY(read_constant(in, right, &constant));
    TRY(read_operand(in, left, &column));
    return compare_with(in, kind, &column, constant, predicate);
}

/* A predicate on the first child, whose other children are its constants. */
static serac_status test_column(translator *in, expression_kind kind, node filter, const expression **predicate)
{
    operand column;
    TRY(read_operand(in, child(filter, 0), &column));
    idx_t count = child_count(filter) - 1;
    /* DuckDB finds a child by walking all of them. */
    if (count > 2048 || (is_derived(&column) && (kind != EXPRESSION_IN || count > 64)))
        return UNTRANSLATED;
    literal *constants;
    TRY_ALLOC(constants = arena_new(in->arena, literal, count), NULL);
    for (idx_t i = 0; i < count; i++)
        TRY(read_constant(in, child(filter, i + 1), &constants[i]));
    if (is_derived(&column))
        return is_among(in, &column, constants, count, predicate);
    TRY_ALLOC(*predicate = expression_on_id(in->arena, kind, column.field->id, constants, count), NULL);
    return SERAC_OK;
}

static serac_status translate(translator *in, node filter, translated_filter *result);

static serac_status translate_junction(translator *in, expression_kind kind, node filter, translated_filter *result)
{
    LIST(const expression *) operands = {0};
    for (idx_t i = 0, count = child_count(filter); i < count; i++) {
        translated_filter part;
        serac_status status = translate(in, child(filter, i), &part);
        if (status == SERAC_NO_MEMORY || (status != SERAC_OK && kind == EXPRESSION_OR))
            return status;
        result->exact &= status == SERAC_OK && part.exact;
        if (status == SERAC_OK)
            TRY_ALLOC(list_push(in->arena, &operands, part.predicate), NULL);
    }
    if (operands.count == 0)
        return UNTRANSLATED;
    TRY_ALLOC(result->predicate = expression_join(in->arena, kind, operands.items, operands.count), NULL);
    return SERAC_OK;
}

/* DuckDB turns any pair of bounds into this, and its C API does not say whether each is inclusive. */
static serac_status translate_between(translator *in, node filter, translated_filter *result)
{
    const expression *lower;
    const expression *upper;
    TRY(compare(in, EXPRESSION_GT_EQ, child(filter, 0), child(filter, 1), &lower));
    TRY(compare(in, EXPRESSION_LT_EQ, child(filter, 0), child(filter, 2), &upper));
    *result = (translated_filter){expression_and(in->arena, lower, upper), false};
    TRY_ALLOC(result->predicate, NULL);
    return SERAC_OK;
}

static serac_status translate_other(translator *in, node filter, translated_filter *result)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (comparisons[i].type == type_of_node(filter))
            return compare(in, comparisons[i].kind, child(filter, 0), child(filter, 1), &result->predicate);
    }
    if (calls(filter, "prefix") || calls(filter, "starts_with"))
        return compare(in, EXPRESSION_STARTS_WITH, child(filter, 0), child(filter, 1), &result->predicate);
    if (calls(filter, "isnan"))
        return test_column(in, EXPRESSION_IS_NAN, filter, &result->predicate);
    const field *flag;
    TRY(read_field(in, filter, &flag));
    literal truth = {type_of(TYPE_BOOLEAN), VALUE_INTEGER(true)};
    TRY_ALLOC(result->predicate = expression_on_id(in->arena, EXPRESSION_EQ, flag->id, &truth, 1), NULL);
    return SERAC_OK;
}

static serac_status translate_node(translator *in, node filter, translated_filter *result)
{
    switch (type_of_node(filter)) {
    case DUCKDB_V2_EXPRESSION_TYPE_CONJUNCTION_AND:
        return translate_junction(in, EXPRESSION_AND, filter, result);
    case DUCKDB_V2_EXPRESSION_TYPE_CONJUNCTION_OR:
        return translate_junction(in, EXPRESSION_OR, filter, result);
    case DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_NOT:
        TRY(translate(in, child(filter, 0), result));
        TRY_ALLOC(result->predicate = expression_not(in->arena, result->predicate), NULL);
        return result->exact ? SERAC_OK : UNTRANSLATED;
    case DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_IS_NULL:
        return test_column(in, EXPRESSION_IS_NULL, filter, &result->predicate);
    case DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_IS_NOT_NULL:
        return test_column(in, EXPRESSION_NOT_NULL, filter, &result->predicate);
    case DUCKDB_V2_EXPRESSION_TYPE_COMPARE_IN:
        return test_column(in, EXPRESSION_IN, filter, &result->predicate);
    case DUCKDB_V2_EXPRESSION_TYPE_COMPARE_NOT_IN:
        return test_column(in, EXPRESSION_NOT_IN, filter, &result->predicate);
    case DUCKDB_V2_EXPRESSION_TYPE_COMPARE_NOT_DISTINCT_FROM:
        /* For a null it is false, where = is null: the two differ under NOT. */
        result->exact = false;
        return compare(in, EXPRESSION_EQ, child(filter, 0), child(filter, 1), &result->predicate);
    case DUCKDB_V2_EXPRESSION_TYPE_OPERATOR_COALESCE:
        return child_count(filter) == 2 && is_null(child(filter, 1)) ? translate(in, child(filter, 0), result)
                                                                     : UNTRANSLATED;
    case DUCKDB_V2_EXPRESSION_TYPE_COMPARE_BETWEEN:
        return translate_between(in, filter, result);
    default:
        return translate_other(in, filter, result);
    }
}

static serac_status translate(translator *in, node filter, translated_filter *result)
{
    *result = (translated_filter){.exact = true};
    if (in->depth == LIMIT_NESTING / 2)
        return UNTRANSLATED;
    in->depth++;
    serac_status status = translate_node(in, filter, result);
    in->depth--;
    return status;
}

serac_status duckdb_filter_translate(sql_source *source, duckdb_v2_table_function_filter_pushdown_info_handle offer,
                                     idx_t index, translated_filter *result, serac_error *error)
{
    node filter;
    TRY(DUCKDB(error, table_function_filter_pushdown_get_filter, offer, index, &filter));
    translator in = {&source->arena, source, offer};
    serac_status status = translate(&in, filter, result);
    if (status == SERAC_OK)
        status = expression_bind(in.arena, result->predicate, source->version.schema->type, &result->predicate, NULL);
    if (status != SERAC_OK)
        *result = (translated_filter){0};
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
}
