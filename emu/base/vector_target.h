/* For loops that the compiler vectorises. A function with this target may be called only if the processor has
 * it. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__
#define VECTOR_TARGET __attribute__((target("avx2,fma")))
#define HAS_VECTOR_TARGET() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define VECTOR_TARGET
#define HAS_VECTOR_TARGET() true
#endif
