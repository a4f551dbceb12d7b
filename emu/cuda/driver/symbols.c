#include "cuda/driver/symbols.h"

#include "cuda/per_thread.h"

_Noreturn void not_modelled(const char *what);

/* A definition anywhere else in the stand-in takes the place of this weak one. */
#define SYMBOL(symbol, name, since)          \
    __attribute__((weak)) void symbol(void); \
    void symbol(void)                        \
    {                                        \
        not_modelled(#symbol);               \
    }
#include "cuda/driver_symbols.def"
#undef SYMBOL

const struct symbol driver_symbols[] = {
#define SYMBOL(symbol, name, since) {#name, since, symbol},
#include "cuda/driver_symbols.def"
    {0},
};

#include "cuda/driver_per_thread.def"
#undef PER_THREAD

const struct per_thread_symbol per_thread_symbols[] = {
#define PER_THREAD(symbol, plain) {plain, (void (*)(void))symbol},
#include "cuda/driver_per_thread.def"
    {0},
};
