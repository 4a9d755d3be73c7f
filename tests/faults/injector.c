#include "faults/injector.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "faults/wrap.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names. */

const char *const fault_names[FAULT_KINDS] = {"allocate", "open", "read", "write", "sync", "delete"};

static fault_kind armed_kind = FAULT_KINDS;
static long armed_number;
static atomic_long calls;
static atomic_long held;

__attribute__((noinline)) void injector_strike(void)
{
    errno = armed_kind == FAULT_WRITE ? ENOSPC : EIO;
}

static bool strikes(fault_kind kind)
{
    if (kind != armed_kind || calls++ != armed_number)
        return false;
    injector_strike();
    return true;
}

static void *counted(void *block)
{
    held += block != NULL;
    return block;
}

WRAP(void *, memory_alloc, (size_t size))
{
    return strikes(FAULT_ALLOCATE) ? NULL : counted(__real_memory_alloc(size));
}

WRAP(void *, memory_zeroed, (size_t count, size_t size))
{
    return strikes(FAULT_ALLOCATE) ? NULL : counted(__real_memory_zeroed(count, size));
}

WRAP(void *, memory_resize, (void *block, size_t size))
{
    if (strikes(FAULT_ALLOCATE))
        return NULL;
    return block ? __real_memory_resize(block, size) : counted(__real_memory_resize(block, size));
}

WRAP(char *, memory_strdup, (const char *text))
{
    return strikes(FAULT_ALLOCATE) ? NULL : counted(__real_memory_strdup(text));
}

WRAP(char *, memory_printf, (const char *format, ...))
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    bool failed = strikes(FAULT_ALLOCATE) || vasprintf(&text, format, arguments) < 0;
    va_end(arguments);
    return failed ? NULL : counted(text);
}

WRAP(void, memory_free, (void *block))
{
    held -= block != NULL;
    __real_memory_free(block);
}

WRAP(int, open, (const char *path, int flags, mode_t mode))
{
    return strikes(FAULT_OPEN) ? -1 : __real_open(path, flags, mode);
}

WRAP(ssize_t, pread, (int descriptor, void *into, size_t size, off_t offset))
{
    return strikes(FAULT_READ) ? -1 : __real_pread(descriptor, into, size, offset);
}

WRAP(ssize_t, pwrite, (int descriptor, const void *bytes, size_t size, off_t offset))
{
    return strikes(FAULT_WRITE) ? -1 : __real_pwrite(descriptor, bytes, size, offset);
}

WRAP(int, fsync, (int descriptor))
{
    return strikes(FAULT_SYNC) ? -1 : __real_fsync(descriptor);
}

WRAP(int, unlink, (const char *path))
{
    return strikes(FAULT_DELETE) ? -1 : __real_unlink(path);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* jansson's blocks are counted but never refused: its parser drops a byte that it has no room for, and says nothing. */
static void *allocate_for_json(size_t size)
{
    return counted(malloc(size));
}

void injector_arm(fault_kind kind, long number)
{
    json_set_alloc_funcs(allocate_for_json, memory_free);
    armed_kind = kind;
    armed_number = number;
    calls = 0;
    held = 0;
}

long injector_disarm(void)
{
    armed_kind = FAULT_KINDS;
    return calls;
}

long injector_blocks_held(void)
{
    return held;
}
