/* Puts what a reference stands for into a query: a scan, a metadata table, or the query of a view. */
#include "base/memory.h"
#include "base/text.h"
#include "sql/reference.h"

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

static serac_status append_metadata_table(sql_query *query, const sql_reference *reference, serac_error *error)
{
    metadata_relation *table;
    TRY_ALLOC(table = memory_new(metadata_relation, 1), error);
    *table = (metadata_relation){{1, NULL, -1, open_metadata, free_metadata},
                                 reference->metadata_table,
                                 table_metadata_retain(reference->entry.table->metadata),
                                 io_retain(reference->entry.table->io),
                                 reference->version.snapshot};
    serac_status status = metadata_table_type(&table->arena, table->kind, table->metadata, &table->base.type, error);
    if (status == SERAC_OK)
        status = sql_query_append_relation(query, &table->base, error);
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

/* The view's columns are the query's first, under the view's names. Spark reads double quotes as strings. */
static serac_status append_view(sql_query *query, const sql_view_body *body, const char *sql, bool is_spark,
                                const string_list *columns, serac_error *error)
{
    arena *arena = query->statement->arena;
    sql_parser in;
    sql_span span;
    TRY(check_not_recursive(body, error));
    TRY(sql_parser_start(arena, sql, false, &in, error));
    TRY(sql_parse_span(&in, "", "a query", &span, error));
    TRY(sql_expect_end(&in, error));
    if (is_spark)
        TRY(sql_quotes_to_strings(arena, &span, error));
    buffer_append_string(&query->text, columns->count ? "(SELECT " : "(");
    for (size_t i = 0; i < columns->count; i++) {
        buffer_printf(&query->text, "#%zu AS ", i + 1);
        sql_append_identifier(&query->text, columns->items[i], '"');
        buffer_append_string(&query->text, i + 1 < columns->count ? ", " : " FROM (");
    }
    TRY(sql_query_append_view_body(query, body, span, error));
    buffer_append_string(&query->text, columns->count ? "))" : ")");
    return SERAC_OK;
}

static serac_status append_stored_view(sql_query *query, const sql_view_body *outer, const sql_entry *entry,
                                       serac_error *error)
{
    sql_statement *statement = query->statement;
    const view_version *version = entry->view->version;
    const view_representation *text = sql_view_representation(version);
    if (!text)
        return fail(error, SERAC_UNSUPPORTED, "it has no SQL");
    sql_view_body body = {{catalog_name(entry->place.catalog), entry->place.name.space}, NULL, entry->place, outer};
    if (version->default_catalog && sql_session_has_catalog(statement->session, version->default_catalog))
        body.scope.catalog = version->default_catalog;
    if (version->default_namespace.count > 0)
        body.scope.space = (namespace_name){version->default_namespace.items, version->default_namespace.count};
    string_list columns = {0};
    const data_type *row = entry->view->schema->type;
    for (size_t i = 0; i < row->field_count; i++)
        TRY_ALLOC(list_push(statement->arena, &columns, row->fields[i].name), error);
    return append_view(query, &body, text->sql, text_is_word(slice_from_string(text->dialect), "spark"), &columns,
                       error);
}

serac_status sql_query_append_reference(sql_query *query, const sql_view_body *body, const sql_reference *reference,
                                        const string_list *metadata_columns, serac_error *error)
{
    const temporary_view *temporary = reference->temporary;
    const sql_entry *entry = &reference->entry;
    if (temporary && temporary->rows)
        return sql_query_append_relation(query, temporary->rows, error);
    if (temporary) {
        sql_view_body inner = {temporary->scope, temporary->name, .outer = body};
        return error_prefix(error, append_view(query, &inner, temporary->sql, false, &temporary->columns, error),
                            "view %s", temporary->name);
    }
    if (entry->view)
        return error_prefix(error, append_stored_view(query, body, entry, error), "view %s",
                            table_name_text(entry->place.name).text);
    if (reference->metadata_table)
        return append_metadata_table(query, reference, error);
    sql_table_read read = {entry->table, reference->version.snapshot, reference->version.schema, *metadata_columns};
    read.counts_rows = reference->counts_rows;
    return sql_query_append_table(query, &read, NULL, error);
}
