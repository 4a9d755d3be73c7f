#include "sql/functions/documents/document.h"

#include "sql/functions/numbers/java_number.h"
#include "sql/types.h"

/* ---- Options. */

slice document_option(const document_options *options, const char *name, const char *fallback)
{
    const value *items = options->given.nested.items;
    for (size_t i = options->given.nested.count; i > 0; i -= 2) {
        if (!items[i - 1].is_null && text_is_word(items[i - 2].bytes, name))
            return text_from(items[i - 1].bytes, 0);
    }
    return fallback ? slice_from_string(fallback) : (slice){0};
}

serac_status document_flag(const document_options *options, const char *name, bool fallback, bool *flag,
                           serac_error *error)
{
    slice text = document_option(options, name, fallback ? "true" : "false");
    *flag = text_is_word(text, "true");
    if (!*flag && !text_is_word(text, "false"))
        return fail(error, SERAC_INVALID, "the option %s is true or false, not '%.*s'", name, SLICE_ARGS(text));
    return SERAC_OK;
}

static serac_status read_map(sql_builder *in, const sql_expr *map, value *given, serac_error *error)
{
    const data_type *type = map->type;
    if (type->kind != TYPE_MAP || type->fields[0].type->kind != TYPE_STRING ||
        type->fields[1].type->kind != TYPE_STRING || !sql_expr_is_foldable(map))
        return fail(error, SERAC_INVALID, "the options of %s must be constant strings, as in map('name', 'value')",
                    in->called);
    TRY(sql_constant_value(in, map, given, error));
    return given->is_null ? fail(error, SERAC_INVALID, "the options of %s cannot be NULL", in->called) : SERAC_OK;
}

static serac_status refuse_options(sql_builder *in, const document_options *options, const char *names,
                                   serac_error *error)
{
    for (size_t size; *names; names += size + 1) {
        size = strcspn(names, " ");
        const char *name = arena_string(in->arena, slice_of(names, size));
        TRY_ALLOC(name, error);
        if (document_option(options, name, NULL).data)
            return fail(error, SERAC_UNSUPPORTED, "the option %s of %s is not supported", name, in->called);
    }
    slice locale = document_option(options, "locale", "en");
    if (!text_is_word(locale, "en") && !text_is_word(locale, "en-US"))
        return fail(error, SERAC_UNSUPPORTED, "the locale %.*s is not supported", SLICE_ARGS(locale));
    return SERAC_OK;
}

static serac_status read_time_options(sql_builder *in, bool for_parsing, document_options *options, serac_error *error)
{
    static const char *const patterns[][2] = {
        {"dateFormat", "yyyy-MM-dd"},
        {"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]"},
        {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]"},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        slice text = document_option(options, patterns[i][0], for_parsing ? NULL : patterns[i][1]);
        if (text.data)
            TRY(date_pattern_compile(in->arena, text, for_parsing, &options->patterns[i], error));
    }
    slice zone = document_option(options, "timeZone", NULL);
    if (!zone.data)
        return SERAC_OK;
    sql_environment *environment = &options->environment;
    TRY_ALLOC(environment->zone_name = arena_string(in->arena, zone), error);
    return sql_load_zone(in->arena, environment->context, environment->zone_name, &environment->zone, error);
}

/* A mode that Spark does not know is the permissive one. */
static serac_status read_mode(const sql_builder *in, const data_type *schema, document_options *options,
                              serac_error *error)
{
    slice mode = document_option(options, "mode", "");
    if (text_is_word(mode, "DROPMALFORMED"))
        return fail(error, SERAC_INVALID, "the mode of %s is PERMISSIVE or FAILFAST", in->called);
    options->fails_fast = text_is_word(mode, "FAILFAST");
    slice name = options->corrupt_name = document_option(options, "columnNameOfCorruptRecord", "_corrupt_record");
    for (size_t i = 0; schema->kind == TYPE_STRUCT && i < schema->field_count; i++) {
        if (!slice_equal(name, slice_from_string(schema->fields[i].name)))
            continue;
        if (schema->fields[i].type->kind != TYPE_STRING)
            return fail(error, SERAC_INVALID, "the field %.*s, for malformed records, must be a STRING",
                        SLICE_ARGS(name));
        options->corrupt_field = (ptrdiff_t)i;
    }
    return SERAC_OK;
}

