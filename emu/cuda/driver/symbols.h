/* Every function of the real driver. This header and its source must do without cuda.h, which would rename
 * them and give them types. */
#pragma once

struct symbol {
    const char *name; /* without its _v2 */
    int since;        /* the CUDA version that brought it */
    void (*function)(void);
};

struct per_thread_symbol {
    void (*plain)(void), (*per_thread)(void);
};

/* Each ends with a zeroed row. */
extern const struct symbol driver_symbols[];
extern const struct per_thread_symbol per_thread_symbols[];
