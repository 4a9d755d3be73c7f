/* Theta sketches, which estimate a number of distinct values from the smallest of their hashes. They are hashed and
 * stored as Apache DataSketches does it, so other engines can read and merge them. */
#ifndef SERAC_PUFFIN_THETA_SKETCH_H
#define SERAC_PUFFIN_THETA_SKETCH_H

#include "base/buffer.h"

#define THETA_BLOB_TYPE "apache-datasketches-theta-v1"

/* Up to this many distinct values are counted exactly. Past it, the standard error is about 1.6%. */
#define THETA_NOMINAL_ENTRIES 4096

/* A zeroed struct is empty. */
typedef struct theta_sketch {
    uint64_t theta; /* hashes from this up are not kept; 0 while all are */
    size_t count;
    uint64_t hashes[2 * THETA_NOMINAL_ENTRIES]; /* in no order, and with repeats, until they are trimmed */
    uint64_t recent[THETA_NOMINAL_ENTRIES];     /* a cache that keeps most repeats out of `hashes` */
} theta_sketch;

/* A value of no bytes is ignored, as DataSketches ignores it. */
void theta_sketch_add(theta_sketch *sketch, slice bytes);

/* Appends the compact, ordered form, and gives the estimate. */
double theta_sketch_encode(theta_sketch *sketch, buffer *out);

#endif
