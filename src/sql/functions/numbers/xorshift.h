/* Spark's generator of random numbers. With a seed, one thread draws what Spark draws for one partition. */
#ifndef SERAC_SQL_FUNCTIONS_NUMBERS_XORSHIFT_H
#define SERAC_SQL_FUNCTIONS_NUMBERS_XORSHIFT_H

#include "sql/functions/function.h"

typedef struct xorshift {
    uint64_t state;
    bool has_spare; /* normal numbers come in pairs */
    double spare;
} xorshift;

/* For a resolver: gives the call its seed, which is a constant, or NULL for a random one. */
serac_status xorshift_seed(sql_builder *in, sql_expr *call, const sql_expr *seed, serac_error *error);
/* For that call's kernel: the generator of this thread, or NULL when memory ran out. */
xorshift *xorshift_of(const sql_row *row);
/* Up to 32 bits. */
uint32_t xorshift_next(xorshift *random, int bits);

#endif
