#!/bin/bash
# The Blackwell kernels agree with the oracle, and verify picks kernels by architecture.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

if ! has_sm100; then
    expect 2 tcemu verify --arch sm_100a
    has stderr 'CUDA 12.8'
fi
need_sm100

products=('gemm*' 'swiglu*' --arch sm_100a)
expect 0 tcemu verify --list "${products[@]}"
has stdout gemm_bf16_bf16_128x256_2x1_sm100 gemm_bf16_f32_128x128_sm100 'scaled by ue4m3'
lacks stdout sm_90a
kernels=$(($(wc -l <stdout) - 1))

# With two multiprocessors a block takes several tiles, so both rings go round. Half of a pair lies below D.
verify=(tcemu verify --no-gpu --pedantic --werror --sms 2)
expect 0 "${verify[@]}" "${products[@]}" --data random --shape 259x267x421 --json report.json
has stdout "Passed $kernels cases" '6 tiles within bound' 'Nothing ran on a GPU'
has report.json '"arch": "sm_100a"' '"findings": []'
expect 0 "${verify[@]}" "${products[@]}" --data integers --batch 2 --shape 5x3x135
has stdout "Passed $kernels cases" '2 tiles exact'

# Warps in other orders. With one slice of K, the MMAs run ahead of the stores.
verify+=(--schedules 20 --data random --mask causal --quiet)
expect 0 "${verify[@]}" --shape 530x9x16 gemm_bf16_f32_128x256_2x1_sm100 gemm_nvfp4_f32_128x128_sm100
has stdout 'Passed 40 cases'
expect 0 "${verify[@]}" --shape 140x270x500 '*64x128_2x2*' swiglu_bf16_bf16_64x192_2x1_sm100 attention_f16_f16_h128_2x1_sm100
has stdout 'Passed 60 cases'

# The library chooses a Blackwell kernel by itself.
for suite in library attention blackwell; do
    CK_FORK=no expect 0 tcemu run --arch sm_100a -- "$TCEMU_BUILD/tests/verify/$suite"
    has stdout '100%: Checks'
done

# With no GPU, both architectures run. With one, its own does; a second emulator stands in for it.
small=('*bf16_f32_128x128*' --shape 8 --data integers)
b200=(--gpu-runner 'tcemu run --arch sm_100a --')
expect 0 tcemu verify "${small[@]}" --no-gpu
has stdout 'Passed 2 cases'
expect 0 tcemu verify "${small[@]}" "${b200[@]}"
has stdout 'Leaving out 1 kernel' _sm100 '1 tile identical' 'Passed 1 case'
expect 0 tcemu verify "${small[@]}" "${b200[@]}" --arch sm_90a
has stdout 'does not run code for sm_90a' 'Nothing ran on a GPU'
expect 77 tcemu verify "${small[@]}" "${b200[@]}" --arch sm_90a --require-gpu
expect 2 tcemu verify gemm_bf16_f32_128x128 --arch sm_100a
has stderr 'none of these kernels is for sm_100a'
