#include "text/file.h"

#include "base/memory.h"
#include "base/text.h"
#include "codec/codec.h"
#include "text/byte_scan.h"
#include "text/json_syntax.h"

#define SAMPLE_BYTES (256 << 10)
#define SMALLEST_CHUNK (64 << 10)
#define LARGEST_CHUNK (2 << 20)
/* The share of a thread's memory that its chunk may take. */
#define CHUNK_SHARE 32
#define LIMIT_CSV_RECORD (8 << 20)
#define LIMIT_JSON_RECORD (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Cuts the last extension off a name. */
static slice cut_extension(slice *name)
{
    size_t dot = name->size;
    while (dot > 0 && name->data[dot - 1] != '.' && name->data[dot - 1] != '/')
        dot--;
    slice extension = slice_of(name->data + dot, name->size - dot);
    name->size = dot - (dot > 0);
    return extension;
}

text_format text_format_of_name(const char *location)
{
    static const char *const compressions[] = {"gz", "zst", "zstd", "bz2", "xz", "zip", "lz4", "snappy"};
    static const struct {
        const char *extension;
        text_format format;
    } formats[] = {{"csv", TEXT_CSV}, {"txt", TEXT_CSV},   {"psv", TEXT_CSV},    {"tsv", TEXT_TSV},
                   {"tab", TEXT_TSV}, {"json", TEXT_JSON}, {"jsonl", TEXT_JSON}, {"ndjson", TEXT_JSON}};
    slice name = slice_from_string(location);
    slice extension = cut_extension(&name);
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (text_is_word(extension, compressions[i]))
            extension = cut_extension(&name);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_is_word(extension, formats[i].extension))
            return formats[i].format;
    }
    return TEXT_UNKNOWN;
}

/* ---- Reading. */

static uint8_t newline_of(const text_file *file)
{
    return file->has_layout && file->format != TEXT_JSON ? file->csv.syntax.newline : '\n';
}

static void end_with_zero(buffer *text)
{
    memset(text->data + text->size, 0, BUFFER_PADDING);
}

static serac_status read_more(text_file *file, size_t size, serac_error *error)
{
    buffer *text = &file->next.text;
    size_t before = text->size;
    serac_status status = byte_input_read(file->input, size, text, error);
    if (status == SERAC_INVALID)
        return error_prefix(error, status, "line %" PRIu64,
                            file->next.first_line + scan_count(buffer_slice(text), newline_of(file)));
    TRY(status);
    end_with_zero(text);
    file->is_read = text->size - before < size;
    return SERAC_OK;
}

static size_t whole_records(const text_file *file, slice text, bool *in_array)
{
    if (file->format != TEXT_JSON)
        return csv_whole_records(&file->csv.syntax, text);
    if (!file->has_lines)
        return json_whole_records(text, in_array);
    const uint8_t *last = memrchr(text.data, '\n', text.size);
    return last ? (size_t)(last + 1 - text.data) : 0;
}

/* Reads at least `size` bytes and one record, and gives the size of the whole records among them. */
static serac_status read_records(text_file *file, size_t size, size_t *whole, bool *in_array, serac_error *error)
{
    const buffer *text = &file->next.text;
    bool is_json = file->format == TEXT_JSON;
    size_t limit = is_json ? LIMIT_JSON_RECORD : LIMIT_CSV_RECORD;
    for (;; size = text->size + MIN(text->size, LIMIT_CSV_RECORD)) {
        if (!file->is_read && text->size < size)
            TRY(read_more(file, size - text->size, error));
        *in_array = file->next.in_array;
        *whole = whole_records(file, buffer_slice(text), in_array);
        if (file->is_read && *in_array)
            return fail(error, SERAC_INVALID, "line %" PRIu64 ": the array of records is not closed",
                        file->next.first_line + scan_count(buffer_slice(text), '\n'));
        *whole = file->is_read ? text->size : *whole;
        if (*whole > 0 || file->is_read)
            return SERAC_OK;
        if (text->size <= limit)
            continue;
        /* A quote that stays open for so long is a stray one, and its line a bad row. */
        const uint8_t *line_end = is_json ? NULL : memchr(text->data, newline_of(file), limit);
        if (!line_end)
            return fail(error, SERAC_LIMIT, "line %" PRIu64 ": the record is longer than the limit of %zu MB",
                        file->next.first_line, limit >> 20);
        *whole = (size_t)(line_end + 1 - text->data);
        return SERAC_OK;
    }
}

