/* Every function of the real runtime. This file must do without its header, which would give them types. */
#include "cuda/per_thread.h"

_Noreturn void runtime_not_modelled(const char *what);

/* A definition anywhere else in the stand-in takes the place of this weak one. */
#define SYMBOL(symbol, name, since)          \
    __attribute__((weak)) void symbol(void); \
    void symbol(void)                        \
    {                                        \
        runtime_not_modelled(#symbol);       \
    }
#include "cuda/runtime_symbols.def"

#include "cuda/runtime_per_thread.def"
