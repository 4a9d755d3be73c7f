/* Arrow schemas as types. */
#include <nanoarrow/nanoarrow.h>

#include "arrow/import.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

static const struct {
    enum ArrowType arrow;
    type_kind kind;
} kinds[] = {
    {NANOARROW_TYPE_NA, TYPE_UNKNOWN},
    {NANOARROW_TYPE_BOOL, TYPE_BOOLEAN},
    {NANOARROW_TYPE_INT8, TYPE_INT},
    {NANOARROW_TYPE_UINT8, TYPE_INT},
    {NANOARROW_TYPE_INT16, TYPE_INT},
    {NANOARROW_TYPE_UINT16, TYPE_INT},
    {NANOARROW_TYPE_INT32, TYPE_INT},
    {NANOARROW_TYPE_UINT32, TYPE_LONG},
    {NANOARROW_TYPE_INT64, TYPE_LONG},
    {NANOARROW_TYPE_UINT64, TYPE_DECIMAL},
    {NANOARROW_TYPE_HALF_FLOAT, TYPE_FLOAT},
    {NANOARROW_TYPE_FLOAT, TYPE_FLOAT},
    {NANOARROW_TYPE_DOUBLE, TYPE_DOUBLE},
    {NANOARROW_TYPE_DECIMAL32, TYPE_DECIMAL},
    {NANOARROW_TYPE_DECIMAL64, TYPE_DECIMAL},
    {NANOARROW_TYPE_DECIMAL128, TYPE_DECIMAL},
    {NANOARROW_TYPE_DECIMAL256, TYPE_DECIMAL},
    {NANOARROW_TYPE_DATE32, TYPE_DATE},
    {NANOARROW_TYPE_DATE64, TYPE_DATE},
    {NANOARROW_TYPE_TIME32, TYPE_TIME},
    {NANOARROW_TYPE_TIME64, TYPE_TIME},
    {NANOARROW_TYPE_TIMESTAMP, TYPE_TIMESTAMP},
    {NANOARROW_TYPE_STRING, TYPE_STRING},
    {NANOARROW_TYPE_LARGE_STRING, TYPE_STRING},
    {NANOARROW_TYPE_STRING_VIEW, TYPE_STRING},
    {NANOARROW_TYPE_BINARY, TYPE_BINARY},
    {NANOARROW_TYPE_LARGE_BINARY, TYPE_BINARY},
    {NANOARROW_TYPE_BINARY_VIEW, TYPE_BINARY},
    {NANOARROW_TYPE_FIXED_SIZE_BINARY, TYPE_FIXED},
    {NANOARROW_TYPE_STRUCT, TYPE_STRUCT},
    {NANOARROW_TYPE_LIST, TYPE_LIST},
    {NANOARROW_TYPE_LARGE_LIST, TYPE_LIST},
    {NANOARROW_TYPE_FIXED_SIZE_LIST, TYPE_LIST},
    {NANOARROW_TYPE_LIST_VIEW, TYPE_LIST},
    {NANOARROW_TYPE_LARGE_LIST_VIEW, TYPE_LIST},
    {NANOARROW_TYPE_MAP, TYPE_MAP},
};

static serac_status read_type(arena *arena, const struct ArrowSchema *schema, int depth, const data_type **type,
                              serac_error *error);

static slice slice_of_view(struct ArrowStringView view)
{
    return slice_of(view.data, view.data ? (size_t)view.size_bytes : 0);
}

static slice metadata_value(const struct ArrowSchema *schema, const char *key)
{
    struct ArrowStringView found = {0};
    return ArrowMetadataGetValue(schema->metadata, ArrowCharView(key), &found) == 0 ? slice_of_view(found) : (slice){0};
}

static serac_status read_field(arena *arena, const struct ArrowSchema *schema, int depth, field *column,
                               serac_error *error)
{
    int64_t id;
    bool has_id = text_to_integer(metadata_value(schema, "PARQUET:field_id"), &id) && id >= 0 && id <= INT32_MAX;
    column->id = has_id ? (int32_t)id : FIELD_NO_ID;
    column->required = !(schema->flags & ARROW_FLAG_NULLABLE);
    TRY_ALLOC(column->name = arena_strdup(arena, schema->name ? schema->name : ""), error);
    slice doc = metadata_value(schema, "doc");
    if (doc.size > 0)
        TRY_ALLOC(column->doc = arena_string(arena, doc), error);
    if (!utf8_is_valid(slice_from_string(column->name)) || !utf8_is_valid(doc))
        return fail(error, SERAC_INVALID, "a column's name or comment is not UTF-8");
    serac_status status = read_type(arena, schema, depth, &column->type, error);
    return status == SERAC_LIMIT ? status : error_prefix(error, status, "column %s", column->name);
}

static serac_status read_fields(arena *arena, const struct ArrowSchema *schema, int depth, data_type *type,
                                serac_error *error)
{
    if (type->kind == TYPE_MAP)
        schema = schema->children[0];
    field *fields = arena_new(arena, field, (size_t)schema->n_children);
    TRY_ALLOC(fields, error);
    type->fields = fields;
    type->field_count = (size_t)schema->n_children;
    for (size_t i = 0; i < type->field_count; i++)
        TRY(read_field(arena, schema->children[i], depth + 1, &fields[i], error));
    if (type->kind != TYPE_STRUCT)
        fields[0].name = type->kind == TYPE_LIST ? "element" : "key";
    if (type->kind == TYPE_MAP)
        fields[1].name = "value";
    return SERAC_OK;
}

