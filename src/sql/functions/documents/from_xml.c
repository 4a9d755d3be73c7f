/* from_xml and schema_of_xml. The root element is the record, whatever its name. */
#include "sql/functions/documents/inference.h"
#include "sql/functions/documents/xml_options.h"
#include "sql/functions/documents/xml_tree.h"

serac_status xml_options_read(sql_builder *in, sql_expr *call, size_t position, bool for_parsing, serac_error *error)
{
    xml_options *options = arena_new(in->arena, xml_options, 1);
    TRY_ALLOC(call->state = options, error);
    const document_options *common = &options->common;
    TRY(document_options_read(in, call, position, for_parsing,
                              "ignoreNamespace wildcardColName rowValidationXSDPath validateName prefersDecimal "
                              "preferDate inferSchema singleVariantColumn ",
                              &options->common, error));
    options->attribute_prefix = document_option(common, "attributePrefix", "_");
    options->value_tag = document_option(common, "valueTag", "_VALUE");
    options->indent = document_option(common, "indent", "    ");
    options->null_text = document_option(common, "nullValue", NULL);
    TRY(document_flag(common, "excludeAttribute", false, &options->excludes_attributes, error));
    return document_flag(common, "ignoreSurroundingSpaces", true, &options->trims, error);
}

static serac_status read_root(const sql_row *row, slice text, const xml_part **root, serac_error *error)
{
    TRY(xml_read_tree(row->arena, text, true, root, error));
    while ((*root)->kind != XML_ELEMENT)
        ++*root;
    return SERAC_OK;
}

/* The name of the field that a part of an element stands for. It has no data for a part that does not count. */
static serac_status name_of_part(const sql_row *row, const xml_part *part, slice *name, serac_error *error)
{
    const xml_options *options = row->call->state;
    *name = part->kind == XML_ELEMENT ? slice_from_string(part->name) : (slice){0};
    if (part->kind == XML_TEXT && text_trimmed(part->text).size)
        *name = options->value_tag;
    if (part->kind == XML_ATTRIBUTE && !options->excludes_attributes) {
        const char *prefixed = arena_printf(row->arena, "%.*s%s", SLICE_ARGS(options->attribute_prefix), part->name);
        TRY_ALLOC(prefixed, error);
        *name = slice_from_string(prefixed);
    }
    return SERAC_OK;
}

static bool holds_kind(const xml_part *element, xml_kind kind)
{
    FOR_EACH_PART(part, element)
    {
        if (part->kind == kind)
            return true;
    }
    return false;
}

/* Spark spells out the markup inside an element that is read as a string, and escapes nothing. */
static void append_content(buffer *out, const xml_part *element)
{
    FOR_EACH_PART(part, element)
    {
        if (part->kind == XML_TEXT && text_trimmed(part->text).size)
            append_slice(out, part->text);
        if (part->kind != XML_ELEMENT)
            continue;
        buffer_printf(out, "<%s", part->name);
        FOR_EACH_PART(attribute, part)
        {
            if (attribute->kind == XML_ATTRIBUTE)
                buffer_printf(out, " %s=\"%.*s\"", attribute->name, SLICE_ARGS(attribute->text));
        }
        buffer_append_byte(out, '>');
        append_content(out, part);
        buffer_printf(out, "</%s>", part->name);
    }
}

static serac_status text_of_part(const sql_row *row, const xml_part *part, value *text, serac_error *error)
{
    const xml_options *options = row->call->state;
    *text = VALUE_BYTES(part->text);
    if (part->kind == XML_ELEMENT) {
        append_content(row->text, part);
        TRY(sql_take_text(row, 0, &text->bytes, error));
    }
    if (options->trims)
        text->bytes = text_trimmed(text->bytes);
    text->is_null = options->null_text.data && slice_equal(text->bytes, options->null_text);
    return SERAC_OK;
}

/* ---- Values. The first that does not fit its type ends the record. */

static serac_status convert(const sql_row *row, const data_type *type, const xml_part *part, value *result,
                            serac_error *error);

/* A name that matches exactly wins over one in another case. */
static ptrdiff_t find_field(const data_type *type, slice name)
{
    ptrdiff_t found = -1;
    for (size_t i = 0; name.data && i < type->field_count; i++) {
        if (slice_equal(name, slice_from_string(type->fields[i].name)) ||
            (found < 0 && text_is_word(name, type->fields[i].name)))
            found = (ptrdiff_t)i;
    }
    return found;
}

