/* What libFuzzer calls with each input. A target aborts, or trips a sanitizer, when it finds a fault. */
#ifndef SERAC_TESTS_FUZZ_H
#define SERAC_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