static serac_status read_parameters(const struct ArrowSchemaView *view, data_type *type, serac_error *error)
{
    if (type->kind == TYPE_FIXED) {
        type->length = view->fixed_size;
    } else if (view->type == NANOARROW_TYPE_UINT64) {
        type->precision = 20;
    } else if (type->kind == TYPE_DECIMAL) {
        type->precision = view->decimal_precision;
        type->scale = view->decimal_scale;
        if (!decimal_parameters_are_valid(type->precision, type->scale))
            return fail(error, SERAC_UNSUPPORTED, "Iceberg has no %s", type_text(type).text);
    } else if (type->kind == TYPE_TIMESTAMP && view->time_unit == NANOARROW_TIME_UNIT_NANO) {
        type->kind = view->timezone[0] ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMP_NS;
    } else if (type->kind == TYPE_TIMESTAMP && view->timezone[0]) {
        type->kind = TYPE_TIMESTAMPTZ;
    }
    return SERAC_OK;
}

/* GeoArrow's `crs` is a string or a PROJJSON object, whose `id` gives the same string. */
static serac_status read_crs(arena *arena, json_t *crs, data_type *type, serac_error *error)
{
    const char *authority;
    json_t *code;
    if (!crs || json_is_null(crs))
        return SERAC_OK;
    if (json_is_string(crs))
        type->crs = arena_strdup(arena, json_string_value(crs));
    else if (json_unpack(crs, "{s{ss so}}", "id", "authority", &authority, "code", &code) != 0)
        return fail(error, SERAC_UNSUPPORTED, "a coordinate reference system without an id is not supported");
    else if (json_is_string(code))
        type->crs = arena_printf(arena, "%s:%s", authority, json_string_value(code));
    else
        type->crs = arena_printf(arena, "%s:%lld", authority, json_integer_value(code));
    TRY_ALLOC(type->crs, error);
    if (strcmp(type->crs, "OGC:CRS84") == 0)
        type->crs = NULL;
    return SERAC_OK;
}

static serac_status read_geospatial(arena *arena, slice details, data_type *type, serac_error *error)
{
    json_t *object;
    const char *edges = "planar";
    TRY(json_parse(details.size > 0 ? details : slice_from_string("{}"), &object, error));
    serac_status status = json_get_string(object, "edges", JSON_OPTIONAL, arena, &edges, error);
    if (status == SERAC_OK)
        status = read_crs(arena, json_object_get(object, "crs"), type, error);
    json_decref(object);
    type->kind = strcmp(edges, "planar") == 0 ? TYPE_GEOMETRY : TYPE_GEOGRAPHY;
    if (type->kind == TYPE_GEOGRAPHY && strcmp(edges, "spherical") != 0)
        type->algorithm = edges;
    return status;
}

/* An extension type that Iceberg lacks is read as its storage, as Arrow asks. */
static serac_status read_extension(arena *arena, const struct ArrowSchemaView *view, data_type *type,
                                   serac_error *error)
{
    slice name = slice_of_view(view->extension_name);
    if (text_is_word(name, "arrow.uuid") && type->kind == TYPE_FIXED && type->length == 16)
        *type = *type_of(TYPE_UUID);
    if (text_is_word(name, "geoarrow.wkb") && type->kind == TYPE_BINARY)
        return read_geospatial(arena, slice_of_view(view->extension_metadata), type, error);
    /* The second name is that of the Python package's pyarrow type. */
    if (!text_is_word(name, "arrow.parquet.variant") && !text_is_word(name, "serac.variant"))
        return SERAC_OK;
    if (type->kind != TYPE_STRUCT || type->field_count != 2 || type_find_name(type, "metadata") != 0 ||
        type_find_name(type, "value") != 1 || type->fields[0].type->kind != TYPE_BINARY ||
        type->fields[1].type->kind != TYPE_BINARY)
        return fail(error, SERAC_UNSUPPORTED, "a variant in Arrow must be a binary metadata and value, not shredded");
    *type = *type_of(TYPE_VARIANT);
    return SERAC_OK;
}

static serac_status read_type(arena *arena, const struct ArrowSchema *schema, int depth, const data_type **type,
                              serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a type is nested deeper than the limit of %d", LIMIT_NESTING);
    struct ArrowSchemaView view;
    struct ArrowError problem;
    if (ArrowSchemaViewInit(&view, schema, &problem) != 0)
        return fail(error, SERAC_INVALID, "invalid Arrow schema: %s", problem.message);
    if (view.type == NANOARROW_TYPE_DICTIONARY)
        return read_type(arena, schema->dictionary, depth + 1, type, error);

    size_t found = 0;
    while (found < COUNT_OF(kinds) && kinds[found].arrow != view.type)
        found++;
    if (found == COUNT_OF(kinds))
        return fail(error, SERAC_UNSUPPORTED, "Iceberg has no type for Arrow's %s", ArrowTypeString(view.type));
    data_type *made = arena_new(arena, data_type, 1);
    TRY_ALLOC(*type = made, error);
    made->kind = kinds[found].kind;
    TRY(type_is_nested(made) ? read_fields(arena, schema, depth, made, error) : read_parameters(&view, made, error));
    return read_extension(arena, &view, made, error);
}

serac_status arrow_import_type(arena *arena, const struct ArrowSchema *schema, const data_type **type,
                               serac_error *error)
{
    return read_type(arena, schema, 0, type, error);
}
