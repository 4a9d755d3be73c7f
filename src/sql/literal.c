#include "sql/literal.h"

#include <math.h>

#include "arrow/cast.h"
#include "arrow/value_text.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "base/text.h"
#include "sql/types.h"

/* Text that is no literal, or none that serac reads by itself, is left to DuckDB. The readers below give this status
 * for it, and no message. */
#define NOT_MINE SERAC_INVALID

typedef struct literal_reader {
    sql_parser in;
    bool utc;
    size_t depth;
} literal_reader;

static const struct {
    const char *suffix;
    type_kind kind;
} number_suffixes[] = {
    {"L", TYPE_LONG}, {"S", TYPE_INT}, {"Y", TYPE_INT}, {"D", TYPE_DOUBLE}, {"F", TYPE_FLOAT}, {"BD", TYPE_DECIMAL},
};

static serac_status read_literal(literal_reader *reader, sql_literal *literal);

static serac_status set_primitive(sql_literal *literal, const data_type *type, value item)
{
    TRY_ALLOC(type, NULL);
    literal->kind = type->kind;
    literal->type = type;
    literal->item = item;
    return SERAC_OK;
}

static serac_status read_decimal(arena *arena, slice text, sql_literal *literal)
{
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t digits = text.size - (point != NULL) - (text.data[0] == '-');
    size_t scale = point ? (size_t)(text.data + text.size - point - 1) : 0;
    /* The zero in front of a fraction is no digit of it. */
    digits -= digits > DECIMAL_MAX_PRECISION && text.data[text.data[0] == '-'] == '0';
    if (digits > DECIMAL_MAX_PRECISION)
        return NOT_MINE;
    TRY(set_primitive(literal, type_decimal(arena, (int32_t)digits, (int32_t)scale), VALUE_NULL));
    return value_parse(arena, literal->type, text, &literal->item, NULL);
}

static serac_status read_number(sql_parser *in, bool negative, sql_literal *literal)
{
    const char *text = in->at++->text;
    if (negative)
        TRY_ALLOC(text = arena_printf(in->arena, "-%s", text), NULL);
    slice digits = slice_of(text, strspn(text, "0123456789.eE+-"));
    const char *suffix = text + digits.size;
    type_kind kind = TYPE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(number_suffixes); i++) {
        if (text_is_word(slice_from_string(suffix), number_suffixes[i].suffix))
            kind = number_suffixes[i].kind;
    }
    if (*suffix && kind == TYPE_UNKNOWN)
        return NOT_MINE;

    int64_t whole;
    if (kind == TYPE_UNKNOWN && strpbrk(text, "eE"))
        kind = TYPE_DOUBLE;
    else if (kind == TYPE_UNKNOWN && text_to_integer(digits, &whole))
        return set_primitive(literal, type_of(whole == (int32_t)whole ? TYPE_INT : TYPE_LONG), VALUE_INTEGER(whole));
    if (kind == TYPE_UNKNOWN || kind == TYPE_DECIMAL)
        return strpbrk(text, "eE") ? NOT_MINE : read_decimal(in->arena, digits, literal);
    TRY(set_primitive(literal, type_of(kind), VALUE_NULL));
    TRY(value_parse(in->arena, literal->type, digits, &literal->item, NULL));
    int64_t most = (*suffix | ' ') == 'y' ? INT8_MAX : INT16_MAX;
    bool is_too_wide = kind == TYPE_INT && (literal->item.integer > most || literal->item.integer < -most - 1);
    return is_too_wide && in->is_spark ? NOT_MINE : SERAC_OK;
}

static serac_status read_bytes(sql_parser *in, sql_literal *literal)
{
    const char *digits = in->at++->text;
    if (strlen(digits) % 2)
        TRY_ALLOC(digits = arena_printf(in->arena, "0%s", digits), NULL);
    TRY(set_primitive(literal, type_of(TYPE_BINARY), VALUE_NULL));
    return value_parse(in->arena, literal->type, slice_from_string(digits), &literal->item, NULL);
}

bool sql_text_has_offset(slice text)
{
    for (size_t i = sizeof "2024-06-15"; i < text.size; i++) {
        if (text.data[i] == 'Z' || text.data[i] == '+' || text.data[i] == '-')
            return true;
    }
    return false;
}

static serac_status convert_string(arena *arena, slice text, const data_type *type, bool utc, value *item)
{
    if (type->kind == TYPE_STRING) {
        *item = VALUE_BYTES(text);
        return SERAC_OK;
    }
    if (type_is_dated(type) && (text.size < 10 || text.data[4] != '-'))
        return NOT_MINE;
    if (type_is_timestamp(type) && (sql_text_has_offset(text) ? !type_has_zone(type) : type_has_zone(type) && !utc))
        return NOT_MINE;
    bool is_plain = type_is_dated(type) || type->kind == TYPE_TIME || type->kind == TYPE_UUID || type_is_real(type);
    return is_plain ? value_parse(arena, type, text, item, NULL) : NOT_MINE;
}

