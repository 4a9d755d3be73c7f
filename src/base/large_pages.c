#include "base/large_pages.h"

#include <stdint.h>
#include <sys/mman.h>

#define LARGE_PAGE ((size_t)2 << 20)

void large_pages_advise(void *block, size_t size)
{
    size_t skipped = (LARGE_PAGE - (uintptr_t)block % LARGE_PAGE) % LARGE_PAGE;
    if (size < skipped + LARGE_PAGE)
        return;
#ifdef MADV_HUGEPAGE
    (void)madvise((uint8_t *)block + skipped, (size - skipped) / LARGE_PAGE * LARGE_PAGE, MADV_HUGEPAGE);
#endif
}
