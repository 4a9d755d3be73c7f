/* from_csv, to_csv and schema_of_csv, for which the whole text is one record. */
#include <math.h>

#include "sql/functions/documents/inference.h"
#include "sql/functions/documents/variant.h"

typedef struct csv_options {
    document_options common;
    slice separator;
    slice quote; /* may be empty, for none */
    slice escape;
    slice null_text;
    slice empty_text;
    bool trims_start;
    bool trims_end;
    bool quotes_all;
    bool prefers_date;
} csv_options;

static serac_status read_character(const document_options *options, const char *name, const char *fallback,
                                   slice *character, serac_error *error)
{
    *character = document_option(options, name, fallback);
    if (character_count(*character) > 1)
        return fail(error, SERAC_INVALID, "the option %s must be one character", name);
    return SERAC_OK;
}

static serac_status read_separator(const document_options *options, slice *separator, serac_error *error)
{
    *separator = document_option(options, "sep", NULL);
    if (!separator->data)
        *separator = document_option(options, "delimiter", ",");
    if (slice_equal(*separator, slice_from_string("\\t")))
        *separator = slice_from_string("\t");
    if (separator->size == 0)
        return fail(error, SERAC_INVALID, "the separator of CSV cannot be empty");
    if (text_find(*separator, slice_from_string("\\"), 0) != NOT_FOUND)
        return fail(error, SERAC_UNSUPPORTED, "the only escape that is supported in the separator of CSV is \\t");
    return SERAC_OK;
}

static serac_status read_options(sql_builder *in, sql_expr *call, size_t position, bool for_parsing, serac_error *error)
{
    csv_options *options = arena_new(in->arena, csv_options, 1);
    TRY_ALLOC(call->state = options, error);
    const document_options *common = &options->common;
    TRY(document_options_read(in, call, position, for_parsing,
                              "comment charToEscapeQuoteEscaping unescapedQuoteHandling escapeQuotes maxColumns "
                              "maxCharsPerColumn singleVariantColumn enableDateTimeParsingFallback ",
                              &options->common, error));
    options->null_text = document_option(common, "nullValue", "");
    options->empty_text = document_option(common, "emptyValue", for_parsing ? "" : "\"\"");
    TRY(read_separator(common, &options->separator, error));
    TRY(read_character(common, "quote", "\"", &options->quote, error));
    TRY(read_character(common, "escape", "\\", &options->escape, error));
    TRY(document_flag(common, "ignoreLeadingWhiteSpace", !for_parsing, &options->trims_start, error));
    TRY(document_flag(common, "ignoreTrailingWhiteSpace", !for_parsing, &options->trims_end, error));
    TRY(document_flag(common, "quoteAll", false, &options->quotes_all, error));
    return document_flag(common, "preferDate", true, &options->prefers_date, error);
}