serac_status document_options_read(sql_builder *in, const sql_expr *call, size_t position, bool for_parsing,
                                   const char *unsupported, document_options *options, serac_error *error)
{
    *options = (document_options){.environment = *in->environment, .corrupt_field = -1};
    if (position < call->count)
        TRY(read_map(in, call->args[position], &options->given, error));
    TRY(refuse_options(in, options, unsupported, error));
    TRY(read_time_options(in, for_parsing, options, error));
    return for_parsing ? read_mode(in, call->type, options, error) : SERAC_OK;
}

/* ---- Schemas. */

serac_status document_check_type(const sql_builder *in, const data_type *type, serac_error *error)
{
    if (type->kind == TYPE_TIME)
        return fail(error, SERAC_INVALID, "%s does not take the type TIME", in->called);
    for (size_t i = 0; i < type->field_count; i++)
        TRY(document_check_type(in, type->fields[i].type, error));
    return SERAC_OK;
}

serac_status document_check_keys(const sql_builder *in, const data_type *type, serac_error *error)
{
    if (type->kind == TYPE_MAP && type->fields[0].type->kind != TYPE_STRING)
        return fail(error, SERAC_INVALID, "the keys of a map in the schema of %s must be strings", in->called);
    for (size_t i = 0; i < type->field_count; i++)
        TRY(document_check_keys(in, type->fields[i].type, error));
    return SERAC_OK;
}

/* Any part of a document may be missing, whatever the schema says. The type is new, and nothing shares it yet. */
static void make_optional(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        ((field *)type->fields)[i].required &= type->kind == TYPE_MAP && i == 0;
        make_optional(type->fields[i].type);
    }
}

serac_status document_schema_read(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(sql_require_string(in, call, 0, error));
    const value *schema = sql_known_argument(call, 1);
    if (!schema || call->args[1]->type->kind != TYPE_STRING)
        return fail(error, SERAC_INVALID, "the schema of %s must be a string such as 'a INT, b STRING'", in->called);
    if (slice_starts_with(text_trimmed(schema->bytes), slice_from_string("{")))
        return fail(error, SERAC_UNSUPPORTED, "a schema in JSON is not supported; write it as in 'a INT, b STRING'");
    TRY(document_type_from_text(in->arena, schema->bytes, &call->type, error));
    make_optional(call->type);
    return document_check_type(in, call->type, error);
}

serac_status document_type_from_text(arena *arena, slice text, const data_type **type, serac_error *error)
{
    const char *bare = arena_string(arena, text);
    const char *fields = arena_printf(arena, "STRUCT<%.*s\n>", SLICE_ARGS(text));
    TRY_ALLOC(bare && fields, error);
    serac_status status = sql_type_from_text(arena, bare, true, type, error);
    if (status == SERAC_OK || status == SERAC_NO_MEMORY || text_trimmed(text).size == 0)
        return status;
    status = sql_type_from_text(arena, fields, true, type, NULL);
    if (status == SERAC_OK || status == SERAC_NO_MEMORY)
        return status == SERAC_OK ? status : fail_no_memory(error);
    return fail(error, SERAC_INVALID, "'%s' is neither a type nor a list of fields such as 'a INT, b STRING'", bare);
}

/* ---- Values. */

static const date_pattern *pattern_for(const document_options *options, const data_type *type)
{
    return options->patterns[type->kind == TYPE_DATE ? 0 : type_has_zone(type) ? 1 : 2];
}

static bool names_zone(slice text)
{
    for (size_t at = text_find(text, slice_from_string(":"), 0); at < text.size; at++) {
        if (is_ascii_letter(text.data[at]) || is_one_of(text.data[at], "+-"))
            return true;
    }
    return false;
}

