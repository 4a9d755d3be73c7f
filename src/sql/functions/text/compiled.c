#include "sql/functions/text/compiled.h"

#include "base/memory.h"

/* A list with an entry for each argument that was compiled. */
typedef struct compiled_argument {
    struct compiled_argument *next;
    size_t position;
    const sql_compiler *compiler;
    arena arena;
    slice text;
    void *compiled;
} compiled_argument;

static void forget(compiled_argument *entry)
{
    if (entry->compiled && entry->compiler->release)
        entry->compiler->release(entry->compiled);
    entry->compiled = NULL;
    arena_reset(&entry->arena);
}

static void free_entries(void *local)
{
    for (compiled_argument *entry = local, *next; entry; entry = next) {
        next = entry->next;
        forget(entry);
        arena_free(&entry->arena);
        memory_free(entry);
    }
}

serac_status sql_keeps_compiled(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    call->free_local = free_entries;
    return SERAC_OK;
}

serac_status sql_compile_argument(const sql_row *row, size_t position, slice text, const sql_compiler *compiler,
                                  void **compiled, serac_error *error)
{
    compiled_argument *entry = *row->local;
    while (entry && entry->position != position)
        entry = entry->next;
    if (!entry) {
        TRY_ALLOC(entry = memory_new(compiled_argument, 1), error);
        *entry = (compiled_argument){*row->local, position, compiler};
        *row->local = entry;
    }
    if (!entry->compiled || !slice_equal(entry->text, text)) {
        forget(entry);
        entry->text = slice_of(arena_string(&entry->arena, text), text.size);
        TRY_ALLOC(entry->text.data, error);
        serac_status status = compiler->compile(&entry->arena, entry->text, &entry->compiled, error);
        if (status != SERAC_OK) {
            forget(entry);
            return status;
        }
    }
    *compiled = entry->compiled;
    return SERAC_OK;
}
