#include "sql/types.h"

#include "base/limits.h"
#include "base/text.h"
#include "sql/analyze/types.h"

/* Longer phrases come before those that they start with. */
static const struct {
    const char *phrase;
    type_kind kind;
    type_refinement refinement; /* in Spark's dialect */
} type_names[] = {
    {"boolean", TYPE_BOOLEAN},
    {"bool", TYPE_BOOLEAN},
    {"int", TYPE_INT},
    {"integer", TYPE_INT},
    {"smallint", TYPE_INT, REFINED_SMALLINT},
    {"short", TYPE_INT, REFINED_SMALLINT},
    {"tinyint", TYPE_INT, REFINED_TINYINT},
    {"byte", TYPE_INT, REFINED_TINYINT},
    {"bigint", TYPE_LONG},
    {"long", TYPE_LONG},
    {"float", TYPE_FLOAT},
    {"real", TYPE_FLOAT},
    {"double precision", TYPE_DOUBLE},
    {"double", TYPE_DOUBLE},
    {"decimal", TYPE_DECIMAL},
    {"dec", TYPE_DECIMAL},
    {"numeric", TYPE_DECIMAL},
    {"date", TYPE_DATE},
    {"time", TYPE_TIME},
    {"timestamp with time zone", TYPE_TIMESTAMPTZ},
    {"timestamp with local time zone", TYPE_TIMESTAMPTZ},
    {"timestamp without time zone", TYPE_TIMESTAMP},
    {"timestamp", TYPE_TIMESTAMP},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"datetime", TYPE_TIMESTAMP},
    {"timestamptz", TYPE_TIMESTAMPTZ},
    {"timestamp_ltz", TYPE_TIMESTAMPTZ},
    {"timestamp_ns", TYPE_TIMESTAMP_NS},
    {"timestamptz_ns", TYPE_TIMESTAMPTZ_NS},
    {"string", TYPE_STRING},
    {"varchar", TYPE_STRING},
    {"char", TYPE_STRING},
    {"character", TYPE_STRING},
    {"text", TYPE_STRING},
    {"uuid", TYPE_UUID},
    {"fixed", TYPE_FIXED},
    {"binary", TYPE_BINARY},
    {"varbinary", TYPE_BINARY},
    {"blob", TYPE_BINARY},
    {"geometry", TYPE_GEOMETRY},
    {"geography", TYPE_GEOGRAPHY},
    {"variant", TYPE_VARIANT},
    {"unknown", TYPE_UNKNOWN},
    {"void", TYPE_UNKNOWN},
    {"struct", TYPE_STRUCT},
    {"array", TYPE_LIST},
    {"list", TYPE_LIST},
    {"map", TYPE_MAP},
};

static const char *const duckdb_names[] = {
    [TYPE_UNKNOWN] = "\"NULL\"",
    [TYPE_BOOLEAN] = "BOOLEAN",
    [TYPE_INT] = "INTEGER",
    [TYPE_LONG] = "BIGINT",
    [TYPE_FLOAT] = "FLOAT",
    [TYPE_DOUBLE] = "DOUBLE",
    [TYPE_DATE] = "DATE",
    [TYPE_TIME] = "TIME",
    [TYPE_TIMESTAMP] = "TIMESTAMP",
    [TYPE_TIMESTAMPTZ] = "TIMESTAMPTZ",
    [TYPE_TIMESTAMP_NS] = "TIMESTAMP_NS",
    [TYPE_TIMESTAMPTZ_NS] = "TIMESTAMPTZ_NS",
    [TYPE_STRING] = "VARCHAR",
    [TYPE_UUID] = "UUID",
    [TYPE_FIXED] = "BLOB",
    [TYPE_BINARY] = "BLOB",
    [TYPE_GEOMETRY] = "BLOB",
    [TYPE_GEOGRAPHY] = "BLOB",
    [TYPE_VARIANT] = "STRUCT(metadata BLOB, value BLOB)",
};

static serac_status parse_type(sql_parser *in, size_t depth, const data_type **type, serac_error *error);

static bool accept_unit(sql_parser *in, uint8_t least, uint8_t most, uint8_t *unit)
{
    static const char *const units[] = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
    for (*unit = least; *unit <= most; ++*unit) {
        if (sql_accept(in, units[*unit]))
            return true;
    }
    return false;
}

