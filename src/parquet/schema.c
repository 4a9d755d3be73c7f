/* Builds the tree of fields from the footer's list of elements, by the rules in Parquet's LogicalTypes.md. */
#include "parquet/schema.h"

#include "base/limits.h"
#include "parquet/column_type.h"

typedef struct schema_builder {
    arena *arena;
    const parquet_schema_element *next;
    const parquet_schema_element *end;
    parquet_schema *schema;
    size_t leaf_count;
    serac_error *error;
} schema_builder;

/* Where a field stands: what the groups above it add up to. */
typedef struct place {
    const char *path;
    uint16_t definition_level;
    uint16_t slot_level;
    uint16_t repetition_level;
    int depth;
} place;

static serac_status build_field(schema_builder *builder, place above, parquet_node *node);
static serac_status build_value(schema_builder *builder, const parquet_schema_element *element, place here,
                                parquet_node *node);

static serac_status take_element(schema_builder *builder, const parquet_schema_element **element)
{
    if (builder->next == builder->end || builder->next->child_count >= builder->end - builder->next)
        return fail(builder->error, SERAC_CORRUPT, "the Parquet schema ends inside a group");
    *element = builder->next++;
    if ((unsigned)(*element)->repetition > PARQUET_REPEATED)
        return fail(builder->error, SERAC_CORRUPT, "column %s has no valid repetition", (*element)->name);
    return SERAC_OK;
}

static place inside_list(place list)
{
    list.definition_level++;
    list.slot_level = list.definition_level;
    list.repetition_level++;
    return list;
}

static void start_node(const schema_builder *builder, const parquet_schema_element *element, place here,
                       parquet_node *node)
{
    *node = (parquet_node){
        .field = {MAX(element->field_id, FIELD_NO_ID), element->name, NULL, element->repetition != PARQUET_OPTIONAL},
        .definition_level = here.definition_level,
        .slot_level = here.slot_level,
        .repetition_level = here.repetition_level,
        .first_column = builder->schema->column_count,
    };
}

static serac_status add_children(schema_builder *builder, size_t count, parquet_node *node)
{
    TRY_ALLOC(node->children = arena_new(builder->arena, parquet_node, count), builder->error);
    node->child_count = count;
    return SERAC_OK;
}

/* Gives a node whose children are built its type. */
static serac_status finish_group(schema_builder *builder, type_kind kind, parquet_node *node)
{
    field *fields = arena_new(builder->arena, field, node->child_count);
    TRY_ALLOC(fields, builder->error);
    for (size_t i = 0; i < node->child_count; i++)
        fields[i] = node->children[i].field;
    node->column_count = builder->schema->column_count - node->first_column;
    TRY_ALLOC(node->field.type = type_nested(builder->arena, kind, fields, node->child_count), builder->error);
    return SERAC_OK;
}

static serac_status build_column(schema_builder *builder, const parquet_schema_element *element, place here,
                                 parquet_node *node)
{
    parquet_column *column = &builder->schema->columns[builder->schema->column_count++];
    *column = (parquet_column){.path = here.path, .element = element, .leaf = builder->leaf_count++, .node = node};
    TRY(parquet_column_resolve_type(builder->arena, column, builder->error));
    node->field.type = column->type;
    node->field.required = node->field.required && column->type->kind != TYPE_UNKNOWN;
    node->column_count = 1;
    return SERAC_OK;
}

static serac_status build_struct(schema_builder *builder, size_t child_count, place here, parquet_node *node)
{
    TRY(add_children(builder, child_count, node));
    for (size_t i = 0; i < child_count; i++)
        TRY(build_field(builder, here, &node->children[i]));
    return finish_group(builder, TYPE_STRUCT, node);
}

static serac_status build_variant(schema_builder *builder, size_t child_count, place here, parquet_node *node)
{
    size_t leaf = builder->leaf_count;
    TRY(build_struct(builder, child_count, here, node));
    for (size_t i = 0; i < node->column_count; i++)
        builder->schema->columns[node->first_column + i].leaf = leaf;
    builder->leaf_count = leaf + 1;
    node->field.type = type_of(TYPE_VARIANT);
    return SERAC_OK;
}

/* Before the annotation existed, Iceberg marked a variant by its shape: a binary "metadata" first, without an id. */
static bool is_variant(const parquet_schema_element *group)
{
    if (group->logical_type.kind == PARQUET_LOGICAL_VARIANT)
        return true;
    const parquet_schema_element *first = group + 1;
    return group->field_id >= 0 && group->child_count >= 2 && first->field_id < 0 &&
           first->type == PARQUET_BYTE_ARRAY && strcmp(first->name, "metadata") == 0;
}

/* A list whose element is the repeated field itself. */
static serac_status build_list_of(schema_builder *builder, const parquet_schema_element *repeated, place here,
                                  parquet_node *node)
{
    TRY(add_children(builder, 1, node));
    here.depth++;
    TRY(build_value(builder, repeated, inside_list(here), &node->children[0]));
    node->children[0].field.name = "element";
    return SERAC_OK;
}

