/* How a family of instructions plugs into `tcemu sweep`.
 *
 * A part is a list of named forms and a way to run cases of them on a device. It does not know which device
 * it has, and compares nothing. All of a case comes from its form and its seed, and the seed from the form's
 * name, so a case is the same whichever others run with it and whichever forms are added later. */
#pragma once

#include "base/random.h"
#include "base/text.h"
#include "verify/device/device.h"

struct sweep_case {
    size_t form;
    unsigned number; /* among the cases of its form, from 0 */
    uint64_t seed;

    /* Set by `run`. Bits that the hardware leaves open, and addresses, must not be among the outputs. */
    struct text outputs;
    unsigned output_bytes; /* of one output: 1 to 8 */
};

struct sweep_part {
    const char *name;
    unsigned revision; /* raise it when a seed comes to mean another case: older records are then refused */
    unsigned cases;    /* of each form, by default */
    unsigned batch_cases; /* the most that one call of `run` gets */

    bool only_when_named; /* it is left out of a default run on the GPU */

    /* Whether an architecture has a form; NULL if all have every one. */
    bool (*has_form)(enum arch arch, size_t form);

    /* Whether no source says that a GPU runs a form without a fault; NULL if that is so of none. */
    bool (*is_risky)(size_t form);

    size_t (*form_count)(void);
    /* Appends a name that no other form has, on one line. */
    void (*put_form_name)(struct text *text, size_t form);

    /* If there is one (rig.h), it stands in for whichever of the next two is NULL. */
    const struct rig *rig;

    /* Runs the cases, which are sorted by form, and appends to their outputs. Several threads or processes
     * call this at once, each with a device of its own, which is reset afterwards. */
    tcemu_status (*run)(struct device *device, struct sweep_case *cases, size_t count);

    /* Appends lines that say where output number `output` is and what its operands were. */
    void (*describe)(struct text *text, const struct sweep_case *sweep_case, size_t output);
};

extern const struct sweep_part wgmma_part, mma_part, ldst_part, tmem_ops_part, warp_mma_part, wmma_move_part,
    tma_part, tma100_part, im2col_part, bulk_part, tensormap_part, encoder_part, warp_part, atomic_part,
    mbarrier_part, scalar_part, approx_part, video_part, fault_part;

/* `has_form` for a part that belongs to one architecture. */
bool sweep_on_sm90a(enum arch arch, size_t form);
bool sweep_on_sm100a(enum arch arch, size_t form);

bool sweep_has_form(const struct sweep_part *part, enum arch arch, size_t form);
bool sweep_is_risky(const struct sweep_part *part, size_t form);

tcemu_status sweep_run(const struct sweep_part *part, struct device *device, struct sweep_case *cases,
                       size_t count);
void sweep_describe(const struct sweep_part *part, struct text *text, const struct sweep_case *sweep_case,
                    size_t output);

/* Whether the architecture has any of the part's forms. */
bool sweep_has_part(const struct sweep_part *part, enum arch arch);

/* Gives a case `count` outputs of `output_bytes` each, read from device memory. */
tcemu_status sweep_read_outputs(struct device *device, struct sweep_case *sweep_case, uint64_t from,
                                size_t count, unsigned output_bytes);
