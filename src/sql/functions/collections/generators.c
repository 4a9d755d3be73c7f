/* Generators. Each gives an array of structs, whose elements become rows and whose fields become columns. */
#include "sql/functions/collections/elements.h"

/* The option says whether the position comes first. */
static serac_status resolve_explode(sql_builder *in, sql_expr *call, serac_error *error)
{
    static const char *const templates[2][2] = {
        {"list_transform($1, lambda e: struct_pack(f1 := e))",
         "list_transform($1, lambda e, i: struct_pack(f1 := CAST(i - 1 AS INTEGER), f2 := e))"},
        {"list_transform(map_entries($1), lambda e: struct_pack(f1 := e.key, f2 := e.value))",
         "list_transform(map_entries($1), lambda e, i: struct_pack(f1 := CAST(i - 1 AS INTEGER), f2 := e.key, f3 := "
         "e.value))"},
    };
    const data_type *from = call->args[0]->type;
    bool is_map = from->kind == TYPE_MAP;
    if (!is_map && from->kind != TYPE_LIST)
        return fail(error, SERAC_INVALID, "%s() takes an array or a map, not %s", call->name, sql_type_text(from).text);
    const char *names[] = {"pos", is_map ? "key" : "col", "value"};
    const data_type *types[] = {type_of(TYPE_INT), from->fields[0].type, from->fields[is_map].type};
    size_t first = !call->option;
    call->duckdb = templates[is_map][call->option];
    TRY_ALLOC(call->type = sql_type_array(in->arena,
                                          struct_type_of(in->arena, names + first, types + first, 2 + is_map - first)),
              error);
    return SERAC_OK;
}

static serac_status resolve_inline(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    call->type = call->args[0]->type;
    if (call->type->kind != TYPE_LIST || element_type(call)->kind != TYPE_STRUCT)
        return fail(error, SERAC_INVALID, "%s() takes an array of structs, not %s", call->name,
                    sql_type_text(call->type).text);
    return SERAC_OK;
}

/* The values fill the rows in turn, and nulls fill the rest. */
static serac_status stack(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t rows = (size_t)args[0].integer;
    size_t width = element_type(row->call)->field_count;
    value *cells;
    value *items;
    TRY(new_items(row, (uint128)rows * width, &cells, result, error));
    TRY(new_items(row, rows, &items, result, error));
    for (size_t i = 0; i < rows * width; i++)
        cells[i] = i + 1 < row->call->count ? args[i + 1] : VALUE_NULL;
    for (size_t i = 0; i < rows; i++)
        items[i] = VALUE_NESTED(cells + i * width, width);
    return SERAC_OK;
}

static serac_status resolve_stack(sql_builder *in, sql_expr *call, serac_error *error)
{
    value rows = call->args[0]->constant;
    TRY(expect_kind(call, 0, TYPE_INT, error));
    if (rows.is_null || rows.integer < 1)
        return fail(error, SERAC_INVALID, "the number of rows of stack() must be above 0");
    size_t width = (call->count - 2) / (size_t)rows.integer + 1;
    field *fields;
    TRY_ALLOC(fields = arena_new(in->arena, field, width), error);
    for (size_t i = 0; i + 1 < call->count; i++) {
        const data_type *type = call->args[i + 1]->type;
        field *column = &fields[i % width];
        if (i < width)
            *column = (field){FIELD_NO_ID, arena_printf(in->arena, "col%zu", i), type};
        TRY_ALLOC(column->name, error);
        if (column->type->kind == TYPE_UNKNOWN)
            column->type = type;
        if (type->kind != TYPE_UNKNOWN && !sql_type_same(column->type, type))
            return fail(error, SERAC_INVALID, "the column %s of stack() has values of the types %s and %s",
                        column->name, sql_type_text(column->type).text, sql_type_text(type).text);
    }
    TRY_ALLOC(call->type = sql_type_array(in->arena, type_nested(in->arena, TYPE_STRUCT, fields, width)), error);
    return SERAC_OK;
}

#define OUTER (SQL_GENERATOR | SQL_OUTER)

const sql_function sql_generator_functions[] = {
    {"explode", "collection: any", .resolve = resolve_explode, .flags = SQL_GENERATOR},
    {"explode_outer", "collection: any", .resolve = resolve_explode, .flags = OUTER},
    {"posexplode", "collection: any", .resolve = resolve_explode, .flags = SQL_GENERATOR, .option = true},
    {"posexplode_outer", "collection: any", .resolve = resolve_explode, .flags = OUTER, .option = true},
    {"inline", "input: any", "$1", .resolve = resolve_inline, .flags = SQL_GENERATOR},
    {"inline_outer", "input: any", "$1", .resolve = resolve_inline, .flags = OUTER},
    {"stack", "const any, any, any...", .kernel = stack, .resolve = resolve_stack,
     .flags = SQL_GENERATOR | SQL_SEES_NULLS},
    {0},
};
