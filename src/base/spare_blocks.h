/* A pool of large buffers that are passed between threads. The allocator reuses a freed block only on the thread that
 * allocated it, and the page faults of a new block cost more than filling it. */
#ifndef SERAC_BASE_SPARE_BLOCKS_H
#define SERAC_BASE_SPARE_BLOCKS_H

#include "base/buffer.h"
#include "base/context.h"

/* Gives a buffer of `size` uninitialised bytes, which must go back through spare_block_return(). */
serac_status spare_block_borrow(serac_context *context, size_t size, buffer *block, serac_error *error);
/* The pool keeps returned blocks only while others are still borrowed, and never more than were borrowed at once. The
 * caller may free a block that is not worth keeping before it returns the buffer. */
void spare_block_return(serac_context *context, buffer *block);

#endif
