/* The XML of object stores' requests and replies, read by expat into a tree. Namespaces are ignored. */
#ifndef SERAC_NET_XML_H
#define SERAC_NET_XML_H

#include "base/buffer.h"
#include "base/properties.h"

typedef struct xml_element {
    const char *name;
    const char *text; /* "" in an element that holds others */
    properties attributes;
    size_t depth;
    struct xml_element *following; /* in the order of the opening tags */
} xml_element;

/* `*root` is NULL when the bytes are not well-formed XML, as a proxy's error page may not be, or declare a document
 * type. So this fails only when memory runs out. */
serac_status xml_parse(arena *arena, slice bytes, const xml_element **root, serac_error *error);

/* In these, `within` may be NULL, and then holds nothing. */

bool xml_is(const xml_element *within, const char *name);
/* The next element called `name` at any depth inside `within`, after `previous` unless that is NULL. */
const xml_element *xml_find(const xml_element *within, const xml_element *previous, const char *name);
/* The text of the first such element, or "" when there is none. */
const char *xml_text(const xml_element *within, const char *name);

/* Appends <name>text</name>. */
void xml_append_element(buffer *out, const char *name, const char *text);

#endif