/* Whether the repeated field of a LIST group is the element, as older writers made it, or wraps the element. */
static bool is_two_level_list(const parquet_schema_element *list, const parquet_schema_element *repeated)
{
    if (repeated->child_count != 1 || repeated[1].repetition == PARQUET_REPEATED)
        return true;
    size_t length = strlen(list->name);
    return strcmp(repeated->name, "array") == 0 ||
           (strncmp(repeated->name, list->name, length) == 0 && strcmp(repeated->name + length, "_tuple") == 0);
}

static serac_status take_repeated(schema_builder *builder, const parquet_schema_element *group, place here,
                                  const parquet_schema_element **repeated)
{
    if (group->child_count != 1 || builder->next->repetition != PARQUET_REPEATED)
        return fail(builder->error, SERAC_CORRUPT, "list or map %s does not hold one repeated field", here.path);
    return take_element(builder, repeated);
}

static serac_status build_list(schema_builder *builder, const parquet_schema_element *list, place here,
                               parquet_node *node)
{
    const parquet_schema_element *repeated = NULL;
    TRY(take_repeated(builder, list, here, &repeated));
    if (is_two_level_list(list, repeated)) {
        TRY(build_list_of(builder, repeated, here, node));
    } else {
        TRY(add_children(builder, 1, node));
        TRY(build_field(builder, inside_list(here), &node->children[0]));
        node->children[0].field.name = "element";
    }
    return finish_group(builder, TYPE_LIST, node);
}

/* A map without values is read as the list of its keys. */
static serac_status build_map(schema_builder *builder, const parquet_schema_element *map, place here,
                              parquet_node *node)
{
    const parquet_schema_element *entries = NULL;
    TRY(take_repeated(builder, map, here, &entries));
    if (entries->child_count != 1 && entries->child_count != 2)
        return fail(builder->error, SERAC_CORRUPT, "map %s does not hold a key and a value", here.path);
    TRY(add_children(builder, (size_t)entries->child_count, node));
    for (size_t i = 0; i < node->child_count; i++)
        TRY(build_field(builder, inside_list(here), &node->children[i]));
    if (node->child_count == 1) {
        node->children[0].field.name = "element";
        return finish_group(builder, TYPE_LIST, node);
    }
    node->children[0].field.name = "key";
    node->children[0].field.required = true;
    node->children[1].field.name = "value";
    return finish_group(builder, TYPE_MAP, node);
}

/* Builds an element whose own repetition `here` already counts. */
static serac_status build_value(schema_builder *builder, const parquet_schema_element *element, place here,
                                parquet_node *node)
{
    if (here.depth > LIMIT_NESTING)
        return fail(builder->error, SERAC_LIMIT, "the Parquet schema nests deeper than the limit of %d", LIMIT_NESTING);
    start_node(builder, element, here, node);
    if (element->type != PARQUET_GROUP)
        return build_column(builder, element, here, node);
    if (element->logical_type.kind == PARQUET_LOGICAL_LIST)
        return build_list(builder, element, here, node);
    if (element->logical_type.kind == PARQUET_LOGICAL_MAP)
        return build_map(builder, element, here, node);
    if (is_variant(element))
        return build_variant(builder, (size_t)element->child_count, here, node);
    return build_struct(builder, (size_t)element->child_count, here, node);
}

static serac_status build_field(schema_builder *builder, place above, parquet_node *node)
{
    const parquet_schema_element *element = NULL;
    TRY(take_element(builder, &element));
    place here = above;
    here.path = above.path ? arena_printf(builder->arena, "%.500s.%s", above.path, element->name) : element->name;
    TRY_ALLOC(here.path, builder->error);
    here.depth++;
    if (element->repetition != PARQUET_REPEATED) {
        here.definition_level += element->repetition == PARQUET_OPTIONAL;
        return build_value(builder, element, here, node);
    }
    /* A repeated field outside a LIST or MAP is a required list of required elements. */
    start_node(builder, element, here, node);
    TRY(build_list_of(builder, element, here, node));
    node->children[0].field.id = FIELD_NO_ID;
    return finish_group(builder, TYPE_LIST, node);
}

serac_status parquet_schema_build(arena *arena, const parquet_footer *footer, parquet_schema *schema,
                                  serac_error *error)
{
    const parquet_schema_element *root = footer->elements;
    schema_builder builder = {arena, root + 1, root + footer->element_count, schema, 0, error};
    *schema = (parquet_schema){.root.field = {FIELD_NO_ID, root->name, NULL, true}};
    if ((size_t)root->child_count >= footer->element_count)
        return fail(error, SERAC_CORRUPT, "the Parquet schema ends inside a group");
    TRY_ALLOC(schema->columns = arena_new(arena, parquet_column, footer->element_count), error);
    return build_struct(&builder, (size_t)root->child_count, (place){0}, &schema->root);
}

serac_status parquet_schema_check(const parquet_schema *schema, const parquet_node *node, serac_error *error)
{
    for (size_t i = 0; i < node->column_count; i++) {
        const parquet_column *column = &schema->columns[node->first_column + i];
        if (column->unsupported)
            return fail(error, SERAC_UNSUPPORTED, "column %s has the type %s, which Iceberg lacks", column->path,
                        column->unsupported);
    }
    return SERAC_OK;
}
