#include "net/xml.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/text.h"

static const struct {
    const char *entity;
    uint8_t byte;
} entities[] = {{"&amp;", '&'},   {"&lt;", '<'},   {"&gt;", '>'},  {"&quot;", '"'},
                {"&apos;", '\''}, {"&#10;", '\n'}, {"&#13;", '\r'}};

/* Moves to just after the next `text`. */
static bool skip_past(cursor *in, const char *text)
{
    const uint8_t *found = cursor_remaining(in) ? memmem(in->at, cursor_remaining(in), text, strlen(text)) : NULL;
    if (found)
        in->at = found + strlen(text);
    return found;
}

bool xml_next(slice *rest, const char *name, slice *content)
{
    char opening[64];
    char closing[64];
    (void)snprintf(opening, sizeof opening, "<%s", name);
    (void)snprintf(closing, sizeof closing, "</%s>", name);
    cursor in = cursor_of(*rest);
    do {
        if (!skip_past(&in, opening) || !cursor_remaining(&in))
            return false;
    } while (!strchr("> /\n", *in.at));
    if (!skip_past(&in, ">"))
        return false;
    *content = slice_of(in.at, 0);
    if (in.at[-2] != '/') {
        if (!skip_past(&in, closing))
            return false;
        content->size = (size_t)(in.at - content->data) - strlen(closing);
    }
    *rest = slice_of(in.at, cursor_remaining(&in));
    return true;
}

/* Appends the character that `text` starts with, and gives the rest. */
static const char *append_unescaped(buffer *out, const char *text)
{
    if (text[0] == '&' && text[1] == '#') {
        char *end;
        unsigned long code_point = text[2] == 'x' ? strtoul(text + 3, &end, 16) : strtoul(text + 2, &end, 10);
        if (*end == ';' && code_point > 0 && code_point <= 0x10ffff) {
            utf8_append(out, (uint32_t)code_point);
            return end + 1;
        }
    }
    for (size_t i = 0; *text == '&' && i < COUNT_OF(entities); i++) {
        if (strncmp(text, entities[i].entity, strlen(entities[i].entity)) == 0) {
            buffer_append_byte(out, entities[i].byte);
            return text + strlen(entities[i].entity);
        }
    }
    buffer_append_byte(out, (uint8_t)*text);
    return text + 1;
}

const char *xml_text(arena *arena, slice document, const char *name)
{
    slice content;
    if (!xml_next(&document, name, &content))
        return "";
    const char *text = arena_string(arena, content);
    if (!text || !strchr(text, '&'))
        return text;
    buffer out = {0};
    while (*text)
        text = append_unescaped(&out, text);
    return buffer_finish(&out, arena);
}

void xml_append_element(buffer *out, const char *name, const char *text)
{
    buffer_printf(out, "<%s>", name);
    for (; *text; text++) {
        size_t i = 0;
        while (i < COUNT_OF(entities) && entities[i].byte != (uint8_t)*text)
            i++;
        if (i < COUNT_OF(entities))
            buffer_append_string(out, entities[i].entity);
        else
            buffer_append_byte(out, (uint8_t)*text);
    }
    buffer_printf(out, "</%s>", name);
}
