#include "server/access/folder_memory.h"

#include <pthread.h>

#include "base/hash_map.h"
#include "base/memory.h"

/* Past this, all is forgotten, and with it the tables that were dropped. */
#define MOST_TABLES (1 << 18)

typedef struct folder_memory {
    pthread_mutex_t lock;
    hash_map tables; /* from a name to a buffer of strings: the metadata file, and then the folders */
} folder_memory;

static void forget(hash_entry *entry)
{
    if (entry->pointer)
        buffer_free(entry->pointer);
    memory_free(entry->pointer);
    entry->pointer = NULL;
}

static void forget_all(folder_memory *memory)
{
    for (size_t i = 0; i < memory->tables.entries.count; i++)
        forget(&memory->tables.entries.items[i]);
    hash_map_free(&memory->tables);
    memory->tables = (hash_map){0};
}

static serac_status create(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    folder_memory *memory = memory_new(folder_memory, 1);
    TRY_ALLOC(*state = memory, error);
    pthread_mutex_init(&memory->lock, NULL);
    return SERAC_OK;
}

static void destroy(void *state)
{
    folder_memory *memory = state;
    forget_all(memory);
    pthread_mutex_destroy(&memory->lock);
    memory_free(memory);
}

static const context_service service = {create, destroy};

static serac_status copy_folders(const buffer *strings, arena *arena, string_list *folders, serac_error *error)
{
    const char *copy = arena_copy(arena, strings->data, strings->size);
    TRY_ALLOC(copy, error);
    for (size_t at = strlen(copy) + 1; at < strings->size; at += strlen(copy + at) + 1)
        TRY_ALLOC(list_push(arena, folders, copy + at), error);
    return SERAC_OK;
}

serac_status folder_memory_recall(serac_context *context, table_name name, const char *metadata_location, arena *arena,
                                  string_list *folders, bool *known, serac_error *error)
{
    folder_memory *memory;
    TRY(context_get_service(context, &service, (void **)&memory, error));
    pthread_mutex_lock(&memory->lock);
    const hash_entry *entry = hash_map_find(&memory->tables, slice_from_string(table_name_text(name).text));
    const buffer *strings = entry ? entry->pointer : NULL;
    *known = strings && strcmp((const char *)strings->data, metadata_location) == 0;
    serac_status status = *known ? copy_folders(strings, arena, folders, error) : SERAC_OK;
    pthread_mutex_unlock(&memory->lock);
    return status;
}

static bool store(hash_entry *entry, const char *metadata_location, const string_list *folders)
{
    forget(entry);
    buffer *strings = entry->pointer = memory_new(buffer, 1);
    for (size_t i = 0; strings && i <= folders->count; i++) {
        const char *text = i ? folders->items[i - 1] : metadata_location;
        buffer_append(strings, text, strlen(text) + 1);
    }
    if (strings && strings->failed)
        forget(entry);
    return entry->pointer != NULL;
}

serac_status folder_memory_store(serac_context *context, table_name name, const char *metadata_location,
                                 const string_list *folders, serac_error *error)
{
    folder_memory *memory;
    TRY(context_get_service(context, &service, (void **)&memory, error));
    pthread_mutex_lock(&memory->lock);
    if (memory->tables.entries.count >= MOST_TABLES)
        forget_all(memory);
    hash_entry *entry = hash_map_insert(&memory->tables, slice_from_string(table_name_text(name).text), NULL);
    bool stored = entry && store(entry, metadata_location, folders);
    pthread_mutex_unlock(&memory->lock);
    return stored ? SERAC_OK : fail_no_memory(error);
}
