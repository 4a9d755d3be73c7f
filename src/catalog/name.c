#include "catalog/name.h"

#include <stdio.h>

#include "base/text.h"

/* Reads one part, and leaves `*text` on the dot or the end that follows it. False when it is malformed. */
static bool read_part(const char **text, buffer *part)
{
    const char *at = *text;
    if (*at != '`' && *at != '"') {
        buffer_append(part, at, strcspn(at, "."));
        *text += strcspn(at, ".");
        return *text != at;
    }
    char quote = *at++;
    for (; *at != quote || at[1] == quote; at += *at == quote ? 2 : 1) {
        if (!*at)
            return false;
        buffer_append_byte(part, (uint8_t)*at);
    }
    bool empty = at == *text + 1;
    *text = at + 1;
    return !empty && (**text == '.' || !**text);
}

serac_status namespace_name_parse(arena *arena, const char *text, namespace_name *space, serac_error *error)
{
    string_list levels = {0};
    const char *at = text;
    do {
        buffer part = {0};
        bool well_formed = read_part(&at, &part);
        const char *level = buffer_finish(&part, arena);
        if (!well_formed)
            return fail(error, SERAC_INVALID, "'%s' is not a name: a part is empty or its quotes do not match", text);
        TRY_ALLOC(level && list_push(arena, &levels, level), error);
    } while (*at++);
    *space = (namespace_name){levels.items, levels.count};
    return SERAC_OK;
}

serac_status table_name_parse(arena *arena, const char *text, table_name *name, serac_error *error)
{
    namespace_name parts;
    TRY(namespace_name_parse(arena, text, &parts, error));
    *name = table_name_of(parts.levels, parts.count);
    return SERAC_OK;
}

table_name table_name_of(const char *const *parts, size_t count)
{
    static const char *const default_levels[] = {DEFAULT_NAMESPACE};
    if (count == 1)
        return (table_name){{default_levels, 1}, parts[0]};
    return (table_name){{parts, count - 1}, parts[count - 1]};
}

bool namespace_name_copy(arena *arena, namespace_name from, namespace_name *to)
{
    const char **levels = arena_new(arena, const char *, from.count);
    for (size_t i = 0; levels && i < from.count; i++) {
        if (!(levels[i] = arena_strdup(arena, from.levels[i])))
            return false;
    }
    *to = (namespace_name){levels, from.count};
    return levels;
}

bool table_name_copy(arena *arena, table_name from, table_name *to)
{
    return namespace_name_copy(arena, from.space, &to->space) && (to->name = arena_strdup(arena, from.name));
}

int namespace_name_compare(namespace_name a, namespace_name b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        int order = strcmp(a.levels[i], b.levels[i]);
        if (order)
            return order;
    }
    return (a.count > b.count) - (a.count < b.count);
}

bool table_name_equal(table_name a, table_name b)
{
    return strcmp(a.name, b.name) == 0 && namespace_name_compare(a.space, b.space) == 0;
}

static void append_part(buffer *out, const char *part)
{
    if (*part && !strpbrk(part, ".`\""))
        buffer_append_string(out, part);
    else
        text_append_quoted(out, slice_from_string(part), '`');
}

void namespace_name_append(buffer *out, namespace_name space)
{
    for (size_t i = 0; i < space.count; i++) {
        if (i)
            buffer_append_byte(out, '.');
        append_part(out, space.levels[i]);
    }
}

void table_name_append(buffer *out, table_name name)
{
    namespace_name_append(out, name.space);
    if (name.space.count)
        buffer_append_byte(out, '.');
    append_part(out, name.name);
}

static name_text finish_text(buffer *spelled)
{
    name_text result;
    const char *text = buffer_string(spelled);
    (void)snprintf(result.text, sizeof result.text, "%s", text ? text : "?");
    buffer_free(spelled);
    return result;
}

name_text namespace_name_text(namespace_name space)
{
    buffer spelled = {0};
    namespace_name_append(&spelled, space);
    return finish_text(&spelled);
}

name_text table_name_text(table_name name)
{
    buffer spelled = {0};
    table_name_append(&spelled, name);
    return finish_text(&spelled);
}

char *namespace_name_join(arena *arena, namespace_name space, const char *separator)
{
    buffer joined = {0};
    for (size_t i = 0; i < space.count; i++)
        buffer_printf(&joined, "%s%s", i ? separator : "", space.levels[i]);
    return buffer_finish(&joined, arena);
}

bool namespace_name_split(arena *arena, const char *joined, char separator, namespace_name *space)
{
    string_list levels = {0};
    for (const char *at = *joined ? joined : NULL; at;) {
        const char *end = strchr(at, separator);
        const char *level = arena_string(arena, slice_of(at, end ? (size_t)(end - at) : strlen(at)));
        if (!level || !list_push(arena, &levels, level))
            return false;
        at = end ? end + 1 : NULL;
    }
    *space = (namespace_name){levels.items, levels.count};
    return true;
}
