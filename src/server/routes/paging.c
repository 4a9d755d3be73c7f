#include "server/routes/paging.h"

#include "base/base64.h"
#include "base/text.h"

#define DEFAULT_PAGE_SIZE 1000

serac_status page_begin(exchange *call, page *current, serac_error *error)
{
    const char *token = properties_get(&call->query, "pageToken", NULL);
    int64_t size;
    TRY(properties_get_integer(&call->query, "pageSize", DEFAULT_PAGE_SIZE, &size, error));
    if (size < 1)
        return fail(error, SERAC_INVALID, "pageSize must be 1 or more");
    /* A client that sends no token may not know of pages, and gets everything. */
    *current = (page){.size = token ? (size_t)size : SIZE_MAX};
    if (!token || !*token)
        return SERAC_OK;
    buffer after = {0};
    bool valid = base64_decode(&after, slice_from_string(token));
    TRY_ALLOC(current->after = buffer_finish(&after, &call->arena), error);
    return valid ? SERAC_OK : fail(error, SERAC_INVALID, "the pageToken is not one that this server gave");
}

bool page_takes(page *current, const char *key)
{
    if (current->after && strcmp(key, current->after) <= 0)
        return false;
    current->has_more = current->count == current->size;
    if (!current->has_more) {
        current->count++;
        current->last = key;
    }
    return !current->has_more;
}

serac_status page_end(exchange *call, const page *current, const char *member, json_t *items, serac_error *error)
{
    buffer token = {0};
    if (current->has_more)
        base64_append_url(&token, slice_from_string(current->last));
    json_t *reply = json_object();
    json_put(&reply, member, items);
    json_put(&reply, "next-page-token", current->has_more ? json_string(buffer_string(&token)) : json_null());
    buffer_free(&token);
    return reply_json(call, reply, error);
}