static serac_status convert_fields(const sql_row *row, const data_type *type, const xml_part *element, value *result,
                                   serac_error *error)
{
    value *fields;
    value_list *lists = arena_new(row->arena, value_list, type->field_count);
    TRY_ALLOC(lists, error);
    TRY(document_empty_record(row->arena, type, &fields, error));
    FOR_EACH_PART(part, element)
    {
        slice name;
        if (part->kind != XML_ATTRIBUTE)
            *result = VALUE_NESTED(fields, type->field_count);
        TRY(name_of_part(row, part, &name, error));
        ptrdiff_t i = find_field(type, name);
        if (i < 0)
            continue;
        const data_type *wanted = type->fields[i].type;
        value item;
        TRY(convert(row, wanted->kind == TYPE_LIST ? wanted->fields[0].type : wanted, part, &item, error));
        TRY_ALLOC(wanted->kind != TYPE_LIST || list_push(row->arena, &lists[i], item), error);
        fields[i] = wanted->kind == TYPE_LIST ? VALUE_NESTED(lists[i].items, lists[i].count) : item;
    }
    *result = VALUE_NESTED(fields, type->field_count);
    return SERAC_OK;
}

/* A later entry replaces an earlier one of the same key. */
static serac_status convert_entries(const sql_row *row, const data_type *type, const xml_part *element, value *result,
                                    serac_error *error)
{
    value_list items = {0};
    FOR_EACH_PART(part, element)
    {
        slice name;
        TRY(name_of_part(row, part, &name, error));
        if (!name.data)
            continue;
        size_t at = 0;
        while (at < items.count && !slice_equal(items.items[at].bytes, name))
            at += 2;
        TRY_ALLOC(at < items.count ||
                      (list_push(row->arena, &items, VALUE_BYTES(name)) && list_push(row->arena, &items, VALUE_NULL)),
                  error);
        TRY(convert(row, type->fields[1].type, part, &items.items[at + 1], error));
    }
    return sql_return_list(&items, result);
}

/* In XML a boolean may also be 0 or 1, and a real number is whatever digits and commas its text starts with. */
static serac_status parse_text(const sql_row *row, const data_type *type, slice text, value *result, serac_error *error)
{
    const document_options *options = &((const xml_options *)row->call->state)->common;
    if (type->kind == TYPE_BOOLEAN && text.size == 1 && is_one_of(text.data[0], "01"))
        text = slice_from_string(text.data[0] == '1' ? "true" : "false");
    serac_status status = document_parse_value(options, row->arena, type, text, result, error);
    if (status != SERAC_INVALID || !type_is_real(type))
        return status;
    for (size_t i = 0; i < text.size && is_one_of(text.data[i], i ? "0123456789.," : "0123456789.,+-"); i++)
        buffer_append(row->text, text.data + i, text.data[i] != ',');
    TRY(sql_take_text(row, 0, &text, error));
    return document_parse_value(options, row->arena, type, text, result, error);
}

static serac_status convert(const sql_row *row, const data_type *type, const xml_part *part, value *result,
                            serac_error *error)
{
    *result = VALUE_NULL;
    if (part->kind == XML_ELEMENT && type->kind == TYPE_STRUCT)
        return convert_fields(row, type, part, result, error);
    if (part->kind == XML_ELEMENT && type->kind == TYPE_MAP && holds_kind(part, XML_ELEMENT))
        return convert_entries(row, type, part, result, error);
    value text;
    TRY(text_of_part(row, part, &text, error));
    if (text.is_null || (text.bytes.size == 0 && type->kind != TYPE_STRING))
        return SERAC_OK;
    if (type_is_nested(type))
        return fail(error, SERAC_INVALID, "'%.*s' is no %s", SLICE_ARGS(utf8_prefix(text.bytes, 100)),
                    sql_type_text(type).text);
    return parse_text(row, type, text.bytes, result, error);
}

static serac_status from_xml(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const xml_options *options = row->call->state;
    const xml_part *root;
    serac_status status = read_root(row, args[0].bytes, &root, error);
    if (status == SERAC_OK)
        status = convert_fields(row, row->call->type, root, result, error);
    return status == SERAC_INVALID ? document_malformed(row, &options->common, args[0].bytes, result, error) : status;
}

static serac_status check_readable(const data_type *type, bool is_field, serac_error *error)
{
    if (type->kind == TYPE_VARIANT || type->kind == TYPE_BINARY || sql_type_is_interval(type) ||
        (type->kind == TYPE_LIST && !is_field))
        return fail(error, SERAC_UNSUPPORTED, "from_xml does not support the type %s there", sql_type_text(type).text);
    for (size_t i = 0; i < type->field_count; i++)
        TRY(check_readable(type->fields[i].type, type->kind == TYPE_STRUCT, error));
    return SERAC_OK;
}

