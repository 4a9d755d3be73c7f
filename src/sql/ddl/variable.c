/* DECLARE, SET VAR and DROP TEMPORARY VARIABLE. */
#include "base/text.h"
#include "sql/lower/lower.h"
#include "sql/piece.h"
#include "sql/statement_table.h"
#include "sql/types.h"

static sql_session_variable *find_variable(const sql_session_variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (text_is_word(slice_from_string(name), variables->items[i].name))
            return &variables->items[i];
    }
    return NULL;
}

/* v, session.v or system.session.v, which `listed` must not have yet. */
static serac_status parse_name(sql_parser *in, sql_session_variables *listed, serac_error *error)
{
    if (!in->is_spark)
        return fail(error, SERAC_UNSUPPORTED, "variables need the dialect spark");
    if (!sql_accept(in, "system . session ."))
        sql_accept(in, "session .");
    sql_name name;
    TRY(sql_parse_name(in, &name, error));
    if (name.count > 1)
        return sql_fail_at(in, name.token, error, SERAC_INVALID, "a variable lies in system.session");
    if (find_variable(listed, name.parts[0]))
        return sql_fail_at(in, name.token, error, SERAC_INVALID, "the variable %s is named twice", name.parts[0]);
    TRY_ALLOC(
        list_push(in->arena, listed, (sql_session_variable){name.parts[0], .item = VALUE_NULL, .initial = VALUE_NULL}),
        error);
    return SERAC_OK;
}

/* Adds a copy of a variable that exists. */
static serac_status parse_declared(sql_statement *statement, sql_session_variables *listed, serac_error *error)
{
    const sql_token *token = statement->in.at;
    TRY(parse_name(&statement->in, listed, error));
    sql_session_variable *last = &listed->items[listed->count - 1];
    const sql_session_variable *found = find_variable(&statement->session->variables, last->name);
    if (!found)
        return sql_fail_at(&statement->in, token, error, SERAC_NOT_FOUND, "the variable %s is not declared",
                           last->name);
    *last = *found;
    return SERAC_OK;
}

/* ---- Values. */

typedef struct row_reader {
    arena *arena;
    sql_session_variable *variables;
    size_t row_count;
} row_reader;

static serac_status take_row(void *argument, vector *batch, serac_error *error)
{
    row_reader *reader = argument;
    reader->row_count += batch->length;
    if (reader->row_count > 1)
        return fail(error, SERAC_INVALID, "the query gives more than one row");
    for (size_t i = 0; i < batch->child_count && batch->length > 0; i++) {
        value item;
        TRY_ALLOC(vector_value(reader->arena, batch->children[i], 0, &item) &&
                      value_copy(reader->arena, reader->variables[i].type, &item, &reader->variables[i].item),
                  error);
    }
    return SERAC_OK;
}

/* Gives each variable a column of the query's one row, and that column's type if it has none. */
static serac_status assign_row(sql_statement *statement, const syntax_relation *tree, sql_session_variable *variables,
                               size_t count, serac_error *error)
{
    field *targets;
    TRY_ALLOC(targets = arena_new(statement->arena, field, count), error);
    for (size_t i = 0; i < count; i++)
        targets[i] = (field){.type = variables[i].type ? variables[i].type : type_of(TYPE_UNKNOWN),
                             .write_default = &variables[i].initial};
    sql_prepared prepared;
    sql_span query = {.is_spark = true, .relation = tree};
    TRY(sql_prepare_source(statement, (sql_span){0}, query, targets, count, &prepared, error));
    sql_analyzer *analyzer = prepared.analyzer;
    sql_rowset rowset = prepared.rowset;
    if (rowset.outputs.count != count)
        return fail(error, SERAC_INVALID, "the query gives %zu column%s for %zu", rowset.outputs.count,
                    sql_plural((int64_t)rowset.outputs.count), count);
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    for (size_t i = 0; i < count; i++) {
        const sql_expr **expr = &rowset.outputs.items[i].expr;
        variables[i].type = variables[i].type ? variables[i].type : (*expr)->type;
        variables[i].item = VALUE_NULL;
        TRY(error_prefix(error, sql_cast(&in, *expr, variables[i].type, CAST_STORE, expr, error), "variable %s",
                         variables[i].name));
    }
    batch_stream *rows;
    TRY(sql_run_rowset(analyzer, &rowset, &rows, error));
    return stream_consume(rows, take_row, &(row_reader){statement->arena, variables}, error);
}

