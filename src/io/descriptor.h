/* Whole reads and writes on a file descriptor. Errors name the file as `name`. */
#ifndef SERAC_IO_DESCRIPTOR_H
#define SERAC_IO_DESCRIPTOR_H

#include "base/error.h"
#include "base/slice.h"

/* A range past the end of the file is SERAC_CORRUPT. */
serac_status descriptor_read(int descriptor, const char *name, int64_t offset, size_t size, void *into,
                             serac_error *error);
serac_status descriptor_write(int descriptor, const char *name, int64_t offset, slice bytes, serac_error *error);

#endif
