#!/bin/bash
# The command line of tcemu verify.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

for shape in '' 8x8 8x8x8x8 0x8x8 8x-8x8 8x8x 8.5x8x8 1048577x1x1 99999999999999999999; do
    expect 2 tcemu verify --shape "$shape"
    has stderr "not \`$shape\`"
done
expect 2 tcemu verify --data zeros
has stderr 'integers, random, positive or sparse'
for mistake in mask=upper heads={0,8/3,2/4,8/,/2,8/2/1} shard={0/2,3/2,2,1/0,a/b} schedules=0; do
    expect 2 tcemu verify "--$mistake"
    has stderr "--${mistake%=*} is" "not \`${mistake#*=}\`"
done
expect 2 tcemu verify --no-gpu --require-gpu
has stderr contradict
expect 2 tcemu verify "gemm*" -- ./a.out
has stderr 'not a program'

if [[ -n $TCEMU_CUDA_ABSENT ]]; then
    expect 2 tcemu verify
    has stderr 'built without its kernels' "$TCEMU_CUDA_ABSENT"
    exit
fi

expect 2 tcemu verify --shape 1048576 --no-gpu
has stderr 'GiB of memory'
expect 2 tcemu verify gemm_bf16_f32_128x129
has stderr 'no kernel matches' "did you mean \`gemm_bf16_f32_128x128\`"
expect 2 tcemu verify --program ./missing
has stderr ./missing
expect 2 tcemu verify --program true
has stderr 'no catalogue program'
expect 2 tcemu verify --gpu-runner no-such-runner
has stderr no-such-runner --no-gpu

small=(GEMM_bf16_f32_128x128 --data integers)
expect 0 tcemu verify "${small[@]}" --no-gpu --shape ' 2 X 3 X 4 ' --shape 5,6,7 --shape '8×9×10' --shape 11^3
has stdout 2x3x4 5x6x7 8x9x10 11x11x11

# A machine without a GPU, even if this one has one.
export CUDA_VISIBLE_DEVICES=
expect 0 tcemu verify "${small[@]}" --shape 4
has stdout 'No GPU (' 'Nothing ran on a GPU'
expect 77 tcemu verify "${small[@]}" --require-gpu --json report.json
has stderr 'a GPU is required'
has report.json '"status": 77' '"id": "no-gpu"'

expect 2 tcemu verify ./a.out
has stderr 'tcemu verify -- ./a.out'
