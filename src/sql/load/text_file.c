#include "sql/load/text_file.h"

#include "base/text.h"
#include "sql/local_files.h"

static const struct {
    const char *extension;
    bool is_json;
    char delimiter;
} text_formats[] = {
    {"csv"}, {"txt"},        {"tsv", false, '\t'}, {"tab", false, '\t'},
    {"psv"}, {"json", true}, {"jsonl", true},      {"ndjson", true},
};

/* DuckDB reads the first three. */
static const char *const compressions[][2] = {{"gz", "gzip"}, {"zst", "zstd"}, {"zstd", "zstd"}, {"bz2"},
                                              {"xz"},         {"zip"},         {"lz4"},          {"snappy"}};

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

bool text_file_recognize(const source_file *source, const text_options *options, text_file *file)
{
    *file = (text_file){source, .compression = "none", .keep_apostrophes = options->keep_apostrophes};
    slice name = slice_from_string(source->location);
    slice extension = cut_extension(&name);
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (text_is_word(extension, compressions[i][0])) {
            file->compression = compressions[i][1];
            extension = cut_extension(&name);
            break;
        }
    }
    if (options->format)
        extension = slice_from_string(options->format);
    for (size_t i = 0; i < COUNT_OF(text_formats); i++) {
        if (text_is_word(extension, text_formats[i].extension)) {
            file->is_json = text_formats[i].is_json;
            file->delimiter = text_formats[i].delimiter;
            return true;
        }
    }
    return false;
}

void text_file_append_call(buffer *out, const char *function, const text_file *file)
{
    buffer_printf(out, "%s(", function);
    sql_append_path(out, file->path);
    buffer_printf(out, ", compression = '%s', hive_partitioning = false", file->compression);
}