static serac_status convert_primitive(arena *arena, const sql_literal *literal, const data_type *type, bool utc,
                                      value *item)
{
    const data_type *from = literal->type;
    if (from->kind == TYPE_STRING)
        return convert_string(arena, literal->item.bytes, type, utc, item);
    if (from->kind == TYPE_DECIMAL && type_is_real(type)) {
        /* By way of its digits, a decimal is rounded once. */
        short_text digits = value_text(from, &literal->item);
        return value_parse(arena, type, slice_from_string(digits.text), item, NULL);
    }
    bool numbers = type_is_number(from) && type_is_number(type) && (!type_is_real(from) || type_is_real(type));
    bool times = type_is_dated(from) && type_is_timestamp(type) && (utc || type_has_zone(from) == type_has_zone(type));
    bool bytes = from->kind == TYPE_BINARY &&
                 (type->kind == TYPE_FIXED || type->kind == TYPE_GEOMETRY || type->kind == TYPE_GEOGRAPHY);
    if (from->kind != type->kind && !numbers && !times && !bytes)
        return NOT_MINE;
    return value_cast(arena, from, type, literal->item, item, NULL);
}

static serac_status check_keys(const data_type *type, const value *items, size_t count)
{
    hash_map seen = {0};
    buffer key = {0};
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < count && status == SERAC_OK; i += 2) {
        bool added = false;
        key.size = 0;
        value_append_key(&key, type, &items[i]);
        if (key.failed || !hash_map_insert(&seen, buffer_slice(&key), &added))
            status = SERAC_NO_MEMORY;
        else if (!added || items[i].is_null)
            status = NOT_MINE;
    }
    buffer_free(&key);
    hash_map_free(&seen);
    return status;
}

static serac_status convert(arena *arena, const sql_literal *literal, const data_type *type, bool utc, value *item)
{
    *item = VALUE_NULL;
    if (literal->type)
        return literal->item.is_null ? SERAC_OK : convert_primitive(arena, literal, type, utc, item);
    size_t count = literal->items.count;
    if (literal->kind != type->kind || (type->kind == TYPE_STRUCT && count != type->field_count))
        return NOT_MINE;
    for (size_t i = 0; i < literal->names.count; i++) {
        if (type_find_name(type, literal->names.items[i]) != (ptrdiff_t)i)
            return NOT_MINE;
    }
    value *items;
    TRY_ALLOC(items = arena_new(arena, value, count), NULL);
    for (size_t i = 0; i < count; i++)
        TRY(convert(arena, &literal->items.items[i], value_item_type(type, i), utc, &items[i]));
    *item = VALUE_NESTED(items, count);
    return type->kind == TYPE_MAP ? check_keys(type->fields[0].type, items, count) : SERAC_OK;
}

static serac_status cast_literal(literal_reader *reader, const data_type *type, sql_literal *literal)
{
    value item;
    if (type_is_nested(type))
        return NOT_MINE;
    TRY(convert(reader->in.arena, literal, type, reader->utc, &item));
    return set_primitive(literal, type, item);
}

/* DATE '2024-06-15'. As in Spark, a TIMESTAMP with an offset is an instant. */
static serac_status read_typed(literal_reader *reader, sql_literal *literal)
{
    sql_parser *in = &reader->in;
    bool is_bare = sql_token_is(in->at, "TIMESTAMP");
    const data_type *type;
    TRY(sql_parse_type(in, &type, NULL));
    if (in->at->kind != SQL_STRING)
        return NOT_MINE;
    TRY(set_primitive(literal, type_of(TYPE_STRING), value_from_string(in->at++->text)));
    if (is_bare && type->kind == TYPE_TIMESTAMP && sql_text_has_offset(literal->item.bytes))
        type = type_of(TYPE_TIMESTAMPTZ);
    return cast_literal(reader, type, literal);
}

static serac_status read_cast(literal_reader *reader, sql_literal *literal)
{
    const data_type *type;
    TRY(read_literal(reader, literal));
    TRY(sql_expect(&reader->in, "AS", NULL));
    /* These are narrower than the types that they name in a table, and a bare DECIMAL is another type in DuckDB. */
    if (sql_token_is_any(reader->in.at, "TINYINT BYTE SMALLINT SHORT INTERVAL"))
        return NOT_MINE;
    TRY(sql_parse_type(&reader->in, &type, NULL));
    if ((type->kind == TYPE_DECIMAL) != sql_token_is(reader->in.at - 1, ")"))
        return NOT_MINE;
    TRY(sql_expect(&reader->in, ")", NULL));
    return cast_literal(reader, type, literal);
}

