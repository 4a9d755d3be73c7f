/* Fails one call to the allocator or the file system. The linker sends the library's calls through injector.c. */
#ifndef SERAC_TESTS_FAULTS_INJECTOR_H
#define SERAC_TESTS_FAULTS_INJECTOR_H

#include <stdbool.h>

typedef enum fault_kind {
    FAULT_ALLOCATE,
    FAULT_OPEN,
    FAULT_READ,
    FAULT_WRITE,
    FAULT_SYNC,
    FAULT_DELETE,
    FAULT_KINDS
} fault_kind;

extern const char *const fault_names[FAULT_KINDS];

/* Makes call `number` of a kind fail, counting from 0, and starts to count the blocks that are held. */
void injector_arm(fault_kind kind, long number);
/* Gives how many calls of that kind were made. */
long injector_disarm(void);
/* Blocks allocated and not freed since injector_arm(). */
long injector_blocks_held(void);

/* Called as the fault is injected: the place for a debugger's breakpoint. */
void injector_strike(void);

#endif
