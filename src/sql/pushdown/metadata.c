/* count, min and max of a whole table, from its manifests. As in Java, only the bounds of Parquet files count as exact,
 * and not those of strings, which are cut, or of floats, which leave NaN out. */
#include "manifest/statistics.h"
#include "sql/pushdown/passes.h"

typedef enum summary_kind {
    SUMMARY_NONE,
    SUMMARY_ROWS,
    SUMMARY_VALUES,
    SUMMARY_LEAST,
    SUMMARY_GREATEST,
} summary_kind;

typedef struct summary {
    summary_kind kind;
    const field *column;
    value result;
} summary;

serac_status plan_files(const pushdown *pass, const sql_plan *scan, scan_plan *plan, bool *is_planned,
                        serac_error *error)
{
    const serac_table *table = scan->table.table;
    plan_options options = {scan->table.snapshot, .keep_metrics = true};
    *is_planned = !table->version->plans_on_server;
    if (!*is_planned)
        return SERAC_OK;
    TRY(expression_bind(pass->arena, scan->table.filter, scan_schema(scan)->type, &options.filter, error));
    return scan_plan_build(table->io, table->metadata, &options, plan, error);
}

static summary_kind kind_of(const sql_expr *call)
{
    if (call->kind != EXPR_AGGREGATE || call->aggregation->distinct || call->aggregation->filter)
        return SUMMARY_NONE;
    if (strcmp(call->duckdb, "count(*)") == 0)
        return SUMMARY_ROWS;
    if (strcmp(call->duckdb, "count($1)") == 0)
        return call->args[0]->kind == EXPR_CONSTANT && !call->args[0]->constant.is_null ? SUMMARY_ROWS : SUMMARY_VALUES;
    return strcmp(call->duckdb, "min($1)") == 0   ? SUMMARY_LEAST
           : strcmp(call->duckdb, "max($1)") == 0 ? SUMMARY_GREATEST
                                                  : SUMMARY_NONE;
}

static serac_status read_summary(const pushdown *pass, sql_plan *input, const sql_expr *call, summary *wanted,
                                 serac_error *error)
{
    scanned_fields fields = {0};
    *wanted = (summary){kind_of(call)};
    wanted->result = wanted->kind >= SUMMARY_LEAST ? VALUE_NULL : VALUE_INTEGER(0);
    if (wanted->kind <= SUMMARY_ROWS)
        return SERAC_OK;
    TRY(trace_field(pass->arena, input, call->args[0], &fields, error));
    wanted->column = fields.count == 1 ? fields.items[0].field : NULL;
    const data_type *type = call->args[0]->type;
    bool has_exact_bounds = type->kind <= TYPE_TIMESTAMPTZ_NS && !type_is_real(type);
    if (!wanted->column || !sql_type_same(wanted->column->type, type) ||
        (wanted->kind >= SUMMARY_LEAST && !has_exact_bounds))
        wanted->kind = SUMMARY_NONE;
    return SERAC_OK;
}

/* False when the file's metrics do not tell. */
static bool add_file(summary *total, const data_file *file)
{
    if (total->kind == SUMMARY_ROWS) {
        total->result.integer += file->record_count;
        return true;
    }
    const column_metrics *metrics = data_file_metrics(file, total->column->id);
    if (!metrics || metrics->null_count < 0 || metrics->value_count != file->record_count ||
        file->file_format != FORMAT_PARQUET)
        return false;
    if (total->kind == SUMMARY_VALUES) {
        total->result.integer += metrics->value_count - metrics->null_count;
        return true;
    }
    field_statistics bounds = data_file_statistics(file, total->column->id, total->column->type);
    const value *bound = total->kind == SUMMARY_LEAST ? &bounds.lower : &bounds.upper;
    if (bound->is_null)
        return metrics->null_count == metrics->value_count;
    int order = value_compare(total->column->type, bound, &total->result);
    if (total->result.is_null || (total->kind == SUMMARY_LEAST ? order < 0 : order > 0))
        total->result = *bound;
    return true;
}

static serac_status summarize(const pushdown *pass, const sql_plan *scan, summary *totals, size_t count, bool *is_exact,
                              serac_error *error)
{
    scan_plan plan = {0};
    serac_status status = plan_files(pass, scan, &plan, is_exact, error);
    for (size_t i = 0; status == SERAC_OK && *is_exact && i < plan.task_count; i++) {
        *is_exact = plan.tasks[i].delete_count == 0 && expression_is_true(plan.tasks[i].residual);
        for (size_t k = 0; *is_exact && k < count; k++)
            *is_exact = add_file(&totals[k], &plan.tasks[i].entry.file);
    }
    scan_plan_free(&plan);
    return status;
}

/* Where metadata cannot answer, a lone min or max needs only the first row in that order. */
static serac_status restrict_to_extreme(const pushdown *pass, sql_plan *aggregate, serac_error *error)
{
    const sql_expr *call = aggregate->exprs.items[0];
    if (aggregate->exprs.count > 1 || kind_of(call) < SUMMARY_LEAST)
        return SERAC_OK;
    sql_sort_key key = {call->args[0], kind_of(call) == SUMMARY_GREATEST};
    return restrict_to_first_rows(pass, aggregate->input, key, 1, error);
}

serac_status answer_from_metadata(const pushdown *pass, sql_plan *aggregate, serac_error *error)
{
    if (aggregate->keys.count > 0 || aggregate->sets.count > 0)
        return SERAC_OK;
    sql_plan *scan = aggregate->input;
    bool is_exact = true;
    for (; scan->kind == PLAN_PROJECT; scan = scan->input) {
        for (size_t i = 0; i < scan->exprs.count; i++)
            is_exact &= !(scan->exprs.items[i]->holds & HOLDS_VOLATILE); /* as a generator is */
    }
    is_exact &= scan->kind == PLAN_SCAN && !scan->relation;
    size_t count = aggregate->exprs.count;
    summary *totals;
    TRY_ALLOC(totals = arena_new(pass->arena, summary, count), error);
    for (size_t i = 0; is_exact && i < count; i++) {
        TRY(read_summary(pass, aggregate->input, aggregate->exprs.items[i], &totals[i], error));
        is_exact = totals[i].kind != SUMMARY_NONE;
    }
    if (is_exact)
        TRY(summarize(pass, scan, totals, count, &is_exact, error));
    if (!is_exact)
        return restrict_to_extreme(pass, aggregate, error);

    sql_builder in = sql_builder_at(pass->analyzer, 0);
    for (size_t i = 0; i < count; i++)
        TRY(sql_constant(&in, aggregate->exprs.items[i]->type, totals[i].result, &aggregate->exprs.items[i], error));
    aggregate->kind = PLAN_PROJECT;
    return sql_new_plan(pass->analyzer, &(sql_plan){PLAN_ONE_ROW}, &aggregate->input, error);
}
