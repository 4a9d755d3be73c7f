/* As much XML as the replies of object stores need: elements found by name, and their text. */
#ifndef SERAC_NET_XML_H
#define SERAC_NET_XML_H

#include "base/buffer.h"

/* Finds the next element called `name`, at any depth, and moves `*rest` past it. It must not hold another such. */
bool xml_next(slice *rest, const char *name, slice *content);
/* The text of the first such element. It is "" when there is none, and NULL when memory ran out. */
const char *xml_text(arena *arena, slice document, const char *name);

/* Appends <name>text</name>. */
void xml_append_element(buffer *out, const char *name, const char *text);

#endif
