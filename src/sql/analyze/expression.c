/* From the syntax of an expression to its typed tree. */
#include "sql/analyze/analyzer.h"
#include "sql/literal.h"
#include "sql/names.h"

/* A lambda as the user wrote it, until its function says what its parameters are. */
typedef struct written_lambda {
    const syntax_expr *tree;
    name_scope scope;
    text_context text;
} written_lambda;

static serac_status defer_lambda(sql_builder *in, const name_scope *scope, const syntax_expr *tree,
                                 const sql_expr **expr, serac_error *error)
{
    for (size_t i = 0; i < tree->name.count; i++) {
        for (size_t k = 0; k < i; k++) {
            if (is_same_name(tree->name.parts[i], tree->name.parts[k]))
                return fail(error, SERAC_INVALID, "a lambda has two parameters called %s", tree->name.parts[i]);
        }
    }
    written_lambda written = {tree, *scope, in->analyzer->text};
    sql_expr model = {EXPR_LAMBDA, .option = (int64_t)tree->name.count, .holds = HOLDS_COLUMN, .size = 1,
                      .depth = 1,  .spelling = {"lambdafunction()"}};
    TRY_ALLOC(model.state = arena_copy(in->arena, &written, sizeof written), error);
    TRY_ALLOC(*expr = arena_copy(in->arena, &model, sizeof model), error);
    return SERAC_OK;
}

serac_status sql_apply_lambda(sql_builder *in, const sql_expr *written, const sql_expr *const *args, size_t count,
                              const sql_expr **body, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    /* As in Spark, any other expression stands for a lambda that ignores its parameters. */
    if (written->kind != EXPR_LAMBDA) {
        *body = written;
        return SERAC_OK;
    }
    const written_lambda *lambda = written->state;
    const sql_name *parameters = &lambda->tree->name;
    if (count != parameters->count)
        return fail(error, SERAC_INVALID, "%s takes a lambda of %zu parameter%s, not of %zu", in->called, count,
                    sql_plural((int64_t)count), parameters->count);
    sql_outputs *variables = arena_new(in->arena, sql_outputs, 1);
    const sql_expr **spelled = arena_new(in->arena, const sql_expr *, count + 1);
    TRY_ALLOC(variables && spelled, error);
    for (size_t i = 0; i < count; i++) {
        TRY_ALLOC(list_push(in->arena, variables, (sql_output){parameters->parts[i], args[i]}), error);
        spelled[i + 1] = args[i];
        TRY(respell(in->arena, &spelled[i + 1], (sql_spelling){"namedlambdavariable()"}, error));
    }
    name_scope scope = lambda->scope;
    scope.variables = variables;
    scope.base = &lambda->scope;
    text_context around = analyzer->text;
    analyzer->text = lambda->text;
    serac_status status = analyze_expr(analyzer, &scope, lambda->tree->args.items[0], body, error);
    analyzer->text = around;
    TRY(status);
    spelled[0] = *body;
    ((sql_expr *)written)->spelling = (sql_spelling){"lambdafunction($*)", spelled, count + 1};
    return forbid(analyzer, *body, HOLDS_SUBQUERY, "a lambda", lambda->tree->offset, error);
}

static serac_status analyze_interval(sql_builder *in, const syntax_expr *tree, const sql_expr **expr,
                                     serac_error *error)
{
    slice *pieces;
    TRY_ALLOC(pieces = arena_new(in->arena, slice, tree->args.count), error);
    for (size_t i = 0; i < tree->args.count; i++)
        pieces[i] = tree->args.items[i]->text;
    return sql_interval_literal(in, pieces, tree->args.count, tree->has_to_unit, expr, error);
}

static serac_status analyze_cast(sql_builder *in, const name_scope *scope, const syntax_expr *tree,
                                 const sql_expr **expr, serac_error *error)
{
    const sql_expr *operand;
    TRY(analyze_expr(in->analyzer, scope, tree->args.items[0], &operand, error));
    return sql_cast(in, operand, tree->type, tree->is_try ? CAST_TRY : CAST_EXPLICIT, expr, error);
}

