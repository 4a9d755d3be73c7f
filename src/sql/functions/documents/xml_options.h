/* The options of from_xml, to_xml and schema_of_xml. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_XML_OPTIONS_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_XML_OPTIONS_H

#include "sql/functions/documents/document.h"

typedef struct xml_options {
    document_options common;
    slice attribute_prefix; /* starts the name of a field that is an attribute */
    slice value_tag;        /* names the field that is an element's own text */
    slice null_text;        /* has no data by default */
    slice indent;
    bool trims;
    bool excludes_attributes;
} xml_options;

/* Makes them the call's state. */
serac_status xml_options_read(sql_builder *in, sql_expr *call, size_t position, bool for_parsing, serac_error *error);

#endif
