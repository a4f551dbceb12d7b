/* A trace after parsing: its memory, its registers, and its statements with every loop unrolled.
 * docs/traces.md defines the format. */
#pragma once

#include "machine/machine.h"
#include "trace/expr.h"

enum { TRACE_VERSION = 1, TRACE_MAX_CTAS = 16, TRACE_MAX_REGISTERS = 4096, TRACE_MAX_OPERANDS = 10 };

enum buffer_role { BUFFER_DATA, BUFFER_TENSOR_MAP, BUFFER_MBARRIERS };

/* A named part of global memory, or of every CTA's shared memory. */
struct buffer {
    const char *name;
    enum buffer_role role;
    enum space space;
    uint64_t address, size; /* a shared address has no rank */
    bool is_allocation;     /* false for shared memory, and for a tensor map within another buffer */
    enum type type;
    unsigned rank;
    uint64_t dims[MAX_RANK]; /* outermost first */
};

/* Consecutive registers of every thread. */
struct register_array {
    const char *name;
    enum type type; /* of 32 or 64 bits */
    unsigned first, count;
    bool is_accumulator;
    uint32_t result_ctas, result_warps; /* in which an instruction writes it */
};

/* Consecutive columns of tensor memory, in every lane of every CTA. It only names them. */
struct tmem_area {
    const char *name;
    enum type type;
    unsigned first_column, columns;
};

/* What a declaration, `set` or `write` stores and `expect` looks for. Register data runs over the statement's
 * CTAs, then its warps, then 32 lanes, then the registers. */
struct data {
    enum type type;
    uint64_t size;
    const uint8_t *bytes;   /* NULL for poison and for hashes */
    const uint64_t *hashes; /* of as many equal parts */
    size_t hash_count;
};

/* What memory holds at the start. Later ones overwrite earlier ones. */
struct contents {
    enum space space;
    uint64_t address;
    uint32_t ctas; /* shared memory only */
    struct data data;
};

enum step_kind {
    STEP_OP,
    STEP_SET,
    STEP_WRITE,
    STEP_EXPECT_REGISTERS,
    STEP_EXPECT_MEMORY,
    STEP_SPIN,
    STEP_WOULD_COPY,
    STEP_STOP,
};

enum witness { WITNESS_AUTHOR, WITNESS_EMULATOR, WITNESS_GPU, WITNESS_COUNT };

struct argument {
    const struct expr **items;
    unsigned count; /* 0 if the operand was left out or is part of `op` already */
};

/* One instance of a statement, for a set of warps in a set of CTAs. */
struct step {
    enum step_kind kind;
    struct place place;
    uint32_t ctas, warps;
    const struct expr *guard; /* NULL, or nonzero in the lanes that take part */
    union {
        struct { /* STEP_OP */
            const struct syntax *syntax;
            struct op op; /* what the name says */
            struct argument arguments[TRACE_MAX_OPERANDS];
        };
        struct { /* STEP_SET, STEP_WRITE and the expectations */
            const struct register_array *array;
            unsigned first, count; /* within the array */
            const struct expr *address;
            const struct expr *value; /* of a `set` with no data */
            struct data data;
            enum witness witness;
        };
        struct { /* STEP_STOP */
            enum finding_id finding;
            const char *message;
        };
    };
};

/* One that the recorded run had, and that the statements do not lead to. */
struct carried_finding {
    enum finding_id id;
    struct place place;
    const char *message, *help;
};

struct trace {
    struct arena arena;
    const char *name, *text;
    enum arch arch;
    unsigned cta_count, cta_threads;
    tcemu_dim blocks[TRACE_MAX_CTAS];
    uint32_t shared_end;
    bool uses_reserved_shared;
    unsigned register_count;
    unsigned thread_registers; /* that each starts with on the GPU; 0 if that is not known */
    VEC(struct buffer *) buffers;
    VEC(struct address_range) freed; /* of global memory */
    VEC(struct register_array *) arrays;
    VEC(struct tmem_area) areas;
    VEC(struct contents) contents;
    VEC(struct step *) steps;
    size_t prologue_steps; /* the first steps set up the mbarriers that are declared with a count */
    VEC(struct step *) final_checks;
    VEC(struct carried_finding) carried;
    VEC(struct symbol *) symbols; /* those in scope at its end */
    bool is_edited;               /* so what the recorded run had is no longer expected */
};

struct trace_source {
    const char *name;   /* stands for the text in findings */
    const char *folder; /* where its .npy files are; NULL allows none */
    const char *text;
    size_t size;
    const enum arch *arch;      /* NULL, or what the option `arch` demands */
    const char *allowed_folder; /* NULL, or another in which it may name files */
};

tcemu_status trace_parse(const struct trace_source *source, struct findings *findings, struct trace **trace);

/* Reads an expression that may use the trace's names. NULL after a finding. */
const struct expr *trace_parse_expression(struct trace *trace, const char *text, size_t length,
                                          struct findings *findings);
bool trace_declares(const struct trace *trace, const char *name, size_t length);
/* The names that it declares, in order. NULL after the last. */
const char *trace_name(const struct trace *trace, size_t index);

/* Of the string that starts here, with its quotes. One that is not closed ends with its line. */
size_t trace_string_length(const char *quote);
/* The folder of a trace's file, for the caller to free(). NULL when out of memory. */
char *trace_folder(const char *path);

/* Takes NULL too. */
void trace_free(struct trace *trace);

/* NULL if there is none. */
const struct buffer *trace_find_buffer(const struct trace *trace, const char *name);
const struct register_array *trace_find_array(const struct trace *trace, const char *name);
const struct tmem_area *trace_find_area(const struct trace *trace, const char *name);
const struct register_array *trace_array_of(const struct trace *trace, unsigned register_number);
const struct step *trace_first_step(const struct trace *trace, enum op_kind kind);

tcemu_status trace_report_unknown_name(const struct trace *trace, const char *name,
                                       struct findings *findings);

static inline unsigned trace_warps(const struct trace *trace)
{
    return (unsigned)divide_up(trace->cta_threads, WARP_LANES);
}

static inline bool step_includes(const struct step *step, unsigned cta, unsigned warp)
{
    return (step->ctas >> cta & step->warps >> warp & 1) != 0;
}

#define FOR_EACH_WARP(cta, warp, step) \
    FOR_EACH_BIT (cta, (step)->ctas)   \
        FOR_EACH_BIT (warp, (step)->warps)

static inline unsigned step_warp_count(const struct step *step)
{
    return count_bits(step->ctas) * count_bits(step->warps);
}

/* How many of the step's warps come before this one. */
static inline unsigned step_position(const struct step *step, unsigned cta, unsigned warp)
{
    return count_bits(step->ctas & low_mask(cta)) * count_bits(step->warps) +
           count_bits(step->warps & low_mask(warp));
}

/* Copies `size` bytes of data, from `offset` on. */
void data_copy(const struct data *data, uint64_t offset, void *to, uint64_t size);
