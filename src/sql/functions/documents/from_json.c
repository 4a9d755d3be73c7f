/* from_json and schema_of_json. */

#include "base/base64.h"
#include "sql/functions/documents/inference.h"
#include "sql/functions/documents/json_reader.h"
#include "text/json_variant.h"

typedef struct json_options {
    document_options common;
    unsigned allowed;
    bool primitives_as_string;
    bool prefers_decimal;
    bool infers_timestamp;
    bool drops_null_fields;
} json_options;

static serac_status read_options(sql_builder *in, sql_expr *call, size_t position, serac_error *error)
{
    static const struct {
        const char *name;
        unsigned syntax;
        bool is_default;
    } departures[] = {
        {"allowSingleQuotes", JSON_SINGLE_QUOTES, true},
        {"allowNonNumericNumbers", JSON_NON_FINITE, true},
        {"allowUnquotedControlChars", JSON_CONTROL_CHARACTERS},
        {"allowComments", JSON_COMMENTS},
        {"allowUnquotedFieldNames", JSON_BARE_KEYS},
        {"allowNumericLeadingZeros", JSON_LEADING_ZEROS},
        {"allowBackslashEscapingAnyCharacter", JSON_ANY_ESCAPE},
    };
    json_options *options = arena_new(in->arena, json_options, 1);
    TRY_ALLOC(call->state = options, error);
    const document_options *common = &options->common;
    TRY(document_options_read(in, call, position, true,
                              "singleVariantColumn explodeEmbeddedArray enableDateTimeParsingFallback ",
                              &options->common, error));
    for (size_t i = 0; i < COUNT_OF(departures); i++) {
        bool is_allowed;
        TRY(document_flag(common, departures[i].name, departures[i].is_default, &is_allowed, error));
        options->allowed |= is_allowed ? departures[i].syntax : 0;
    }
    TRY(document_flag(common, "primitivesAsString", false, &options->primitives_as_string, error));
    TRY(document_flag(common, "prefersDecimal", false, &options->prefers_decimal, error));
    TRY(document_flag(common, "inferTimestamp", false, &options->infers_timestamp, error));
    return document_flag(common, "dropFieldIfAllNull", false, &options->drops_null_fields, error);
}

/* ---- Values. One that does not fit its type is SERAC_INVALID, which spoils an array or a map but not a struct. */

typedef struct converter {
    const json_options *options;
    arena *arena;
    bool is_partial; /* a struct has a field that did not fit */
} converter;

static serac_status mismatch(const data_type *type, const tape_node *node, serac_error *error)
{
    return fail(error, SERAC_INVALID, "%.*s is no %s", SLICE_ARGS(utf8_prefix(node->text, 100)),
                sql_type_text(type).text);
}

static serac_status convert(converter *in, const data_type *type, const tape_node *node, value *result,
                            serac_error *error);

static serac_status convert_struct(converter *in, const data_type *type, const tape_node *node, value *result,
                                   serac_error *error)
{
    value *fields;
    TRY(document_empty_record(in->arena, type, &fields, error));
    FOR_EACH_ITEM (item, node) {
        size_t i = type->field_count;
        while (i > 0 && !slice_equal(item->key, slice_from_string(type->fields[i - 1].name)))
            i--;
        value found;
        serac_status status = i ? convert(in, type->fields[i - 1].type, item, &found, error) : SERAC_OK;
        if (status != SERAC_OK && status != SERAC_INVALID)
            return status;
        in->is_partial |= status == SERAC_INVALID;
        if (i && status == SERAC_OK)
            fields[i - 1] = found;
    }
    *result = VALUE_NESTED(fields, type->field_count);
    return SERAC_OK;
}

static serac_status convert_items(converter *in, const data_type *type, const tape_node *node, value *result,
                                  serac_error *error)
{
    value_list items = {0};
    FOR_EACH_ITEM (item, node) {
        value found;
        TRY(convert(in, type->fields[type->field_count - 1].type, item, &found, error));
        TRY_ALLOC(type->kind == TYPE_LIST || list_push(in->arena, &items, VALUE_BYTES(item->key)), error);
        TRY_ALLOC(list_push(in->arena, &items, found), error);
    }
    /* Spark would give a map that has the key twice. */
    if (type->kind == TYPE_MAP)
        TRY(sql_check_distinct_keys(&items, SERAC_UNSUPPORTED, error));
    return sql_return_list(&items, result);
}

