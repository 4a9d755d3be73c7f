/* Limits that several layers share. A limit of one format or service is named beside its code. */
#ifndef SERAC_BASE_LIMITS_H
#define SERAC_BASE_LIMITS_H

/* Levels of a type, a value or a predicate. Recursion over any of them is bounded by this. */
#define LIMIT_NESTING 256

/* The most bytes in anything that must be held in memory whole: a page, a block, a footer, a metadata file, or a column
 * of a batch. */
#define LIMIT_BLOCK_BYTES 0x7fff0000

#endif
