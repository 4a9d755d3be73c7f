/* From what the clauses say to the columns that they set. */
#include "base/text.h"
#include "sql/dml/row_statement.h"
#include "sql/duckdb/logical_type.h"

/* Frees `text`, and gives its tokens. */
static serac_status tokenize(arena *arena, buffer *text, sql_span *span, serac_error *error)
{
    const char *script;
    sql_parser in;
    TRY_ALLOC(script = buffer_finish(text, arena), error);
    TRY(sql_parser_start(arena, script, false, &in, error));
    return sql_parse_span(&in, "", "a value", span, error);
}

/* The column's path, without the target's alias in front. */
static const char *assigned_path(const row_statement *change, const sql_name *name)
{
    size_t first = name->count > 1 && text_is_word(slice_from_string(name->parts[0]), change->alias);
    return namespace_name_join(change->arena, (namespace_name){name->parts + first, name->count - first}, ".");
}

/* ---- Schema evolution. */

static serac_status is_assigned(const row_statement *change, const char *column, bool *assigned, serac_error *error)
{
    *assigned = false;
    for (size_t i = 0; i < change->clauses.count; i++) {
        const row_clause *clause = &change->clauses.items[i];
        *assigned |= clause->star;
        for (size_t j = 0; j < clause->assignments.count; j++) {
            const char *path;
            TRY_ALLOC(path = assigned_path(change, &clause->assignments.items[j].name), error);
            *assigned |= text_is_word(slice_from_string(path), column);
        }
    }
    return SERAC_OK;
}

serac_status merge_evolve_schema(row_statement *change, serac_error *error)
{
    LIST(field) taken = {0};
    for (size_t i = 0; i < change->source_type->field_count; i++) {
        bool assigned;
        TRY(is_assigned(change, change->source_type->fields[i].name, &assigned, error));
        if (assigned)
            TRY_ALLOC(list_push(change->arena, &taken, change->source_type->fields[i]), error);
    }
    data_type row_type = {.kind = TYPE_STRUCT, .fields = taken.items, .field_count = taken.count};
    TRY(duckdb_check_storable(&row_type, error));
    return table_widen_schema(change->target.table, &row_type, error);
}

/* ---- Binding. */

static serac_status expand_star(row_statement *change, row_clause *clause, serac_error *error)
{
    const schema *schema = change->target.table->metadata->schema;
    for (size_t i = 0; i < schema->type->field_count; i++) {
        const field *column = &schema->type->fields[i];
        if (type_find_name(change->source_type, column->name) < 0) {
            if (change->evolves)
                continue;
            return fail(error, SERAC_INVALID, "%s needs the column %s, which the source lacks",
                        clause->action == THEN_INSERT ? "INSERT *" : "UPDATE SET *", column->name);
        }
        buffer text = {0};
        sql_append_identifier(&text, change->source_alias, '"');
        buffer_append_byte(&text, '.');
        sql_append_identifier(&text, column->name, '"');
        assignment expanded = {.column = schema_find_id(schema, column->id)};
        TRY(tokenize(change->arena, &text, &expanded.value, error));
        TRY_ALLOC(list_push(change->arena, &clause->assignments, expanded), error);
    }
    return SERAC_OK;
}

