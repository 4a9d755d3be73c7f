/* Building a schema's indexes, and looking columns up in them. */
#include "types/schema.h"

#include <stdlib.h>
#include <strings.h>

#include "arrow/value.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

typedef struct indexer {
    arena *arena;
    schema_column *columns;
    size_t count;
} indexer;

static serac_status count_fields(const data_type *type, size_t depth, size_t *count, serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a type is nested more than %d levels deep", LIMIT_NESTING);
    *count += type->field_count;
    for (size_t i = 0; i < type->field_count; i++)
        TRY(count_fields(type->fields[i].type, depth + 1, count, error));
    return SERAC_OK;
}

static bool index_fields(indexer *index, const data_type *type, const schema_column *parent)
{
    size_t depth = parent ? parent->depth + 1 : 1;
    for (size_t i = 0; i < type->field_count; i++) {
        const field *child = &type->fields[i];
        size_t *positions = arena_new(index->arena, size_t, depth);
        const char *path = parent ? arena_printf(index->arena, "%s.%s", parent->path, child->name) : child->name;
        if (!positions || !path)
            return false;
        if (parent)
            memcpy(positions, parent->positions, parent->depth * sizeof *positions);
        positions[depth - 1] = i;

        schema_column *column = &index->columns[index->count++];
        *column = (schema_column){child, parent, path, positions, depth};
        column->repeated = type->kind != TYPE_STRUCT || (parent && parent->repeated);
        column->nullable = !child->required || (parent && parent->nullable);
        if (!index_fields(index, child->type, column))
            return false;
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    int32_t a = (*(const schema_column *const *)left)->field->id;
    int32_t b = (*(const schema_column *const *)right)->field->id;
    return (a > b) - (a < b);
}

/* Paths that differ in case alone end up side by side. */
static int compare_paths(const void *left, const void *right)
{
    const char *a = (*(const schema_column *const *)left)->path;
    const char *b = (*(const schema_column *const *)right)->path;
    int order = strcasecmp(a, b);
    return order ? order : strcmp(a, b);
}

static const schema_column **sorted_columns(const indexer *index, int (*compare)(const void *, const void *))
{
    const schema_column **sorted = arena_new(index->arena, const schema_column *, index->count);
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < index->count; i++)
        sorted[i] = &index->columns[i];
    qsort((void *)sorted, index->count, sizeof(const schema_column *), compare);
    return sorted;
}

static serac_status check_unique(const schema *built, serac_error *error)
{
    if (built->column_count && built->by_id[0]->field->id < 0)
        return fail(error, SERAC_INVALID, "column %s has no field id", built->by_id[0]->path);
    for (size_t i = 1; i < built->column_count; i++) {
        const schema_column *column = built->by_id[i];
        if (column->field->id == built->by_id[i - 1]->field->id)
            return fail(error, SERAC_INVALID, "columns %s and %s both have the field id %d", built->by_id[i - 1]->path,
                        column->path, column->field->id);
        if (strcmp(built->by_path[i]->path, built->by_path[i - 1]->path) == 0)
            return fail(error, SERAC_INVALID, "two columns are named %s", built->by_path[i]->path);
    }
    return SERAC_OK;
}

static serac_status check_identifier(const schema *built, int32_t id, serac_error *error)
{
    const schema_column *column = schema_find_id(built, id);
    if (!column)
        return fail(error, SERAC_INVALID, "the identifier field with id %d is not in the schema", id);
    type_kind kind = column->field->type->kind;
    const char *reason = NULL;
    if (kind >= TYPE_VARIANT || kind == TYPE_FLOAT || kind == TYPE_DOUBLE)
        reason = "it must be a primitive other than float and double";
    else if (column->repeated)
        reason = "it is inside a list or a map";
    else if (column->nullable)
        reason = "it must be required, as must any struct around it";
    return reason ? fail(error, SERAC_INVALID, "%s cannot be an identifier field: %s", column->path, reason) : SERAC_OK;
}

serac_status schema_new(arena *arena, int32_t id, const data_type *type, const int32_t *identifier_ids,
                        size_t identifier_count, const schema **result, serac_error *error)
{
    if (type->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "a schema must be a struct, not %s", type_text(type).text);
    size_t count = 0;
    TRY(count_fields(type, 0, &count, error));
    indexer index = {arena, arena_new(arena, schema_column, count)};
    schema *built = arena_new(arena, schema, 1);
    TRY_ALLOC(built && index.columns && index_fields(&index, type, NULL), error);

    *built = (schema){.id = id, .type = type, .columns = index.columns, .column_count = count};
    TRY_ALLOC(built->by_id = sorted_columns(&index, compare_ids), error);
    TRY_ALLOC(built->by_path = sorted_columns(&index, compare_paths), error);
    TRY(check_unique(built, error));
    built->highest_field_id = count ? built->by_id[count - 1]->field->id : 0;

    int32_t *identifiers = arena_new(arena, int32_t, identifier_count);
    TRY_ALLOC(built->identifier_ids = identifiers, error);
    for (size_t i = 0; i < identifier_count; i++) {
        TRY(check_identifier(built, identifier_ids[i], error));
        if (!schema_is_identifier(built, identifier_ids[i]))
            identifiers[built->identifier_count++] = identifier_ids[i];
    }
    *result = built;
    return SERAC_OK;
}

