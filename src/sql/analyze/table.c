/* What a name after FROM stands for: a common table expression, a table, a metadata table or a view. */
#include "sql/analyze/analyzer.h"

serac_status sql_scan_table(sql_analyzer *analyzer, const sql_table_read *read, sql_rowset *rowset, serac_error *error)
{
    const schema *schema = read->schema ? read->schema : read->table->metadata->schema;
    const data_type *scannable;
    sql_plan *plan;
    TRY(sql_new_plan(analyzer, &(sql_plan){PLAN_SCAN, .table = *read}, &plan, error));
    TRY(table_scannable_type(analyzer->arena, read->table->metadata, schema, &scannable, error));
    int64_t row_count = 0;
    if (read->snapshot &&
        properties_get_integer(&read->snapshot->summary, "total-records", -1, &row_count, NULL) != SERAC_OK)
        row_count = -1;
    note_scanned_rows(analyzer, plan, row_count);
    /* The result outlives the table's handle. */
    TRY_ALLOC(plan->row_type = type_copy(analyzer->arena, scannable), error);
    TRY(add_leaf_columns(analyzer, plan->row_type, plan, rowset, error));
    for (size_t i = schema->type->field_count; i < rowset->outputs.count; i++)
        rowset->outputs.items[i].is_hidden = true;
    return SERAC_OK;
}

static void release_relation(void *relation)
{
    sql_relation_release(relation);
}

serac_status sql_scan_relation(sql_analyzer *analyzer, sql_relation *relation, sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, 0);
    sql_plan *plan;
    TRY(sql_release_later(&in, release_relation, sql_relation_retain(relation), error));
    TRY(sql_new_plan(analyzer, &(sql_plan){PLAN_SCAN, .row_type = relation->type, .relation = relation}, &plan, error));
    note_scanned_rows(analyzer, plan, relation->row_count);
    return add_leaf_columns(analyzer, relation->type, plan, rowset, error);
}

static serac_status scan_common_table(sql_analyzer *analyzer, const common_table *table, sql_rowset *rowset,
                                      serac_error *error)
{
    const data_type *row_type;
    sql_plan *plan;
    table->definition->use_count++;
    TRY(sql_rowset_type(analyzer->arena, &(sql_rowset){NULL, table->outputs}, &row_type, error));
    TRY(sql_new_plan(analyzer, &(sql_plan){PLAN_REFERENCE, .right = table->definition}, &plan, error));
    TRY(add_leaf_columns(analyzer, row_type, plan, rowset, error));
    return apply_alias(analyzer, table->name, &(string_list){0}, 0, rowset, error);
}

/* ---- Views. */

serac_status sql_analyze_view_text(sql_analyzer *analyzer, const sql_view_body *body, const char *text,
                                   sql_rowset *rowset, serac_error *error)
{
    text_context around = analyzer->text;
    const syntax_relation *tree;
    TRY_ALLOC(text = arena_strdup(analyzer->arena, text), error);
    TRY(syntax_query_from_text(analyzer->arena, text, &tree, error));
    analyzer->text = (text_context){text, body};
    serac_status status = sql_analyze_query(analyzer, tree, rowset, error);
    analyzer->text = around;
    return status;
}

/* Spark finds a stored view's columns in its query by the names that they had, so that a * may grow. */
static serac_status choose_view_column(sql_analyzer *analyzer, const sql_view_text *view, const sql_outputs *outputs,
                                       size_t position, sql_output *output, serac_error *error)
{
    const sql_output *found = position < outputs->count ? &outputs->items[position] : NULL;
    const char *wanted = view->query_columns.count == view->columns.count ? view->query_columns.items[position] : NULL;
    if (wanted && !(found && is_same_name(found->name, wanted))) {
        const sql_output *named;
        TRY(find_output(analyzer, outputs, wanted, 0, &named, error));
        if (!named)
            return fail(error, SERAC_INVALID, "its query no longer has the column %s", wanted);
        found = named;
    }
    if (!found)
        return fail(error, SERAC_INVALID, "its query has %zu columns, not %zu", outputs->count, view->columns.count);
    *output = (sql_output){arena_strdup(analyzer->arena, view->columns.items[position]), found->expr};
    TRY_ALLOC(output->name, error);
    if (!view->row_type)
        return SERAC_OK;
    sql_builder in = sql_builder_at(analyzer, 0);
    const data_type *type;
    TRY_ALLOC(type = type_copy(in.arena, view->row_type->fields[position].type), error);
    if (sql_type_is_numeric(type) && sql_type_is_numeric(found->expr->type) &&
        !sql_cast_is_lossless(found->expr->type, type))
        return fail(error, SERAC_INVALID, "its column %s is a %s, which cannot hold the %s that its query now gives",
                    output->name, sql_type_text(type).text, sql_type_text(found->expr->type).text);
    return sql_coerce(&in, &output->expr, type, error);
}

