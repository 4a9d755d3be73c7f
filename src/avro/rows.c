#include "avro/rows.h"

#include "base/limits.h"
#include "base/text.h"

/* The first row that matches decides. A logical type that is not listed leaves the plain type, as Avro asks. */
static const struct {
    avro_kind written;
    const char *logical_type;
    type_kind kind;
} mappings[] = {
    {AVRO_INT, "date", TYPE_DATE},
    {AVRO_INT, "time-millis", TYPE_TIME},
    {AVRO_LONG, "time-micros", TYPE_TIME},
    {AVRO_LONG, "timestamp-millis", TYPE_TIMESTAMP},
    {AVRO_LONG, "timestamp-micros", TYPE_TIMESTAMP},
    {AVRO_LONG, "timestamp-nanos", TYPE_TIMESTAMP_NS},
    {AVRO_LONG, "local-timestamp-millis", TYPE_TIMESTAMP},
    {AVRO_LONG, "local-timestamp-micros", TYPE_TIMESTAMP},
    {AVRO_LONG, "local-timestamp-nanos", TYPE_TIMESTAMP_NS},
    {AVRO_BYTES, "decimal", TYPE_DECIMAL},
    {AVRO_FIXED, "decimal", TYPE_DECIMAL},
    {AVRO_FIXED, "uuid", TYPE_UUID},
    {AVRO_STRING, "uuid", TYPE_UUID},
    {AVRO_RECORD, "variant", TYPE_VARIANT},
    {AVRO_ARRAY, "map", TYPE_MAP},
    {AVRO_NULL, NULL, TYPE_UNKNOWN},
    {AVRO_BOOLEAN, NULL, TYPE_BOOLEAN},
    {AVRO_INT, NULL, TYPE_INT},
    {AVRO_LONG, NULL, TYPE_LONG},
    {AVRO_FLOAT, NULL, TYPE_FLOAT},
    {AVRO_DOUBLE, NULL, TYPE_DOUBLE},
    {AVRO_BYTES, NULL, TYPE_BINARY},
    {AVRO_STRING, NULL, TYPE_STRING},
    {AVRO_ENUM, NULL, TYPE_STRING},
    {AVRO_FIXED, NULL, TYPE_FIXED},
    {AVRO_RECORD, NULL, TYPE_STRUCT},
    {AVRO_ARRAY, NULL, TYPE_LIST},
    {AVRO_MAP, NULL, TYPE_MAP},
};

static serac_status choose_type(const avro_type *written, data_type *type, serac_error *error)
{
    size_t i = 0;
    while (i < COUNT_OF(mappings) &&
           (mappings[i].written != written->kind ||
            (mappings[i].logical_type && strcmp(mappings[i].logical_type, written->logical_type) != 0)))
        i++;
    if (i == COUNT_OF(mappings))
        return fail(error, SERAC_UNSUPPORTED, "Iceberg has no type for an Avro union of %zu types",
                    written->field_count);
    type->kind = mappings[i].kind;
    if (type_is_timestamp(type) && written->adjust_to_utc)
        type->kind = type->kind == TYPE_TIMESTAMP ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMPTZ_NS;
    if (type->kind == TYPE_FIXED)
        type->length = written->size;
    if (type->kind == TYPE_DECIMAL)
        *type = (data_type){.kind = TYPE_DECIMAL, .precision = written->precision, .scale = written->scale};
    if ((type->kind == TYPE_FIXED && type->length == 0) ||
        (type->kind == TYPE_DECIMAL && !decimal_parameters_are_valid(type->precision, type->scale)))
        return fail(error, SERAC_UNSUPPORTED, "Iceberg has no %s", type_text(type).text);
    return SERAC_OK;
}

static serac_status bind_column(arena *arena, const avro_field *member, int depth, field *described,
                                avro_column *column, serac_error *error);

static bool is_variant_part(const field *part, const char *name)
{
    return strcmp(part->name, name) == 0 && part->type->kind == TYPE_BINARY;
}