static serac_status analyze_node(sql_builder *in, const name_scope *scope, const syntax_expr *tree,
                                 const sql_expr **expr, serac_error *error)
{
    sql_analyzer *analyzer = in->analyzer;
    switch (tree->kind) {
    case SYNTAX_NULL:
        return sql_constant(in, type_of(TYPE_UNKNOWN), VALUE_NULL, expr, error);
    case SYNTAX_BOOLEAN:
        return sql_constant(in, type_of(TYPE_BOOLEAN), VALUE_INTEGER((tree->text.data[0] | 0x20) == 't'), expr, error);
    case SYNTAX_NUMBER:
        return sql_number_literal(in, tree->text, expr, error);
    case SYNTAX_STRING:
        return sql_constant(in, type_of(TYPE_STRING), VALUE_BYTES(tree->text), expr, error);
    case SYNTAX_TYPED_LITERAL:
        return sql_typed_literal(in, tree->word, tree->text, expr, error);
    case SYNTAX_INTERVAL:
        return analyze_interval(in, tree, expr, error);
    case SYNTAX_PARAMETER:
        if (!tree->token->bound)
            return fail(error, SERAC_INVALID, "a parameter cannot stand here");
        return sql_constant(in, tree->token->bound->type, tree->token->bound->item, expr, error);
    case SYNTAX_NAME:
        return resolve_name(analyzer, scope, &tree->name, tree->offset, expr, error);
    case SYNTAX_STAR:
        return fail(error, SERAC_INVALID, "* can stand only in a select list or among a function's arguments");
    case SYNTAX_FIELD:
        TRY(analyze_expr(analyzer, scope, tree->args.items[0], expr, error));
        return extract_field(in, tree->word, expr, error);
    case SYNTAX_CAST:
        return analyze_cast(in, scope, tree, expr, error);
    case SYNTAX_CALL:
        return analyze_call(analyzer, scope, tree, expr, error);
    case SYNTAX_LAMBDA:
        return fail(error, SERAC_INVALID, "a lambda can only be the argument of a function such as transform");
    default:
        return analyze_subquery(analyzer, scope, tree, false, expr, error);
    }
}

serac_status analyze_expr(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                          const sql_expr **expr, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    TRY(enter_level(analyzer, tree->offset, error));
    serac_status status = analyze_node(&in, scope, tree, expr, error);
    analyzer->depth--;
    return sql_mark(&in, status, error);
}

serac_status analyze_arguments(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                               bool takes_lambdas, call_arguments *arguments, serac_error *error)
{
    arena *arena = analyzer->arena;
    string_list names = {0};
    bool has_names = false;
    *arguments = (call_arguments){0};
    for (size_t i = 0; i < tree->args.count; i++) {
        const syntax_expr *written = tree->args.items[i];
        sql_builder in = sql_builder_at(analyzer, written->offset);
        sql_outputs found = {0};
        sql_output single;
        if (written->kind == SYNTAX_STAR && !tree->is_operator)
            TRY(expand_star(analyzer, scope, written, &found, error));
        else if (written->kind == SYNTAX_LAMBDA && takes_lambdas)
            TRY(sql_mark(&in, defer_lambda(&in, scope, written, &single.expr, error), error));
        else
            TRY(analyze_expr(analyzer, scope, written, &single.expr, error));
        if (written->kind != SYNTAX_STAR)
            found = (sql_outputs){&single, 1};
        for (size_t k = 0; k < found.count; k++) {
            TRY_ALLOC(list_push(arena, &arguments->values, found.items[k].expr), error);
            TRY_ALLOC(list_push(arena, &names, written->parameter), error);
        }
        has_names |= written->parameter != NULL;
    }
    arguments->names = has_names ? names.items : NULL;
    return SERAC_OK;
}

