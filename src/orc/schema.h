/* ORC's list of columns, and its mapping to and from types as the Iceberg spec gives it. */
#ifndef SERAC_ORC_SCHEMA_H
#define SERAC_ORC_SCHEMA_H

#include "arrow/data_type.h"
#include "base/list.h"
#include "orc/format.h"

/* A column's first child is the next column, and each other child starts at the `end` of the one before. */
typedef struct orc_column {
    orc_kind kind;
    const field *field;
    size_t end;      /* the column after this one's last descendant */
    size_t position; /* among the fields of its parent's type */
    bool repeated;   /* inside a list or a map */
} orc_column;

typedef LIST(orc_column) orc_column_list;

/* From the footer's Type messages. A union is refused by name. */
serac_status orc_schema_parse(arena *arena, const slice *types, size_t count, orc_column_list *columns,
                              serac_error *error);

/* The columns that store rows of `type`. Fields of the type unknown get none. */
serac_status orc_schema_plan(arena *arena, const data_type *type, orc_column_list *columns, serac_error *error);
/* Appends the footer's Type messages. */
void orc_schema_append(buffer *footer, const orc_column_list *columns);

#endif
