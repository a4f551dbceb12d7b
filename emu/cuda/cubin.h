/* The copy of its PTX that ptxas leaves in a cubin when it is given -lineinfo or -G. */
#pragma once

#include "base/text.h"

/* Appends it, or that of each file in a linked cubin. False if there is none. A `size` of SIZE_MAX trusts the
 * cubin's headers. */
bool cubin_append_ptx(const void *cubin, size_t size, struct text *ptx);
