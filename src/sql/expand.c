/* Puts what a reference stands for into a query: a scan, a metadata table, or the query of a view. */
#include "base/memory.h"
#include "base/text.h"
#include "sql/lower/lower.h"

#define MAX_VIEW_DEPTH 64

/* ---- Metadata tables. */

typedef struct metadata_relation {
    sql_relation base;
    const metadata_table *kind;
    const table_metadata *metadata;
    file_io *io;
    const snapshot *snapshot;
    arena arena;
} metadata_relation;

static serac_status open_metadata(sql_relation *relation, batch_stream **rows, serac_error *error)
{
    const metadata_relation *table = (metadata_relation *)relation;
    return metadata_table_open(table->kind, table->io, table->metadata, table->snapshot, rows, error);
}

static void free_metadata(sql_relation *relation)
{
    metadata_relation *table = (metadata_relation *)relation;
    table_metadata_release(table->metadata);
    io_release(table->io);
    arena_free(&table->arena);
    memory_free(table);
}

serac_status sql_reference_relation(const sql_reference *reference, sql_relation **relation, serac_error *error)
{
    *relation =
        reference->temporary && reference->temporary->rows ? sql_relation_retain(reference->temporary->rows) : NULL;
    if (!reference->metadata_table)
        return SERAC_OK;
    metadata_relation *table;
    TRY_ALLOC(table = memory_new(metadata_relation, 1), error);
    *table = (metadata_relation){{1, NULL, -1, open_metadata, free_metadata},
                                 reference->metadata_table,
                                 table_metadata_retain(reference->entry.table->metadata),
                                 io_retain(reference->entry.table->io),
                                 reference->version.snapshot};
    serac_status status = metadata_table_type(&table->arena, table->kind, table->metadata, &table->base.type, error);
    if (status == SERAC_OK)
        *relation = &table->base;
    else
        sql_relation_release(&table->base);
    return status;
}

/* ---- Views. */

const view_representation *sql_view_representation(const view_version *version)
{
    static const char *const preferred[] = {SQL_DIALECT, "spark"};
    for (size_t k = 0; k < COUNT_OF(preferred); k++) {
        for (size_t i = 0; i < version->representations.count; i++) {
            if (text_is_word(slice_from_string(version->representations.items[i].dialect), preferred[k]))
                return &version->representations.items[i];
        }
    }
    return version->representations.count ? version->representations.items : NULL;
}

static serac_status check_not_recursive(const sql_view_body *body, serac_error *error)
{
    size_t depth = 0;
    for (const sql_view_body *outer = body->outer; outer; outer = outer->outer) {
        bool same = body->temporary
                        ? outer->temporary && text_is_word(slice_from_string(outer->temporary), body->temporary)
                        : outer->stored.catalog == body->stored.catalog &&
                              table_name_equal(outer->stored.name, body->stored.name);
        if (same)
            return fail(error, SERAC_INVALID, "a view cannot read itself");
        if (++depth > MAX_VIEW_DEPTH)
            return fail(error, SERAC_LIMIT, "views may nest %d levels deep at most", MAX_VIEW_DEPTH);
    }
    return SERAC_OK;
}

static serac_status read_stored_view(sql_statement *statement, const sql_entry *entry, sql_view_text *view,
                                     serac_error *error)
{
    const view_version *version = entry->view->version;
    const view_representation *text = sql_view_representation(version);
    if (!text)
        return fail(error, SERAC_UNSUPPORTED, "it has no SQL");
    view->sql = text->sql;
    view->is_spark = !text_is_word(slice_from_string(text->dialect), "duckdb");
    view->body.stored = entry->place;
    view->body.scope = (sql_scope){catalog_name(entry->place.catalog), entry->place.name.space};
    if (version->default_catalog && sql_session_has_catalog(statement->session, version->default_catalog))
        view->body.scope.catalog = version->default_catalog;
    if (version->default_namespace.count > 0)
        view->body.scope.space = (namespace_name){version->default_namespace.items, version->default_namespace.count};
    view->row_type = entry->view->schema->type;
    for (size_t i = 0; i < view->row_type->field_count; i++)
        TRY_ALLOC(list_push(statement->arena, &view->columns, view->row_type->fields[i].name), error);
    for (const char *at = properties_get(&entry->view->properties, "spark.query-column-names", ""); *at;
         at += *at == ',') {
        const char *name = arena_string(statement->arena, slice_of(at, strcspn(at, ",")));
        TRY_ALLOC(name && list_push(statement->arena, &view->query_columns, name), error);
        at += strlen(name);
    }
    return SERAC_OK;
}

