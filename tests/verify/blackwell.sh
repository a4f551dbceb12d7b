#!/bin/bash
# The Blackwell kernels agree with the oracle, and verify picks kernels by architecture.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

if ! "$NVCC" --list-gpu-arch | grep -x compute_100 >/dev/null; then
    expect 2 tcemu verify --arch sm_100a
    has stderr 'CUDA 12.8'
    skip "needs the CUDA Toolkit 12.8 or later"
fi

expect 0 tcemu verify --list --arch sm_100a
has stdout gemm_bf16_bf16_128x256_2x1_sm100 gemm_bf16_f32_128x128_sm100
lacks stdout sm_90a
kernels=$(($(wc -l <stdout) - 1))

# With two multiprocessors a block takes several tiles, so both rings go round. Half of a pair lies below D.
expect 0 tcemu verify --arch sm_100a --no-gpu --sms 2 --shape 1x1x1 --shape 259x267x421 --json report.json
has stdout "Passed $((4 * kernels)) cases" '9 tiles exact' '6 tiles within bound' 'Nothing ran on a GPU'
has report.json '"arch": "sm_100a"' '"findings": []'

# Warps in another order; with one slice of K, the MMAs run ahead of the stores.
expect 0 tcemu verify --no-gpu --sms 4 --schedule 7 --data random --shape 2200x9x40 '*f32*sm100'
has stdout 'Passed 2 cases: 36 tiles, 39600 elements.'

# The library chooses a Blackwell kernel by itself.
CK_FORK=no expect 0 tcemu run --arch sm_100a -- "$TCEMU_BUILD/tests/verify/library"
has stdout '100%: Checks'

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
