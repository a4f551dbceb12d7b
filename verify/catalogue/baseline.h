/* NVIDIA's own kernels, for comparison. Their libraries are loaded only when asked for, so nothing else needs
 * them. */
#pragma once

#include <dlfcn.h>

#include "verify/catalogue/program.h"

struct baseline {
    const char *name;
    void (*launch)(const struct baseline *baseline);
    void (*free)(struct baseline *baseline);
};

/* NULL, with the reason on standard error, if the library is absent or has no kernel for the problem. */
struct baseline *cublas_prepare(const tck_gemm_problem *problem);
struct baseline *cudnn_prepare(const tck_attention_problem *problem);

#define QUOTE(text) #text
#define SONAME(library, version) library ".so." QUOTE(version)

/* For a list of functions: the members of a table, and whether `library` fills `table` with them. */
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
#define FIND_FUNCTION(name) &&(table->name = (__typeof__(name) *)dlsym(library, #name)) != NULL