/* ---- Opening. */

static serac_status read_sample(text_file *file, serac_error *error)
{
    const buffer *text = &file->next.text;
    size_t enough_lines = 2 + (size_t)file->options->skip_rows;
    do
        TRY(read_more(file, MAX(text->size, SAMPLE_BYTES), error));
    while (!file->is_read && text->size <= LIMIT_CSV_RECORD && file->format != TEXT_JSON &&
           scan_count(buffer_slice(text), '\n') < enough_lines && scan_count(buffer_slice(text), '\r') < enough_lines);
    return SERAC_OK;
}

static serac_status find_layout(text_file *file, serac_error *error)
{
    if (file->options->format)
        file->format = file->options->format;
    TRY(read_sample(file, error));
    slice text = buffer_slice(&file->next.text);
    file->start = slice_starts_with(text, slice_from_string(BYTE_ORDER_MARK)) ? strlen(BYTE_ORDER_MARK) : 0;
    text = slice_of(text.data + file->start, text.size - file->start);
    if (file->is_read && json_skip_spaces(text.data) == text.data + text.size)
        return fail(error, SERAC_INVALID, "the file is empty");
    if (memchr(text.data, 0, MIN(text.size, 4)))
        return fail(error, SERAC_INVALID, "line 1: " NOT_UTF8);
    if (!file->format)
        file->format = json_starts_records(text) ? TEXT_JSON : TEXT_CSV;
    if (file->format == TEXT_JSON)
        TRY(json_has_lines(text, &file->has_lines, error));
    else
        TRY(csv_layout_find(&file->arena,
                            &(csv_sample){text, file->is_read, file->start > 0, file->format == TEXT_TSV, file->table},
                            file->options, &file->csv, error));
    file->has_layout = true;
    file->start += file->csv.header_size;
    file->first_line = 1 + scan_count(slice_of(text.data, file->csv.header_size), newline_of(file));
    return SERAC_OK;
}

static serac_status open_file(text_file *file, serac_error *error)
{
    buffer *text = &file->next.text;
    file->is_pipe = byte_input_is_pipe(file->location);
    if (!file->input)
        TRY(byte_input_open(file->io, file->location, file->size, &file->input, error));
    if (file->options->encoding)
        TRY(byte_input_decode(file->input, file->options->encoding, error));
    file->next.first_line = 1;
    TRY(file->has_layout ? read_more(file, file->start, error) : find_layout(file, error));
    if (text->size < file->start)
        return fail(error, SERAC_IO, "it changed while it was being loaded");
    text->size -= file->start;
    memmove(text->data, text->data + file->start, text->size);
    end_with_zero(text);
    file->next.first_line = file->first_line;
    return SERAC_OK;
}

static bool is_open(const text_file *file)
{
    return file->next.first_line > 0;
}

/* ---- Chunks. */

static serac_status cut_chunk(text_file *file, text_chunk *chunk, serac_error *error)
{
    serac_context *context = io_context(file->io);
    text_chunk *next = &file->next;
    if (!is_open(file))
        TRY(open_file(file, error));
    if (!file->input)
        return SERAC_OK;
    /* The bytes are read into the caller's buffer, and what follows the last whole record is copied out of it. */
    buffer_append(&chunk->text, next->text.data, next->text.size);
    TRY(buffer_check(&chunk->text, error));
    buffer own = next->text;
    next->text = chunk->text;
    size_t share = context_memory(context) / context_threads(context) / CHUNK_SHARE;
    size_t whole = 0;
    bool in_array = false;
    serac_status status = read_records(file, MAX(MIN(share, LARGEST_CHUNK), SMALLEST_CHUNK), &whole, &in_array, error);
    *chunk = *next;
    own.size = 0;
    buffer_append(&own, chunk->text.data + whole, chunk->text.size - whole);
    chunk->text.size = whole;
    end_with_zero(&chunk->text);
    *next = (text_chunk){own, chunk->index + 1,
                         chunk->first_line + scan_count(buffer_slice(&chunk->text), newline_of(file)), in_array};
    if (file->is_read) {
        byte_input_close(file->input);
        file->input = NULL;
        buffer_free(&next->text);
    }
    return status == SERAC_OK ? buffer_check(&own, error) : status;
}

