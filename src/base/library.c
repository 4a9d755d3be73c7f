#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

serac_status library_load(const library_spec *library, void *functions, serac_error *error)
{
    /* Never closed: these libraries start threads and register exit handlers. */
    void *handle = dlopen(library->file_name, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return fail(error, SERAC_UNSUPPORTED, "%s needs %s; install %s (%s)", library->feature, library->file_name,
                    library->install, dlerror());

    char *member = functions;
    for (const char *name = library->symbols; *name; name += strlen(name) + 1) {
        void *address = dlsym(handle, name);
        if (!address)
            return fail(error, SERAC_UNSUPPORTED, "%s needs %s(), which this %s lacks; install %s", library->feature,
                        name, library->file_name, library->install);
        memcpy(member, &address, sizeof address);
        member += sizeof address;
    }
    return SERAC_OK;
}
