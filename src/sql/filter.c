/* The builders of expr/expression.h give NULL when memory runs out, which is checked once for each condition. */
#include "sql/filter.h"

#include "base/text.h"
#include "sql/analyze/analyze.h"

/* A column, and where the builder points. */
typedef struct tested_column {
    const sql_filter_reader *reader;
    sql_builder in;
    namespace_name path;
} tested_column;

static const struct {
    const char *name;
    expression_kind kind;
} tests[] = {
    {"=", EXPRESSION_EQ},
    {"<=>", EXPRESSION_EQ},
    {"<", EXPRESSION_LT},
    {"<=", EXPRESSION_LT_EQ},
    {">", EXPRESSION_GT},
    {">=", EXPRESSION_GT_EQ},
    {"in", EXPRESSION_IN},
    {"between", EXPRESSION_GT_EQ},
    {"like", EXPRESSION_STARTS_WITH},
    {"startswith", EXPRESSION_STARTS_WITH},
    {"starts_with", EXPRESSION_STARTS_WITH},
    {"isnull", EXPRESSION_IS_NULL},
    {"isnotnull", EXPRESSION_NOT_NULL},
    {"isnan", EXPRESSION_IS_NAN},
};

static serac_status fail_form(const sql_builder *in, serac_error *error)
{
    return sql_mark(in,
                    fail(error, SERAC_INVALID,
                         "expected a column compared with a constant, IN, BETWEEN, IS NULL, LIKE 'prefix%%', "
                         "isnan() or starts_with(), with AND, OR and NOT"),
                    error);
}

static bool is_call(const syntax_expr *tree, const char *name)
{
    return tree->kind == SYNTAX_CALL && tree->name.count == 1 && !tree->modifiers &&
           text_is_word(slice_from_string(tree->name.parts[0]), name);
}

/* ---- Operands. */

static bool is_column_name(const syntax_expr *tree)
{
    return tree->kind == SYNTAX_NAME && !sql_token_is_any(tree->name.token, "current_date current_timestamp");
}

static bool find_column(const syntax_expr *tree, tested_column *column)
{
    const sql_filter_reader *reader = column->reader;
    const sql_name *name = &tree->name;
    if (!is_column_name(tree))
        return false;
    bool has_alias = reader->alias && name->count > 1 && text_is_word(slice_from_string(name->parts[0]), reader->alias);
    column->path = (namespace_name){name->parts + has_alias, name->count - has_alias};
    return true;
}

static bool is_literal(const syntax_expr *tree)
{
    return tree->kind <= SYNTAX_TYPED_LITERAL || tree->kind == SYNTAX_PARAMETER ||
           (tree->kind == SYNTAX_CAST && tree->type->kind == TYPE_UUID && is_literal(tree->args.items[0]));
}

static serac_status read_constant(tested_column *column, const syntax_expr *tree, literal *constant, serac_error *error)
{
    sql_builder *in = &column->in;
    const sql_expr *expr;
    in->offset = tree->offset;
    if (is_column_name(tree))
        return sql_mark(in, fail(error, SERAC_INVALID, "expected a literal, such as 42 or 'text', not a column"),
                        error);
    if (tree->parameter || (column->reader->is_duckdb && !is_literal(tree)))
        return fail_form(in, error);
    TRY(sql_analyze_expression(column->reader->analyzer, NULL, tree, &expr, error));
    if (!sql_expr_is_foldable(expr) || sql_type_is_interval(expr->type))
        return fail_form(in, error);
    *constant = (literal){expr->type, .has_spark_casts = !column->reader->is_duckdb};
    return sql_mark(in, sql_constant_value(in, expr, &constant->item, error), error);
}

/* Spark casts the items of IN to one type. A string would then not be read as its column's type. */
static serac_status check_list(const tested_column *column, const literal *constants, size_t count, serac_error *error)
{
    bool has_string = false;
    bool has_real = false;
    bool has_finer = false;
    for (size_t i = 0; i < count; i++) {
        const data_type *type = constants[i].type;
        has_string |= type->kind == TYPE_STRING;
        has_real |= type_is_real(type);
        has_finer |= type->kind == TYPE_DECIMAL || type_is_timestamp(type);
    }
    if (has_string && has_finer && !has_real)
        return sql_mark(&column->in, fail(error, SERAC_INVALID, "write the items of IN all as strings, or none"),
                        error);
    return SERAC_OK;
}

/* ---- Predicates. */

static const expression *test(const tested_column *column, expression_kind kind, const literal *constants, size_t count)
{
    return expression_on_path(column->in.arena, kind, column->path.levels, column->path.count, constants, count);
}

/* A backslash makes the next character plain. */
static serac_status read_pattern(const tested_column *column, literal constant, const expression **filter,
                                 serac_error *error)
{
    if (constant.type->kind != TYPE_STRING || constant.item.is_null)
        return fail_form(&column->in, error);
    slice pattern = constant.item.bytes;
    uint8_t *plain;
    TRY_ALLOC(plain = arena_alloc(column->in.arena, pattern.size), error);
    size_t size = 0;
    size_t at = 0;
    for (; at < pattern.size && pattern.data[at] != '%' && pattern.data[at] != '_'; at++) {
        if (pattern.data[at] == '\\' && (++at == pattern.size || !strchr("\\%_", pattern.data[at])))
            return sql_mark(&column->in, fail(error, SERAC_INVALID, "a backslash must come before \\, %% or _"), error);
        plain[size++] = pattern.data[at];
    }
    expression_kind kind = at < pattern.size ? EXPRESSION_STARTS_WITH : EXPRESSION_EQ;
    while (at < pattern.size && pattern.data[at] == '%')
        at++;
    if (at < pattern.size)
        return sql_mark(
            &column->in,
            fail(error, SERAC_INVALID, "expected a prefix pattern such as 'abc%%', with \\_ for an underscore"), error);
    /* To a statement this is no equality, if the column is not a string. */
    if (kind == EXPRESSION_EQ && column->reader->alias)
        return fail_form(&column->in, error);
    constant.item.bytes = slice_of(plain, size);
    *filter = test(column, kind, &constant, 1);
    return SERAC_OK;
}

