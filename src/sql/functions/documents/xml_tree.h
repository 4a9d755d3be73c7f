/* An XML document as its nodes in document order, with attributes, comments and mixed content, as XPath needs it. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_XML_TREE_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_XML_TREE_H

#include "base/buffer.h"

typedef enum xml_kind {
    XML_DOCUMENT,
    XML_ELEMENT,
    XML_ATTRIBUTE,
    XML_TEXT,
    XML_COMMENT,
    XML_INSTRUCTION,
} xml_kind;

/* An element is followed by its attributes and then by its content. */
typedef struct xml_part {
    xml_kind kind;
    uint32_t span;    /* nodes that it takes, with its own */
    uint32_t up;      /* how far before it its parent is */
    const char *name; /* with its prefix; empty for the kinds that have none */
    slice text;
} xml_part;

/* Malformed XML is SERAC_INVALID. External entities are never read. `ignores_rest` allows anything after the
 * root element. Declarations of namespaces are left out. */
serac_status xml_read_tree(arena *arena, slice text, bool ignores_rest, const xml_part **document, serac_error *error);

/* Visits attributes too. */
#define FOR_EACH_PART(part, parent)                                                                                    \
    for (const xml_part *part = (parent) + 1; part < (parent) + (parent)->span; part += part->span)

#endif