static serac_status resolve_from_xml(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(document_schema_read(in, call, error));
    TRY(check_readable(call->type, false, error));
    if (call->type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "the schema of from_xml must be a struct");
    TRY(document_check_keys(in, call->type, error));
    return xml_options_read(in, call, 2, true, error);
}

/* ---- Types. */

/* Text beside a struct is that struct's own text, if it has any. */
static serac_status merge_repeated(const sql_row *row, const data_type **type, const data_type *other,
                                   serac_error *error)
{
    const xml_options *options = row->call->state;
    const data_type *element = (*type)->kind == TYPE_LIST ? (*type)->fields[0].type : *type;
    const data_type **plain = type_is_nested(element) ? &other : &element;
    const data_type *nested = type_is_nested(element) ? element : other;
    if (!type_is_nested(*plain) && type_is_nested(nested) && find_field(nested, options->value_tag) >= 0) {
        inferred_fields fields = {0};
        TRY(inferred_add_field(row->arena, &fields, options->value_tag, *plain, error));
        TRY(inferred_struct(row->arena, &fields, plain, error));
    }
    TRY(inferred_merge(row->arena, &element, other, TYPE_STRING, error));
    TRY_ALLOC(*type = sql_type_array(row->arena, element), error);
    return SERAC_OK;
}

static serac_status infer_text(const sql_row *row, const xml_part *part, const data_type **type, serac_error *error)
{
    const xml_options *options = row->call->state;
    const type_kind kinds[] = {TYPE_LONG,
                               TYPE_DOUBLE,
                               TYPE_BOOLEAN,
                               TYPE_DATE,
                               row->environment->timestamp_is_ntz ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ,
                               TYPE_STRING};
    value text;
    TRY(text_of_part(row, part, &text, error));
    *type = type_of(TYPE_UNKNOWN);
    if (text.is_null || text.bytes.size == 0)
        return SERAC_OK;
    bool may_be_number = !is_ascii_letter(text.bytes.data[text.bytes.size - 1]);
    return inferred_from_text(&options->common, row->arena, text.bytes, kinds + (may_be_number ? 0 : 2), type, error);
}

static serac_status infer_struct(const sql_row *row, const xml_part *element, const data_type **type,
                                 serac_error *error)
{
    const xml_options *options = row->call->state;
    inferred_fields fields = {0};
    FOR_EACH_PART(part, element)
    {
        slice name;
        const data_type *found;
        TRY(name_of_part(row, part, &name, error));
        if (!name.data)
            continue;
        bool is_struct =
            holds_kind(part, XML_ELEMENT) || (holds_kind(part, XML_ATTRIBUTE) && !options->excludes_attributes);
        TRY(is_struct ? infer_struct(row, part, &found, error) : infer_text(row, part, &found, error));
        ptrdiff_t i = find_field(&(data_type){.fields = fields.items, .field_count = fields.count}, name);
        TRY(i < 0 ? inferred_add_field(row->arena, &fields, name, found, error)
                  : merge_repeated(row, &fields.items[i].type, found, error));
    }
    return inferred_struct(row->arena, &fields, type, error);
}

static serac_status schema_of_xml(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const xml_part *root;
    const data_type *type;
    const document_options *options = &((const xml_options *)row->call->state)->common;
    serac_status status = read_root(row, args[0].bytes, &root, error);
    if (status == SERAC_INVALID && !options->fails_fast) {
        buffer_printf(row->text, "STRUCT<%.*s: STRING>", SLICE_ARGS(options->corrupt_name));
        return sql_return_text(row, result);
    }
    TRY(status);
    TRY(infer_struct(row, root, &type, error));
    TRY(inferred_settle(row->arena, &type, false, error));
    inferred_append(row->text, type ? type : &(data_type){TYPE_STRUCT}, "STRUCT");
    return sql_return_text(row, result);
}

static serac_status resolve_schema_of_xml(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(inferred_check_example(in, call, error));
    return xml_options_read(in, call, 1, true, error);
}

const sql_function sql_from_xml_functions[] = {
    {"from_xml", "any, const any, any?", .kernel = from_xml, .resolve = resolve_from_xml, .spelling = "from_xml($1)"},
    {"schema_of_xml", "const any, any? -> string", .kernel = schema_of_xml, .resolve = resolve_schema_of_xml,
     .spelling = "schema_of_xml($1)"},
    {0},
};
