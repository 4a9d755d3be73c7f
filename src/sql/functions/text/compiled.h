/* What a kernel makes of an argument that seldom changes, such as a pattern or a path. Each thread keeps the latest. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_COMPILED_H
#define SERAC_SQL_FUNCTIONS_TEXT_COMPILED_H

#include "sql/functions/function.h"

typedef struct sql_compiler {
    /* `text` lives as long as `arena`, which is freed with the result. */
    serac_status (*compile)(arena *arena, slice text, void **compiled, serac_error *error);
    /* Frees what lies outside the arena, even after a failure if `*compiled` was set. May be NULL. */
    void (*release)(void *compiled);
} sql_compiler;

/* The resolver of a function whose kernel calls sql_compile_argument(), or a step of that resolver. */
serac_status sql_keeps_compiled(sql_builder *in, sql_expr *call, serac_error *error);

/* `position` is the argument's. The result is valid until the next call for that position. */
serac_status sql_compile_argument(const sql_row *row, size_t position, slice text, const sql_compiler *compiler,
                                  void **compiled, serac_error *error);

#endif
