#include "text/convert/column.h"

#include "base/text.h"

static void set_name(text_column *column, const char *name)
{
    column->name = name;
    column->name_size = strlen(name);
    column->name_start = 0;
    memcpy(&column->name_start, name, MIN(column->name_size, sizeof column->name_start));
}

static text_column *new_column(arena *arena, const text_column *parent, const char *name)
{
    text_column *column = name ? arena_new(arena, text_column, 1) : NULL;
    if (!column)
        return NULL;
    set_name(column, name);
    column->path = parent && parent->path[0] ? arena_printf(arena, "%s.%s", parent->path, name) : name;
    return column->path ? column : NULL;
}

/* ---- Members by name. */

static size_t first_slot(const text_column *parent, slice name)
{
    uint64_t hash = name.size;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ (name.data[i] | ' ')) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(hash >> 32) & (parent->slot_count - 1);
}

static void index_member(text_column *parent, const text_column *member)
{
    size_t slot = first_slot(parent, slice_of(member->name, member->name_size));
    while (parent->slots[slot])
        slot = (slot + 1) & (parent->slot_count - 1);
    parent->slots[slot] = (uint32_t)member->position + 1;
}

static text_column *attach(arena *arena, text_column *parent, text_column *member)
{
    if (!member || !list_push(arena, &parent->members, member))
        return NULL;
    member->position = parent->members.count - 1;
    size_t first_unindexed = member->position;
    if (parent->members.count * 2 > parent->slot_count) {
        size_t slot_count = MAX(parent->slot_count * 2, 16);
        uint32_t *slots = arena_new(arena, uint32_t, slot_count);
        if (!slots)
            return NULL;
        parent->slots = slots;
        parent->slot_count = slot_count;
        first_unindexed = 0;
    }
    for (size_t i = first_unindexed; i < parent->members.count; i++)
        index_member(parent, parent->members.items[i]);
    return member;
}

text_column *text_column_find(const text_column *parent, slice name)
{
    text_column *found = NULL;
    if (parent->slot_count == 0)
        return NULL;
    for (size_t slot = first_slot(parent, name); parent->slots[slot]; slot = (slot + 1) & (parent->slot_count - 1)) {
        text_column *member = parent->members.items[parent->slots[slot] - 1];
        if (slice_equal(name, slice_of(member->name, member->name_size)))
            return member;
        if (!found && text_is_word(name, member->name))
            found = member;
    }
    return found;
}

/* ---- Making trees. */

text_column *text_column_new_stored(arena *arena, const text_column *parent, const field *stored)
{
    const data_type *type = stored->type;
    text_column *column = new_column(arena, parent, stored->name);
    if (!column)
        return NULL;
    column->stored = stored;
    column->type = type;
    for (size_t i = 0; i < type->field_count; i++) {
        text_column *child = text_column_new_stored(arena, column, &type->fields[i]);
        if (!child || (type->kind == TYPE_STRUCT && !attach(arena, column, child)))
            return NULL;
        if (type->kind != TYPE_STRUCT)
            *(i + 1 < type->field_count ? &column->key : &column->element) = child;
    }
    return column;
}

static text_column *new_root(arena *arena)
{
    static const data_type no_columns = {TYPE_STRUCT};
    text_column *root = new_column(arena, NULL, "");
    if (root)
        root->type = &no_columns;
    return root;
}

text_column *text_column_new_root(arena *arena, const data_type *table, const data_type *chosen)
{
    if (!table)
        return new_root(arena);
    field *fields = arena_copy(arena, table->fields, table->field_count * sizeof *fields);
    for (size_t i = 0; fields && chosen && i < chosen->field_count; i++) {
        ptrdiff_t position = type_find_name(table, chosen->fields[i].name);
        if (position >= 0 && !type_equal(fields[position].type, chosen->fields[i].type))
            fields[position] = (field){FIELD_NO_ID, fields[position].name, chosen->fields[i].type};
    }
    const data_type *type = fields ? type_nested(arena, TYPE_STRUCT, fields, table->field_count) : NULL;
    const field *row = type ? arena_copy(arena, &(field){FIELD_NO_ID, "", type}, sizeof(field)) : NULL;
    return row ? text_column_new_stored(arena, NULL, row) : NULL;
}

text_column *text_column_add_member(arena *arena, text_column *parent, slice name, const field *stored,
                                    text_place place)
{
    const char *own_name = arena_string(arena, name);
    text_column *member = stored ? text_column_new_stored(arena, parent, stored) : new_column(arena, parent, own_name);
    if (!member || !own_name)
        return NULL;
    set_name(member, own_name);
    member->type = NULL;
    member->first_seen = place;
    return attach(arena, parent, member);
}

