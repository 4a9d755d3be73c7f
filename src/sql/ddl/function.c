/* CREATE and DROP FUNCTION. An Iceberg catalog has no place for functions, so each lasts for its session. */
#include "base/text.h"
#include "sql/piece.h"
#include "sql/statement_table.h"
#include "sql/types.h"

typedef LIST(field) field_list;

static bool is_same(const char *a, const char *b)
{
    return a && b ? text_is_word(slice_from_string(a), b) : a == b;
}

static sql_routine *find_function(const serac_session *session, const char *space, const char *name)
{
    for (size_t i = 0; i < session->routines.count; i++) {
        sql_routine *routine = &session->routines.items[i];
        if (is_same(routine->space, space) && is_same(routine->name, name))
            return routine;
    }
    return NULL;
}

/* Sets the name and the namespace. */
static serac_status parse_name(sql_statement *statement, sql_routine *routine, serac_error *error)
{
    sql_parser *in = &statement->in;
    bool is_temporary = false;
    for (const sql_token *token = statement->first; token < in->at; token++)
        is_temporary |= sql_token_is_any(token, "TEMP TEMPORARY");
    sql_name name;
    TRY(sql_parse_name(in, &name, error));
    if (is_temporary && name.count > 1)
        return sql_fail_at(in, name.token, error, SERAC_INVALID, "the name of a temporary function has one part");
    namespace_name space =
        name.count > 1 ? (namespace_name){name.parts, name.count - 1} : statement->session->scope.space;
    routine->name = name.parts[name.count - 1];
    routine->space = is_temporary ? NULL : space.levels[space.count - 1];
    return SERAC_OK;
}

/* ---- CREATE FUNCTION. Texts that the session keeps are parsed in the statement's arena, and copied last. */

/* "(a int DEFAULT 1 COMMENT 'x', ...)". `defaults` is NULL for the columns of a result. */
static serac_status parse_fields(sql_parser *in, field_list *fields, string_list *defaults, serac_error *error)
{
    TRY(sql_expect(in, "(", error));
    for (bool more = !sql_sees(in, ")"); more; more = sql_accept(in, ",")) {
        const sql_token *first = in->at;
        field declared = {FIELD_NO_ID};
        const char *text = NULL;
        TRY(sql_parse_identifier(in, &declared.name, error));
        if (type_find_name(&(data_type){TYPE_STRUCT, .fields = fields->items, .field_count = fields->count},
                           declared.name) >= 0)
            return sql_fail_at(in, first, error, SERAC_INVALID, "%s is named twice", declared.name);
        TRY(sql_parse_type(in, &declared.type, error));
        if (defaults && sql_accept(in, "DEFAULT")) {
            sql_span span;
            TRY(sql_parse_expression(in, "", "a value", &span, error));
            TRY_ALLOC(text = sql_span_text(in->arena, span), error);
        }
        if (defaults && !text && defaults->count > 0 && defaults->items[defaults->count - 1])
            return sql_fail_at(in, first, error, SERAC_INVALID, "a parameter after one with a default needs one too");
        if (sql_accept(in, "COMMENT"))
            TRY(sql_parse_string(in, &declared.doc, error));
        TRY_ALLOC(list_push(in->arena, fields, declared) && (!defaults || list_push(in->arena, defaults, text)), error);
    }
    return sql_expect(in, ")", error);
}

static serac_status parse_result(sql_parser *in, sql_routine *routine, serac_error *error)
{
    field_list columns = {0};
    routine->is_table = sql_accept(in, "TABLE");
    if (!routine->is_table)
        return sql_parse_type(in, &routine->result, error);
    if (!sql_sees(in, "("))
        return SERAC_OK;
    TRY(parse_fields(in, &columns, NULL, error));
    TRY_ALLOC(routine->result = type_nested(in->arena, TYPE_STRUCT, columns.items, columns.count), error);
    return SERAC_OK;
}

static bool accept_characteristic(sql_parser *in)
{
    static const char *const phrases[] = {"LANGUAGE SQL", "DETERMINISTIC",  "NOT DETERMINISTIC",
                                          "CONTAINS SQL", "READS SQL DATA", "CALLED ON NULL INPUT"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (sql_accept(in, phrases[i]))
            return true;
    }
    return false;
}

static serac_status parse_body(sql_parser *in, sql_routine *routine, serac_error *error)
{
    const char *comment;
    while (!sql_accept(in, "RETURN")) {
        if (sql_accept(in, "COMMENT"))
            TRY(sql_parse_string(in, &comment, error));
        else if (!accept_characteristic(in))
            return sql_fail_expected(in, "RETURN, and an expression or a query", error);
    }
    sql_span body;
    bool is_query = routine->is_table || sql_token_is_any(in->at, "SELECT WITH VALUES FROM");
    TRY(is_query ? sql_parse_query(in, &body, error) : sql_parse_expression(in, "", "a value", &body, error));
    TRY_ALLOC(routine->body = sql_span_text(in->arena, body), error);
    return sql_expect_end(in, error);
}