serac_status sql_reference_view(sql_statement *statement, const sql_view_body *outer, const sql_reference *reference,
                                sql_view_text *view, serac_error *error)
{
    const temporary_view *temporary = reference->temporary;
    serac_status status = SERAC_OK;
    if (temporary) {
        *view = (sql_view_text){table_name_text((table_name){.name = temporary->name}),
                                {temporary->scope, temporary->name, .outer = outer},
                                temporary->sql,
                                temporary->is_spark,
                                temporary->columns};
    } else {
        *view = (sql_view_text){table_name_text(reference->entry.place.name), {.outer = outer}};
        status = read_stored_view(statement, &reference->entry, view, error);
    }
    if (status == SERAC_OK)
        status = check_not_recursive(&view->body, error);
    return error_prefix(error, status, "view %s", view->name.text);
}

static serac_status append_spark_view(sql_query *query, const sql_view_text *view, serac_error *error)
{
    sql_analyzer *analyzer;
    sql_rowset rowset;
    TRY(sql_analyzer_new(query, &analyzer, error));
    TRY(sql_analyze_view(analyzer, view, &rowset, error));
    buffer_append_byte(&query->text, '(');
    TRY(sql_lower_for_duckdb(analyzer, &rowset, error));
    buffer_append_byte(&query->text, ')');
    return SERAC_OK;
}

/* The view's columns are the query's first, under the view's names. */
static serac_status append_duckdb_view(sql_query *query, const sql_view_text *view, serac_error *error)
{
    const string_list *columns = &view->columns;
    sql_parser in;
    sql_span span;
    TRY(sql_parser_start(query->statement->arena, view->sql, false, &in, error));
    TRY(sql_parse_span(&in, "", "a query", &span, error));
    TRY(sql_expect_end(&in, error));
    buffer_append_string(&query->text, columns->count ? "(SELECT " : "(");
    for (size_t i = 0; i < columns->count; i++) {
        buffer_printf(&query->text, "#%zu AS ", i + 1);
        sql_append_identifier(&query->text, columns->items[i], '"');
        buffer_append_string(&query->text, i + 1 < columns->count ? ", " : " FROM (");
    }
    TRY(sql_query_append_view_body(query, &view->body, span, error));
    buffer_append_string(&query->text, columns->count ? "))" : ")");
    return SERAC_OK;
}

serac_status sql_query_append_reference(sql_query *query, const sql_view_body *body, const sql_reference *reference,
                                        const string_list *metadata_columns, serac_error *error)
{
    sql_relation *relation;
    TRY(sql_reference_relation(reference, &relation, error));
    if (relation) {
        serac_status status = sql_query_append_relation(query, relation, error);
        sql_relation_release(relation);
        return status;
    }
    if (reference->temporary || reference->entry.view) {
        sql_view_text view;
        TRY(sql_reference_view(query->statement, body, reference, &view, error));
        return error_prefix(error, (view.is_spark ? append_spark_view : append_duckdb_view)(query, &view, error),
                            "view %s", view.name.text);
    }
    sql_table_read read = {reference->entry.table, reference->version.snapshot, reference->version.schema,
                           *metadata_columns};
    read.counts_rows = reference->counts_rows;
    return sql_query_append_table(query, &read, NULL, error);
}
