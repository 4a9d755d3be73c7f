#include "table/migration/hive_type.h"

#include "base/limits.h"
#include "base/text.h"

static const struct {
    const char *name;
    type_kind kind;
} hive_kinds[] = {
    {"boolean", TYPE_BOOLEAN},
    {"tinyint", TYPE_INT},
    {"smallint", TYPE_INT},
    {"int", TYPE_INT},
    {"integer", TYPE_INT},
    {"bigint", TYPE_LONG},
    {"float", TYPE_FLOAT},
    {"double", TYPE_DOUBLE},
    {"double precision", TYPE_DOUBLE},
    {"decimal", TYPE_DECIMAL},
    {"numeric", TYPE_DECIMAL},
    {"date", TYPE_DATE},
    {"timestamp", TYPE_TIMESTAMP},
    {"timestamp with local time zone", TYPE_TIMESTAMPTZ},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"string", TYPE_STRING},
    {"varchar", TYPE_STRING},
    {"char", TYPE_STRING},
    {"binary", TYPE_BINARY},
    {"array", TYPE_LIST},
    {"map", TYPE_MAP},
    {"struct", TYPE_STRUCT},
};

typedef struct type_reader {
    arena *arena;
    const char *text;
    const char *at;
    type_kind timestamp;
    int depth;
} type_reader;

static serac_status refuse(const type_reader *in, serac_error *error)
{
    return fail(error, SERAC_UNSUPPORTED, "Iceberg has no type for Hive's %s", in->text);
}

static bool take_mark(type_reader *in, char mark)
{
    in->at += strspn(in->at, " ");
    if (*in->at != mark)
        return false;
    in->at++;
    return true;
}

/* The text up to one of `ends`, without spaces or backticks around it. */
static slice take_word(type_reader *in, const char *ends)
{
    in->at += strspn(in->at, " `");
    slice word = slice_of(in->at, strcspn(in->at, ends));
    in->at += word.size;
    while (word.size > 0 && strchr(" `", word.data[word.size - 1]))
        word.size--;
    return word;
}

/* The "(10,2)" of a decimal or the "(20)" of a varchar, if it is there. */
static serac_status read_parameters(type_reader *in, int64_t *first, int64_t *second, serac_error *error)
{
    if (!take_mark(in, '('))
        return SERAC_OK;
    bool valid = text_to_integer(take_word(in, ",)"), first) &&
                 (!take_mark(in, ',') || text_to_integer(take_word(in, ")"), second)) && take_mark(in, ')');
    return valid ? SERAC_OK : refuse(in, error);
}

static serac_status read_type(type_reader *in, const data_type **type, serac_error *error);

static serac_status read_nested(type_reader *in, type_kind kind, const data_type **type, serac_error *error)
{
    if (++in->depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a Hive type is nested more than %d deep", LIMIT_NESTING);
    if (!take_mark(in, '<'))
        return refuse(in, error);
    LIST(field) fields = {0};
    do {
        bool is_key = kind == TYPE_MAP && fields.count == 0;
        field child = {FIELD_NO_ID, kind == TYPE_LIST ? "element" : is_key ? "key" : "value", .required = is_key};
        if (kind == TYPE_STRUCT) {
            TRY_ALLOC(child.name = arena_string(in->arena, take_word(in, ":")), error);
            if (!take_mark(in, ':'))
                return refuse(in, error);
        }
        TRY(read_type(in, &child.type, error));
        TRY_ALLOC(list_push(in->arena, &fields, child), error);
    } while (take_mark(in, ','));
    if (!take_mark(in, '>') || (kind == TYPE_LIST && fields.count != 1) || (kind == TYPE_MAP && fields.count != 2))
        return refuse(in, error);
    in->depth--;
    TRY_ALLOC(*type = type_nested(in->arena, kind, fields.items, fields.count), error);
    return SERAC_OK;
}

static serac_status read_type(type_reader *in, const data_type **type, serac_error *error)
{
    slice name = take_word(in, "<>(,");
    size_t found = 0;
    while (found < COUNT_OF(hive_kinds) && !text_is_word(name, hive_kinds[found].name))
        found++;
    if (found == COUNT_OF(hive_kinds))
        return refuse(in, error);
    type_kind kind = text_is_word(name, "timestamp") ? in->timestamp : hive_kinds[found].kind;
    if (kind >= TYPE_STRUCT)
        return read_nested(in, kind, type, error);
    int64_t precision = 10;
    int64_t scale = 0;
    TRY(read_parameters(in, &precision, &scale, error));
    if (kind != TYPE_DECIMAL) {
        *type = type_of(kind);
        return SERAC_OK;
    }
    if (!decimal_parameters_are_valid(precision, scale))
        return refuse(in, error);
    TRY_ALLOC(*type = type_decimal(in->arena, (int32_t)precision, (int32_t)scale), error);
    return SERAC_OK;
}

static serac_status read_column(arena *arena, const hive_column *column, type_kind timestamp, field *result,
                                serac_error *error)
{
    type_reader in = {arena, column->type, column->type, timestamp};
    *result = (field){FIELD_NO_ID, column->name, .doc = column->comment && *column->comment ? column->comment : NULL};
    TRY(read_type(&in, &result->type, error));
    return take_mark(&in, '\0') ? SERAC_OK : refuse(&in, error);
}

serac_status hive_row_type(arena *arena, const hive_table *table, type_kind timestamp, const data_type **type,
                           serac_error *error)
{
    size_t count = table->columns.count + table->partition_columns.count;
    field *fields = arena_new(arena, field, count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        const hive_column *column = i < table->columns.count
                                        ? &table->columns.items[i]
                                        : &table->partition_columns.items[i - table->columns.count];
        TRY(error_prefix(error, read_column(arena, column, timestamp, &fields[i], error), "column %s", column->name));
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields, count), error);
    return SERAC_OK;
}
