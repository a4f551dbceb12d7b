#!/bin/bash
# mma.sync, wmma and im2col in whole kernels. matrices.h100 is what an H100 printed for the same four cases.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
matrices=$TCEMU_BUILD/tests/insns/matrices
cases=(staged direct attention convolution)

for program in "$matrices" "$matrices-debug"; do
    expect 0 tcemu run -- "$program" "${cases[@]}"
    same stdout "$TCEMU_SOURCE/tests/insns/matrices.h100"
    same stderr /dev/null
done

# A recording replays to the same bits, and its expectations can fail.
for name in "${cases[@]}"; do
    expect 0 tcemu run --record "$name.trace" -- "$matrices" "$name"
    expect 0 tcemu replay "$name.trace"
    has stdout 'expected results match'
done
expect 0 tcemu replay "$TCEMU_SOURCE/tests/insns/forms.trace"
has stdout 'expected results match'

# What --gpu would hand to a driver assembles.
for trace in *.trace "$TCEMU_SOURCE/tests/insns/forms.trace"; do
    expect 0 tcemu run --no-check -- tcemu replay --gpu --ptx replay.ptx "$trace"
    expect 0 "$(dirname "$NVCC")/ptxas" -arch sm_90a -o replay.cubin replay.ptx
done
sed 's/f32.f16.f16.f32/f32.bf16.bf16.f32/' attention.trace >wrong.trace
expect 1 tcemu replay wrong.trace
sed 's/lower0=-1/lower0=-2/' convolution.trace >wrong.trace
expect 1 tcemu replay wrong.trace

while IFS='|' read -r name id words; do
    expect 1 tcemu run -- "$matrices" "$name"
    has stderr "[$id]" "$words"
done <<'END'
unwritten_tile|uninitialised|reads `b_tile`
no_barrier|race|__syncthreads
odd_stride|misaligned|its stride a multiple of 16 bytes
unset_accumulator|uninitialised|mma.sync reads its accumulator
wrong_swizzle|swizzle-mismatch|set swizzle=64B
outside_box|invalid-operand|W = -2, outside its bounding box of -1 to 5
END
