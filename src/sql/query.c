#include "sql/query.h"

#include "base/cancel.h"
#include "sql/source.h"

serac_status sql_query_new(sql_statement *statement, sql_query **query, serac_error *error)
{
    TRY_ALLOC(*query = arena_new(statement->arena, sql_query, 1), error);
    TRY_ALLOC(list_push(statement->arena, &statement->queries, *query), error);
    (*query)->statement = statement;
    (*query)->token = cancel_token_retain_attached();
    pthread_mutex_init(&(*query)->lock, NULL);
    return SERAC_OK;
}

void sql_query_free(sql_query *query)
{
    for (size_t i = 0; i < query->sources.count; i++)
        sql_source_free(query->sources.items[i]);
    sql_resources_release(&query->resources);
    buffer_free(&query->text);
    cancel_token_free(query->token);
    pthread_mutex_destroy(&query->lock);
}

void sql_resources_release(sql_resources *resources)
{
    for (; resources->count > 0; resources->count--)
        resources->items[resources->count - 1].release(resources->items[resources->count - 1].resource);
}