static serac_status bind_children(arena *arena, int depth, data_type *type, avro_column *column, serac_error *error)
{
    const avro_type *holder = column->written;
    if (type->kind == TYPE_MAP && holder->kind == AVRO_ARRAY) {
        holder = holder->fields[0].type;
        if (holder->kind != AVRO_RECORD || holder->field_count != 2)
            return fail(error, SERAC_CORRUPT, "the entries of a map must be records of two fields");
    }
    field *fields = arena_new(arena, field, holder->field_count);
    column->children = arena_new(arena, avro_column, holder->field_count);
    TRY_ALLOC(fields && column->children, error);
    for (size_t i = 0; i < holder->field_count; i++) {
        serac_status status =
            bind_column(arena, &holder->fields[i], depth + 1, &fields[i], &column->children[i], error);
        TRY(status == SERAC_LIMIT ? status : error_prefix(error, status, "column %s", holder->fields[i].name));
    }
    if (type->kind != TYPE_VARIANT) {
        type->fields = fields;
        type->field_count = holder->field_count;
    } else if (holder->field_count != 2 || !is_variant_part(&fields[0], "metadata") ||
               !is_variant_part(&fields[1], "value")) {
        return fail(error, SERAC_UNSUPPORTED, "a variant in Avro must be the bytes of its metadata and its value");
    }
    return SERAC_OK;
}

static serac_status bind_column(arena *arena, const avro_field *member, int depth, field *described,
                                avro_column *column, serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "the Avro schema is nested deeper than the limit of %d", LIMIT_NESTING);
    data_type *type = arena_new(arena, data_type, 1);
    TRY_ALLOC(type, error);
    *column = (avro_column){.field = described, .declared = member->type};
    column->written = avro_unwrap_optional(member->type, &column->null_branch);
    TRY(choose_type(column->written, type, error));
    *described = (field){member->id, member->name, type, column->null_branch < 0 && type->kind != TYPE_UNKNOWN};
    return type->kind >= TYPE_VARIANT ? bind_children(arena, depth, type, column, error) : SERAC_OK;
}

serac_status avro_rows_bind(arena *arena, const avro_type *record, const avro_column **row, serac_error *error)
{
    if (record->kind != AVRO_RECORD)
        return fail(error, SERAC_UNSUPPORTED, "the Avro data holds %s values, not records",
                    avro_kind_name(record->kind));
    field *described = arena_new(arena, field, 1);
    avro_column *column = arena_new(arena, avro_column, 1);
    TRY_ALLOC(described && column, error);
    TRY(bind_column(arena, &(avro_field){FIELD_NO_ID, "", record}, 0, described, column, error));
    if (described->type->kind != TYPE_STRUCT)
        return fail(error, SERAC_UNSUPPORTED, "the Avro data holds variants, not records");
    *row = column;
    return SERAC_OK;
}

static bool decode_children(arena *scratch, cursor *in, const avro_column *column, builder *out)
{
    for (size_t i = 0; i < out->child_count; i++) {
        if (!avro_rows_decode(scratch, in, &column->children[i], &out->children[i]))
            return false;
    }
    return true;
}

static bool decode_items(arena *scratch, cursor *in, const avro_column *column, builder *out)
{
    size_t count;
    do {
        if (!avro_read_item_count(in, &count))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (!decode_children(scratch, in, column, out))
                return false;
        }
    } while (count > 0);
    return true;
}

static bool decode_primitive(arena *scratch, cursor *in, const avro_type *written, builder *out)
{
    value item;
    int64_t symbol;
    if (written->kind != AVRO_ENUM) {
        if (!avro_read_primitive(scratch, in, written, out->type, &item))
            return false;
    } else if (avro_read_long(in, &symbol) && (uint64_t)symbol < written->symbols.count) {
        item = value_from_string(written->symbols.items[symbol]);
    } else {
        return false;
    }
    builder_append(out, item);
    if (out->type->kind == TYPE_DECIMAL)
        return decimal_fits(item.decimal, out->type->precision);
    return out->type->kind != TYPE_STRING || utf8_is_valid(item.bytes);
}

bool avro_rows_decode(arena *scratch, cursor *in, const avro_column *column, builder *out)
{
    bool is_null;
    if (!avro_read_is_null(in, column->null_branch, &is_null))
        return false;
    if (is_null) {
        builder_append_null(out);
        return true;
    }
    if (out->layout < LAYOUT_STRUCT)
        return decode_primitive(scratch, in, column->written, out);
    bool whole = (out->layout == LAYOUT_STRUCT ? decode_children : decode_items)(scratch, in, column, out);
    builder_end_row(out);
    return whole;
}
