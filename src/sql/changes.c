#include "sql/changes.h"

#include "base/memory.h"

typedef struct changelog_relation {
    sql_relation base;
    file_io *io;
    const table_metadata *metadata;
    changelog_request request;
    arena arena;
} changelog_relation;

static serac_status open_relation(sql_relation *base, batch_stream **rows, serac_error *error)
{
    const changelog_relation *relation = (changelog_relation *)base;
    return changelog_open(relation->io, relation->metadata, &relation->request, rows, error);
}

static void free_relation(sql_relation *base)
{
    changelog_relation *relation = (changelog_relation *)base;
    table_metadata_release(relation->metadata);
    io_release(relation->io);
    arena_free(&relation->arena);
    memory_free(relation);
}

static serac_status prepare(changelog_relation *relation, const string_list *identifiers, serac_error *error)
{
    relation->request.identifier_columns = (string_list){0};
    for (size_t i = 0; i < identifiers->count; i++) {
        const char *name = arena_strdup(&relation->arena, identifiers->items[i]);
        TRY_ALLOC(name && list_push(&relation->arena, &relation->request.identifier_columns, name), error);
    }
    /* Opening reads no rows, but checks the request and gives the columns. */
    batch_stream *rows = NULL;
    TRY(open_relation(&relation->base, &rows, error));
    relation->base.type = type_copy(&relation->arena, rows->type);
    stream_close(rows);
    return relation->base.type ? SERAC_OK : fail_no_memory(error);
}

serac_status sql_changes_new(const serac_table *table, const changelog_request *request, sql_relation **changes,
                             serac_error *error)
{
    changelog_relation *relation;
    TRY_ALLOC(relation = memory_new(changelog_relation, 1), error);
    *relation = (changelog_relation){{1, NULL, -1, open_relation, free_relation},
                                     io_retain(table->io),
                                     table_metadata_retain(table->metadata),
                                     *request};
    serac_status status = prepare(relation, &request->identifier_columns, error);
    if (status == SERAC_OK)
        *changes = &relation->base;
    else
        sql_relation_release(&relation->base);
    return status;
}
