/* The names of namespaces, tables and views. Names are case-sensitive, and any text may be a part. */
#ifndef SERAC_CATALOG_NAME_H
#define SERAC_CATALOG_NAME_H

#include "base/buffer.h"
#include "base/list.h"

#define DEFAULT_NAMESPACE "default"

/* No levels means the top of the catalog. */
typedef struct namespace_name {
    const char *const *levels;
    size_t count;
} namespace_name;

/* The name of a table or a view. */
typedef struct table_name {
    namespace_name space;
    const char *name;
} table_name;

typedef LIST(namespace_name) namespace_list;

/* Splits `a.b."c.d"` into parts. Backticks or double quotes quote a part, and are escaped inside it by doubling. */
serac_status namespace_name_parse(arena *arena, const char *text, namespace_name *space, serac_error *error);
serac_status table_name_parse(arena *arena, const char *text, table_name *name, serac_error *error);
/* Borrows one or more `parts`. A name of one part lies in DEFAULT_NAMESPACE. */
table_name table_name_of(const char *const *parts, size_t count);

/* Deep copies; false when memory ran out. */
bool namespace_name_copy(arena *arena, namespace_name from, namespace_name *to);
bool table_name_copy(arena *arena, table_name from, table_name *to);

int namespace_name_compare(namespace_name a, namespace_name b);
bool table_name_equal(table_name a, table_name b);

/* Appends a name, quoted so that the parsers above read it back. */
void namespace_name_append(buffer *out, namespace_name space);
void table_name_append(buffer *out, table_name name);

/* The same spelling for messages, cut short if need be: fail(error, ..., "no table %s", table_name_text(name).text). */
typedef struct name_text {
    char text[512];
} name_text;

name_text namespace_name_text(namespace_name space);
name_text table_name_text(table_name name);

/* Joins the levels with `separator`, without quoting, or splits such a string. They fail only when memory runs out. */
char *namespace_name_join(arena *arena, namespace_name space, const char *separator);
bool namespace_name_split(arena *arena, const char *joined, char separator, namespace_name *space);

#endif