static serac_status parse_interval(sql_parser *in, data_type *type, serac_error *error)
{
    if (!accept_unit(in, 0, 5, &type->first_unit)) {
        *type = (data_type){TYPE_FIXED, .length = 16, .refinement = REFINED_CALENDAR};
        return SERAC_OK;
    }
    bool in_months = type->first_unit < 2;
    type->kind = in_months ? TYPE_INT : TYPE_LONG;
    type->refinement = in_months ? REFINED_YEAR_MONTH : REFINED_DAY_TIME;
    type->last_unit = type->first_unit;
    if (sql_accept(in, "TO") && !accept_unit(in, type->first_unit + 1, in_months ? 1 : 5, &type->last_unit))
        return sql_fail_expected(in, in_months ? "MONTH after YEAR" : "a smaller unit, down to SECOND", error);
    return SERAC_OK;
}

static serac_status parse_kind(sql_parser *in, data_type *type, serac_error *error)
{
    const char *names[COUNT_OF(type_names)];
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        names[i] = type_names[i].phrase;
        if (!sql_accept(in, names[i]))
            continue;
        type->kind = type_names[i].kind;
        type->refinement = in->is_spark ? type_names[i].refinement : REFINED_NONE;
        /* With digits in brackets it is Trino's type, which has no zone. */
        if (in->is_spark && !in->timestamp_is_ntz && strcmp(names[i], "timestamp") == 0 && !sql_sees(in, "("))
            type->kind = TYPE_TIMESTAMPTZ;
        return SERAC_OK;
    }
    if (in->at->kind != SQL_WORD)
        return sql_fail_expected(in, "a type", error);
    const char *nearest = text_nearest(in->at->text, names, COUNT_OF(names));
    if (nearest)
        return sql_fail_at(in, in->at, error, SERAC_INVALID, "unknown type %s; did you mean %s?", in->at->text,
                           nearest);
    return sql_fail_at(in, in->at, error, SERAC_INVALID, "Iceberg has no type %s", in->at->text);
}

static serac_status parse_bounded(sql_parser *in, const char *what, int32_t least, int32_t most, int32_t *number,
                                  serac_error *error)
{
    const sql_token *token = in->at;
    int64_t given;
    TRY(sql_parse_integer(in, &given, error));
    if (given < least || given > most)
        return sql_fail_at(in, token, error, SERAC_INVALID, "%s must be from %d to %d", what, least, most);
    *number = (int32_t)given;
    return SERAC_OK;
}

static serac_status parse_decimal(sql_parser *in, data_type *type, serac_error *error)
{
    type->precision = 10;
    if (!sql_accept(in, "("))
        return SERAC_OK;
    TRY(parse_bounded(in, "a decimal's precision", 1, DECIMAL_MAX_PRECISION, &type->precision, error));
    if (sql_accept(in, ","))
        TRY(parse_bounded(in, "this decimal's scale", 0, type->precision, &type->scale, error));
    return sql_expect(in, ")", error);
}

static serac_status parse_fixed(sql_parser *in, data_type *type, serac_error *error)
{
    bool square = sql_accept(in, "[");
    if (!square)
        TRY(sql_expect(in, "(", error));
    TRY(parse_bounded(in, "a length", 1, INT32_MAX, &type->length, error));
    return sql_expect(in, square ? "]" : ")", error);
}

/* As in Spark, the length of a VARCHAR is not kept. */
static serac_status skip_length(sql_parser *in, serac_error *error)
{
    int32_t length;
    if (!sql_accept(in, "("))
        return SERAC_OK;
    TRY(parse_bounded(in, "a length", 1, INT32_MAX, &length, error));
    return sql_expect(in, ")", error);
}

/* Trino spells the unit of a time as its digits: TIMESTAMP(6) WITH TIME ZONE. */
static serac_status parse_digits(sql_parser *in, data_type *type, serac_error *error)
{
    int32_t digits;
    if (!sql_accept(in, "("))
        return SERAC_OK;
    TRY(parse_bounded(in, "the digits of a second", 0, type->kind == TYPE_TIME ? 6 : 9, &digits, error));
    if (in->is_spark && type->kind == TYPE_TIME && digits != 6)
        return sql_fail_at(in, in->at - 1, error, SERAC_UNSUPPORTED,
                           "a TIME with fewer than 6 digits is not supported");
    TRY(sql_expect(in, ")", error));
    if (type->kind == TYPE_TIMESTAMP && sql_accept(in, "WITH TIME ZONE"))
        type->kind = digits > 6 ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ;
    else if (digits > 6)
        type->kind = TYPE_TIMESTAMP_NS;
    return SERAC_OK;
}

