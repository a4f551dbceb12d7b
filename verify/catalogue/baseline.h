/* NVIDIA's own kernels, for comparison. Their libraries are loaded only when asked for, so nothing else needs
 * them. */
#pragma once

#include "verify/catalogue/program.h"

struct baseline {
    const char *name;
    void (*launch)(const struct baseline *baseline);
    void (*free)(struct baseline *baseline);
};

/* NULL, with the reason on standard error, if the library is absent or has no kernel for the problem. */
struct baseline *cublas_prepare(const tck_gemm_problem *problem);
struct baseline *cudnn_prepare(const tck_attention_problem *problem);

/* Gives that reason, and returns NULL. */
__attribute__((format(printf, 2, 3))) struct baseline *no_baseline(const char *variant, const char *format,
                                                                   ...);

struct vendor_function {
    const char *name;
    void *pointer; /* to the variable that gets its address */
};

struct vendor_library {
    const char *soname;
    const struct vendor_function *functions; /* ends with a zeroed one */
    const char *(*start)(void);              /* returns why it failed, or NULL */
    bool was_tried, is_ready;
};

/* The first call loads and starts the library, or says on standard error why it cannot. */
bool vendor_library_is_ready(struct vendor_library *library);

#define QUOTE(text) #text
#define SONAME(library, version) library ".so." QUOTE(version)

/* A member that points to a function, under the function's own name. */
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
