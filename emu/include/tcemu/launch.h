/* Global memory, PTX modules and kernel launches. */
#ifndef TCEMU_LAUNCH_H
#define TCEMU_LAUNCH_H

#include <tcemu/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tcemu_allocation {
    uint64_t address, size;
    void *host;  /* where its bytes are */
    bool mapped; /* the bytes belong to the caller of tcemu_map */
} tcemu_allocation;

/* The same calls give the same addresses in every run. New memory holds 0xff bytes, which are NaN in
 * every floating-point type, up to 1 GiB, and zeros beyond. Returns 0 when out of memory. */
uint64_t tcemu_alloc(tcemu_context *context, uint64_t size);

/* Shows the caller's buffer to kernels at `address`. Returns false if that range is taken. */
bool tcemu_map(tcemu_context *context, uint64_t address, void *host, uint64_t size);

/* Undoes tcemu_alloc or tcemu_map. Returns false if no allocation starts at `address`. */
bool tcemu_free(tcemu_context *context, uint64_t address);

/* The allocation that holds `address`, or NULL. Valid until memory is next allocated or freed. */
const tcemu_allocation *tcemu_find_allocation(const tcemu_context *context, uint64_t address);

/* Where the bytes [address, address + size) are, or NULL unless one allocation holds them all. The checker
 * takes them as written from then on. */
void *tcemu_host_pointer(const tcemu_context *context, uint64_t address, uint64_t size);

typedef struct tcemu_module tcemu_module;

typedef struct tcemu_dim {
    unsigned x, y, z;
} tcemu_dim;

typedef struct tcemu_parameter {
    size_t offset, size;
} tcemu_parameter;

typedef struct tcemu_kernel {
    const char *name;
    const tcemu_parameter *parameters;
    size_t parameter_count;
    size_t static_shared_bytes, local_bytes;
    unsigned max_threads;       /* from .maxntid or .reqntid, else the device's limit */
    unsigned max_registers;     /* from .maxnreg, else 0 */
    tcemu_dim required_block;   /* from .reqntid, else zeros */
    tcemu_dim required_cluster; /* from .reqnctapercluster, else zeros */
} tcemu_kernel;

/* Parses PTX text and allocates its variables. `name` stands for the text in findings. An instruction that
 * is not modelled is reported when a kernel reaches it, not here. The context owns the module. */
tcemu_status tcemu_load_ptx(tcemu_context *context, const char *name, const char *text, size_t size,
                            tcemu_module **module);
void tcemu_unload(tcemu_context *context, tcemu_module *module);

/* These return NULL or false if there is no such kernel or variable. */
const tcemu_kernel *tcemu_get_kernel(const tcemu_module *module, size_t index);
const tcemu_kernel *tcemu_find_kernel(const tcemu_module *module, const char *name);
bool tcemu_find_variable(const tcemu_module *module, const char *name, uint64_t *address, uint64_t *size);

typedef struct tcemu_launch_config {
    tcemu_dim grid, block;
    tcemu_dim cluster; /* zeros: what the kernel requires, else no cluster */
    size_t dynamic_shared_bytes;
} tcemu_launch_config;

/* Runs a kernel to its end. `arguments` has one pointer for each parameter. A shape that the GPU would
 * refuse gives TCEMU_BAD_INPUT and the finding "invalid-launch"; nothing runs then. */
tcemu_status tcemu_launch(tcemu_context *context, const tcemu_kernel *kernel,
                          const tcemu_launch_config *config, void *const *arguments);

/* While `interrupt` is true, a launch or replay stops soon, with the finding "interrupted". Unlike the other
 * calls, this may be made from any thread or from a signal handler. */
void tcemu_set_interrupt(tcemu_context *context, bool interrupt);

enum tcemu_launch_flags {
    TCEMU_LAUNCH_COOPERATIVE = 1, /* it may synchronise its whole grid */
    TCEMU_LAUNCH_PRIMARY = 2,     /* the next launch may be a dependent one, so its use of memory is noted */
    /* A GPU might start it before the launch before has ended. If that was a primary, the checker looks for a
     * missing griddepcontrol.wait. */
    TCEMU_LAUNCH_DEPENDENT = 4,
};

/* tcemu_launch, with any of those flags. */
tcemu_status tcemu_launch_as(tcemu_context *context, const tcemu_kernel *kernel,
                             const tcemu_launch_config *config, void *const *arguments, unsigned flags);

/* Receives what kernels print, block by block in grid order, on the thread that called tcemu_launch. */
typedef void tcemu_output_fn(void *user, const char *text, size_t size);
void tcemu_set_output(tcemu_context *context, tcemu_output_fn *output, void *user);

#ifdef __cplusplus
}
#endif

#endif