static slice trim_field(const csv_options *options, slice text)
{
    while (options->trims_start && text.size && text.data[0] <= ' ')
        text = text_from(text, 1);
    while (options->trims_end && text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

static bool has_at(slice text, size_t at, slice mark)
{
    return mark.size && slice_starts_with(text_from(text, at), mark);
}

/* ---- Reading. */

static size_t end_of_field(const csv_options *options, slice line, size_t at)
{
    return MIN(text_find(line, options->separator, at), line.size);
}

/* A quote that is neither escaped nor the last makes the field plain text, with its quotes, up to the next separator.
 * `out` has room for the line. */
static slice read_quoted(const csv_options *options, slice line, size_t *at, buffer *out)
{
    size_t start = out->size;
    append_slice(out, options->quote);
    for (*at += options->quote.size; *at < line.size;) {
        size_t next = *at + options->escape.size;
        if (has_at(line, *at, options->escape) &&
            (has_at(line, next, options->quote) || has_at(line, next, options->escape)))
            *at = next;
        else if (has_at(line, *at, options->quote))
            break;
        size_t end = character_end(line, *at);
        append_slice(out, text_between(line, *at, end));
        *at = end;
    }
    slice rest = text_between(line, *at, end_of_field(options, line, *at));
    *at += rest.size;
    if (text_trimmed(text_from(rest, options->quote.size)).size == 0) {
        slice content = text_from(buffer_slice(out), start + options->quote.size);
        return content.size ? content : options->empty_text;
    }
    append_slice(out, rest);
    return text_from(buffer_slice(out), start);
}

static serac_status split_line(const sql_row *row, slice line, value_list *fields, serac_error *error)
{
    const csv_options *options = row->call->state;
    buffer unquoted = {arena_alloc(row->arena, line.size), .capacity = line.size};
    TRY_ALLOC(unquoted.data, error);
    for (size_t at = 0; at <= line.size; at += options->separator.size) {
        while (options->trims_start && at < line.size && line.data[at] <= ' ' && !has_at(line, at, options->separator))
            at++;
        slice text;
        if (has_at(line, at, options->quote)) {
            text = read_quoted(options, line, &at, &unquoted);
        } else {
            size_t end = end_of_field(options, line, at);
            text = trim_field(options, text_between(line, at, end));
            text = text.size ? text : options->null_text;
            at = end;
        }
        TRY_ALLOC(list_push(row->arena, fields, slice_equal(text, options->null_text) ? VALUE_NULL : VALUE_BYTES(text)),
                  error);
    }
    return SERAC_OK;
}

static bool read_special_real(const csv_options *options, slice text, value *result)
{
    static const struct {
        const char *option;
        const char *fallback;
        double number;
    } specials[] = {{"nanValue", "NaN", NAN}, {"positiveInf", "Inf", INFINITY}, {"negativeInf", "-Inf", -INFINITY}};
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (slice_equal(text, document_option(&options->common, specials[i].option, specials[i].fallback))) {
            *result = VALUE_REAL(specials[i].number);
            return true;
        }
    }
    return false;
}

static serac_status from_csv(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const csv_options *options = row->call->state;
    const data_type *schema = row->call->type;
    value_list texts = {0};
    value *fields;
    TRY(split_line(row, args[0].bytes, &texts, error));
    TRY(document_empty_record(row->arena, schema, &fields, error));
    *result = VALUE_NESTED(fields, schema->field_count);
    bool is_malformed = false;
    size_t used = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const data_type *type = schema->fields[i].type;
        if ((ptrdiff_t)i == options->common.corrupt_field || used++ >= texts.count || texts.items[used - 1].is_null)
            continue;
        slice text = texts.items[used - 1].bytes;
        if (type_is_real(type) && read_special_real(options, text, &fields[i]))
            continue;
        serac_status status = document_parse_value(&options->common, row->arena, type, text, &fields[i], error);
        if (status != SERAC_OK && status != SERAC_INVALID)
            return status;
        is_malformed |= status == SERAC_INVALID;
        fields[i].is_null |= status == SERAC_INVALID;
    }
    if (args[0].bytes.size == 0 && !options->common.fails_fast)
        return SERAC_OK;
    if (used != texts.count)
        error_set(error, SERAC_INVALID, "it has %zu fields, not %zu", texts.count, used);
    return is_malformed || used != texts.count ? document_malformed(row, &options->common, args[0].bytes, result, error)
                                               : SERAC_OK;
}

static serac_status resolve_from_csv(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(document_schema_read(in, call, error));
    if (call->type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "the schema of from_csv must be a struct");
    for (size_t i = 0; i < call->type->field_count; i++) {
        const data_type *type = call->type->fields[i].type;
        if (type->kind >= TYPE_VARIANT)
            return fail(error, SERAC_UNSUPPORTED, "from_csv does not support the type %s", sql_type_text(type).text);
    }
    return read_options(in, call, 2, true, error);
}

static serac_status schema_of_csv(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const csv_options *options = row->call->state;
    const type_kind kinds[] = {TYPE_INT,
                               TYPE_LONG,
                               TYPE_DECIMAL,
                               TYPE_DOUBLE,
                               options->prefers_date ? TYPE_DATE : TYPE_DOUBLE,
                               row->environment->timestamp_is_ntz ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ,
                               TYPE_BOOLEAN,
                               TYPE_STRING};
    if (args[0].bytes.size == 0)
        return fail(error, SERAC_INVALID, "the argument of schema_of_csv cannot be empty");
    value_list texts = {0};
    TRY(split_line(row, args[0].bytes, &texts, error));
    buffer_append_string(row->text, "STRUCT<");
    for (size_t i = 0; i < texts.count; i++) {
        const value *text = &texts.items[i];
        const data_type *type = type_of(text->is_null ? TYPE_STRING : TYPE_DOUBLE);
        if (!text->is_null && !read_special_real(options, text->bytes, &(value){0}))
            TRY(inferred_from_text(&options->common, row->arena, text->bytes, kinds, &type, error));
        buffer_printf(row->text, "%s_c%zu: %s", i ? ", " : "", i, sql_type_text(type).text);
    }
    buffer_append_byte(row->text, '>');
    return sql_return_text(row, result);
}

