/* The source of a MERGE. It is evaluated once, into a table of DuckDB's, so that the keys which prune the target are
 * the keys that are joined, even when the source is a pipe or calls random(). */
#include "base/random.h"
#include "base/text.h"
#include "sql/dml/parked_values.h"
#include "sql/lower/lower.h"
#include "table/write/key_filter.h"

static serac_status run_and_visit(sql_query *query, batch_visitor *visit, void *argument, serac_error *error)
{
    batch_stream *rows;
    TRY(sql_query_run(query, &rows, error));
    return stream_consume(rows, visit, argument, error);
}

/* In Spark's dialect the staged columns are called s0, s1 and so on, and the statement names them as the source did. */
static serac_status append_analysed(row_statement *change, const sql_prepared *source, serac_error *error)
{
    buffer *text = &source->query->text;
    change->source_columns = source->rowset.outputs;
    TRY(sql_lower_rowset(source->analyzer, &source->rowset, error));
    buffer_append_string(text, ") AS source(");
    for (size_t i = 0; i < change->source_columns.count; i++)
        buffer_printf(text, "%ss%zu", i ? ", " : "", i);
    buffer_append_byte(text, ')');
    return sql_prepared_type(source, &change->source_type, error);
}

serac_status merge_finish_staging(row_statement *change, serac_error *error)
{
    sql_query *query = change->staging;
    buffer_append_string(&query->text, " SELECT *");
    if (change->analyzer)
        TRY(merge_append_parking(change, &change->source_columns, true, query, error));
    buffer_append_string(&query->text, ", true AS " SOURCE_MARKER);
    TRY(run_and_visit(query, NULL, NULL, error));
    change->staging = NULL;
    return SERAC_OK;
}

serac_status merge_stage_source(row_statement *change, serac_error *error)
{
    char uuid[UUID_TEXT_SIZE];
    const char *name;
    sql_prepared source = {0};
    TRY(random_uuid(uuid, error));
    TRY_ALLOC(name = arena_printf(change->arena, "\"source-%s\"", uuid), error);
    TRY(change->source.is_spark ? sql_prepare_table(change->statement, change->source, &source, error)
                                : sql_query_new(change->statement, &source.query, error));
    sql_query *query = source.query;
    buffer_printf(&query->text, "CREATE TABLE %s AS FROM %s", name, source.analyzer ? "(" : "");
    TRY(source.analyzer ? append_analysed(change, &source, error)
                        : sql_query_append_from(query, change->source, error));
    change->staged_source = name;
    change->staging = query;
    if (source.analyzer)
        return SERAC_OK;

    TRY(merge_finish_staging(change, error));
    TRY(sql_query_new(change->statement, &query, error));
    buffer_printf(&query->text, "SELECT * EXCLUDE (" SOURCE_MARKER ") FROM %s", name);
    return sql_query_describe(query, &change->source_type, error);
}

void merge_drop_source(row_statement *change)
{
    sql_query *query;
    if (!change->staged_source || change->staging || sql_query_new(change->statement, &query, NULL) != SERAC_OK)
        return;
    buffer_printf(&query->text, "DROP TABLE %s", change->staged_source);
    run_and_visit(query, NULL, NULL, NULL);
    change->staged_source = NULL;
}

/* ---- The join's keys. */

/* Takes "alias.column" of either side, or a bare name that one side alone has. */
static bool take_column(const row_statement *change, const syntax_expr *tree, join_key *key)
{
    if (tree->kind != SYNTAX_NAME || tree->name.count > 2)
        return false;
    const char *qualifier = tree->name.count == 2 ? tree->name.parts[0] : NULL;
    const char *name = tree->name.parts[tree->name.count - 1];
    const data_type *target = change->target.table->metadata->schema->type;
    ptrdiff_t in_target = type_find_name(target, name);
    ptrdiff_t in_source = type_find_name(change->source_type, name);
    if (qualifier && !text_is_word(slice_from_string(qualifier), change->alias))
        in_target = -1;
    if (qualifier && !text_is_word(slice_from_string(qualifier), change->source_alias))
        in_source = -1;
    if (in_target >= 0)
        key->in_target = &target->fields[in_target];
    if (in_source >= 0)
        key->in_source = &change->source_type->fields[in_source];
    return (in_target >= 0) != (in_source >= 0);
}

/* Looks at each part of a condition that is an AND of parts. */
static serac_status find_keys(row_statement *change, const syntax_expr *condition, serac_error *error)
{
    if (!condition || !condition->is_operator)
        return SERAC_OK;
    const char *name = condition->name.parts[0];
    const syntax_exprs *args = &condition->args;
    for (size_t i = 0; strcmp(name, "and") == 0 && i < args->count; i++)
        TRY(find_keys(change, args->items[i], error));
    join_key key = {.null_matches_null = strcmp(name, "<=>") == 0};
    if ((key.null_matches_null || strcmp(name, "=") == 0) && take_column(change, args->items[0], &key) &&
        take_column(change, args->items[1], &key) && key.in_target && key.in_source)
        TRY_ALLOC(list_push(change->arena, &change->keys, key), error);
    return SERAC_OK;
}

static bool is_exact_number(type_kind kind)
{
    return kind == TYPE_INT || kind == TYPE_LONG || kind == TYPE_DECIMAL;
}

/* Only where DuckDB's equality is certainly a filter's: no cast that rounds, no time zone, no collation of types. */
static bool can_prune(const join_key *key)
{
    type_kind target = key->in_target->type->kind;
    type_kind source = key->in_source->type->kind;
    if (is_exact_number(target))
        return is_exact_number(source);
    return target == source && target >= TYPE_DATE && target < TYPE_GEOMETRY;
}

static serac_status gather_keys(void *keys, vector *batch, serac_error *error)
{
    TRY_ALLOC(key_filter_add(keys, batch->children[0]), error);
    return SERAC_OK;
}

serac_status merge_prune_target(row_statement *change, const expression **filter, serac_error *error)
{
    *filter = expression_constant(true);
    const syntax_expr *condition;
    TRY(sql_expression_tree(change->arena, change->condition, &condition, error));
    TRY(find_keys(change, condition, error));
    if (has_clause(change, WHEN_NOT_MATCHED_BY_SOURCE))
        return SERAC_OK;
    for (size_t i = 0; i < change->keys.count; i++) {
        const join_key *key = &change->keys.items[i];
        if (!can_prune(key))
            continue;
        sql_query *query;
        TRY(sql_query_new(change->statement, &query, error));
        /* Sorting is quicker there than in the filter. */
        buffer_printf(&query->text, "SELECT #%td FROM %s ORDER BY 1", key->in_source - change->source_type->fields + 1,
                      change->staged_source);
        key_filter values = {change->arena, key->in_target->id, key->in_source->type};
        TRY(run_and_visit(query, gather_keys, &values, error));
        TRY_ALLOC(*filter = expression_and(change->arena, *filter, key_filter_finish(&values, key->null_matches_null)),
                  error);
    }
    return SERAC_OK;
}