static serac_status assign_expression(sql_statement *statement, const syntax_expr *expr, sql_session_variable *variable,
                                      serac_error *error)
{
    syntax_select select = {.items = {&expr, 1}};
    return assign_row(statement, &(syntax_relation){SYNTAX_SELECT, expr->offset, .select = &select}, variable, 1,
                      error);
}

/* Copies them all into the session, or else none. */
static serac_status keep_variables(serac_session *session, sql_session_variables *changed, bool are_new,
                                   serac_error *error)
{
    arena *arena = &session->arena;
    TRY_ALLOC(list_reserve(arena, &session->variables, changed->count), error);
    for (sql_session_variable *next = changed->items; next < changed->items + changed->count; next++) {
        if (are_new)
            TRY_ALLOC((next->name = arena_strdup(arena, next->name)) && (next->type = type_copy(arena, next->type)),
                      error);
        value given = next->item;
        TRY_ALLOC(value_copy(arena, next->type, &given, &next->item), error);
        next->initial = are_new ? next->item : next->initial;
    }
    for (size_t i = 0; i < changed->count; i++) {
        sql_session_variable *old = find_variable(&session->variables, changed->items[i].name);
        *(old ? old : &session->variables.items[session->variables.count++]) = changed->items[i];
    }
    return SERAC_OK;
}

/* ---- The statements. */

serac_status sql_declare(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    bool may_replace = sql_accept(in, "OR REPLACE");
    in->at += sql_token_is_any(in->at, "VARIABLE VAR") && sql_token_is_name(in->at + 1) &&
              !sql_token_is(in->at + 1, "DEFAULT");
    sql_session_variables declared = {0};
    do
        TRY(parse_name(in, &declared, error));
    while (sql_accept(in, ","));
    const data_type *type = NULL;
    const syntax_expr *initial = NULL;
    if (!sql_token_is_any(in->at, "DEFAULT ="))
        TRY(sql_parse_type(in, &type, error));
    if (sql_accept(in, "DEFAULT") || sql_accept(in, "="))
        TRY(syntax_parse_expression(in, &initial, error));
    TRY(sql_expect_end(in, error));
    for (sql_session_variable *next = declared.items; next < declared.items + declared.count; next++) {
        if (!may_replace && find_variable(&statement->session->variables, next->name))
            return fail(error, SERAC_EXISTS, "the variable %s is declared already", next->name);
        next->type = type;
        if (initial)
            TRY(assign_expression(statement, initial, next, error));
    }
    return keep_variables(statement->session, &declared, true, error);
}

static serac_status set_from_query(sql_statement *statement, sql_session_variables *changed, serac_error *error)
{
    sql_parser *in = &statement->in;
    sql_span query;
    do
        TRY(parse_declared(statement, changed, error));
    while (sql_accept(in, ","));
    TRY(sql_expect(in, ") =", error));
    TRY(sql_parse_query(in, &query, error));
    return assign_row(statement, query.relation, changed->items, changed->count, error);
}

static serac_status set_each(sql_statement *statement, sql_session_variables *changed, serac_error *error)
{
    sql_parser *in = &statement->in;
    do {
        sql_span given;
        TRY(parse_declared(statement, changed, error));
        TRY(sql_expect(in, "=", error));
        TRY(sql_parse_expression(in, "", "a value", &given, error));
        sql_session_variable *last = &changed->items[changed->count - 1];
        if (given.end == given.first + 1 && sql_token_is(given.first, "DEFAULT"))
            last->item = last->initial;
        else
            TRY(assign_expression(statement, given.expr, last, error));
    } while (sql_accept(in, ","));
    return sql_expect_end(in, error);
}

serac_status sql_set_variables(sql_statement *statement, serac_error *error)
{
    sql_session_variables changed = {0};
    TRY((sql_accept(&statement->in, "(") ? set_from_query : set_each)(statement, &changed, error));
    return keep_variables(statement->session, &changed, false, error);
}

serac_status sql_drop_variable(sql_statement *statement, serac_error *error)
{
    sql_session_variables *variables = &statement->session->variables;
    sql_session_variables named = {0};
    bool if_exists = sql_accept(&statement->in, "IF EXISTS");
    TRY(if_exists ? parse_name(&statement->in, &named, error) : parse_declared(statement, &named, error));
    TRY(sql_expect_end(&statement->in, error));
    sql_session_variable *found = find_variable(variables, named.items[0].name);
    if (found)
        *found = variables->items[--variables->count];
    return SERAC_OK;
}
