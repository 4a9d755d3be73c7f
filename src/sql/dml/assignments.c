/* From what the clauses say to the columns that they set. */
#include "base/text.h"
#include "sql/dml/row_statement.h"
#include "sql/duckdb/run.h"
#include "sql/pushdown/pushdown.h"
#include "sql/types.h"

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
    const data_type *stored;
    TRY(duckdb_check_storable(&row_type, error));
    TRY(sql_stored_type(change->arena, &row_type, &stored, error));
    return table_widen_schema(change->target.table, stored, error);
}

/* ---- Binding. */

static serac_status expand_star(row_statement *change, row_clause *clause, serac_error *error)
{
    const schema *schema = change->target.table->metadata->schema;
    for (size_t i = 0; i < schema->type->field_count; i++) {
        const field *column = &schema->type->fields[i];
        ptrdiff_t position = type_find_name(change->source_type, column->name);
        if (position < 0) {
            if (change->evolves)
                continue;
            return fail(error, SERAC_INVALID, "%s needs the column %s, which the source lacks",
                        clause->action == THEN_INSERT ? "INSERT *" : "UPDATE SET *", column->name);
        }
        assignment expanded = {.column = schema_find_id(schema, column->id),
                               .in_source = &change->source_type->fields[position],
                               .expr = change->analyzer ? change->source_columns.items[position].expr : NULL};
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

/* `columns` holds what each kind of clause can name. `*span` is empty for a clause without a condition. */
static serac_status bind_piece(const row_statement *change, const sql_outputs *columns, clause_match match,
                               bool is_condition, sql_span *span, const sql_expr **expr, serac_error *error)
{
    if (!span->first)
        return SERAC_OK;
    if (!change->analyzer) {
        const char *visible = match == WHEN_NOT_MATCHED ? change->source_alias : change->alias;
        return match == WHEN_MATCHED ? SERAC_OK : merge_qualify(change, visible, span, error);
    }
    if (!is_condition)
        return sql_analyze_expression(change->analyzer, &columns[match], span->expr, expr, error);
    const char *clause = change->command == COMMAND_MERGE ? "MERGE" : "WHERE";
    return sql_analyze_condition(change->analyzer, &columns[match], span->expr, clause, expr, error);
}

static serac_status bind_clause(row_statement *change, const sql_outputs *columns, row_clause *clause,
                                serac_error *error)
{
    TRY(bind_piece(change, columns, clause->match, true, &clause->condition, &clause->test, error));
    if (clause->star)
        return expand_star(change, clause, error);
    for (size_t i = 0; i < clause->assignments.count; i++) {
        assignment *given = &clause->assignments.items[i];
        TRY(bind_assignment(change, clause, i, error));
        if (!is_default(given))
            TRY(bind_piece(change, columns, clause->match, false, &given->value, &given->expr, error));
    }
    return SERAC_OK;
}

static serac_status gather_target(row_statement *change, sql_outputs *both, serac_error *error)
{
    bool is_renamed = change->name.count > 0 && change->alias != change->name.parts[change->name.count - 1];
    table_name name = change->target.table->name;
    string_list qualifier = {0};
    TRY_ALLOC(is_renamed || list_push(change->arena, &qualifier, catalog_name(change->target.table->catalog)), error);
    for (size_t i = 0; !is_renamed && i < name.space.count; i++)
        TRY_ALLOC(list_push(change->arena, &qualifier, name.space.levels[i]), error);
    TRY_ALLOC(list_push(change->arena, &qualifier, is_renamed ? change->alias : name.name), error);
    TRY(sql_scan_table(change->analyzer, &change->read, &change->scan, error));
    for (size_t i = 0; i < change->scan.outputs.count; i++) {
        sql_output *output = &change->scan.outputs.items[i];
        output->qualifier = qualifier.items;
        output->qualifier_count = qualifier.count;
        TRY_ALLOC(list_push(change->arena, both, *output), error);
    }
    return SERAC_OK;
}

/* Makes the source's outputs stand for the staged columns. */
static serac_status gather_source(row_statement *change, sql_outputs *both, serac_error *error)
{
    for (size_t i = 0; i < change->source_columns.count; i++) {
        sql_output *output = &change->source_columns.items[i];
        TRY(sql_new_column(change->analyzer, output->name, output->expr->type, &output->expr, error));
        TRY_ALLOC(output->expr->column->duckdb = arena_printf(change->arena, "s%zu", i), error);
        TRY_ALLOC(list_push(change->arena, both, *output), error);
    }
    return SERAC_OK;
}

serac_status row_statement_bind(row_statement *change, serac_error *error)
{
    sql_outputs columns[WHEN_NOT_MATCHED_BY_SOURCE + 1] = {0};
    TRY(sql_query_new(change->statement, &change->query, error));
    if (change->statement->in.is_spark) {
        TRY(sql_analyzer_new(change->query, &change->analyzer, error));
        TRY(gather_target(change, &columns[WHEN_MATCHED], error));
        TRY(gather_source(change, &columns[WHEN_MATCHED], error));
        columns[WHEN_NOT_MATCHED] = change->source_columns;
        columns[WHEN_NOT_MATCHED_BY_SOURCE] = change->scan.outputs;
    }
    TRY(bind_piece(change, columns, WHEN_MATCHED, true, &change->condition, &change->test, error));
    for (size_t i = 0; i < change->clauses.count; i++)
        TRY(bind_clause(change, columns, &change->clauses.items[i], error));
    if (change->command == COMMAND_MERGE || !change->test)
        return SERAC_OK;
    return sql_push_down_condition(change->analyzer, change->scan.plan, &change->test, error);
}