static serac_status convert_base64(converter *in, const data_type *type, const tape_node *node, value *result,
                                   serac_error *error)
{
    /* The bytes are fewer than their digits, so this buffer never grows. */
    slice digits = text_trimmed(node->text);
    buffer bytes = {arena_alloc(in->arena, digits.size), .capacity = digits.size};
    TRY_ALLOC(bytes.data, error);
    if (digits.size % 4 || !base64_decode(&bytes, digits))
        return mismatch(type, node, error);
    *result = VALUE_BYTES(buffer_slice(&bytes));
    return SERAC_OK;
}

static serac_status convert_string(converter *in, const data_type *type, const tape_node *node, value *result,
                                   serac_error *error)
{
    static const char *const non_finite[] = {"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"};
    if (type->kind == TYPE_BINARY)
        return convert_base64(in, type, node, result, error);
    for (size_t i = 0; i < COUNT_OF(non_finite) && type_is_real(type) && (in->options->allowed & JSON_NON_FINITE);
         i++) {
        if (slice_equal(node->text, slice_from_string(non_finite[i]))) {
            *result = VALUE_REAL(json_node_real(node, false));
            return SERAC_OK;
        }
    }
    if (type->kind != TYPE_DECIMAL && !sql_type_is_temporal(type) && type->kind != TYPE_UUID)
        return mismatch(type, node, error);
    const document_options *options = &in->options->common;
    serac_status status = document_parse_value(options, in->arena, type, node->text, result, error);
    /* Old releases of Spark wrote a date as its number of days. */
    if (status == SERAC_INVALID && type->kind == TYPE_DATE && !options->patterns[0])
        return document_parse_value(options, in->arena, type_of(TYPE_INT), node->text, result, error);
    return status;
}

static serac_status convert_number(converter *in, const data_type *type, const tape_node *node, value *result,
                                   serac_error *error)
{
    if (type_is_real(type)) {
        *result = VALUE_REAL(json_node_real(node, type->kind == TYPE_FLOAT));
        return SERAC_OK;
    }
    if (type->kind == TYPE_DECIMAL || (sql_type_is_integral(type) && type->refinement != REFINED_TINYINT))
        return document_parse_value(&in->options->common, in->arena, type, node->text, result, error);
    int64_t number = 0;
    bool is_whole = text_to_integer(node->text, &number);
    *result = VALUE_INTEGER((int8_t)number);
    if (type->refinement == REFINED_TINYINT && is_whole && number >= INT8_MIN && number <= UINT8_MAX)
        return SERAC_OK;
    result->integer = (int64_t)((uint64_t)number * MICROS_PER_SECOND);
    return type->kind == TYPE_TIMESTAMPTZ && is_whole ? SERAC_OK : mismatch(type, node, error);
}

static serac_status convert(converter *in, const data_type *type, const tape_node *node, value *result,
                            serac_error *error)
{
    *result = VALUE_NULL;
    if (type->kind == TYPE_VARIANT)
        return json_to_variant(in->arena, node, result, error);
    if (node->kind == TAPE_NULL || type->kind == TYPE_UNKNOWN)
        return SERAC_OK;
    if (type->kind == TYPE_STRING) {
        *result = VALUE_BYTES(node->text);
        return node->kind == TAPE_STRING ? SERAC_OK : json_node_text(in->arena, node, result, error);
    }
    if (node->kind == TAPE_STRING)
        return convert_string(in, type, node, result, error);
    if (node->kind == TAPE_INTEGER || node->kind == TAPE_FRACTION)
        return convert_number(in, type, node, result, error);
    if (node->kind == TAPE_OBJECT && type->kind == TYPE_STRUCT)
        return convert_struct(in, type, node, result, error);
    if ((node->kind == TAPE_OBJECT && type->kind == TYPE_MAP) || (node->kind == TAPE_ARRAY && type->kind == TYPE_LIST))
        return convert_items(in, type, node, result, error);
    *result = VALUE_INTEGER(node->text.data[0] == 't');
    return node->kind == TAPE_BOOLEAN && type->kind == TYPE_BOOLEAN ? SERAC_OK : mismatch(type, node, error);
}

/* Where an array of structs is wanted, one object will do. */
static serac_status convert_root(converter *in, const data_type *type, const tape_node *root, value *result,
                                 serac_error *error)
{
    if (root->kind == TAPE_NULL && type->kind != TYPE_VARIANT)
        return mismatch(type, root, error);
    if (root->kind != TAPE_OBJECT || type->kind != TYPE_LIST || type->fields[0].type->kind != TYPE_STRUCT)
        return convert(in, type, root, result, error);
    value *record = arena_new(in->arena, value, 1);
    TRY_ALLOC(record, error);
    *result = VALUE_NESTED(record, 1);
    return convert_struct(in, type->fields[0].type, root, record, error);
}