serac_status sql_analyze_view(sql_analyzer *analyzer, const sql_view_text *view, sql_rowset *rowset, serac_error *error)
{
    sql_outputs outputs = {0};
    TRY(sql_analyze_view_text(analyzer, &view->body, view->sql, rowset, error));
    for (size_t i = 0; i < view->columns.count; i++) {
        sql_output output;
        TRY(choose_view_column(analyzer, view, &rowset->outputs, i, &output, error));
        TRY_ALLOC(list_push(analyzer->arena, &outputs, output), error);
    }
    if (view->columns.count > 0)
        rowset->outputs = outputs;
    return settle_outputs(analyzer, rowset, error);
}

static serac_status scan_view(sql_analyzer *analyzer, const sql_reference *reference, sql_rowset *rowset,
                              serac_error *error)
{
    sql_view_text view;
    TRY(sql_reference_view(analyzer->query->statement, analyzer->text.body, reference, &view, error));
    if (!view.is_spark)
        return scan_duckdb_view(analyzer, reference, rowset, error);
    /* What a stored view needs is its own matter. */
    const char *extension = analyzer->extension;
    TRY(error_prefix(error, sql_analyze_view(analyzer, &view, rowset, error), "view %s", view.name.text));
    analyzer->extension = extension;
    return SERAC_OK;
}

/* ---- Names. */

static serac_status scan_reference(sql_analyzer *analyzer, const sql_reference *reference, sql_rowset *rowset,
                                   serac_error *error)
{
    sql_relation *relation;
    TRY(sql_reference_relation(reference, &relation, error));
    if (relation) {
        serac_status status = sql_scan_relation(analyzer, relation, rowset, error);
        sql_relation_release(relation);
        return status;
    }
    if (reference->temporary || reference->entry.view)
        return scan_view(analyzer, reference, rowset, error);
    sql_table_read read = {reference->entry.table, reference->version.snapshot, reference->version.schema};
    return sql_scan_table(analyzer, &read, rowset, error);
}

/* A table's columns answer to any end of catalog.namespace.table. */
static serac_status qualify(arena *arena, const sql_reference *reference, sql_outputs *outputs, serac_error *error)
{
    const sql_place *place = &reference->entry.place;
    const char *last = reference->name.parts[reference->name.count - 1];
    string_list parts = {0};
    if (place->catalog && !reference->temporary) {
        TRY_ALLOC(list_push(arena, &parts, catalog_name(place->catalog)), error);
        for (size_t i = 0; i < place->name.space.count; i++)
            TRY_ALLOC(list_push(arena, &parts, place->name.space.levels[i]), error);
        if (!is_same_name(place->name.name, last))
            TRY_ALLOC(list_push(arena, &parts, place->name.name), error);
    }
    if (reference->temporary && reference->name.count > 1)
        TRY_ALLOC(list_push(arena, &parts, reference->name.parts[reference->name.count - 2]), error);
    TRY_ALLOC(list_push(arena, &parts, last), error);
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->items[i].qualifier = parts.items;
        outputs->items[i].qualifier_count = parts.count;
    }
    return SERAC_OK;
}

serac_status analyze_table(sql_analyzer *analyzer, const sql_name *name, const syntax_travel *travel, size_t offset,
                           sql_rowset *rowset, serac_error *error)
{
    for (const common_table *table = analyzer->text.tables; table && name->count == 1; table = table->next) {
        if (!is_same_name(table->name, name->parts[0]))
            continue;
        if (travel->value.first)
            return fail(error, SERAC_INVALID, "%s is a query of WITH, and has no versions to travel to", table->name);
        return scan_common_table(analyzer, table, rowset, error);
    }
    sql_statement *statement = analyzer->query->statement;
    sql_reference reference;
    TRY(sql_find_reference(statement, analyzer->text.body, name, travel, &reference, error));
    if (!reference.found)
        return mark_at(analyzer, offset, sql_fail_unresolved(statement, analyzer->text.body, &reference, error), error);
    if (reference.temporary)
        analyzer->temporary = name->parts[name->count - 1];
    TRY(scan_reference(analyzer, &reference, rowset, error));
    return qualify(analyzer->arena, &reference, &rowset->outputs, error);
}
