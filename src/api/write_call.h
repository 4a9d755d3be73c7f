/* The arguments that the public functions which change rows have in common. */
#ifndef SERAC_API_WRITE_CALL_H
#define SERAC_API_WRITE_CALL_H

#include "serac/write.h"
#include "table/write/write.h"

/* A public call's arguments, as the internal functions take them. */
typedef struct write_call {
    arena arena;
    batch_stream *rows;
    write_target target;
    const expression *filter;
} write_call;

/* `call` starts zeroed. `filter` and `given` may be NULL. */
serac_status write_call_begin(write_call *call, const serac_table *table, const char *filter,
                              const serac_write_options *given, serac_error *error);
/* Frees the call, even one that failed to begin, and gives `status`. */
serac_status write_call_end(write_call *call, serac_status status);

#endif
