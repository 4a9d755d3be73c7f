#include "sql/functions/documents/xml_tree.h"

#include <expat.h>

#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"

typedef struct tree_builder {
    arena *arena;
    XML_Parser parser;
    LIST(xml_part) parts;
    size_t open; /* the element that is being read */
    int depth;
    buffer text; /* that no node holds yet */
    bool is_complete;
    serac_status status;
} tree_builder;

static void stop(tree_builder *tree, serac_status status)
{
    tree->status = status;
    XML_StopParser(tree->parser, XML_FALSE);
}

static void add_part(tree_builder *tree, xml_kind kind, const char *name, slice text)
{
    xml_part part = {kind, 1, (uint32_t)(tree->parts.count - tree->open), arena_strdup(tree->arena, name),
                     slice_of(arena_string(tree->arena, text), text.size)};
    if (!part.name || !part.text.data || tree->text.failed || !list_push(tree->arena, &tree->parts, part))
        stop(tree, SERAC_NO_MEMORY);
}

static void end_text(tree_builder *tree)
{
    if (tree->text.size || tree->text.failed)
        add_part(tree, XML_TEXT, "", buffer_slice(&tree->text));
    tree->text.size = 0;
}

static void on_start(void *argument, const char *name, const char **attributes)
{
    tree_builder *tree = argument;
    end_text(tree);
    add_part(tree, XML_ELEMENT, name, slice_from_string(""));
    tree->open = tree->parts.count - 1;
    for (; *attributes; attributes += 2) {
        if (!text_equal(*attributes, "xmlns") && !text_starts_with(*attributes, "xmlns:"))
            add_part(tree, XML_ATTRIBUTE, attributes[0], slice_from_string(attributes[1]));
    }
    if (++tree->depth > LIMIT_NESTING)
        stop(tree, SERAC_LIMIT);
}

static void on_end(void *argument, const char *name)
{
    (void)name;
    tree_builder *tree = argument;
    end_text(tree);
    if (tree->status != SERAC_OK)
        return;
    xml_part *element = &tree->parts.items[tree->open];
    element->span = (uint32_t)(tree->parts.count - tree->open);
    tree->open -= element->up;
    tree->is_complete = --tree->depth == 0;
}

static void on_text(void *argument, const char *text, int size)
{
    buffer_append(&((tree_builder *)argument)->text, text, (size_t)size);
}

static void on_comment(void *argument, const char *text)
{
    end_text(argument);
    add_part(argument, XML_COMMENT, "", slice_from_string(text));
}

static void on_instruction(void *argument, const char *target, const char *text)
{
    end_text(argument);
    add_part(argument, XML_INSTRUCTION, target, slice_from_string(text));
}

static serac_status parse(tree_builder *tree, slice text, bool ignores_rest, serac_error *error)
{
    XML_SetUserData(tree->parser, tree);
    XML_SetElementHandler(tree->parser, on_start, on_end);
    XML_SetCharacterDataHandler(tree->parser, on_text);
    XML_SetCommentHandler(tree->parser, on_comment);
    XML_SetProcessingInstructionHandler(tree->parser, on_instruction);
    bool is_valid = XML_Parse(tree->parser, (const char *)text.data, (int)text.size, XML_TRUE) == XML_STATUS_OK;
    enum XML_Error code = XML_GetErrorCode(tree->parser);
    if (tree->status == SERAC_LIMIT)
        return fail(error, SERAC_LIMIT, "the XML is nested deeper than the limit of %d", LIMIT_NESTING);
    if (tree->status != SERAC_OK || code == XML_ERROR_NO_MEMORY)
        return fail_no_memory(error);
    if (!is_valid && !(ignores_rest && tree->is_complete))
        return fail(error, SERAC_INVALID, "invalid XML at byte %ld: %s",
                    (long)XML_GetCurrentByteIndex(tree->parser) + 1, XML_ErrorString(code));
    tree->parts.items[0].span = (uint32_t)tree->parts.count;
    return SERAC_OK;
}

serac_status xml_read_tree(arena *arena, slice text, bool ignores_rest, const xml_part **document, serac_error *error)
{
    tree_builder tree = {arena};
    TRY_ALLOC(list_push(arena, &tree.parts, (xml_part){XML_DOCUMENT, .name = ""}), error);
    TRY_ALLOC(tree.parser = XML_ParserCreate("UTF-8"), error);
    serac_status status = parse(&tree, text, ignores_rest, error);
    XML_ParserFree(tree.parser);
    buffer_free(&tree.text);
    *document = tree.parts.items;
    return status;
}
