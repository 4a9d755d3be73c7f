/* to_json. */
#include "base/base64.h"
#include "sql/functions/documents/document.h"
#include "sql/functions/documents/json_text.h"
#include "sql/functions/documents/variant.h"
#include "sql/functions/text/stored_text.h"

typedef struct json_style {
    document_options common;
    bool omits_nulls;
    bool is_pretty;
} json_style;

static serac_status append_value(const sql_row *row, const data_type *type, const value *item, size_t depth,
                                 serac_error *error);

/* Makes a string of the text that was appended from `start`. */
static serac_status quote_from(const sql_row *row, size_t start, serac_error *error)
{
    slice text;
    TRY(sql_take_text(row, start, &text, error));
    json_text_append_string(row->text, text, false);
    return SERAC_OK;
}

/* In the pretty style each member of an object has a line, and the items of an array stay on one. */
static void append_space(const sql_row *row, bool starts_line, size_t depth)
{
    if (!((const json_style *)row->call->state)->is_pretty)
        return;
    buffer_append_byte(row->text, starts_line ? '\n' : ' ');
    append_repeated(row->text, ' ', starts_line ? 2 * depth : 0);
}

static serac_status append_key(const sql_row *row, const data_type *type, const value *container, size_t position,
                               serac_error *error)
{
    const json_style *style = row->call->state;
    size_t start = row->text->size;
    if (type->kind == TYPE_STRUCT) {
        json_text_append_string(row->text, slice_from_string(type->fields[position].name), false);
    } else {
        TRY(append_stored_text(row->text, row->environment, type->fields[0].type,
                               &container->nested.items[position - 1], error));
        TRY(quote_from(row, start, error));
    }
    buffer_append_string(row->text, style->is_pretty ? " : " : ":");
    return SERAC_OK;
}

static serac_status append_container(const sql_row *row, const data_type *type, const value *container, size_t depth,
                                     serac_error *error)
{
    const json_style *style = row->call->state;
    bool is_object = type->kind != TYPE_LIST;
    size_t step = type->kind == TYPE_MAP ? 2 : 1;
    size_t written = 0;
    buffer_append_byte(row->text, is_object ? '{' : '[');
    for (size_t i = step - 1; i < container->nested.count; i += step) {
        const value *item = &container->nested.items[i];
        if (type->kind == TYPE_STRUCT && item->is_null && style->omits_nulls)
            continue;
        buffer_append(row->text, ",", written++ > 0);
        append_space(row, is_object, depth + 1);
        if (is_object)
            TRY(append_key(row, type, container, i, error));
        TRY(append_value(row, value_item_type(type, i), item, depth + is_object, error));
    }
    append_space(row, is_object && written, depth);
    buffer_append_byte(row->text, is_object ? '}' : ']');
    return SERAC_OK;
}

static serac_status append_value(const sql_row *row, const data_type *type, const value *item, size_t depth,
                                 serac_error *error)
{
    const document_options *options = &((const json_style *)row->call->state)->common;
    size_t start = row->text->size;
    if (item->is_null) {
        buffer_append_string(row->text, "null");
    } else if (type_is_nested(type)) {
        return append_container(row, type, item, depth, error);
    } else if (type->kind == TYPE_VARIANT) {
        return sql_write_variant(row->text, &options->environment, item, error);
    } else if (type->kind == TYPE_STRING) {
        json_text_append_string(row->text, item->bytes, false);
    } else if (type_is_real(type)) {
        json_text_append_real(row->text, item->real, type->kind == TYPE_FLOAT);
    } else {
        if (sql_type_in_spark(type)->kind == TYPE_BINARY)
            base64_append(row->text, item->bytes);
        else
            TRY(document_append_value(row->text, options, type, item, error));
        if (type->kind != TYPE_BOOLEAN && !sql_type_is_numeric(type))
            return quote_from(row, start, error);
    }
    return SERAC_OK;
}

static serac_status to_json(const sql_row *row, const value *args, value *result, serac_error *error)
{
    TRY(append_value(row, row->call->args[0]->type, &args[0], 0, error));
    return sql_return_text(row, result);
}

static serac_status resolve_to_json(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = call->args[0]->type;
    if (type->kind < TYPE_VARIANT && type->kind != TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "to_json takes a struct, an array, a map or a variant, not %s",
                    sql_type_text(type).text);
    json_style *style = arena_new(in->arena, json_style, 1);
    TRY_ALLOC(call->state = style, error);
    TRY(document_check_type(in, type, error));
    TRY(document_options_read(in, call, 1, false, "writeNonAsciiCharacterAsCodePoint ", &style->common, error));
    TRY(document_flag(&style->common, "ignoreNullFields", true, &style->omits_nulls, error));
    return document_flag(&style->common, "pretty", false, &style->is_pretty, error);
}

const sql_function sql_to_json_functions[] = {
    {"to_json", "any, any? -> string", .kernel = to_json, .resolve = resolve_to_json, .spelling = "to_json($1)"},
    {0},
};
