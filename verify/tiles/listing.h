/* The catalogue program's list of kernels. */
#pragma once

#include "verify/tiles/catalogue.h"

/* Adds the kernels to the catalogue, and cuts `list` into lines. */
tcemu_status catalogue_parse_list(struct catalogue *catalogue, char *list);

/* What to ask the program for, to get this kernel's result. */
const char *kernel_request(const struct kernel *kernel);
