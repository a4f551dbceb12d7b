#!/bin/bash
# Every GEMM of Hopper's catalogue agrees with the oracle.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

products=('gemm*' 'swiglu*' --arch sm_90a)
expect 0 tcemu verify --list "${products[@]}"
has stdout gemm_bf16_bf16_128x256_2x1 gemm_bf16_f32_128x128 128x256x64
kernels=$(($(wc -l <stdout) - 1))

# With two multiprocessors each block takes several tiles, and starts them all over the ring of stages.
expect 0 tcemu verify "${products[@]}" --no-gpu --pedantic --sms 2 --data random --shape 259x267x421 --json report.json
has stdout "Passed $kernels cases" 'No GPU (--no-gpu)' 'Nothing ran on a GPU' '9 tiles within bound' \
    '6 tiles within bound' 259x320x421
lacks stdout identical
has report.json '"gpu": null' '"gpu_vs_emulator": null' '"emulator_vs_oracle": []' '"findings": []' '"grid"'

# A batch, with K shorter than the ring, and narrower than a 16-byte chunk.
expect 0 tcemu verify "${products[@]}" --no-gpu --sms 2 --schedule 3 --data integers --batch 2 --shape 5x3x135
has stdout "Passed $kernels cases" '2*5x3x135' '2 tiles exact'

# More than one band of tiles, and warps in another order.
expect 0 tcemu verify --arch sm_90a --no-gpu --sms 4 --schedule 7 --data random --shape 2200x9x70 '*bf16_f32*'
has stdout 'Passed 2 cases: 36 tiles, 39600 elements.'

# A second emulator stands where the GPU would.
expect 0 tcemu verify --require-gpu --gpu-runner 'tcemu run --arch sm_90a --' --shape 130x16x8 gemm_bf16_bf16_128x128
has stdout 'GPU: ' '2 tiles identical' 'bit for bit the same'