static serac_status keep_chunk(text_file *file, const text_chunk *chunk, serac_error *error)
{
    buffer packed = {0};
    kept_chunk kept = {{{.size = chunk->text.size}, chunk->index, chunk->first_line, chunk->in_array}};
    serac_status status =
        codec_compress(&(codec_state){0}, CODEC_LZ4, CODEC_DEFAULT_LEVEL, buffer_slice(&chunk->text), &packed, error);
    if (status == SERAC_OK)
        status = spill_write(file->spill, buffer_slice(&packed), &kept.offset, error);
    kept.size = packed.size;
    buffer_free(&packed);
    pthread_mutex_lock(&file->kept_lock);
    while (status == SERAC_OK && file->kept.count <= chunk->index)
        status = list_push(NULL, &file->kept, (kept_chunk){0}) ? SERAC_OK : fail_no_memory(error);
    if (status == SERAC_OK)
        file->kept.items[chunk->index] = kept;
    pthread_mutex_unlock(&file->kept_lock);
    return status;
}

static serac_status replay_chunk(text_file *file, size_t index, text_chunk *chunk, serac_error *error)
{
    if (index >= file->kept.count)
        return SERAC_OK;
    const kept_chunk *kept = &file->kept.items[index];
    size_t size = kept->chunk.text.size;
    *chunk = (text_chunk){chunk->text, index, kept->chunk.first_line, kept->chunk.in_array};
    TRY_ALLOC(buffer_reserve(&chunk->text, size + kept->size), error);
    uint8_t *packed = chunk->text.data + size;
    TRY(spill_read(file->spill, kept->offset, kept->size, packed, error));
    TRY(codec_decompress(&(codec_state){0}, CODEC_LZ4, slice_of(packed, kept->size), chunk->text.data, size,
                         &chunk->text.size, error));
    end_with_zero(&chunk->text);
    return SERAC_OK;
}

serac_status text_file_next(text_file *file, text_chunk *chunk, serac_error *error)
{
    chunk->text.size = chunk->first_line = 0;
    pthread_mutex_lock(&file->lock);
    size_t index = chunk->index = file->next.index;
    serac_status status = file->failure;
    if (file->is_replayed)
        file->next.index++;
    else if (status == SERAC_OK)
        status = cut_chunk(file, chunk, error);
    bool keeps = file->is_pipe && !file->is_replayed && chunk->first_line > 0;
    if (status == SERAC_OK && keeps && !file->spill)
        status = spill_create(io_context(file->io), &file->spill, error);
    bool had_failed = file->failure != SERAC_OK;
    file->failure = status;
    pthread_mutex_unlock(&file->lock);
    if (had_failed)
        return SERAC_OK;
    if (status == SERAC_OK && keeps)
        status = keep_chunk(file, chunk, error);
    if (status == SERAC_OK && file->is_replayed)
        status = replay_chunk(file, index, chunk, error);
    return error_prefix(error, status, "%s", file->name);
}

serac_status text_file_sample(text_file *file, text_chunk *chunk, serac_error *error)
{
    size_t whole;
    bool in_array;
    serac_status status = open_file(file, error);
    if (status == SERAC_OK)
        status = read_records(file, 1, &whole, &in_array, error);
    TRY(error_prefix(error, status, "%s", file->name));
    *chunk = (text_chunk){chunk->text, .first_line = file->first_line};
    buffer_append(&chunk->text, file->next.text.data, whole);
    TRY(buffer_check(&chunk->text, error));
    end_with_zero(&chunk->text);
    return SERAC_OK;
}

void text_file_rewind(text_file *file)
{
    file->next = (text_chunk){0};
    file->is_read = false;
    file->is_replayed = file->is_pipe;
}

void text_file_free(text_file *file)
{
    byte_input_close(file->input);
    buffer_free(&file->next.text);
    spill_close(file->spill);
    memory_free(file->kept.items);
    arena_free(&file->arena);
    pthread_mutex_destroy(&file->lock);
    pthread_mutex_destroy(&file->kept_lock);
}