serac_status schema_copy(arena *arena, const schema *from, int32_t id, const schema **result, serac_error *error)
{
    const data_type *type = type_copy(arena, from->type);
    TRY_ALLOC(type, error);
    TRY(schema_new(arena, id, type, from->identifier_ids, from->identifier_count, result, error));
    if (from->json && id == from->id)
        TRY_ALLOC(((schema *)*result)->json = arena_strdup(arena, from->json), error);
    return SERAC_OK;
}

const schema_column *schema_find_id(const schema *schema, int32_t id)
{
    const schema_column *wanted = &(schema_column){.field = &(field){.id = id}};
    const schema_column *const *found =
        (const schema_column *const *)bsearch((const void *)&wanted, (const void *)schema->by_id, schema->column_count,
                                              sizeof(const schema_column *), compare_ids);
    return found ? *found : NULL;
}

static const schema_column *find_full_path(const schema *schema, const char *path)
{
    size_t first = 0;
    for (size_t end = schema->column_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcasecmp(schema->by_path[middle]->path, path) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t at = first;
    for (; at < schema->column_count && strcasecmp(schema->by_path[at]->path, path) == 0; at++)
        if (strcmp(schema->by_path[at]->path, path) == 0)
            return schema->by_path[at];
    return at == first + 1 ? schema->by_path[first] : NULL;
}

/* Finds `path` below `type`, stepping silently into the structs that lists and maps hold. */
static const field *find_short_path(const data_type *type, const char *path)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const field *child = &type->fields[i];
        size_t length = strlen(child->name);
        if (strncasecmp(child->name, path, length) != 0)
            continue;
        if (path[length] == '\0')
            return type_find_name(type, path) == (ptrdiff_t)i ? child : NULL;
        const field *found = path[length] == '.' ? find_short_path(child->type, path + length + 1) : NULL;
        if (found)
            return found;
    }
    if (type->kind != TYPE_LIST && type->kind != TYPE_MAP)
        return NULL;
    const data_type *held = type->fields[type->field_count - 1].type;
    return held->kind == TYPE_STRUCT ? find_short_path(held, path) : NULL;
}

const schema_column *schema_find_name(const schema *schema, const char *path)
{
    const schema_column *column = find_full_path(schema, path);
    if (column || !strchr(path, '.'))
        return column;
    const field *found = find_short_path(schema->type, path);
    return found ? schema_find_id(schema, found->id) : NULL;
}

serac_status schema_resolve(const schema *schema, const char *path, const schema_column **column, serac_error *error)
{
    *column = schema_find_name(schema, path);
    if (*column)
        return SERAC_OK;
    const char **paths = memory_new(const char *, schema->column_count);
    TRY_ALLOC(paths, error);
    for (size_t i = 0; i < schema->column_count; i++)
        paths[i] = schema->columns[i].path;
    const char *nearest = text_nearest(path, paths, schema->column_count);
    memory_free((void *)paths);
    if (nearest)
        return fail(error, SERAC_INVALID, "no column named %s; did you mean %s?", path, nearest);
    return fail(error, SERAC_INVALID, "no column named %s", path);
}

static bool same_default(const data_type *type, const value *a, const value *b)
{
    return value_compare(type, a ? a : &VALUE_NULL, b ? b : &VALUE_NULL) == 0;
}

bool schema_equal(const schema *a, const schema *b)
{
    if (a->identifier_count != b->identifier_count || !type_equal(a->type, b->type))
        return false;
    for (size_t i = 0; i < a->identifier_count; i++)
        if (!schema_is_identifier(b, a->identifier_ids[i]))
            return false;
    for (size_t i = 0; i < a->column_count; i++) {
        const field *left = a->columns[i].field;
        const field *right = b->columns[i].field;
        if (strcmp(left->doc ? left->doc : "", right->doc ? right->doc : "") != 0 ||
            !same_default(left->type, left->initial_default, right->initial_default) ||
            !same_default(left->type, left->write_default, right->write_default))
            return false;
    }
    return true;
}

bool schema_is_identifier(const schema *schema, int32_t field_id)
{
    for (size_t i = 0; i < schema->identifier_count; i++)
        if (schema->identifier_ids[i] == field_id)
            return true;
    return false;
}
