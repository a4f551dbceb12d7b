/* What every call into the library begins with: the caller's problem, and the caller's device. */
#pragma once

#include "kernels/common/host.h"

#pragma GCC visibility push(hidden)

/* In its first release, each problem ended with its variant. */
#define FIRST_SIZE(type) (offsetof(type, variant) + sizeof(const char *))
#define READ_PROBLEM(type, given, problem, error) \
    tck_read_problem(#type, FIRST_SIZE(type), sizeof(type), given, problem, error)

/* Reads a problem from a caller built against any release. */
tck_status tck_read_problem(const char *type, size_t first_size, size_t size, const void *given,
                            void *problem, tck_error *error);

struct tck_device {
    int major, minor, multiprocessors;
};

tck_status tck_query_device(struct tck_device *device, tck_error *error);

#pragma GCC visibility pop
