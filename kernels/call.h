/* What every call into the library begins with: the caller's problem, variant and device. */
#pragma once

#include "kernels/common/host.h"

#pragma GCC visibility push(hidden)

/* TMA takes signed 32-bit coordinates, which run a tile past the edge, and strides below 2^40 bytes. */
#define MOST_ELEMENTS (INT64_C(1) << 30)
#define MOST_STRIDE_BITS (INT64_C(8) << 40)
/* The kernels count tiles in 32 bits. */
#define MOST_TILES (INT64_C(1) << 30)

/* In its first release, each problem ended with its variant. */
#define FIRST_SIZE(type) (offsetof(type, variant) + sizeof(const char *))
#define READ_PROBLEM(type, given, problem, error) \
    tck_read_problem(#type, FIRST_SIZE(type), sizeof(type), given, problem, error)

/* Reads a problem from a caller built against any release. */
tck_status tck_read_problem(const char *type, size_t first_size, size_t size, const void *given,
                            void *problem, tck_error *error);

/* `variant` is the name that the caller gave, or NULL to let the library choose. */
bool tck_may_choose(const struct tck_row *row, const char *variant);

/* Fails if there is a name, and no row has it. */
tck_status tck_check_variant(const char *variant, tck_error *error);

struct tck_device {
    int major, minor, multiprocessors;
};

tck_status tck_query_device(struct tck_device *device, tck_error *error);

static inline bool tck_runs_on(const struct tck_row *row, const struct tck_device *device)
{
    return row->variant.compute_capability == device->major * 10 + device->minor;
}

#pragma GCC visibility pop
