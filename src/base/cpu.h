/* What the processor can do. A kernel has a portable body, and may have two more, which the tests hold equal to it:
 *
 *     *_avx2.c is built on x86-64, and called under `#if SERAC_AVX2` when cpu_has_avx2().
 *     *_neon.c is built on aarch64, where every processor has NEON, and called under `#if SERAC_NEON`. */
#ifndef SERAC_BASE_CPU_H
#define SERAC_BASE_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
#define SERAC_AVX2 1
#else
#define SERAC_AVX2 0
#endif

#ifdef __aarch64__
#define SERAC_NEON 1
#else
#define SERAC_NEON 0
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