serac_status forbid(sql_analyzer *analyzer, const sql_expr *expr, unsigned forbidden, const char *clause, size_t offset,
                    serac_error *error)
{
    static const struct {
        unsigned holds;
        const char *text;
    } kinds[] = {
        {HOLDS_WINDOW, "a window function"}, {HOLDS_AGGREGATE, "an aggregate"},
        {HOLDS_SUBQUERY, "a subquery"},      {HOLDS_VOLATILE, "a function that is not deterministic"},
        {HOLDS_COLUMN, "a column"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (expr->holds & forbidden & kinds[i].holds)
            return fail_at(analyzer, offset, error, SERAC_INVALID, "%s cannot hold %s", clause, kinds[i].text);
    }
    return SERAC_OK;
}

serac_status analyze_predicate(sql_analyzer *analyzer, const name_scope *scope, const syntax_expr *tree,
                               unsigned forbidden, const char *clause, const sql_expr **condition, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    TRY(analyze_expr(analyzer, scope, tree, condition, error));
    TRY(forbid(analyzer, *condition, forbidden, clause, tree->offset, error));
    if ((*condition)->type->kind == TYPE_UNKNOWN)
        return sql_cast(&in, *condition, type_of(TYPE_BOOLEAN), CAST_IMPLICIT, condition, error);
    if ((*condition)->type->kind != TYPE_BOOLEAN)
        return fail_at(analyzer, tree->offset, error, SERAC_INVALID, "%s takes a BOOLEAN, not a value of type %s",
                       clause, sql_type_text((*condition)->type).text);
    return relax_subqueries(in.arena, condition, error);
}

serac_status sql_analyze_expression(sql_analyzer *analyzer, const sql_outputs *columns, const syntax_expr *tree,
                                    const sql_expr **expr, serac_error *error)
{
    TRY(analyze_expr(analyzer, &(name_scope){columns}, tree, expr, error));
    return forbid(analyzer, *expr, HOLDS_AGGREGATE | HOLDS_WINDOW, "this expression", tree->offset, error);
}

serac_status sql_analyze_condition(sql_analyzer *analyzer, const sql_outputs *columns, const syntax_expr *tree,
                                   const char *clause, const sql_expr **condition, serac_error *error)
{
    return analyze_predicate(analyzer, &(name_scope){columns}, tree, HOLDS_AGGREGATE | HOLDS_WINDOW, clause, condition,
                             error);
}

serac_status analyze_constant(sql_analyzer *analyzer, const syntax_expr *tree, const char *what,
                              const sql_expr **constant, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    const sql_expr *expr;
    value item;
    TRY(analyze_expr(analyzer, &(name_scope){0}, tree, &expr, error));
    TRY(forbid(analyzer, expr, ~0U, what, tree->offset, error));
    TRY(sql_mark(&in, sql_constant_value(&in, expr, &item, error), error));
    if (item.is_null)
        return fail_at(analyzer, tree->offset, error, SERAC_INVALID, "%s cannot be null", what);
    return sql_constant(&in, expr->type, item, constant, error);
}

serac_status analyze_identifier(sql_analyzer *analyzer, const syntax_expr *call, sql_name *name, serac_error *error)
{
    const sql_expr *constant;
    const char *text;
    TRY(need_session(analyzer, call->offset, "IDENTIFIER", error));
    if (call->args.count == 1)
        TRY(analyze_constant(analyzer, call->args.items[0], "IDENTIFIER", &constant, error));
    if (call->args.count != 1 || constant->type->kind != TYPE_STRING)
        return fail_at(analyzer, call->offset, error, SERAC_INVALID, "IDENTIFIER takes one string");
    TRY_ALLOC(text = arena_string(analyzer->arena, constant->constant.bytes), error);
    TRY(sql_name_from_text(analyzer->query->statement, text, name, error));
    name->token = call->name.token;
    return SERAC_OK;
}

serac_status item_name(sql_analyzer *analyzer, const syntax_expr *tree, const sql_expr *expr, const char **name,
                       serac_error *error)
{
    bool is_cast = tree->kind == SYNTAX_CAST;
    const syntax_expr *named = is_cast ? tree->args.items[0] : tree;
    const sql_spelling *spelling = is_cast ? &expr->spelling.args[0]->spelling : &expr->spelling;
    if (named->kind == SYNTAX_CALL && named->word) {
        *name = named->word;
        return SERAC_OK;
    }
    /* A cast has the name of a column, but not of a field. CURRENT_DATE is a call. */
    if (named->kind == SYNTAX_NAME && (!spelling->args || (!is_cast && spelling->count == 2))) {
        *name = named->name.parts[named->name.count - 1];
        return SERAC_OK;
    }
    return expr_name(analyzer, expr, name, error);
}