static serac_status read_items(literal_reader *reader, type_kind kind, bool named, const char *closing,
                               sql_literal *literal)
{
    sql_parser *in = &reader->in;
    literal->kind = kind;
    if (kind != TYPE_STRUCT && sql_accept(in, closing))
        return SERAC_OK;
    do {
        if (named) {
            if (in->at->kind != SQL_STRING)
                return NOT_MINE;
            TRY_ALLOC(list_push(in->arena, &literal->names, in->at++->text), NULL);
            TRY(sql_expect(in, ",", NULL));
        }
        sql_literal item;
        TRY(read_literal(reader, &item));
        TRY_ALLOC(list_push(in->arena, &literal->items, item), NULL);
    } while (sql_accept(in, ","));
    if (kind == TYPE_MAP && literal->items.count % 2)
        return NOT_MINE;
    return sql_expect(in, closing, NULL);
}

static serac_status read_compound(literal_reader *reader, sql_literal *literal)
{
    sql_parser *in = &reader->in;
    if (sql_accept(in, "ARRAY ("))
        return read_items(reader, TYPE_LIST, false, ")", literal);
    if (sql_accept(in, "[") || sql_accept(in, "ARRAY ["))
        return read_items(reader, TYPE_LIST, false, "]", literal);
    if (!sql_sees(in, "MAP ( [") && sql_accept(in, "MAP ("))
        return read_items(reader, TYPE_MAP, false, ")", literal);
    if (sql_accept(in, "NAMED_STRUCT ("))
        return read_items(reader, TYPE_STRUCT, true, ")", literal);
    if (sql_accept(in, "STRUCT (") || sql_accept(in, "ROW ("))
        return read_items(reader, TYPE_STRUCT, false, ")", literal);
    if (sql_accept(in, "CAST ("))
        return read_cast(reader, literal);
    return in->at->kind == SQL_WORD ? read_typed(reader, literal) : NOT_MINE;
}

static serac_status read_literal(literal_reader *reader, sql_literal *literal)
{
    sql_parser *in = &reader->in;
    const sql_token *token = in->at;
    *literal = (sql_literal){.token = token};
    if (token->bound)
        return set_primitive(literal, token->bound->type, in->at++->bound->item);
    if (sql_token_is_string(token))
        return set_primitive(literal, type_of(TYPE_STRING), VALUE_BYTES(sql_token_string(in->at++)));
    if (token->kind == SQL_BYTES)
        return read_bytes(in, literal);
    if (sql_token_is_any(token, "- +") && token[1].kind == SQL_NUMBER)
        in->at++;
    if (in->at->kind == SQL_NUMBER)
        return read_number(in, sql_token_is(token, "-"), literal);
    if (sql_accept(in, "NULL"))
        return set_primitive(literal, type_of(TYPE_UNKNOWN), VALUE_NULL);
    if (sql_accept(in, "TRUE") || sql_accept(in, "FALSE"))
        return set_primitive(literal, type_of(TYPE_BOOLEAN), VALUE_INTEGER(sql_token_is(token, "TRUE")));
    if (reader->depth == LIMIT_NESTING)
        return NOT_MINE;
    reader->depth++;
    serac_status status = read_compound(reader, literal);
    reader->depth--;
    return status;
}

serac_status sql_accept_literal(sql_parser *in, bool utc, sql_literal *literal, bool *found, serac_error *error)
{
    literal_reader reader = {*in, utc};
    serac_status status = read_literal(&reader, literal);
    *found = status == SERAC_OK;
    if (*found)
        *in = reader.in;
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
}

serac_status sql_literal_as(arena *arena, const sql_literal *literal, const data_type *type, bool utc, value *item,
                            bool *exact, serac_error *error)
{
    serac_status status = convert(arena, literal, type, utc, item);
    *exact = status == SERAC_OK;
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
}

static bool is_binary(type_kind kind)
{
    return kind >= TYPE_FIXED && kind <= TYPE_GEOGRAPHY;
}

void sql_append_literal(buffer *out, const sql_parser *dialect, const data_type *type, const value *item)
{
    if (type->kind == TYPE_STRING) {
        sql_append_string_for(out, dialect, item->bytes);
        return;
    }
    bool is_bare = type->kind <= TYPE_DECIMAL && (!type_is_real(type) || isfinite(item->real));
    const char *quote = is_bare ? "" : "'";
    buffer_printf(out, "%s%s", is_binary(type->kind) ? "X" : "", quote);
    value_append_text(out, type, item);
    buffer_append_string(out, quote);
}

void sql_append_constant(buffer *out, const data_type *type, const value *item)
{
    if (item->is_null && (type->kind == TYPE_STRING || type->kind == TYPE_UNKNOWN)) {
        buffer_append_string(out, "NULL");
        return;
    }
    /* Bare, a string takes the type of what it is compared with. */
    if (type->kind == TYPE_STRING) {
        sql_append_string(out, item->bytes);
        return;
    }
    buffer_append_string(out, "CAST(");
    if (item->is_null) {
        buffer_append_string(out, "NULL");
    } else {
        buffer_append_string(out, is_binary(type->kind) ? "from_hex('" : "'");
        value_append_text(out, type, item);
        buffer_append_string(out, is_binary(type->kind) ? "')" : "'");
    }
    buffer_append_string(out, " AS ");
    sql_append_duckdb_type(out, type);
    buffer_append_byte(out, ')');
}
