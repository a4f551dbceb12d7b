/* A parsed PTX module. */
#pragma once

#include "base/map.h"
#include "machine/machine.h"
#include "ptx/form.h"

/* Where things are that have an address but no allocation of their own. A generic address in a window is the
 * window's start plus a shared::cluster or local address; any other generic address is global. */
#define SHARED_WINDOW UINT64_C(0x1f0000000000)
#define LOCAL_WINDOW UINT64_C(0x1f0100000000)
enum {
    WINDOW_BYTES = 1 << 28,
    FUNCTION_ADDRESSES = 0x60000000,
    FUNCTION_SPACING = 16,
    GRID_WORKSPACE_ADDRESS = 0x6fff0000, /* where cooperative groups keep the barrier of a whole grid */
    GRID_WORKSPACE_BYTES = 8,
    PARAMETER_ADDRESS = 0x70000000, /* the running kernel's parameters, in global memory */
    MAX_LOCAL_BYTES = 512 * 1024,   /* for each thread, as on the GPU */
};

struct variable {
    const char *name;
    enum state_space space;
    uint64_t size, alignment;
    bool is_extern; /* in shared memory, that makes it the start of the dynamic part */
    /* Global, constant or a kernel's parameter: the address. Local or a function's parameter: the offset in
     * the frame. Shared: the index in module->shared_variables. */
    uint64_t location;
};

struct function {
    const char *name;
    uint64_t address;
    bool is_kernel, is_defined, is_weak, address_taken;
    struct deferred_body *deferred; /* set until it is parsed */
    bool is_prepared;               /* its registers are rows, and its instructions have ranks */
    struct insn *insns;
    size_t insn_count;
    struct row *constants;
    uint32_t register_count;
    unsigned live_words;       /* the most of a GPU's registers that its values need at once */
    const uint32_t *unwritten; /* the rows that some path reads before it writes them */
    size_t unwritten_count;
    uint32_t frame_bytes, frame_alignment;
    struct operand parameters, results; /* vectors of registers and OPERAND_PARAMs */
};

struct kernel {
    tcemu_kernel info; /* first, since the API hands out its address */
    tcemu_module *module;
    struct function *function;
    size_t parameter_bytes;
    bool explicit_cluster;
    unsigned min_blocks_per_sm;  /* from .minnctapersm, else 0 */
    bool has_thread_limit;       /* .maxntid or .reqntid */
    unsigned max_cluster_blocks; /* 0 for no limit of its own */
    /* The rest is filled in by kernel_link. */
    const char *shown_name; /* in findings */
    struct function **reachable;
    size_t reachable_count;
    bool uses_tensor_cores, has_mma, uses_reserved_shared, uses_grid_id;
    uint32_t *shared_offsets; /* for each of the module's shared variables */
    uint32_t dynamic_start;
    struct region *regions; /* the last is the dynamic part, whose size each launch sets */
    size_t region_count;
};

struct tcemu_module {
    enum arch arch;
    struct arena arena;
    struct global_memory *global;
    char *text;
    struct parser *parser; /* kept for the kernels that it has deferred, else NULL */
    VEC(struct function *) functions;
    VEC(struct kernel *) kernels;
    VEC(struct variable *) variables; /* global and constant */
    VEC(struct variable *) shared_variables;
};

/* One module, or several that are to be linked. */
struct ptx_input {
    const char *name, *text;
    size_t size;
    bool defers_kernels; /* each then needs kernel_finish, and has only its name and parameters before */
};

/* The module is for `arch`, unless its target needs another and that is not fixed. Its variables are
 * allocated in `global`. NULL after a finding. */
tcemu_module *module_parse(const struct ptx_input *input, enum arch arch, bool arch_is_fixed,
                           struct global_memory *global, struct findings *findings);
void module_destroy(tcemu_module *module);
void module_free_parser(tcemu_module *module);

/* Parses a kernel, if that is still to do. False after a finding among those given to module_parse; the
 * module is then good only for destroying. */
bool kernel_finish(struct kernel *kernel);

/* NULL if no function is at that address. */
struct function *module_function_at(const tcemu_module *module, uint64_t address);

/* Finds what a kernel can call and lays out its shared memory. False when out of memory. */
bool kernel_link(struct kernel *kernel);

/* A hash of a linked kernel's instructions and their constants, whatever its registers and labels are called.
 */
uint32_t kernel_fingerprint(const struct kernel *kernel);

/* Gives registers that are never live together one row, and ranks the instructions. False when out of memory.
 */
bool function_prepare(struct function *function, struct arena *arena);

/* A C++ name as its source has it, if the program has the demangler loaded, as every CUDA C++ program does.
 * Templates make names thousands of characters long, so it is cut short. The name itself if memory runs out.
 */
const char *readable_name(struct arena *arena, const char *name, bool drop_scopes);

/* Whether a source file is the CUDA Toolkit's, and so no place to look for a mistake. */
bool is_toolkit_header(const char *file);
