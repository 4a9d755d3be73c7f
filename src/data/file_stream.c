/* All rows of a file that belongs to no table. */
#include "data/file_stream.h"

#include "arrow/parallel_stream.h"
#include "arrow/select.h"
#include "base/memory.h"
#include "data/format_reader.h"

typedef struct whole_file {
    file_io *io;
    const char *location;
    format_reader *format;
    bool keep_dictionaries;
    bool *all; /* true for every leaf, and so for every top-level field */
    read_counters counters;
    arena arena;
} whole_file;

typedef struct whole_group {
    batch_stream base;
    const whole_file *file;
    group_reader *reader; /* NULL for an empty group */
} whole_group;

static serac_status read_batch_of(const whole_group *group, vector **batch, serac_error *error)
{
    const data_type *type = group->base.type;
    row_range rows = {0};
    if (group->reader)
        TRY(group->reader->next(group->reader, &rows, error));
    if (!rows.count)
        return SERAC_OK;
    row_selection all = {rows.first, (size_t)rows.count, NULL, (size_t)rows.count};
    vector *made = vector_new_batch(type->field_count, all.count);
    TRY_ALLOC(made, error);
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < type->field_count && status == SERAC_OK; i++)
        status = group->reader->read(group->reader, i, &all, &made->children[i], error);
    if (status == SERAC_OK && group->file->keep_dictionaries)
        *batch = vector_retain(made);
    else if (status == SERAC_OK)
        status = vector_flatten(made, batch, error);
    vector_release(made);
    return status;
}

static serac_status next_batch(batch_stream *base, vector **batch, serac_error *error)
{
    whole_group *group = (whole_group *)base;
    return error_prefix(error, read_batch_of(group, batch, error), "%s", group->file->location);
}

static void close_group(batch_stream *base)
{
    whole_group *group = (whole_group *)base;
    if (group->reader)
        group->reader->close(group->reader);
    memory_free(group);
}

static serac_status open_group(void *argument, size_t index, batch_stream **part, serac_error *error)
{
    whole_file *file = argument;
    whole_group *group = memory_new(whole_group, 1);
    TRY_ALLOC(group, error);
    *group = (whole_group){{file->format->type, next_batch, close_group}, file};
    group_request request = {.leaves = file->all, .counters = &file->counters};
    serac_status status = file->format->open_group(file->format, index, &request, &group->reader, error);
    if (status == SERAC_OK && group->reader && group->reader->expect)
        status = group->reader->expect(group->reader, file->all, NULL, error);
    if (status == SERAC_OK)
        *part = &group->base;
    else
        close_group(&group->base);
    return error_prefix(error, status, "%s", file->location);
}

static void close_file(void *argument)
{
    whole_file *file = argument;
    if (file->format)
        file->format->close(file->format);
    io_release(file->io);
    arena_free(&file->arena);
    memory_free(file);
}

static bool has_empty_struct(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (has_empty_struct(type->fields[i].type))
            return true;
    return type->kind == TYPE_STRUCT && !type->field_count;
}

static serac_status open_file(whole_file *file, file_format format, const char *location, serac_error *error)
{
    TRY_ALLOC(file->location = arena_strdup(&file->arena, location), error);
    TRY(format_open(file->io, format, location, IO_SIZE_UNKNOWN, &file->format, error));
    if (file->format->check_types)
        TRY(error_prefix(error, file->format->check_types(file->format, error), "%s", location));
    if (has_empty_struct(file->format->type))
        return fail(error, SERAC_UNSUPPORTED, "%s: a file or a struct with no columns is not supported", location);
    size_t count = type_leaf_count(file->format->type);
    TRY_ALLOC(file->all = arena_alloc(&file->arena, count), error);
    memset(file->all, true, count);
    return SERAC_OK;
}

serac_status file_stream_open(file_io *io, file_format format, const char *location, const file_stream_options *options,
                              batch_stream **stream, serac_error *error)
{
    whole_file *file = memory_new(whole_file, 1);
    TRY_ALLOC(file, error);
    file->io = io_retain(io);
    file->keep_dictionaries = options && options->keep_dictionaries;
    serac_status status = open_file(file, format, location, error);
    if (status != SERAC_OK) {
        close_file(file);
        return status;
    }
    stream_parts parts = {.type = file->format->type,
                          .count = file->format->group_count,
                          .open = open_group,
                          .close = close_file,
                          .argument = file,
                          .unordered = options && options->unordered};
    return parallel_stream_new(io_context(io), &parts, stream, error);
}
