/* Finds Spark's functions by name. */
#include "sql/functions/function.h"

#define FUNCTION_TABLE(table) extern const sql_function table[];
#include "sql/functions/tables.inc"
#undef FUNCTION_TABLE

#define FUNCTION_TABLE(table) table,
static const sql_function *const tables[] = {
#include "sql/functions/tables.inc"
    NULL,
};

static bool has_name(const char *names, const char *name, size_t length)
{
    for (const char *found = names; (found = strstr(found, name)); found++) {
        if ((found == names || found[-1] == ' ') && (found[length] == ' ' || found[length] == '\0'))
            return true;
    }
    return false;
}

const sql_function *sql_function_find(const char *name)
{
    size_t length = strlen(name);
    if (length == 0 || strchr(name, ' '))
        return NULL;
    for (const sql_function *const *table = tables; *table; table++) {
        for (const sql_function *function = *table; function->names; function++) {
            if (has_name(function->names, name, length))
                return function;
        }
    }
    return NULL;
}

bool sql_function_names(arena *arena, string_list *names)
{
    for (const sql_function *const *table = tables; *table; table++) {
        for (const sql_function *function = *table; function->names; function++) {
            for (const char *at = function->names; *at && !(function->flags & SQL_INTERNAL); at += strspn(at, " ")) {
                const char *name = arena_string(arena, slice_of(at, strcspn(at, " ")));
                if (!name || !list_push(arena, names, name))
                    return false;
                at += strlen(name);
            }
        }
    }
    return true;
}