/* Java reads the names of the special numbers in one spelling, where a cast takes several. */
static bool parse_real(slice text, bool single_precision, double *number)
{
    slice word = text_trimmed(text);
    word = text_from(word, word.size && is_one_of(word.data[0], "+-"));
    bool is_misspelled = word.size && is_ascii_letter(word.data[0]) && !slice_equal(word, slice_from_string("NaN")) &&
                         !slice_equal(word, slice_from_string("Infinity"));
    return !is_misspelled && java_parse_real(text, single_precision, number);
}

serac_status document_drop_commas(arena *arena, slice *text, serac_error *error)
{
    uint8_t *kept = arena_alloc(arena, text->size);
    TRY_ALLOC(kept, error);
    size_t size = 0;
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] != ',')
            kept[size++] = text->data[i];
    }
    *text = slice_of(kept, size);
    return SERAC_OK;
}

serac_status document_parse_value(const document_options *options, arena *arena, const data_type *type, slice text,
                                  value *result, serac_error *error)
{
    *result = (value){0};
    if (type_is_dated(type) && pattern_for(options, type))
        return date_pattern_parse(pattern_for(options, type), &options->environment, arena, text, type,
                                  &result->integer, error);
    bool is_valid = true;
    if (type->kind == TYPE_UNKNOWN) {
        *result = VALUE_NULL;
        return SERAC_OK;
    }
    if (type->kind == TYPE_BOOLEAN)
        is_valid = text_is_word(text, "true") || text_is_word(text, "false");
    else if (type_is_real(type))
        is_valid = parse_real(text, type->kind == TYPE_FLOAT, &result->real);
    else if (sql_type_is_numeric(type))
        is_valid = text_trimmed(text).size == text.size;
    else if (type->kind == TYPE_TIMESTAMP)
        is_valid = !names_zone(text);
    if (!is_valid)
        return fail(error, SERAC_INVALID, "'%.*s' is no %s", SLICE_ARGS(utf8_prefix(text, 100)),
                    sql_type_text(type).text);
    if (type_is_real(type))
        return SERAC_OK;
    if (type->kind == TYPE_DECIMAL)
        TRY(document_drop_commas(arena, &text, error));
    return sql_cast_value(&options->environment, arena, type_of(TYPE_STRING), type, VALUE_BYTES(text), result, error);
}

serac_status document_append_value(buffer *out, const document_options *options, const data_type *type,
                                   const value *item, serac_error *error)
{
    if (type_is_dated(type))
        return date_pattern_format(out, pattern_for(options, type), &options->environment, type, item->integer, error);
    if (type->kind == TYPE_DECIMAL)
        java_append_decimal(out, item->decimal, type->scale);
    else
        sql_append_as_string(out, &options->environment, type, item);
    return SERAC_OK;
}

serac_status document_empty_record(arena *arena, const data_type *type, value **fields, serac_error *error)
{
    TRY_ALLOC(*fields = arena_new(arena, value, type->field_count), error);
    for (size_t i = 0; i < type->field_count; i++)
        (*fields)[i] = VALUE_NULL;
    return SERAC_OK;
}

serac_status document_malformed(const sql_row *row, const document_options *options, slice text, value *result,
                                serac_error *error)
{
    const data_type *type = row->call->type;
    if (options->fails_fast)
        return error_prefix(error, SERAC_INVALID, "%s cannot read '%.*s'", row->call->name,
                            SLICE_ARGS(utf8_prefix(text, 200)));
    if (type->kind != TYPE_STRUCT)
        return SERAC_OK;
    value *fields = (value *)result->nested.items;
    if (result->is_null)
        TRY(document_empty_record(row->arena, type, &fields, error));
    if (options->corrupt_field >= 0)
        fields[options->corrupt_field] = VALUE_BYTES(text);
    *result = VALUE_NESTED(fields, type->field_count);
    return SERAC_OK;
}
