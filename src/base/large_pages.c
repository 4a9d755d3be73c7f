#include "base/large_pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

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

void pages_populate(void *block, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((uint8_t *)block - before, size + before, MADV_POPULATE_WRITE);
#endif
}
