#include "io/descriptor.h"

#include <errno.h>
#include <unistd.h>

serac_status descriptor_read(int descriptor, const char *name, int64_t offset, size_t size, void *into,
                             serac_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (uint8_t *)into + done, size - done, offset + (int64_t)done);
        if (count == 0)
            return fail(error, SERAC_CORRUPT, "%s: %zu bytes at offset %" PRId64 " run past the end of the file", name,
                        size, offset);
        if (count < 0 && errno != EINTR)
            return fail_errno(error, errno, "cannot read %s", name);
        done += count < 0 ? 0 : (size_t)count;
    }
    return SERAC_OK;
}

serac_status descriptor_write(int descriptor, const char *name, int64_t offset, slice bytes, serac_error *error)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = pwrite(descriptor, bytes.data + done, bytes.size - done, offset + (int64_t)done);
        if (count < 0 && errno != EINTR)
            return fail_errno(error, errno, "cannot write %s", name);
        done += count < 0 ? 0 : (size_t)count;
    }
    return SERAC_OK;
}
