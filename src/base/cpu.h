/* What the processor can do. A kernel has a portable body, and one in a file named *_avx2.c that is built on x86-64
 * alone and called under `#if SERAC_AVX2` when cpu_has_avx2(). */
#ifndef SERAC_BASE_CPU_H
#define SERAC_BASE_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
#define SERAC_AVX2 1
#else
#define SERAC_AVX2 0
#endif

/* AVX2, with BMI2 and POPCNT. */
static inline bool cpu_has_avx2(void)
{
#if SERAC_AVX2
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#else
    return false;
#endif
}

#endif
