/* ORDER BY with LIMIT. The key column alone is read first, from the files with the best bounds and then from more,
 * until the last wanted row's key is known. The query then reads only the rows that are at least as good. */
#include <stdlib.h>

#include "manifest/statistics.h"
#include "sql/pushdown/passes.h"

#define MOST_TOP_ROWS 10000
/* How many times more rows each try may read than the one before. */
#define GROWTH 16

typedef struct bounded_file {
    const struct top_search *search;
    value best; /* null when unknown */
    value worst;
    int64_t rows;
} bounded_file;

typedef struct top_search {
    const pushdown *pass;
    sql_plan *input; /* filters and projections over the scan */
    sql_sort_key key;
    scanned_field column;
    int64_t wanted;
    bounded_file *files; /* best first */
    size_t file_count;
    int64_t total_rows;
} top_search;

/* Negative when `a` comes first. An unknown bound may be the best of all. */
static int compare_keys(const top_search *search, const value *a, const value *b)
{
    int order = value_compare(search->column.field->type, a, b);
    return search->key.descending && !a->is_null && !b->is_null ? -order : order;
}

static int compare_files(const void *a, const void *b)
{
    const bounded_file *left = a;
    return compare_keys(left->search, &left->best, &((const bounded_file *)b)->best);
}

static serac_status read_bounds(top_search *search, const scan_plan *plan, serac_error *error)
{
    const field *column = search->column.field;
    arena *arena = search->pass->arena;
    TRY_ALLOC(search->files = arena_new(arena, bounded_file, plan->task_count), error);
    for (size_t i = 0; i < plan->task_count; i++) {
        const data_file *data = &plan->tasks[i].entry.file;
        field_statistics bounds = data_file_statistics(data, column->id, column->type);
        bounded_file *file = &search->files[search->file_count++];
        *file = (bounded_file){search, .rows = data->record_count};
        TRY_ALLOC(
            value_copy(arena, column->type, search->key.descending ? &bounds.upper : &bounds.lower, &file->best) &&
                value_copy(arena, column->type, search->key.descending ? &bounds.lower : &bounds.upper, &file->worst),
            error);
        search->total_rows += data->record_count;
    }
    qsort(search->files, search->file_count, sizeof *search->files, compare_files);
    return SERAC_OK;
}

/* The rows whose key comes no later than `last`, which is null for the nulls alone. */
static const expression *filter_up_to(const top_search *search, value last)
{
    arena *arena = search->pass->arena;
    const field *column = search->column.field;
    const expression *nulls = expression_on_id(arena, EXPRESSION_IS_NULL, column->id, NULL, 0);
    if (last.is_null)
        return nulls;
    const expression *values = expression_on_id(arena, search->key.descending ? EXPRESSION_GT_EQ : EXPRESSION_LT_EQ,
                                                column->id, &(literal){column->type, last}, 1);
    return search->key.nulls_first ? expression_or(arena, nulls, values) : values;
}

/* A key that the best files with `rows` rows between them all reach. It is null when that spares less than half. */
static value choose_cut(const top_search *search, int64_t rows)
{
    value cut = VALUE_NULL;
    for (size_t i = 0; i < search->file_count && rows > 0; i++) {
        const bounded_file *file = &search->files[i];
        if (!file->worst.is_null && compare_keys(search, &file->worst, &cut) > 0)
            cut = file->worst;
        rows -= file->worst.is_null ? 0 : file->rows;
    }
    int64_t read = 0;
    for (size_t i = 0; i < search->file_count && compare_keys(search, &search->files[i].best, &cut) <= 0; i++)
        read += search->files[i].rows;
    return rows > 0 || read > search->total_rows / 2 ? VALUE_NULL : cut;
}

