/* From work that makes sense to a row of the catalogue, and onto the device. */
#pragma once

#include "kernels/common/host.h"

/* Fails if no row does the work. Empty work needs no device. */
__attribute__((visibility("hidden"))) tck_status tck_dispatch(struct tck_work work, tck_stream stream,
                                                              tck_error *error);