static bool is_within(const schema_column *inner, const schema_column *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

static serac_status bind_assignment(row_statement *change, row_clause *clause, size_t index, serac_error *error)
{
    const schema *schema = change->target.table->metadata->schema;
    assignment *bound = &clause->assignments.items[index];
    if (bound->name.count == 0) {
        if (clause->assignments.count != schema->type->field_count)
            return fail(error, SERAC_INVALID, "the table has %zu columns, and INSERT gives %zu values",
                        schema->type->field_count, clause->assignments.count);
        bound->column = schema_find_id(schema, schema->type->fields[index].id);
        return SERAC_OK;
    }
    const char *path;
    TRY_ALLOC(path = assigned_path(change, &bound->name), error);
    TRY(schema_resolve(schema, path, &bound->column, error));
    if (bound->column->repeated)
        return fail(error, SERAC_INVALID, "cannot set %s alone: it lies inside a list or a map", path);
    if (bound->column->parent && clause->action == THEN_INSERT)
        return fail(error, SERAC_INVALID, "cannot insert into %s alone: it is a part of a column", path);
    for (size_t i = 0; i < index; i++) {
        const schema_column *earlier = clause->assignments.items[i].column;
        if (is_within(earlier, bound->column) || is_within(bound->column, earlier))
            return fail(error, SERAC_INVALID, "%s is set twice",
                        earlier->depth > bound->column->depth ? earlier->path : path);
    }
    return SERAC_OK;
}

static bool is_ambiguous(const row_statement *change, sql_span span, const sql_token *token)
{
    if (!sql_token_is_name(token) || (token > span.first && sql_token_is_any(token - 1, ". :: AS")) ||
        sql_token_is_any(token + 1, "( := =>") || token[1].kind == SQL_STRING)
        return false;
    slice name = slice_from_string(token->text);
    if (sql_token_is(token + 1, ".") && (text_is_word(name, change->alias) || text_is_word(name, change->source_alias)))
        return false;
    return type_find_name(change->source_type, token->text) >= 0 &&
           type_find_name(change->target.table->metadata->schema->type, token->text) >= 0;
}

/* A clause for unmatched rows sees one side of the join, so a name that both sides have means that side's. A span with
 * a subquery or a parameter is left as it is. */
static serac_status qualify(const row_statement *change, const char *alias, sql_span *span, serac_error *error)
{
    bool ambiguous = false;
    for (const sql_token *token = span->first; token != span->end; token++) {
        if (sql_token_is(token, "SELECT") || token->kind == SQL_PARAMETER)
            return SERAC_OK;
        ambiguous |= is_ambiguous(change, *span, token);
    }
    if (!ambiguous)
        return SERAC_OK;
    buffer text = {0};
    size_t copied = span->first->start;
    for (const sql_token *token = span->first; token != span->end; token++) {
        buffer_append(&text, span->script + copied, token->start - copied);
        if (is_ambiguous(change, *span, token)) {
            sql_append_identifier(&text, alias, '"');
            buffer_append_byte(&text, '.');
        }
        buffer_append(&text, span->script + token->start, token->end - token->start);
        copied = token->end;
    }
    return tokenize(change->arena, &text, span, error);
}

/* An updated row passes through DuckDB, which has no such type and would give it back as null. */
static serac_status refuse_empty_structs(const data_type *type, serac_error *error)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const field *child = &type->fields[i];
        if (child->type->kind == TYPE_STRUCT && child->type->field_count == 0)
            return fail(error, SERAC_UNSUPPORTED, "SQL cannot update rows that hold %s, a struct with no fields",
                        child->name);
        TRY(refuse_empty_structs(child->type, error));
    }
    return SERAC_OK;
}

static serac_status bind_clause(row_statement *change, row_clause *clause, serac_error *error)
{
    const char *visible = clause->match == WHEN_NOT_MATCHED ? change->source_alias : change->alias;
    if (clause->action == THEN_UPDATE)
        TRY(refuse_empty_structs(change->target.table->metadata->schema->type, error));
    if (clause->match != WHEN_MATCHED)
        TRY(qualify(change, visible, &clause->condition, error));
    if (clause->star)
        return expand_star(change, clause, error);
    for (size_t i = 0; i < clause->assignments.count; i++) {
        TRY(bind_assignment(change, clause, i, error));
        if (clause->match != WHEN_MATCHED)
            TRY(qualify(change, visible, &clause->assignments.items[i].value, error));
    }
    return SERAC_OK;
}

serac_status row_statement_bind(row_statement *change, serac_error *error)
{
    for (size_t i = 0; i < change->clauses.count; i++)
        TRY(bind_clause(change, &change->clauses.items[i], error));
    return SERAC_OK;
}
