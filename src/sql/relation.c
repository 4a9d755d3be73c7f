#include "sql/relation.h"

#include "base/list.h"
#include "base/memory.h"

typedef struct collected_rows {
    sql_relation base;
    LIST(vector *) batches;
    arena arena;
} collected_rows;

sql_relation *sql_relation_retain(sql_relation *relation)
{
    atomic_fetch_add(&relation->references, 1);
    return relation;
}

void sql_relation_release(sql_relation *relation)
{
    if (relation && atomic_fetch_sub(&relation->references, 1) == 1)
        relation->free(relation);
}

static serac_status open_collected(sql_relation *relation, batch_stream **rows, serac_error *error)
{
    collected_rows *collected = (collected_rows *)relation;
    return stream_of_batches(relation->type, collected->batches.items, collected->batches.count, rows, error);
}

static void free_collected(sql_relation *relation)
{
    collected_rows *collected = (collected_rows *)relation;
    for (size_t i = 0; i < collected->batches.count; i++)
        vector_release(collected->batches.items[i]);
    arena_free(&collected->arena);
    memory_free(collected);
}

static serac_status keep_batch(void *argument, vector *batch, serac_error *error)
{
    collected_rows *collected = argument;
    TRY_ALLOC(list_push(&collected->arena, &collected->batches, batch), error);
    vector_retain(batch);
    collected->base.row_count += (int64_t)batch->length;
    return SERAC_OK;
}

serac_status sql_relation_collect(batch_stream *rows, sql_relation **relation, serac_error *error)
{
    collected_rows *collected;
    TRY_ALLOC(collected = memory_new(collected_rows, 1), error);
    collected->base = (sql_relation){1, type_copy(&collected->arena, rows->type), 0, open_collected, free_collected};
    serac_status status =
        collected->base.type ? stream_for_each(rows, keep_batch, collected, error) : fail_no_memory(error);
    if (status == SERAC_OK)
        *relation = &collected->base;
    else
        free_collected(&collected->base);
    return status;
}