static serac_status parse_spatial(sql_parser *in, data_type *type, serac_error *error)
{
    if (!sql_accept(in, "("))
        return SERAC_OK;
    TRY(sql_parse_string(in, &type->crs, error));
    if (strcmp(type->crs, "OGC:CRS84") == 0)
        type->crs = NULL;
    if (type->kind == TYPE_GEOGRAPHY && sql_accept(in, ","))
        TRY(sql_parse_string(in, &type->algorithm, error));
    if (type->algorithm && strcmp(type->algorithm, "spherical") == 0)
        type->algorithm = NULL;
    return sql_expect(in, ")", error);
}

static serac_status parse_member(sql_parser *in, size_t depth, const char *name, field *member, serac_error *error)
{
    *member = (field){.id = FIELD_NO_ID, .name = name};
    if (!name) {
        TRY(sql_parse_identifier(in, &member->name, error));
        sql_accept(in, ":");
    }
    TRY(parse_type(in, depth + 1, &member->type, error));
    member->required = sql_accept(in, "NOT NULL");
    return sql_accept(in, "COMMENT") ? sql_parse_string(in, &member->doc, error) : SERAC_OK;
}

static serac_status parse_members(sql_parser *in, size_t depth, data_type *type, serac_error *error)
{
    if (in->is_spark && type->kind == TYPE_STRUCT && (sql_accept(in, "<>") || sql_accept(in, "< >")))
        return SERAC_OK;
    bool round = sql_accept(in, "(");
    if (!round)
        TRY(sql_expect(in, "<", error));
    LIST(field) members = {0};
    field member;
    if (type->kind == TYPE_MAP) {
        TRY(parse_member(in, depth, "key", &member, error));
        member.required = true;
        TRY_ALLOC(list_push(in->arena, &members, member), error);
        TRY(sql_expect(in, ",", error));
    }
    const char *name = type->kind == TYPE_MAP ? "value" : "element";
    do {
        TRY(parse_member(in, depth, type->kind == TYPE_STRUCT ? NULL : name, &member, error));
        TRY_ALLOC(list_push(in->arena, &members, member), error);
    } while (type->kind == TYPE_STRUCT && sql_accept(in, ","));
    type->fields = members.items;
    type->field_count = members.count;
    return sql_expect(in, round ? ")" : ">", error);
}

static serac_status parse_parameters(sql_parser *in, size_t depth, data_type *type, serac_error *error)
{
    switch (type->kind) {
    case TYPE_DECIMAL:
        return parse_decimal(in, type, error);
    case TYPE_FIXED:
        return parse_fixed(in, type, error);
    case TYPE_STRING:
        TRY(skip_length(in, error));
        if (sql_accept(in, "COLLATE") && !sql_accept(in, "UTF8_BINARY"))
            return sql_fail_at(in, in->at, error, SERAC_UNSUPPORTED, "only the collation UTF8_BINARY is supported");
        return SERAC_OK;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
        return parse_digits(in, type, error);
    case TYPE_GEOMETRY:
    case TYPE_GEOGRAPHY:
        return parse_spatial(in, type, error);
    default:
        return type_is_nested(type) ? parse_members(in, depth, type, error) : SERAC_OK;
    }
}

static serac_status parse_type(sql_parser *in, size_t depth, const data_type **type, serac_error *error)
{
    data_type *parsed;
    TRY_ALLOC(parsed = arena_new(in->arena, data_type, 1), error);
    *type = parsed;
    if (in->is_spark && sql_accept(in, "INTERVAL")) {
        TRY(parse_interval(in, parsed, error));
    } else if (depth < LIMIT_NESTING) {
        TRY(parse_kind(in, parsed, error));
        TRY(parse_parameters(in, depth, parsed, error));
    }
    for (; depth < LIMIT_NESTING && sql_accept(in, "[ ]"); depth++) {
        field *element;
        TRY_ALLOC(element = arena_new(in->arena, field, 1), error);
        *element = (field){.id = FIELD_NO_ID, .name = "element", .type = *type};
        TRY_ALLOC(*type = type_nested(in->arena, TYPE_LIST, element, 1), error);
    }
    if (depth >= LIMIT_NESTING)
        return sql_fail_at(in, in->at, error, SERAC_LIMIT, "a type may nest %d levels deep at most", LIMIT_NESTING);
    return SERAC_OK;
}

serac_status sql_parse_type(sql_parser *in, const data_type **type, serac_error *error)
{
    return parse_type(in, 0, type, error);
}

