#include "sql/duckdb/logical_type.h"

#include "base/limits.h"
#include "sql/duckdb/run.h"
#include "sql/types.h"

/* The first entry of a kind is the type that the kind crosses as. */
static const struct {
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    type_kind kind;
    int32_t precision;
} primitives[] = {
    {DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN, TYPE_BOOLEAN},
    {DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER, TYPE_INT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_BIGINT, TYPE_LONG},
    {DUCKDB_V2_LOGICAL_TYPE_ID_FLOAT, TYPE_FLOAT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_DOUBLE, TYPE_DOUBLE},
    {DUCKDB_V2_LOGICAL_TYPE_ID_DATE, TYPE_DATE},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIME, TYPE_TIME},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP, TYPE_TIMESTAMP},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ, TYPE_TIMESTAMPTZ},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_NS, TYPE_TIMESTAMP_NS},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_TZ_NS, TYPE_TIMESTAMPTZ_NS},
    {DUCKDB_V2_LOGICAL_TYPE_ID_VARCHAR, TYPE_STRING},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UUID, TYPE_UUID},
    {DUCKDB_V2_LOGICAL_TYPE_ID_BLOB, TYPE_BINARY},
    {DUCKDB_V2_LOGICAL_TYPE_ID_SQLNULL, TYPE_UNKNOWN},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TINYINT, TYPE_INT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_SMALLINT, TYPE_INT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UTINYINT, TYPE_INT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_USMALLINT, TYPE_INT},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UINTEGER, TYPE_LONG},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UBIGINT, TYPE_DECIMAL, 20},
    {DUCKDB_V2_LOGICAL_TYPE_ID_HUGEINT, TYPE_DECIMAL, 38},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UHUGEINT, TYPE_DECIMAL, 38},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_SEC, TYPE_TIMESTAMP},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIMESTAMP_MS, TYPE_TIMESTAMP},
};

serac_status duckdb_type_create(duckdb_v2_factory_handle factory, const data_type *type,
                                duckdb_v2_logical_type_handle *created, serac_error *error)
{
    /* A plain type needs no parser. */
    bool is_plain = type->kind != TYPE_DECIMAL && type->kind != TYPE_UNKNOWN;
    for (size_t i = 0; is_plain && i < COUNT_OF(primitives); i++) {
        if (primitives[i].kind == type->kind)
            return DUCKDB(error, factory_create_type_from_id, factory, primitives[i].id, NULL, NULL, 0, created);
    }
    buffer text = {0};
    sql_append_duckdb_type(&text, type);
    serac_status status = buffer_check(&text, error);
    if (status == SERAC_OK) {
        duckdb_v2_str spelled = {(const char *)text.data, text.size};
        status = DUCKDB(error, factory_create_type_from_text, factory, &spelled, created);
    }
    buffer_free(&text);
    return status;
}

typedef struct type_reader {
    arena *arena;
    foreign_types foreign;
    size_t depth;
} type_reader;

static serac_status read_type(type_reader reader, duckdb_v2_logical_type_handle logical, const data_type **type,
                              serac_error *error);

static serac_status read_digits(duckdb_v2_logical_type_handle logical, idx_t index, uint8_t *digits, serac_error *error)
{
    duckdb_v2_identifier_t name;
    duckdb_v2_value_handle parameter;
    TRY(DUCKDB(error, logical_type_get_param, logical, index, &name, &parameter));
    serac_status status = DUCKDB(error, value_get_utinyint, parameter, digits);
    DUCKDB_DESTROY(value, &parameter);
    return status;
}

static serac_status read_member(type_reader reader, duckdb_v2_logical_type_handle logical, idx_t index, field *member,
                                serac_error *error)
{
    duckdb_v2_identifier_t name;
    duckdb_v2_value_handle parameter;
    duckdb_v2_logical_type_handle child = NULL;
    TRY(DUCKDB(error, logical_type_get_param, logical, index, &name, &parameter));
    serac_status status = DUCKDB(error, value_get_type, parameter, &child);
    if (status == SERAC_OK)
        status = read_type(reader, child, &member->type, error);
    DUCKDB_DESTROY(logical_type, &child);
    DUCKDB_DESTROY(value, &parameter);
    TRY(status);
    member->id = FIELD_NO_ID;
    member->name = name.len ? arena_string(reader.arena, slice_of(name.ptr, name.len))
                            : arena_printf(reader.arena, "col%" PRIu64, index + 1);
    TRY_ALLOC(member->name, error);
    return SERAC_OK;
}