static serac_status from_json(const sql_row *row, const value *args, value *result, serac_error *error)
{
    converter in = {row->call->state, row->arena};
    const tape_node *root;
    serac_status status = json_read(row->arena, args[0].bytes, in.options->allowed, &root, error);
    if (root)
        status = convert_root(&in, row->call->type, root, result, error);
    if (status == SERAC_INVALID)
        *result = VALUE_NULL;
    if (status == SERAC_INVALID || (status == SERAC_OK && in.is_partial))
        return document_malformed(row, &in.options->common, args[0].bytes, result, error);
    return status;
}

static serac_status resolve_from_json(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(document_schema_read(in, call, error));
    if (call->type->kind < TYPE_VARIANT)
        return fail(error, SERAC_INVALID, "the schema of from_json must be a struct, an array, a map or a variant");
    TRY(document_check_keys(in, call->type, error));
    if (call->type->kind == TYPE_MAP)
        call->spelling.pattern = "entries";
    return read_options(in, call, 2, error);
}

/* ---- Types. */

static serac_status infer_scalar(const json_options *options, arena *arena, const tape_node *node,
                                 const data_type **type, serac_error *error)
{
    static const type_kind timestamp_or_string[] = {TYPE_TIMESTAMPTZ, TYPE_STRING};
    *type = type_of(node->kind == TAPE_NULL || node->text.size == 0 ? TYPE_UNKNOWN : TYPE_STRING);
    if ((*type)->kind == TYPE_UNKNOWN || (node->kind != TAPE_STRING && options->primitives_as_string))
        return SERAC_OK;
    if (node->kind == TAPE_STRING) {
        slice digits = node->text;
        if (options->prefers_decimal) {
            TRY(document_drop_commas(arena, &digits, error));
            TRY(inferred_decimal(arena, digits, type, error));
        }
        if ((*type)->kind == TYPE_DECIMAL)
            return SERAC_OK;
        return inferred_from_text(&options->common, arena, node->text, timestamp_or_string + !options->infers_timestamp,
                                  type, error);
    }
    *type = type_of(node->kind == TAPE_BOOLEAN ? TYPE_BOOLEAN : node->kind == TAPE_INTEGER ? TYPE_LONG : TYPE_DOUBLE);
    if (node->kind == TAPE_INTEGER ? !text_to_integer(node->text, &(int64_t){0})
                                   : node->kind == TAPE_FRACTION && options->prefers_decimal)
        return inferred_decimal(arena, node->text, type, error);
    return SERAC_OK;
}

static serac_status infer(const json_options *options, arena *arena, const tape_node *node, const data_type **type,
                          serac_error *error)
{
    if (node->kind != TAPE_OBJECT && node->kind != TAPE_ARRAY)
        return infer_scalar(options, arena, node, type, error);
    inferred_fields fields = {0};
    const data_type *element = type_of(TYPE_UNKNOWN);
    FOR_EACH_ITEM (item, node) {
        const data_type *found;
        TRY(infer(options, arena, item, &found, error));
        TRY(node->kind == TAPE_OBJECT ? inferred_add_field(arena, &fields, item->key, found, error)
                                      : inferred_merge(arena, &element, found, TYPE_STRING, error));
    }
    if (node->kind == TAPE_OBJECT)
        return inferred_struct(arena, &fields, type, error);
    TRY_ALLOC(*type = sql_type_array(arena, element), error);
    return SERAC_OK;
}

static serac_status schema_of_json(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const json_options *options = row->call->state;
    const tape_node *root;
    const data_type *found = type_of(TYPE_UNKNOWN);
    TRY(json_read(row->arena, args[0].bytes, options->allowed, &root, error));
    if (root)
        TRY(infer(options, row->arena, root, &found, error));
    const data_type *settled = found;
    TRY(inferred_settle(row->arena, &settled, options->drops_null_fields, error));
    if (settled)
        inferred_append(row->text, settled, "STRUCT");
    else if (found->kind == TYPE_LIST && found->fields[0].type->kind == TYPE_STRUCT)
        buffer_append_string(row->text, "ARRAY<STRUCT<>>");
    else
        buffer_append_string(row->text, found->kind == TYPE_STRUCT ? "STRUCT<>" : "STRING");
    return sql_return_text(row, result);
}

static serac_status resolve_schema_of_json(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(inferred_check_example(in, call, error));
    return read_options(in, call, 1, error);
}

const sql_function sql_from_json_functions[] = {
    {"from_json", "any, const any, any?", .kernel = from_json, .resolve = resolve_from_json,
     .spelling = "from_json($1)"},
    {"schema_of_json", "const any, any? -> string", .kernel = schema_of_json, .resolve = resolve_schema_of_json,
     .spelling = "schema_of_json($1)"},
    {0},
};
