/* to_xml. */
#include "sql/functions/documents/xml_options.h"

static serac_status check_name(slice name, serac_error *error)
{
    bool is_valid = name.size && text_is_word_byte(name.data[0]) && !text_is_digit(name.data[0]);
    for (size_t i = 0; i < name.size; i++)
        is_valid &= text_is_word_byte(name.data[i]) || is_one_of(name.data[i], "-.:");
    return is_valid ? SERAC_OK : fail(error, SERAC_INVALID, "'%.*s' cannot be a name in XML", SLICE_ARGS(name));
}

static serac_status append_escaped(buffer *out, slice text, bool is_attribute, serac_error *error)
{
    for (size_t at = 0; at < text.size;) {
        bool follows_bracket = at == 0 || text.data[at - 1] == ']';
        uint32_t character = character_read(text, &at);
        if (character < ' ' && !is_one_of(character, "\t\r\n"))
            return fail(error, SERAC_INVALID, "XML cannot hold the character U+%04" PRIX32, character);
        if (character == '<' || character == '&')
            buffer_append_string(out, character == '<' ? "&lt;" : "&amp;");
        else if (is_attribute ? character == '"' : character == '>' && follows_bracket)
            buffer_append_string(out, is_attribute ? "&quot;" : "&gt;");
        else if (is_one_of(character, is_attribute ? "\t\r\n" : "\r"))
            buffer_printf(out, "&#x%" PRIx32 ";", character);
        else
            utf8_append(out, character);
    }
    return SERAC_OK;
}

static serac_status append_text(const sql_row *row, const data_type *type, const value *item, bool is_attribute,
                                serac_error *error)
{
    const xml_options *options = row->call->state;
    slice text = options->null_text;
    if (!item->is_null) {
        if (type->kind > TYPE_UUID || sql_type_is_interval(type))
            return fail(error, SERAC_UNSUPPORTED, "to_xml does not support the type %s there",
                        sql_type_text(type).text);
        size_t start = row->text->size;
        TRY(document_append_value(row->text, &options->common, type, item, error));
        TRY(sql_take_text(row, start, &text, error));
    }
    return append_escaped(row->text, text, is_attribute, error);
}

/* An element that is being written. */
typedef struct open_element {
    size_t depth;
    bool has_content;
    bool has_children;
} open_element;

static void start_content(buffer *out, open_element *element)
{
    buffer_append(out, ">", !element->has_content);
    element->has_content = true;
}

static void start_line(const sql_row *row, size_t depth)
{
    slice indent = ((const xml_options *)row->call->state)->indent;
    buffer_append(row->text, "\n", indent.size > 0);
    for (size_t i = 0; i < depth; i++)
        append_slice(row->text, indent);
}

static serac_status append_element(const sql_row *row, slice name, const data_type *type, const value *item,
                                   size_t depth, serac_error *error);

/* An array is its element again and again. */
static serac_status append_member(const sql_row *row, open_element *parent, slice name, const data_type *type,
                                  const value *item, serac_error *error)
{
    const xml_options *options = row->call->state;
    bool repeats = type->kind == TYPE_LIST && !item->is_null;
    type = repeats ? type->fields[0].type : type;
    for (size_t i = 0; i < (repeats ? item->nested.count : 1); i++) {
        const value *next = repeats ? &item->nested.items[i] : item;
        if (next->is_null && !options->null_text.data)
            continue;
        start_content(row->text, parent);
        if (slice_equal(name, options->value_tag)) {
            TRY(append_text(row, type, next, false, error));
            continue;
        }
        parent->has_children = true;
        start_line(row, parent->depth + 1);
        TRY(append_element(row, name, type, next, parent->depth + 1, error));
    }
    return SERAC_OK;
}

/* Writes either the attributes of a struct or a map, or its other members. */
static serac_status append_members(const sql_row *row, open_element *element, const data_type *type,
                                   const value *record, bool attributes, serac_error *error)
{
    const xml_options *options = row->call->state;
    size_t step = type->kind == TYPE_MAP ? 2 : 1;
    if (type->kind == TYPE_MAP && type->fields[0].type->kind != TYPE_STRING && record->nested.count)
        return fail(error, SERAC_UNSUPPORTED, "to_xml supports only maps whose keys are strings");
    for (size_t i = step - 1; i < record->nested.count; i += step) {
        const value *item = &record->nested.items[i];
        slice name = type->kind == TYPE_MAP ? item[-1].bytes : slice_from_string(type->fields[i].name);
        bool is_attribute =
            slice_starts_with(name, options->attribute_prefix) && !slice_equal(name, options->value_tag);
        if (!attributes && !is_attribute)
            TRY(append_member(row, element, name, value_item_type(type, i), item, error));
        if (!attributes || !is_attribute || (item->is_null && !options->null_text.data))
            continue;
        name = text_from(name, options->attribute_prefix.size);
        TRY(check_name(name, error));
        buffer_printf(row->text, " %.*s=\"", SLICE_ARGS(name));
        TRY(append_text(row, value_item_type(type, i), item, true, error));
        buffer_append_byte(row->text, '"');
    }
    return SERAC_OK;
}

static serac_status append_element(const sql_row *row, slice name, const data_type *type, const value *item,
                                   size_t depth, serac_error *error)
{
    const xml_options *options = row->call->state;
    open_element element = {depth};
    TRY(check_name(name, error));
    buffer_printf(row->text, "<%.*s", SLICE_ARGS(name));
    if (item->is_null || !type_is_nested(type)) {
        start_content(row->text, &element);
        TRY(append_text(row, type, item, false, error));
    } else if (type->kind == TYPE_LIST) {
        TRY(append_member(row, &element, document_option(&options->common, "arrayElementName", "item"), type, item,
                          error));
    } else {
        TRY(append_members(row, &element, type, item, true, error));
        TRY(append_members(row, &element, type, item, false, error));
    }
    if (element.has_children)
        start_line(row, depth);
    if (element.has_content)
        buffer_printf(row->text, "</%.*s>", SLICE_ARGS(name));
    else
        buffer_append_string(row->text, "/>");
    return SERAC_OK;
}

static serac_status to_xml(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const xml_options *options = row->call->state;
    TRY(append_element(row, document_option(&options->common, "rowTag", "ROW"), row->call->args[0]->type, &args[0], 0,
                       error));
    /* Without an indent, the record is one whole line. */
    buffer_append(row->text, "\n", options->indent.size == 0);
    return sql_return_text(row, result);
}

static serac_status resolve_to_xml(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(document_check_type(in, call->args[0]->type, error));
    return xml_options_read(in, call, 1, false, error);
}

const sql_function sql_to_xml_functions[] = {
    {"to_xml", "struct, any? -> string", .kernel = to_xml, .resolve = resolve_to_xml, .spelling = "to_xml($1)"},
    {0},
};
