#!/bin/bash
# Any row of Blackwell GEMMs that keeps the rules works, and any other is told the rule that it breaks.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_sm100

rows=(tcemu verify --no-gpu --program "$TCEMU_BUILD/tests/verify/sm100-catalogue")
expect 0 "${rows[@]}" 'corner*' --pedantic --werror --sms 16 --batch 2 --shape 270x290x555 --data random
has stdout 'Passed 8 cases'

expect 1 "${rows[@]}" 'wrong*' --shape 8x64x256 --no-check
[[ $(grep -c '1 of 1 tiles WRONG' stdout) == 10 ]] || fail "a dropped step or a wrong scale went unseen"
expect 0 "${rows[@]}" 'wrong*' --shape 8x64x32

illegal=(
    'Bf16, Bf16, 96, 64, 1, 1:tile has 64 or 128 rows'
    'Bf16, Bf16, 128, 48, 1, 1:in steps of 32'
    'Bf16, Bf16, 128, 96, 1, 1, swiglu:SwiGLU needs a multiple of 64 columns'
    'Bf16, Bf16, 128, 64, 8, 4:a cluster has 1, 2, 4, 8 or 16 blocks'
    'Bf16, Bf16, 128, 64, 1, 2, paired:pairs need a cluster that is an even number of blocks high'
    'F32, F32, 128, 64, 1, 1:the inputs are Tf32'
    'F16, S32, 128, 64, 1, 1:an S32 output is the bare sum'
    'Bf16, F16, 128, 64, 1, 1, f16_sums:can be summed in f16'
    'E4m3, F32, 128, 64, 1, 1, ue4m3_scales:ue4m3 scales are for E2m1'
    'E2m1, F32, 128, 64, 1, 1:E2m1 needs scales'
    'E2m1, F32, 128, 64, 1, 1, ue4m3_scales | b_row_major:cannot transpose E2m1'
    'E4m3, F32, 64, 64, 1, 1, ue8m0_scales:with scales, a tile has 128 rows'
)
{
    printf '%s\n' '#include "kernels/sm100/gemm.cuh"' 'using namespace tck;' 'using namespace tck::sm100;'
    printf 'static_assert(Gemm<%s>::threads);\n' "${illegal[@]%%:*}"
} >illegal.cu
"$NVCC" -std=c++17 -arch=sm_100a -I"$TCEMU_SOURCE" -ptx illegal.cu 2>stderr && fail "illegal rows compile"
has stderr "${illegal[@]#*:}"
