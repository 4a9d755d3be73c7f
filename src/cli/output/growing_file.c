#include "cli/output/growing_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BLOCK_BYTES (64 << 10)

/* False, with errno set, when the file cannot be read. */
static bool find_last_row_end(int descriptor, bool has_quotes, int64_t *end)
{
    char block[BLOCK_BYTES];
    bool is_quoted = false;
    int64_t offset = 0;
    ssize_t count;
    *end = 0;
    while ((count = pread(descriptor, block, sizeof block, offset)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            is_quoted ^= has_quotes && block[i] == '"';
            if (block[i] == '\n' && !is_quoted)
                *end = offset + i + 1;
        }
        offset += count;
    }
    return count == 0;
}

serac_status growing_file_drop_torn_row(const char *path, bool has_quotes, int64_t *size, serac_error *error)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    bool done = descriptor >= 0 && find_last_row_end(descriptor, has_quotes, size) && ftruncate(descriptor, *size) == 0;
    serac_status status = done ? SERAC_OK : fail_errno(error, errno, "cannot continue %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}
