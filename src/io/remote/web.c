/* Files on web servers, read-only. Here alone a location is a URL, and is sent as it is. */
#include "io/remote/object_store.h"

static void address(object_call *call, const char *method)
{
    call->http.request.method = method;
    call->http.request.url = call->location;
    call->http.follows_redirects = true;
}

static serac_status prepare_read(object_call *call, int64_t offset, size_t size, serac_error *error)
{
    address(call, "GET");
    return object_range_header(call, offset, size, error);
}

static serac_status stat_file(object_call *call, file_info *info, serac_error *error)
{
    address(call, "HEAD");
    return object_stat_by_head(call, info, error);
}

static serac_status create(file_io *io, void **store, serac_error *error)
{
    static const object_service service = {.prefix = "http.", .prepare_read = prepare_read, .stat = stat_file};
    return object_store_create(io, &service, store, error);
}

const store_type web_store = {.create = create, OBJECT_STORE_READING};
