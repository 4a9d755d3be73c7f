/* Large buffers that pass from thread to thread. The allocator gives a freed block back only to the thread that made
 * it, and the page faults of a new one cost more than filling it. */
#ifndef SERAC_BASE_SPARE_BLOCKS_H
#define SERAC_BASE_SPARE_BLOCKS_H

#include "base/buffer.h"
#include "base/context.h"

/* Gives a buffer of `size` uninitialised bytes, which must go back through spare_block_return(). */
serac_status spare_block_borrow(serac_context *context, size_t size, buffer *block, serac_error *error);
/* Blocks are kept only while others are out, and never more of them than were out at once. A block
 * that is not worth keeping may be freed first. */
void spare_block_return(serac_context *context, buffer *block);

#endif