static serac_status parse_function(sql_statement *statement, sql_routine *routine, serac_error *error)
{
    sql_parser *in = &statement->in;
    field_list parameters = {0};
    string_list defaults = {0};
    TRY(parse_name(statement, routine, error));
    if (!in->is_spark || sql_sees(in, "AS"))
        return fail(error, SERAC_UNSUPPORTED, "a function must be written in SQL, in the dialect spark");
    TRY(parse_fields(in, &parameters, &defaults, error));
    routine->parameters = parameters.items;
    routine->parameter_count = parameters.count;
    routine->defaults = defaults.items;
    if (sql_accept(in, "RETURNS"))
        TRY(parse_result(in, routine, error));
    return parse_body(in, routine, error);
}

/* Analyses a call with nulls, so that a mistake in the body shows now. */
static serac_status check_function(sql_statement *statement, const sql_routine *routine, serac_error *error)
{
    const char *parts[] = {routine->space, routine->name};
    syntax_expr null = {SYNTAX_NULL, .offset = statement->first->start};
    syntax_expr call = {SYNTAX_CALL, .offset = null.offset};
    call.name = (sql_name){parts + !routine->space, routine->space ? 2 : 1, statement->first};
    for (size_t i = 0; i < routine->parameter_count; i++)
        TRY_ALLOC(list_push(statement->arena, &call.args, &null), error);
    const syntax_expr *item = &call;
    syntax_select select = {.items = {&item, 1}};
    syntax_relation scalar = {SYNTAX_SELECT, null.offset, .select = &select};
    syntax_relation table = {SYNTAX_TABLE_FUNCTION, null.offset, .name = call.name, .exprs = select.items};
    sql_span span = {.is_spark = true, .relation = routine->is_table ? &table : &scalar};
    sql_prepared prepared;
    return sql_prepare_table(statement, span, &prepared, error);
}

static bool copy_text(arena *arena, const char **text)
{
    return !*text || (*text = arena_strdup(arena, *text));
}

static serac_status copy_function(arena *arena, sql_routine *routine, serac_error *error)
{
    size_t count = routine->parameter_count;
    const data_type *parameters =
        type_copy(arena, &(data_type){TYPE_STRUCT, .fields = routine->parameters, .field_count = count});
    const char **defaults = arena_new(arena, const char *, count + 1);
    TRY_ALLOC(parameters && defaults && (!routine->result || (routine->result = type_copy(arena, routine->result))) &&
                  copy_text(arena, &routine->name) && copy_text(arena, &routine->space) &&
                  copy_text(arena, &routine->body),
              error);
    for (size_t i = 0; i < count; i++) {
        defaults[i] = routine->defaults[i];
        TRY_ALLOC(copy_text(arena, &defaults[i]), error);
    }
    routine->parameters = parameters->fields;
    routine->defaults = defaults;
    return SERAC_OK;
}

serac_status sql_create_function(sql_statement *statement, serac_error *error)
{
    serac_session *session = statement->session;
    bool may_replace = sql_token_is(statement->first + 1, "OR");
    bool if_not_exists = !may_replace && sql_accept(&statement->in, "IF NOT EXISTS");
    sql_routine routine = {0};
    TRY(parse_function(statement, &routine, error));
    TRY_ALLOC(list_reserve(&session->arena, &session->routines, 1), error);
    sql_routine *old = find_function(session, routine.space, routine.name);
    if (old && !may_replace)
        return if_not_exists ? SERAC_OK : fail(error, SERAC_EXISTS, "function %s already exists", routine.name);
    TRY(copy_function(&session->arena, &routine, error));

    sql_routine *slot = old ? old : &session->routines.items[session->routines.count++];
    sql_routine replaced = old ? *old : routine;
    *slot = routine;
    serac_status status = check_function(statement, slot, error);
    if (status != SERAC_OK) {
        *slot = replaced;
        session->routines.count -= !old;
    }
    sql_summarize(statement, "Created function %s, for this session", routine.name);
    return status;
}

serac_status sql_drop_function(sql_statement *statement, serac_error *error)
{
    sql_routines *routines = &statement->session->routines;
    bool if_exists = sql_accept(&statement->in, "IF EXISTS");
    sql_routine named;
    TRY(parse_name(statement, &named, error));
    TRY(sql_expect_end(&statement->in, error));
    sql_routine *found = find_function(statement->session, named.space, named.name);
    if (!found)
        return if_exists ? SERAC_OK : fail(error, SERAC_NOT_FOUND, "function %s does not exist", named.name);
    *found = routines->items[--routines->count];
    return SERAC_OK;
}
