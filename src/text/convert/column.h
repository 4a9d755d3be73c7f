/* The columns of a load as a tree, whose root is the row. Each has the type that its cells are converted to, and a
 * profile of the cells that were seen. Every thread fills a copy of the tree, and the copies are merged afterwards. */
#ifndef SERAC_TEXT_CONVERT_COLUMN_H
#define SERAC_TEXT_CONVERT_COLUMN_H

#include "text/convert/spelling.h"
#include "text/options.h"

/* An object inside a record that shows more keys than this is a map. */
#define LIMIT_STRUCT_FIELDS 1000

/* Places compare in the order of the input. */
typedef struct text_place {
    const char *location;
    size_t file;   /* its number in the load */
    uint64_t line; /* from 1; 0 for no place */
} text_place;

/* A cell, kept for a message. */
typedef struct noted_cell {
    text_place place;
    const char *text;
} noted_cell;

/* Every member is a sum, a union, a minimum or a maximum, so the profile does not depend on which thread saw which
 * cell. */
typedef struct column_profile {
    uint64_t counts[CLASS_COUNT];
    uint64_t only_style[2]; /* cells that one style reads and the other does not */
    unsigned traits;
    int32_t whole_digits;
    int32_t scale;
    bool has_json;   /* a cell came from JSON */
    bool overflowed; /* a value needs more than the table's type holds */
    noted_cell first_word;
    noted_cell first_ambiguous;
} column_profile;

typedef struct text_column {
    const char *name;
    size_t name_size;
    uint64_t name_start;   /* its first 8 bytes, with zeros after a shorter one */
    const char *path;      /* dotted, for messages; empty for the root */
    const field *stored;   /* the table's or the user's, or NULL when the type is inferred */
    const data_type *type; /* NULL until it is decided. A struct's fields are the first of `members` */
    cell_style style;
    column_profile profile;

    LIST(struct text_column *) members; /* of a struct */
    uint32_t *slots;                    /* a hash table of positions in `members`, plus one */
    size_t slot_count;
    struct text_column *key;     /* of a map */
    struct text_column *element; /* of a list, or a map's value */
    text_place first_seen;
    size_t position; /* among its parent's members */
    cell *cells;     /* of the batch in hand, or NULL when it has none */
} text_column;

/* Each gives NULL when memory ran out. */

/* A root with the columns of `table`, which may be NULL. Those in `chosen`, which may be too, take its types. */
text_column *text_column_new_root(arena *arena, const data_type *table, const data_type *chosen);
/* A column for a field, with all below it. */
text_column *text_column_new_stored(arena *arena, const text_column *parent, const field *stored);
/* The types and styles, with empty profiles. Names and types are shared. */
text_column *text_column_copy(arena *arena, const text_column *column);
/* `stored` may be NULL. */
text_column *text_column_add_member(arena *arena, text_column *parent, slice name, const field *stored,
                                    text_place place);
/* The element of a list, which is made on first use. */
text_column *text_column_element(arena *arena, text_column *list);

/* The member with that name in any letter case, or NULL. An exact match is preferred. */
text_column *text_column_find(const text_column *parent, slice name);

/* Adds the profiles of a copy, and the columns that it found. False when memory ran out. */
bool text_column_merge(arena *arena, text_column *into, const text_column *from);
/* Forgets the cells that were seen, but not that a table's column had to be widened for them. */
void text_column_clear_profiles(text_column *column);

static inline bool text_place_is_before(text_place a, text_place b)
{
    return a.file != b.file ? a.file < b.file : a.line < b.line;
}

static inline void profile_add(column_profile *profile, spelling found)
{
    profile->counts[found.class]++;
    profile->traits |= found.traits;
    profile->only_style[0] += (found.traits & TRAIT_ONLY_FIRST_STYLE) != 0;
    profile->only_style[1] += (found.traits & TRAIT_ONLY_SECOND_STYLE) != 0;
    profile->whole_digits = MAX(profile->whole_digits, found.whole_digits);
    profile->scale = MAX(profile->scale, found.scale);
}

#endif
