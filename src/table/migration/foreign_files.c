#include "table/migration/foreign_files.h"

#include <xxhash.h>

#include "base/memory.h"
#include "metadata/table_properties.h"

static serac_status locate_source(foreign_files *foreign, arena *arena, location_resolver *resolver, const char *source,
                                  serac_error *error)
{
    location_parts own;
    location_parts found;
    TRY(location_canonical_folder(resolver, arena, foreign->table->metadata->location, &own, error));
    TRY(location_canonical_folder(resolver, arena, source, &found, error));
    foreign->in_own_table = location_is_within(&found, &own);
    const char *above;
    TRY(table_folder_above(arena, foreign->table->io, location_local_path(source) ? found.path : source, &above,
                           error));
    if (!above)
        return SERAC_OK;
    TRY(location_canonical_folder(resolver, arena, above, &found, error));
    foreign->in_other_table = !foreign->in_own_table || !location_is_within(&own, &found);
    return SERAC_OK;
}

serac_status foreign_files_init(foreign_files *foreign, arena *arena, const serac_table *table, const char *source,
                                serac_error *error)
{
    *foreign = (foreign_files){table};
    location_resolver resolver = {0};
    serac_status status = locate_source(foreign, arena, &resolver, source, error);
    location_resolver_free(&resolver);
    return status;
}

/* Outside any table's folder, as under write.data.path, field ids and a UUID in its name give a table's file away. */
bool file_is_foreign(const foreign_files *foreign, const char *location, const data_type *stored)
{
    file_mark mark = file_mark_read(location, foreign->table->metadata);
    if (foreign->in_other_table || mark != FILE_UNMARKED)
        return foreign->in_other_table || mark == FILE_MARKED_OTHER;
    return !foreign->in_own_table && stored->field_count > 0 && stored->fields[0].id != FIELD_NO_ID &&
           file_name_uuid(location);
}

void foreign_file_stem(const foreign_files *foreign, const char *location, char stem[COPY_STEM_SIZE])
{
    slice key = location_key(location);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(key.data, key.size));
    uuid_to_text(hash.digest, stem);
    file_mark_apply(stem, foreign->table->metadata);
    memcpy(stem + UUID_TEXT_SIZE - 1, IMPORTED_COPY_INFIX, sizeof IMPORTED_COPY_INFIX);
}

static serac_status name_copy(const foreign_files *foreign, arena *arena, const char *location, const char **copy,
                              serac_error *error)
{
    const table_metadata *metadata = foreign->table->metadata;
    const char *folder = table_property_text(&metadata->properties, PROPERTY_DATA_PATH);
    folder = folder ? folder : location_join(arena, metadata->location, "data");
    char stem[COPY_STEM_SIZE];
    char unique[UUID_TEXT_SIZE];
    foreign_file_stem(foreign, location, stem);
    TRY(random_uuid(unique, error));
    const char *extension = strrchr(strrchr(location, '/'), '.');
    const char *name = arena_printf(arena, "%s%s%s", stem, unique, extension ? extension : "");
    TRY_ALLOC(folder && name && (*copy = location_join(arena, folder, name)), error);
    return SERAC_OK;
}

static serac_status copy_bytes(input_file *input, int64_t size, output_file *output, serac_error *error)
{
    size_t piece = (size_t)MIN(size, INPUT_REQUEST_BYTES);
    uint8_t *bytes;
    TRY_ALLOC(bytes = memory_new(uint8_t, piece), error);
    serac_status status = SERAC_OK;
    for (int64_t offset = 0; offset < size && status == SERAC_OK; offset += (int64_t)piece) {
        size_t count = (size_t)MIN(size - offset, (int64_t)piece);
        status = input_read(input, offset, count, bytes, error);
        if (status == SERAC_OK)
            status = output_write(output, slice_of(bytes, count), error);
    }
    memory_free(bytes);
    return status;
}

serac_status foreign_file_copy(const foreign_files *foreign, arena *arena, const char *location, int64_t size,
                               const char **copy, serac_error *error)
{
    TRY(name_copy(foreign, arena, location, copy, error));
    input_file *input;
    TRY(io_open(foreign->table->io, location, &input, error));
    output_file *output = NULL;
    serac_status status = io_create(foreign->table->io, *copy, WRITE_NEW, &output, error);
    if (status == SERAC_OK)
        status = copy_bytes(input, size, output, error);
    input_close(input);
    if (status == SERAC_OK)
        return output_close(output, error);
    output_abort(output);
    return status;
}