static serac_status resolve_schema_of_csv(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(inferred_check_example(in, call, error));
    return read_options(in, call, 1, true, error);
}

/* ---- Writing. */

/* A nested value is shown as a cast to a string shows it, but with nothing for a null. */
static serac_status append_text(buffer *out, const csv_options *options, const data_type *type, const value *item,
                                serac_error *error)
{
    if (sql_type_in_spark(type)->kind == TYPE_BINARY) {
        buffer_append_byte(out, '[');
        for (size_t i = 0; i < item->bytes.size; i++)
            buffer_printf(out, "%s%02X", i ? " " : "", item->bytes.data[i]);
        buffer_append_byte(out, ']');
        return SERAC_OK;
    }
    if (!type_is_nested(type))
        return document_append_value(out, &options->common, type, item, error);
    bool shows_null = document_option(&options->common, "nullValue", NULL).data;
    buffer_append_byte(out, type->kind == TYPE_LIST ? '[' : '{');
    for (size_t i = 0; i < item->nested.count; i++) {
        const value *part = &item->nested.items[i];
        buffer_append_string(out, i == 0 ? "" : type->kind == TYPE_MAP && i % 2 ? " ->" : ",");
        buffer_append(out, " ", part->is_null ? shows_null : i > 0);
        if (part->is_null)
            append_slice(out, options->null_text);
        else
            TRY(append_text(out, options, value_item_type(type, i), part, error));
    }
    buffer_append_byte(out, type->kind == TYPE_LIST ? ']' : '}');
    return SERAC_OK;
}

static bool needs_quotes(const csv_options *options, slice text, bool is_first)
{
    for (size_t at = 0; at < text.size; at++) {
        if (is_one_of(text.data[at], "\r\n") || has_at(text, at, options->separator) ||
            has_at(text, at, options->quote))
            return true;
    }
    return options->quotes_all || (is_first && has_at(text, 0, slice_from_string("#")));
}

static void append_field(buffer *out, const csv_options *options, slice text, bool is_quoted)
{
    if (!is_quoted) {
        append_slice(out, text);
        return;
    }
    append_slice(out, options->quote);
    for (size_t at = 0; at < text.size; at++) {
        if (has_at(text, at, options->quote) || has_at(text, at, options->escape))
            append_slice(out, options->escape);
        buffer_append_byte(out, text.data[at]);
    }
    append_slice(out, options->quote);
}

static serac_status to_csv(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const csv_options *options = row->call->state;
    const data_type *schema = row->call->args[0]->type;
    for (size_t i = 0; i < schema->field_count; i++) {
        const value *item = &args[0].nested.items[i];
        append_slice(row->text, text_between(options->separator, 0, i ? options->separator.size : 0));
        size_t start = row->text->size;
        slice text = options->null_text;
        if (!item->is_null) {
            TRY(append_text(row->text, options, schema->fields[i].type, item, error));
            TRY(sql_take_text(row, start, &text, error));
        }
        /* The white space at the end counts towards quoting even when it is then dropped. */
        slice kept = item->is_null ? text : trim_field(options, text);
        if (kept.size)
            text = text_from(text, (size_t)(kept.data - text.data));
        if (kept.size || item->is_null)
            append_field(row->text, options, kept, needs_quotes(options, text, i == 0));
        else
            append_slice(row->text, options->empty_text);
    }
    return row->text->size ? sql_return_text(row, result) : SERAC_OK;
}

static serac_status resolve_to_csv(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = call->args[0]->type;
    if (type->kind != TYPE_STRUCT || sql_holds_variant(type))
        return fail(error, SERAC_INVALID, "to_csv takes a struct without variants, not %s", sql_type_text(type).text);
    TRY(document_check_type(in, type, error));
    return read_options(in, call, 1, false, error);
}

const sql_function sql_csv_functions[] = {
    {"from_csv", "any, const any, any?", .kernel = from_csv, .resolve = resolve_from_csv, .spelling = "from_csv($1)"},
    {"to_csv", "any, any? -> string", .kernel = to_csv, .resolve = resolve_to_csv, .spelling = "to_csv($1)"},
    {"schema_of_csv", "const any, any? -> string", .kernel = schema_of_csv, .resolve = resolve_schema_of_csv,
     .spelling = "schema_of_csv($1)"},
    {0},
};