static serac_status read_nested(type_reader reader, duckdb_v2_logical_type_handle logical, type_kind kind,
                                const data_type **type, serac_error *error)
{
    if (++reader.depth >= LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a type may nest %d levels deep at most", LIMIT_NESTING);
    idx_t count = 1;
    if (kind != TYPE_LIST)
        TRY(DUCKDB(error, logical_type_get_param_count, logical, &count));
    field *members;
    TRY_ALLOC(members = arena_new(reader.arena, field, count), error);
    for (idx_t i = 0; i < count; i++)
        TRY(read_member(reader, logical, i, &members[i], error));
    if (kind == TYPE_LIST)
        members[0].name = "element";
    if (kind == TYPE_MAP) {
        members[0].name = "key";
        members[0].required = true;
        members[1].name = "value";
    }
    TRY_ALLOC(*type = type_nested(reader.arena, kind, members, count), error);
    return SERAC_OK;
}

/* Types that a result shows as text, and that text in a table would not stand for. Each has a string type of its own,
 * by whose address it is known later. */
static const struct {
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    const char *name;
    data_type text;
} shown_as_text[] = {
    {DUCKDB_V2_LOGICAL_TYPE_ID_INTERVAL, "INTERVAL", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIME_TZ, "TIMETZ", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_TIME_NS, "TIME_NS", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_BIT, "BIT", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_BIGNUM, "BIGNUM", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_GEOMETRY, "GEOMETRY", {TYPE_STRING}},
    {DUCKDB_V2_LOGICAL_TYPE_ID_UNION, "UNION", {TYPE_STRING}},
};

serac_status duckdb_check_storable(const data_type *type, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(shown_as_text); i++) {
        if (type == &shown_as_text[i].text)
            return fail(error, SERAC_UNSUPPORTED, "a table cannot store the type %s; cast it to another",
                        shown_as_text[i].name);
    }
    for (size_t i = 0; i < type->field_count; i++)
        TRY(error_prefix(error, duckdb_check_storable(type->fields[i].type, error), "column %s", type->fields[i].name));
    return SERAC_OK;
}

static const data_type *primitive_of(type_reader reader, DUCKDB_V2_LOGICAL_TYPE_ID id)
{
    if (reader.foreign == FOREIGN_FOR_TABLE && id == DUCKDB_V2_LOGICAL_TYPE_ID_HUGEINT)
        return type_of(TYPE_LONG);
    if (reader.foreign == FOREIGN_FOR_TABLE && id == DUCKDB_V2_LOGICAL_TYPE_ID_VARIANT)
        return type_of(TYPE_VARIANT);
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (primitives[i].id == id)
            return primitives[i].precision ? type_decimal(reader.arena, primitives[i].precision, 0)
                                           : type_of(primitives[i].kind);
    }
    for (size_t i = 0; i < COUNT_OF(shown_as_text); i++) {
        if (shown_as_text[i].id == id)
            return &shown_as_text[i].text;
    }
    return type_of(TYPE_STRING);
}

static serac_status read_type(type_reader reader, duckdb_v2_logical_type_handle logical, const data_type **type,
                              serac_error *error)
{
    DUCKDB_V2_LOGICAL_TYPE_ID id;
    uint8_t precision;
    uint8_t scale;
    TRY(DUCKDB(error, logical_type_get_id, logical, &id));
    switch (id) {
    case DUCKDB_V2_LOGICAL_TYPE_ID_STRUCT:
    case DUCKDB_V2_LOGICAL_TYPE_ID_TUPLE:
        return read_nested(reader, logical, TYPE_STRUCT, type, error);
    case DUCKDB_V2_LOGICAL_TYPE_ID_LIST:
    case DUCKDB_V2_LOGICAL_TYPE_ID_ARRAY:
        return read_nested(reader, logical, TYPE_LIST, type, error);
    case DUCKDB_V2_LOGICAL_TYPE_ID_MAP:
        return read_nested(reader, logical, TYPE_MAP, type, error);
    case DUCKDB_V2_LOGICAL_TYPE_ID_DECIMAL:
        TRY(read_digits(logical, 0, &precision, error));
        TRY(read_digits(logical, 1, &scale, error));
        TRY_ALLOC(*type = type_decimal(reader.arena, precision, scale), error);
        return SERAC_OK;
    default:
        TRY_ALLOC(*type = primitive_of(reader, id), error);
        return SERAC_OK;
    }
}

serac_status duckdb_type_read(arena *arena, duckdb_v2_logical_type_handle logical, foreign_types foreign,
                              const data_type **type, serac_error *error)
{
    return read_type((type_reader){arena, foreign}, logical, type, error);
}
