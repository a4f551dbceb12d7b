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

/* Begins the definition of a static void function that is compiled twice, and may be called on any processor.
 */
#define WITH_VECTORS(name, parameters, arguments)                             \
    __attribute__((always_inline)) static inline void name##_body parameters; \
    VECTOR_TARGET static void name##_with_vectors parameters                  \
    {                                                                         \
        name##_body arguments;                                                \
    }                                                                         \
    static void name parameters                                               \
    {                                                                         \
        if (HAS_VECTOR_TARGET())                                              \
            name##_with_vectors arguments;                                    \
        else                                                                  \
            name##_body arguments;                                            \
    }                                                                         \
    static inline void name##_body parameters
