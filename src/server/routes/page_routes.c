/* The web page's files, and what it asks about a table beyond the REST protocol. */
#include "arrow/value_text.h"
#include "base/text.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"
#include "server/access/location_policy.h"
#include "server/routes/routes.h"
#include "table/maintenance/health.h"
#include "table/metadata_tables/metadata_table.h"
#include "table/read/scan.h"

/* Made from src/server/page by cmake/page.cmake: index_html, page_css and page_js. */
#include "server/page_files.h"

#define PREVIEW_ROWS 50
#define LISTED_ROWS 1000
#define CELL_CHARACTERS 500

static const struct {
    const char *name;
    const char *content_type;
    slice bytes;
} files[] = {
    {"index.html", "text/html; charset=utf-8", {index_html, sizeof index_html}},
    {"page.css", "text/css; charset=utf-8", {page_css, sizeof page_css}},
    {"page.js", "text/javascript; charset=utf-8", {page_js, sizeof page_js}},
};

serac_status serve_page(exchange *call, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i].name, call->detail ? call->detail : "index.html") != 0)
            continue;
        call->content_type = files[i].content_type;
        buffer_append(&call->reply, files[i].bytes.data, files[i].bytes.size);
        return reply_header(call, "Content-Security-Policy",
                            "default-src 'self'; img-src data:; frame-ancestors 'none'", error);
    }
    return fail(error, SERAC_NOT_FOUND, "the page has no such file");
}

/* Every cell is text, since JavaScript's numbers cannot hold 64 bits. */
static void append_cell(exchange *call, const data_type *type, const vector *column, size_t row)
{
    value item = VALUE_NULL;
    call->reply.failed |= !vector_value(&call->arena, column, row, &item);
    if (item.is_null) {
        buffer_append_string(&call->reply, "null");
        return;
    }
    buffer text = {0};
    value_append_text(&text, type, &item);
    slice shown = utf8_prefix(buffer_slice(&text), CELL_CHARACTERS);
    json_append_string(&call->reply, utf8_is_valid(shown) ? shown : slice_from_string("(not UTF-8)"));
    call->reply.failed |= text.failed;
    buffer_free(&text);
}

/* Replies {"columns": [name], "rows": [[cell]]}, and closes the stream. */
static serac_status reply_rows(exchange *call, batch_stream *stream, size_t limit, serac_error *error)
{
    buffer *out = &call->reply;
    const data_type *type = stream->type;
    buffer_append_string(out, "{\"columns\":[");
    for (size_t i = 0; i < type->field_count; i++) {
        buffer_append(out, ",", i > 0);
        json_append_string(out, slice_from_string(type->fields[i].name));
    }
    buffer_append_string(out, "],\"rows\":[");
    serac_status status = SERAC_OK;
    vector *batch;
    for (size_t count = 0; count < limit && (status = stream_next(stream, &batch, error)) == SERAC_OK && batch;) {
        for (size_t row = 0; row < batch->length && count < limit; row++) {
            buffer_append_string(out, count++ ? ",[" : "[");
            for (size_t i = 0; i < type->field_count; i++) {
                buffer_append(out, ",", i > 0);
                append_cell(call, type->fields[i].type, batch->children[i], row);
            }
            buffer_append_byte(out, ']');
        }
        vector_release(batch);
    }
    buffer_append_string(out, "]}");
    stream_close(stream);
    return status;
}

static serac_status show_preview(exchange *call, const serac_table *table, serac_error *error)
{
    batch_stream *rows;
    TRY(table_read(table, &(scan_request){.read = {.has_limit = true, .limit = PREVIEW_ROWS}}, &rows, error));
    return reply_rows(call, rows, PREVIEW_ROWS, error);
}

static serac_status show_metadata_table(exchange *call, const serac_table *table, serac_error *error)
{
    batch_stream *rows;
    TRY(metadata_table_open(metadata_table_find(call->detail), table->io, table->metadata,
                            table->metadata->current_snapshot, &rows, error));
    return reply_rows(call, rows, LISTED_ROWS, error);
}

/* The live files of the current snapshot's manifest that the query names. */
static serac_status show_files(exchange *call, const serac_table *table, serac_error *error)
{
    manifest_list manifests = {0};
    manifest_entry_list entries = {0};
    manifest_read_options options = {.live_only = true, .select_metrics = true};
    TRY(manifest_list_read(&call->arena, table->io, table->metadata->current_snapshot, &manifests, error));
    for (size_t i = 0; i < manifests.count; i++)
        if (strcmp(manifests.items[i].manifest_path, properties_get(&call->query, "manifest", "")) == 0)
            TRY(manifest_read(&call->arena, table->io, table->metadata, &manifests.items[i], &options, &entries,
                              error));
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(entries.count, LISTED_ROWS); i++) {
        const data_file *file = &entries.items[i].file;
        json_push(&listed, json_pack("{ss sI sI}", "path", file->file_path, "records", (json_int_t)file->record_count,
                                     "bytes", (json_int_t)file->file_size_in_bytes));
    }
    return reply_json(call, json_pack("{so sI}", "files", listed, "count", (json_int_t)entries.count), error);
}

static serac_status show_health(exchange *call, const serac_table *table, serac_error *error)
{
    table_health health;
    TRY(table_health_measure(table, &health, error));
    const struct {
        const char *name;
        int64_t count;
    } figures[] = {
        {"Rows in data files", health.records},
        {"Deleted rows, at most", health.deleted_records},
        {"Data files", health.data_files},
        {"Small files", health.small_files},
        {"Files with deletes", health.files_with_deletes},
        {"Files of old partition specs", health.files_of_old_specs},
        {"Manifests", health.manifests},
        {"Manifests needed", health.manifests_needed},
        {"Snapshots", health.snapshots},
        {"Snapshots that can expire", health.expirable_snapshots},
    };
    json_t *named = json_object();
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_put(&named, figures[i].name, json_integer(figures[i].count));
    json_t *sizes = json_array();
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        json_push(&sizes, json_pack("{sI sI}", "limit", (json_int_t)size_class_limit(i), "files",
                                    (json_int_t)health.files_by_size[i]));
    return reply_json(call, json_pack("{so so}", "figures", named, "sizes", sizes), error);
}

static const struct {
    const char *name;
    serac_status (*show)(exchange *call, const serac_table *table, serac_error *error);
} parts[] = {
    {"preview", show_preview},
    {"manifests", show_metadata_table},
    {"partitions", show_metadata_table},
    {"files", show_files},
    {"health", show_health},
};

serac_status inspect_table(exchange *call, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(parts[i].name, call->detail) != 0)
            continue;
        confined_table confined;
        serac_status status = confined_table_open(call, ACCESS_READ, &confined, error);
        if (status == SERAC_OK)
            status = parts[i].show(call, confined.table, error);
        confined_table_close(&confined);
        return status;
    }
    return fail(error, SERAC_NOT_FOUND, "a table has no part named %s", call->detail);
}