/* Looks for the last wanted key among the rows up to `cut`, or among all when that is null. */
static serac_status find_last_key(const top_search *search, value cut, value *last, bool *is_found, serac_error *error)
{
    const pushdown *pass = search->pass;
    sql_plan *scan = search->column.scan;
    const expression *own_filter = scan->table.filter;
    sql_plan *plan = search->input;
    sql_plan project = {PLAN_PROJECT};
    sql_plan sort = {PLAN_SORT};
    sql_sort_key key = search->key;
    value *values;
    size_t count;
    TRY(project_expr(pass->analyzer, &project, &key.key, error));
    TRY_ALLOC(list_push(pass->arena, &sort.order, key), error);
    TRY(add_operator(pass->analyzer, project, &plan, error));
    TRY(add_operator(pass->analyzer, sort, &plan, error));
    TRY(add_operator(pass->analyzer, (sql_plan){PLAN_LIMIT, .limit = 1, .skip = search->wanted - 1}, &plan, error));
    if (!cut.is_null)
        TRY(restrict_scan(pass->arena, scan, filter_up_to(search, cut), error));
    serac_status status = run_prequery(pass, plan, key.key, &values, &count, error);
    scan->table.filter = own_filter;
    TRY(status);
    *is_found = count > 0 && (key.nulls_first || !values[0].is_null);
    *last = count > 0 ? values[0] : VALUE_NULL;
    return SERAC_OK;
}

/* Reading the key of every row twice pays only if much else is then spared. */
static bool is_wide(const sql_plan *scan, const field *key)
{
    size_t weight = 0;
    for (size_t i = 0; i < scan->columns.count; i++) {
        const field *column = &scan->row_type->fields[i];
        if (scan->columns.items[i]->column->is_used && column != key)
            weight += type_width(column->type) > 0 ? 1 : 3;
    }
    return weight >= (type_width(key->type) > 0 ? 3 : 9);
}

static serac_status restrict_to_top(top_search *search, serac_error *error)
{
    const pushdown *pass = search->pass;
    scan_plan plan = {0};
    bool is_planned;
    serac_status status = plan_files(pass, search->column.scan, &plan, &is_planned, error);
    if (status == SERAC_OK && is_planned)
        status = read_bounds(search, &plan, error);
    scan_plan_free(&plan);
    TRY(status);
    value last;
    value tried = VALUE_NULL;
    bool is_found = false;
    for (int64_t rows = search->wanted; !is_found; rows *= GROWTH) {
        value cut = choose_cut(search, rows);
        if (cut.is_null && !pass->ignores_sizes && !is_wide(search->column.scan, search->column.field))
            return SERAC_OK;
        if (cut.is_null || compare_keys(search, &cut, &tried) != 0)
            TRY(find_last_key(search, cut, &last, &is_found, error));
        if (cut.is_null)
            break;
        tried = cut;
    }
    return is_found ? restrict_scan(pass->arena, search->column.scan, filter_up_to(search, last), error) : SERAC_OK;
}

serac_status restrict_to_first_rows(const pushdown *pass, sql_plan *input, sql_sort_key key, int64_t count,
                                    serac_error *error)
{
    const sql_plan *below = input;
    while (below->kind == PLAN_FILTER || below->kind == PLAN_PROJECT)
        below = below->input;
    if (below->kind != PLAN_SCAN || plan_scanned_rows(below) < pass->least_rows || count < 1 || count > MOST_TOP_ROWS)
        return SERAC_OK;
    scanned_fields fields = {0};
    bool stands_alone;
    TRY(trace_field(pass->arena, input, key.key, &fields, error));
    TRY(plan_stands_alone(pass, input, &stands_alone, error));
    if (fields.count != 1 || !stands_alone || !sql_type_same(fields.items[0].field->type, key.key->type))
        return SERAC_OK;
    return restrict_to_top(&(top_search){pass, input, key, fields.items[0], count}, error);
}

serac_status push_top_rows(const pushdown *pass, sql_plan *limit, serac_error *error)
{
    const sql_plan *sort = limit->input;
    if (sort->kind != PLAN_SORT || limit->limit < 0 || limit->limit > MOST_TOP_ROWS || limit->skip > MOST_TOP_ROWS)
        return SERAC_OK;
    return restrict_to_first_rows(pass, sort->input, sort->order.items[0], limit->limit + limit->skip, error);
}
