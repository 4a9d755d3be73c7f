#include "io/remote/s3_tags.h"

#include "base/pool.h"
#include "base/text.h"
#include "net/url.h"

#define WRITE_TAGS "s3.write.tags."
#define DELETE_TAGS "s3.delete.tags."

static serac_status add_configured_tags(arena *arena, const object_store *store, const char *prefix, properties *tags,
                                        serac_error *error)
{
    const properties *settings = io_settings(store->io);
    for (size_t i = 0; i < settings->count; i++) {
        const property *setting = &settings->items[i];
        if (text_starts_with(setting->key, prefix))
            TRY_ALLOC(properties_set(arena, tags, setting->key + strlen(prefix), setting->value), error);
    }
    return SERAC_OK;
}

serac_status s3_add_write_tags(object_call *call, serac_error *error)
{
    static const char *const unsupported[] = {"s3.write.table-tag-enabled", "s3.write.namespace-tag-enabled"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (object_setting_is_on(call, unsupported[i], false))
            return fail(error, SERAC_UNSUPPORTED, "%s is not supported: name the tags with " WRITE_TAGS "KEY",
                        unsupported[i]);
    }
    properties tags = {0};
    TRY(add_configured_tags(&call->http.arena, call->store, WRITE_TAGS, &tags, error));
    if (tags.count == 0)
        return SERAC_OK;
    const char *text;
    TRY_ALLOC(text = url_encode_form(&call->http.arena, tags.items, tags.count), error);
    return object_header(call, "x-amz-tagging", text, error);
}

static serac_status read_tags(object_call *call, properties *tags, serac_error *error)
{
    TRY(s3_address_object(call, "GET", "tagging", "", error));
    TRY(object_send(call, error));
    const xml_element *reply;
    TRY(xml_parse(&call->http.arena, buffer_slice(&call->http.reply), &reply, error));
    const xml_element *set = xml_find(reply, NULL, "TagSet");
    for (const xml_element *tag = NULL; set && (tag = xml_find(set, tag, "Tag"));)
        TRY_ALLOC(properties_set(&call->http.arena, tags, xml_text(tag, "Key"), xml_text(tag, "Value")), error);
    return SERAC_OK;
}

static serac_status write_tags(object_call *call, const properties *tags, serac_error *error)
{
    buffer body = {0};
    buffer_append_string(&body, "<Tagging><TagSet>");
    for (size_t i = 0; i < tags->count; i++) {
        buffer_append_string(&body, "<Tag>");
        xml_append_element(&body, "Key", tags->items[i].key);
        xml_append_element(&body, "Value", tags->items[i].value);
        buffer_append_string(&body, "</Tag>");
    }
    buffer_append_string(&body, "</TagSet></Tagging>");
    TRY(s3_take_checked_xml(call, &body, error));
    TRY(s3_address_object(call, "PUT", "tagging", "", error));
    return object_send(call, error);
}

typedef struct tagging {
    object_store *store;
    const char *const *locations;
} tagging;

/* S3 replaces an object's tags as a whole. */
static serac_status tag_object(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    const tagging *job = argument;
    object_call reading;
    object_call writing = {0};
    properties tags = {0};
    serac_status status = object_call_init(job->store, job->locations[index], &reading, error);
    if (status == SERAC_OK)
        status = read_tags(&reading, &tags, error);
    if (status == SERAC_OK)
        status = add_configured_tags(&reading.http.arena, job->store, DELETE_TAGS, &tags, error);
    if (status == SERAC_OK)
        status = object_call_init(job->store, job->locations[index], &writing, error);
    if (status == SERAC_OK)
        status = write_tags(&writing, &tags, error);
    object_call_free(&writing);
    object_call_free(&reading);
    return status == SERAC_NOT_FOUND ? SERAC_OK : error_prefix(error, status, "cannot apply " DELETE_TAGS "*");
}

serac_status s3_tag_as_deleted(object_store *store, const char *const *locations, size_t count, serac_error *error)
{
    arena scratch = {0};
    properties tags = {0};
    serac_status status = add_configured_tags(&scratch, store, DELETE_TAGS, &tags, error);
    arena_free(&scratch);
    if (status != SERAC_OK || tags.count == 0)
        return status;
    return pool_for_waiting(store->options.context, count, tag_object, &(tagging){store, locations}, error);
}
