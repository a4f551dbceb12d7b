/* NVIDIA's own GEMMs, for comparison: cuBLASLt for fp8 and cuBLAS for the rest. They are loaded only when
 * asked for, so nothing else needs them. */
#pragma once

#include "verify/catalogue/program.h"

struct vendor_gemm;

/* NULL, with the reason on standard error, if the libraries are absent or have no kernel for the problem,
 * whose D is row-major. */
struct vendor_gemm *vendor_prepare(const tck_gemm_problem *problem);
const char *vendor_name(const struct vendor_gemm *gemm);
void vendor_launch(const struct vendor_gemm *gemm);
void vendor_free(struct vendor_gemm *gemm);
