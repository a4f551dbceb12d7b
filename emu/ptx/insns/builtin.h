/* The functions that the driver provides to kernels. */
#pragma once

#include "ptx/insn.h"

enum { MAX_BUILTIN_ARGUMENTS = 5 };

struct builtin {
    const char *name;
    unsigned argument_count;
    bool needs_heap;
    uint64_t (*call)(struct exec *exec, const struct insn *insn, unsigned lane, const uint64_t *arguments);
};

/* Ends with a zeroed row. */
extern const struct builtin builtins[];

/* NULL if it is not modelled. */
const struct builtin *find_builtin(const char *name);
