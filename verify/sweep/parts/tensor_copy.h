/* What the parts with tensor copies share. */
#pragma once

#include "verify/sweep/parts/tensor_types.h"
#include "verify/sweep/rig.h"

/* The arguments of a case; the first five are its coordinates. CTA number SENDER loads for the mask
 * RECEIVERS. */
enum { SHARED_OFFSET = 5, EXPECTED_BYTES, RECEIVERS, SENDER, COPY_ARGUMENTS };

/* For the first thread. %t1 gets the box's address in shared memory. */
#define COPY_BEGIN "fence.proxy.tensormap::generic.acquire.sys [%map], 128;\nadd.u32 %t1, %shared, %a5;\n"

/* Before a load: %p2 becomes true in the sender, and %h0 gets the receivers. */
#define COPY_CHOOSE_SENDER "setp.eq.u32 %p2, %rank, %a8;\ncvt.u16.u32 %h0, %a7;\n"

/* After it: a receiver expects the box, and any other CTA nothing. */
#define COPY_AWAIT_BOX "bfe.u32 %t0, %a7, %rank, 1;\nmul.lo.u32 %t0, %t0, %a6;\n" RIG_AWAIT_BYTES

static inline const char *coordinate_list(unsigned count)
{
    static const char *const lists[TCEMU_MAX_RANK] = {"%a0", "%a0, %a1", "%a0, %a1, %a2",
                                                      "%a0, %a1, %a2, %a3", "%a0, %a1, %a2, %a3, %a4"};
    return lists[count - 1];
}
