/* A fuzzer's input as a file in memory, for parsers that read through src/io. */
#ifndef SERAC_TESTS_FUZZ_INPUT_FILE_H
#define SERAC_TESTS_FUZZ_INPUT_FILE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/io.h"

typedef struct fuzzed_file {
    file_io *io;
    char location[64];
    int descriptor; /* the caller closes it */
} fuzzed_file;

static fuzzed_file fuzzed_file_of(slice bytes)
{
    static serac_context *context;
    static file_io *io;
    if (!io && (serac_context_new(NULL, &context, NULL) != SERAC_OK || io_new(context, NULL, &io, NULL) != SERAC_OK))
        abort();
    fuzzed_file file = {.io = io, .descriptor = memfd_create("data", 0)};
    if (file.descriptor < 0 || write(file.descriptor, bytes.data, bytes.size) != (ssize_t)bytes.size)
        abort();
    snprintf(file.location, sizeof file.location, "/proc/self/fd/%d", file.descriptor);
    return file;
}

#endif
