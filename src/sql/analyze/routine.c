/* Calls of the functions that CREATE FUNCTION defined. The body is analysed in place of each call. */
#include "sql/analyze/analyzer.h"

const sql_routine *find_routine(sql_analyzer *analyzer, const sql_name *name)
{
    if (!analyzer->query || analyzer->text.expansion)
        return NULL;
    const sql_routines *routines = &analyzer->query->statement->session->routines;
    namespace_name current = analyzer->text.body->scope.space;
    const char *space = current.count > 0 ? current.levels[current.count - 1] : "";
    if (name->count > 1)
        space = name->parts[name->count - 2];
    const sql_routine *found = NULL;
    for (const sql_routine *routine = routines->items; routine < routines->items + routines->count; routine++) {
        if (!is_same_name(routine->name, name->parts[name->count - 1]))
            continue;
        if (!routine->space && name->count == 1)
            return routine;
        if (routine->space && is_same_name(routine->space, space))
            found = routine;
    }
    return found;
}

/* Puts each argument at its parameter's position. */
static serac_status place_arguments(const sql_routine *routine, const call_arguments *arguments,
                                    const sql_expr **placed, serac_error *error)
{
    bool has_named = false;
    if (arguments->values.count > routine->parameter_count)
        return fail(error, SERAC_INVALID, "%s takes %zu argument%s at most", routine->name, routine->parameter_count,
                    sql_plural((int64_t)routine->parameter_count));
    for (size_t i = 0; i < arguments->values.count; i++) {
        const char *name = arguments->names ? arguments->names[i] : NULL;
        size_t position = name ? 0 : i;
        while (name && position < routine->parameter_count && !is_same_name(routine->parameters[position].name, name))
            position++;
        if (position == routine->parameter_count)
            return fail(error, SERAC_INVALID, "%s has no parameter %s", routine->name, name);
        if (placed[position] || (has_named && !name))
            return fail(error, SERAC_INVALID, "%s takes each argument once, and those by name last", routine->name);
        has_named |= name != NULL;
        placed[position] = arguments->values.items[i];
    }
    return SERAC_OK;
}

static serac_status analyze_default(sql_builder *in, const char *text, const sql_expr **expr, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    text_context around = analyzer->text;
    const syntax_expr *tree;
    TRY_ALLOC(text = arena_strdup(in->arena, text), error);
    TRY(syntax_expression_from_text(in->arena, text, &tree, error));
    analyzer->text = (text_context){text, around.body};
    serac_status status = sql_analyze_expression(analyzer, NULL, tree, expr, error);
    analyzer->text = around;
    return status;
}

/* The context of the body, in which the parameters stand for the arguments. The session may drop the function while
 * the result is read, so all that is kept of it is copied. */
static serac_status bind_arguments(sql_builder *in, const sql_routine *routine, const call_arguments *arguments,
                                   text_context *inner, sql_exprs *bindings, serac_error *error)
{
    const text_context *around = &in->analyzer->text;
    *inner = (text_context){.body = around->body, .subquery = around->subquery, .parameters_level = around->subquery};
    const sql_expr **placed = arena_new(in->arena, const sql_expr *, routine->parameter_count);
    const char **qualifier = arena_new(in->arena, const char *, 1);
    TRY_ALLOC(placed && qualifier && (*qualifier = arena_strdup(in->arena, routine->name)), error);
    in->analyzer->temporary = *qualifier;
    TRY(place_arguments(routine, arguments, placed, error));
    for (size_t i = 0; i < routine->parameter_count; i++) {
        const field *declared = &routine->parameters[i];
        if (!placed[i] && !(routine->defaults && routine->defaults[i]))
            return fail(error, SERAC_INVALID, "%s needs a value for its parameter %s", routine->name, declared->name);
        if (!placed[i])
            TRY(analyze_default(in, routine->defaults[i], &placed[i], error));
        sql_output parameter = {arena_strdup(in->arena, declared->name), NULL, qualifier, 1};
        const data_type *type = type_copy(in->arena, declared->type);
        TRY_ALLOC(parameter.name && type, error);
        TRY(sql_cast(in, placed[i], type, CAST_IMPLICIT, &parameter.expr, error));
        TRY(bind_parameter(in, routine->body, parameter, &inner->parameters,
                           parameter.expr->holds & HOLDS_VOLATILE ? bindings : NULL, error));
    }
    return SERAC_OK;
}

serac_status call_routine(sql_builder *in, const sql_routine *routine, const call_arguments *arguments,
                          const sql_expr **expr, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    text_context around = analyzer->text;
    text_context inner;
    sql_exprs bindings = {0};
    const syntax_expr *tree;
    TRY(bind_arguments(in, routine, arguments, &inner, &bindings, error));
    /* In brackets, a query is an expression too. */
    TRY_ALLOC(inner.script = arena_printf(in->arena, "(%s\n)", routine->body), error);
    TRY(syntax_expression_from_text(in->arena, inner.script, &tree, error));
    analyzer->text = inner;
    serac_status status = analyze_expr(analyzer, &(name_scope){0}, tree, expr, error);
    analyzer->text = around;
    TRY(status == SERAC_LIMIT ? status : error_prefix(error, status, "function %s", routine->name));
    TRY(apply_bindings(in, &bindings, expr, error));
    if (routine->result) {
        const data_type *type;
        TRY_ALLOC(type = type_copy(in->arena, routine->result), error);
        TRY(sql_cast(in, *expr, type, CAST_EXPLICIT, expr, error));
    }
    const sql_exprs *args = &arguments->values;
    const char *pattern = arena_printf(in->arena, args->count ? "%s($*)" : "%s()", routine->name);
    return respell(in->arena, expr, (sql_spelling){pattern, args->items, args->count}, error);
}

serac_status call_table_routine(sql_builder *in, const sql_routine *routine, const call_arguments *arguments,
                                sql_rowset *rowset, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    text_context around = analyzer->text;
    text_context inner;
    const syntax_relation *tree;
    TRY(bind_arguments(in, routine, arguments, &inner, NULL, error));
    TRY_ALLOC(inner.script = arena_strdup(in->arena, routine->body), error);
    TRY(syntax_query_from_text(in->arena, inner.script, &tree, error));
    analyzer->text = inner;
    serac_status status = sql_analyze_query(analyzer, tree, rowset, error);
    analyzer->text = around;
    TRY(status == SERAC_LIMIT ? status : error_prefix(error, status, "function %s", routine->name));
    if (!routine->result)
        return SERAC_OK;
    const data_type *row;
    TRY_ALLOC(row = type_copy(in->arena, routine->result), error);
    if (row->field_count != rowset->outputs.count)
        return fail(error, SERAC_INVALID, "the function %s declares %zu columns, and its query has %zu", routine->name,
                    row->field_count, rowset->outputs.count);
    for (size_t i = 0; i < row->field_count; i++) {
        sql_output *output = &rowset->outputs.items[i];
        output->name = row->fields[i].name;
        TRY(sql_cast(in, output->expr, row->fields[i].type, CAST_EXPLICIT, &output->expr, error));
    }
    return settle_outputs(analyzer, rowset, error);
}