text_column *text_column_element(arena *arena, text_column *list)
{
    if (!list->element)
        list->element = new_column(arena, list, "element");
    return list->element;
}

text_column *text_column_copy(arena *arena, const text_column *column)
{
    text_column *copy = arena_new(arena, text_column, 1);
    if (!copy)
        return NULL;
    *copy = (text_column){column->name,   column->name_size, column->name_start, column->path,
                          column->stored, column->type,      column->style,      .first_seen = column->first_seen};
    for (size_t i = 0; i < column->members.count; i++) {
        if (!attach(arena, copy, text_column_copy(arena, column->members.items[i])))
            return NULL;
    }
    bool is_whole = (!column->key || (copy->key = text_column_copy(arena, column->key))) &&
                    (!column->element || (copy->element = text_column_copy(arena, column->element)));
    return is_whole ? copy : NULL;
}

/* ---- Merging. */

static bool merge_noted(arena *arena, noted_cell *into, const noted_cell *from)
{
    if (!from->text || (into->text && !text_place_is_before(from->place, into->place)))
        return true;
    *into = (noted_cell){from->place, arena_strdup(arena, from->text)};
    return into->text != NULL;
}

static bool merge_profile(arena *arena, column_profile *into, const column_profile *from)
{
    for (size_t i = 0; i < CLASS_COUNT; i++)
        into->counts[i] += from->counts[i];
    for (size_t i = 0; i < COUNT_OF(into->only_style); i++)
        into->only_style[i] += from->only_style[i];
    into->traits |= from->traits;
    into->whole_digits = MAX(into->whole_digits, from->whole_digits);
    into->scale = MAX(into->scale, from->scale);
    into->has_json |= from->has_json;
    into->overflowed |= from->overflowed;
    return merge_noted(arena, &into->first_word, &from->first_word) &&
           merge_noted(arena, &into->first_ambiguous, &from->first_ambiguous);
}

/* Makes `member` the first of its parent's that came at `place` or later, as one thread alone would have had it. */
static void move_to_place(text_column *parent, text_column *member, text_place place)
{
    text_column **members = parent->members.items;
    size_t at = member->position;
    member->first_seen = place;
    for (; at > 0 && !members[at - 1]->type && text_place_is_before(place, members[at - 1]->first_seen); at--) {
        members[at] = members[at - 1];
        members[at]->position = at;
    }
    members[at] = member;
    member->position = at;
}

bool text_column_merge(arena *arena, text_column *into, const text_column *from)
{
    LIST(text_column *) own = {0};
    for (size_t i = 0; i < from->members.count; i++) {
        const text_column *theirs = from->members.items[i];
        slice name = slice_from_string(theirs->name);
        text_column *member = text_column_find(into, name);
        bool is_earlier = member && !member->type && text_place_is_before(theirs->first_seen, member->first_seen);
        const char *spelling = is_earlier ? arena_strdup(arena, theirs->name) : NULL;
        if (spelling)
            set_name(member, spelling);
        if (!member)
            member = text_column_add_member(arena, into, name, theirs->stored, theirs->first_seen);
        if (!member || (is_earlier && !spelling) || !list_push(arena, &own, member) ||
            !text_column_merge(arena, member, theirs))
            return false;
    }
    for (size_t i = 0; i < own.count; i++) {
        text_place place = from->members.items[i]->first_seen;
        if (!own.items[i]->type && !text_place_is_before(own.items[i]->first_seen, place))
            move_to_place(into, own.items[i], place);
    }
    if (into->slots)
        memset(into->slots, 0, into->slot_count * sizeof *into->slots);
    for (size_t i = 0; i < into->members.count; i++)
        index_member(into, into->members.items[i]);
    if (from->key && !text_column_merge(arena, into->key, from->key))
        return false;
    if (from->element && !(text_column_element(arena, into) && text_column_merge(arena, into->element, from->element)))
        return false;
    return merge_profile(arena, &into->profile, &from->profile);
}

void text_column_clear_profiles(text_column *column)
{
    if (!column)
        return;
    column->profile = (column_profile){.overflowed = column->profile.overflowed};
    for (size_t i = 0; i < column->members.count; i++)
        text_column_clear_profiles(column->members.items[i]);
    text_column_clear_profiles(column->key);
    text_column_clear_profiles(column->element);
}