serac_status sql_type_from_text(arena *arena, const char *text, bool is_spark, const data_type **type,
                                serac_error *error)
{
    sql_parser in;
    TRY_ALLOC(text = arena_strdup(arena, text), error);
    TRY(sql_parser_start(arena, text, is_spark, &in, error));
    TRY(sql_parse_type(&in, type, error));
    return sql_expect_end(&in, error);
}

serac_status sql_stored_type(arena *arena, const data_type *type, const data_type **stored, serac_error *error)
{
    if (type->refinement >= REFINED_YEAR_MONTH)
        return fail(error, SERAC_UNSUPPORTED, "Iceberg has no type for an INTERVAL; cast it to a string or a number");
    *stored = type->refinement ? type_of(TYPE_INT) : type;
    if (type->field_count == 0)
        return SERAC_OK;
    field *fields;
    TRY_ALLOC(fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields), error);
    for (size_t i = 0; i < type->field_count; i++) {
        serac_status status = sql_stored_type(arena, fields[i].type, &fields[i].type, error);
        TRY(type->kind == TYPE_STRUCT ? error_prefix(error, status, "column %s", fields[i].name) : status);
    }
    TRY_ALLOC(*stored = type_nested(arena, type->kind, fields, type->field_count), error);
    return SERAC_OK;
}

static void append_members(buffer *out, const sql_parser *dialect, const data_type *type, bool exact)
{
    buffer_printf(out, "%s<", type->kind == TYPE_LIST ? "array" : type_kind_name(type->kind));
    for (size_t i = 0; i < type->field_count; i++) {
        const field *member = &type->fields[i];
        buffer_append_string(out, i ? "," : "");
        if (type->kind == TYPE_STRUCT) {
            sql_append_identifier(out, member->name, '`');
            buffer_append_byte(out, ':');
        }
        sql_append_type(out, dialect, member->type, exact);
        if (exact && member->required && !(type->kind == TYPE_MAP && i == 0))
            buffer_append_string(out, " NOT NULL");
        if (exact && member->doc) {
            buffer_append_string(out, " COMMENT ");
            sql_append_string_for(out, dialect, slice_from_string(member->doc));
        }
    }
    buffer_append_byte(out, '>');
}

static void append_spatial(buffer *out, const data_type *type)
{
    buffer_printf(out, "%s(", type_kind_name(type->kind));
    sql_append_string(out, slice_from_string(type->crs ? type->crs : "OGC:CRS84"));
    if (type->algorithm) {
        buffer_append_byte(out, ',');
        sql_append_string(out, slice_from_string(type->algorithm));
    }
    buffer_append_byte(out, ')');
}

void sql_append_type(buffer *out, const sql_parser *dialect, const data_type *type, bool exact)
{
    if (type_is_nested(type))
        append_members(out, dialect, type, exact);
    else if (type->refinement)
        sql_type_append_name(out, type);
    else if (dialect->is_spark && type->kind == TYPE_TIMESTAMP)
        buffer_append_string(out, "timestamp_ntz");
    else if (dialect->is_spark && type->kind == TYPE_TIMESTAMPTZ)
        buffer_append_string(out, dialect->timestamp_is_ntz ? "timestamp_ltz" : "timestamp");
    else if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "decimal(%d,%d)", type->precision, type->scale);
    else if (type->kind == TYPE_FIXED)
        buffer_printf(out, "fixed(%d)", type->length);
    else if (type->crs || type->algorithm)
        append_spatial(out, type);
    else
        buffer_append_string(out, type->kind == TYPE_LONG ? "bigint" : type_kind_name(type->kind));
}

void sql_append_duckdb_type(buffer *out, const data_type *type)
{
    if (type->kind == TYPE_DECIMAL) {
        buffer_printf(out, "DECIMAL(%d,%d)", type->precision, type->scale);
    } else if (type->kind == TYPE_LIST) {
        sql_append_duckdb_type(out, type->fields[0].type);
        buffer_append_string(out, "[]");
    } else if (type->kind == TYPE_STRUCT && type->field_count == 0) {
        buffer_append_string(out, "STRUCT");
    } else if (type_is_nested(type)) {
        buffer_append_string(out, type->kind == TYPE_MAP ? "MAP(" : "STRUCT(");
        for (size_t i = 0; i < type->field_count; i++) {
            buffer_append_string(out, i ? ", " : "");
            if (type->kind == TYPE_STRUCT) {
                sql_append_identifier(out, type->fields[i].name, '"');
                buffer_append_byte(out, ' ');
            }
            sql_append_duckdb_type(out, type->fields[i].type);
        }
        buffer_append_byte(out, ')');
    } else {
        buffer_append_string(out, duckdb_names[type->kind]);
    }
}