static serac_status build_test(const tested_column *column, const syntax_expr *call, expression_kind kind,
                               const literal *constants, const expression **filter, serac_error *error)
{
    size_t count = call->args.count - 1;
    bool is_between = is_call(call, "between");
    if (kind != EXPRESSION_IN && count != (size_t)(kind >= EXPRESSION_LT) + is_between)
        return fail_form(&column->in, error);
    if (is_call(call, "like"))
        return read_pattern(column, constants[0], filter, error);
    arena *arena = column->in.arena;
    bool is_null_safe = is_call(call, "<=>");
    *filter = test(column, kind, constants, count - is_between);
    if (is_between)
        *filter = expression_and(arena, *filter, test(column, EXPRESSION_LT_EQ, constants + 1, 1));
    else if (is_null_safe && constants[0].item.is_null)
        *filter = test(column, EXPRESSION_IS_NULL, NULL, 0);
    else if (is_null_safe ||
             (kind == EXPRESSION_IS_NAN && !column->reader->is_duckdb)) /* Spark's isnan() is never null */
        *filter = expression_and(arena, *filter, test(column, EXPRESSION_NOT_NULL, NULL, 0));
    return SERAC_OK;
}

static serac_status read_test(tested_column *column, const syntax_expr *call, expression_kind kind,
                              const expression **filter, serac_error *error)
{
    const syntax_exprs *args = &call->args;
    bool is_mirrored = false;
    bool found = args->count > 0 && find_column(args->items[0], column);
    if (!found && args->count == 2 && kind >= EXPRESSION_LT && kind <= EXPRESSION_EQ)
        found = is_mirrored = find_column(args->items[1], column);
    if (!found)
        return fail_form(&column->in, error);
    literal *constants;
    TRY_ALLOC(constants = arena_new(column->in.arena, literal, args->count), error);
    for (size_t i = 1; i < args->count; i++) {
        TRY(read_constant(column, args->items[is_mirrored ? 0 : i], &constants[i - 1], error));
    }
    if (kind == EXPRESSION_IN && !column->reader->is_duckdb)
        TRY(check_list(column, constants, args->count - 1, error));
    return build_test(column, call, is_mirrored ? expression_kind_mirror(kind) : kind, constants, filter, error);
}

static serac_status read_logic(const sql_filter_reader *reader, arena *arena, const syntax_expr *call,
                               const expression **filter, serac_error *error)
{
    const expression **operands;
    TRY_ALLOC(operands = arena_new(arena, const expression *, call->args.count), error);
    for (size_t i = 0; i < call->args.count; i++)
        TRY(sql_filter_read(reader, call->args.items[i], &operands[i], error));
    if (is_call(call, "not"))
        *filter = expression_not(arena, operands[0]);
    else
        *filter =
            expression_join(arena, is_call(call, "or") ? EXPRESSION_OR : EXPRESSION_AND, operands, call->args.count);
    return SERAC_OK;
}

static serac_status read_condition(tested_column *column, const syntax_expr *tree, const expression **filter,
                                   serac_error *error)
{
    if (tree->is_operator && (is_call(tree, "and") || is_call(tree, "or") || is_call(tree, "not")))
        return read_logic(column->reader, column->in.arena, tree, filter, error);
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (is_call(tree, tests[i].name))
            return read_test(column, tree, tests[i].kind, filter, error);
    }
    if (tree->kind == SYNTAX_BOOLEAN)
        *filter = expression_constant(tree->text.data[0] == 't');
    else if (find_column(tree, column))
        *filter = test(column, EXPRESSION_EQ, &(literal){type_of(TYPE_BOOLEAN), VALUE_INTEGER(true)}, 1);
    else
        return fail_form(&column->in, error);
    return SERAC_OK;
}

serac_status sql_filter_read(const sql_filter_reader *reader, const syntax_expr *tree, const expression **filter,
                             serac_error *error)
{
    TRY(read_condition(&(tested_column){reader, sql_builder_at(reader->analyzer, tree->offset)}, tree, filter, error));
    TRY_ALLOC(*filter, error);
    return SERAC_OK;
}

serac_status sql_filter_parse_in(const sql_environment *environment, arena *arena, const char *text, bool is_spark,
                                 const expression **filter, serac_error *error)
{
    sql_parser in;
    const syntax_expr *tree;
    TRY(sql_parser_start(arena, text, is_spark, &in, error));
    if (in.at->kind == SQL_END)
        return fail(error, SERAC_INVALID, "the filter is empty");
    TRY(syntax_parse_expression(&in, &tree, error));
    if (in.at->kind != SQL_END)
        return sql_fail_expected(&in, "a comparison, AND or OR", error);

    sql_filter_reader reader = {0};
    TRY(sql_analyzer_alone(arena, environment, text, &reader.analyzer, error));
    serac_status status = sql_filter_read(&reader, tree, filter, error);
    sql_analyzer_release(reader.analyzer);
    return status;
}

serac_status sql_filter_parse(serac_context *context, arena *arena, const char *text, const expression **filter,
                              serac_error *error)
{
    sql_environment environment = {context, "UTC", .now = clock_now_ms() * 1000, .catalog = "", .space = ""};
    return sql_filter_parse_in(&environment, arena, text, false, filter, error);
}
