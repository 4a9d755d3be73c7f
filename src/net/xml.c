#include "net/xml.h"

#include <expat.h>
#include <limits.h>

#include "base/memory.h"

#define NAMESPACE_SEPARATOR " "

typedef struct tree_builder {
    XML_Parser parser;
    arena *arena;
    xml_element *root;
    xml_element *last;
    size_t depth;
    buffer text; /* since the last opening tag */
    bool out_of_memory;
} tree_builder;

static void stop_without_memory(tree_builder *builder)
{
    builder->out_of_memory = true;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void open_element(void *argument, const char *name, const char **attributes)
{
    tree_builder *builder = argument;
    const char *separator = strrchr(name, *NAMESPACE_SEPARATOR);
    xml_element *element = arena_new(builder->arena, xml_element, 1);
    bool made = element && (element->name = arena_strdup(builder->arena, separator ? separator + 1 : name));
    for (; made && *attributes; attributes += 2) {
        property pair = {arena_strdup(builder->arena, attributes[0]), arena_strdup(builder->arena, attributes[1])};
        made = pair.key && pair.value && list_push(builder->arena, &element->attributes, pair);
    }
    if (!made) {
        stop_without_memory(builder);
        return;
    }
    element->text = "";
    element->depth = ++builder->depth;
    *(builder->last ? &builder->last->following : &builder->root) = element;
    builder->last = element;
    builder->text.size = 0;
}

static void add_text(void *argument, const char *text, int size)
{
    buffer_append(&((tree_builder *)argument)->text, text, (size_t)size);
}

static void close_element(void *argument, const char *name)
{
    (void)name;
    tree_builder *builder = argument;
    if (builder->out_of_memory || builder->depth-- != builder->last->depth)
        return;
    if (builder->text.failed || !(builder->last->text = arena_string(builder->arena, buffer_slice(&builder->text))))
        stop_without_memory(builder);
}

/* No store sends one, and its entities could make a short request very long. */
static void refuse_document_type(void *argument, const char *name, const char *system, const char *public, int subset)
{
    (void)name, (void)system, (void)public, (void)subset;
    XML_StopParser(((tree_builder *)argument)->parser, XML_FALSE);
}

serac_status xml_parse(arena *arena, slice bytes, const xml_element **root, serac_error *error)
{
    *root = NULL;
    /* S3 sends white space while it completes an upload, and XML allows none before the declaration. */
    while (bytes.size > 0 && bytes.data[0] <= ' ')
        bytes = slice_of(bytes.data + 1, bytes.size - 1);
    if (bytes.size == 0 || bytes.size > INT_MAX)
        return SERAC_OK;

    static const XML_Memory_Handling_Suite allocator = {memory_alloc, memory_resize, memory_free};
    tree_builder builder = {XML_ParserCreate_MM(NULL, &allocator, NAMESPACE_SEPARATOR), arena};
    TRY_ALLOC(builder.parser, error);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, open_element, close_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, refuse_document_type);
    if (XML_Parse(builder.parser, (const char *)bytes.data, (int)bytes.size, XML_TRUE) == XML_STATUS_OK)
        *root = builder.root;
    bool out_of_memory = builder.out_of_memory || XML_GetErrorCode(builder.parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(builder.parser);
    buffer_free(&builder.text);
    return out_of_memory ? fail_no_memory(error) : SERAC_OK;
}

bool xml_is(const xml_element *within, const char *name)
{
    return within && strcmp(within->name, name) == 0;
}

const xml_element *xml_find(const xml_element *within, const xml_element *previous, const char *name)
{
    if (!within)
        return NULL;
    for (const xml_element *at = (previous ? previous : within)->following; at && at->depth > within->depth;
         at = at->following) {
        if (xml_is(at, name))
            return at;
    }
    return NULL;
}

const char *xml_text(const xml_element *within, const char *name)
{
    const xml_element *found = xml_find(within, NULL, name);
    return found ? found->text : "";
}

void xml_append_element(buffer *out, const char *name, const char *text)
{
    static const char special[] = "&<>\"'\n\r";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#10;", "&#13;"};
    buffer_printf(out, "<%s>", name);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            buffer_append_string(out, entities[found - special]);
        else
            buffer_append_byte(out, (uint8_t)*text);
    }
    buffer_printf(out, "</%s>", name);
}
