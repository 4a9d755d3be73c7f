#include "io/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/descriptor.h"

#define NAME_TEMPLATE "/serac-spill-XXXXXX"

struct spill_file {
    int descriptor;
    atomic_int_fast64_t size;
    char name[]; /* for errors */
};

serac_status spill_create(serac_context *context, spill_file **file, serac_error *error)
{
    const char *directory = context_temp_directory(context);
    size_t name_size = strlen(directory) + sizeof NAME_TEMPLATE;
    spill_file *made = memory_zeroed(1, sizeof *made + name_size);
    TRY_ALLOC(made, error);
    snprintf(made->name, name_size, "%s" NAME_TEMPLATE, directory);
    made->descriptor = mkostemp(made->name, O_CLOEXEC);
    if (made->descriptor < 0) {
        serac_status status = fail_errno(error, errno, "cannot create a scratch file in %s", directory);
        memory_free(made);
        return status;
    }
    unlink(made->name);
    *file = made;
    return SERAC_OK;
}

serac_status spill_append(spill_file *file, slice bytes, int64_t *offset, serac_error *error)
{
    *offset = atomic_fetch_add(&file->size, (int64_t)bytes.size);
    return descriptor_write(file->descriptor, file->name, *offset, bytes, error);
}

serac_status spill_read(spill_file *file, int64_t offset, size_t size, void *into, serac_error *error)
{
    return descriptor_read(file->descriptor, file->name, offset, size, into, error);
}

void spill_close(spill_file *file)
{
    if (!file)
        return;
    close(file->descriptor);
    memory_free(file);
}
