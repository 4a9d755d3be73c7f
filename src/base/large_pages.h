/* Hints for big allocations that are written once, whose page faults would otherwise cost more than the writing. */
#ifndef SERAC_BASE_LARGE_PAGES_H
#define SERAC_BASE_LARGE_PAGES_H

#include <stddef.h>

/* Asks the system to back an untouched block with large pages, where it can. */
void large_pages_advise(void *block, size_t size);
/* Takes the faults now, which a thread that would only wait can do for another. The contents do not change. */
void pages_populate(void *block, size_t size);

#endif
