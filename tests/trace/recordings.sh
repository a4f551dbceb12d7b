#!/bin/bash
# Recordings of real kernels go through `replay --gpu`, with a second emulator as the GPU.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

# replays ARCH KERNEL M N K
replays() {
    local arch=$1 kernel=$2 m=$3 n=$4 k=$5
    {
        yes 0123456789 | head -c $((2 * (m + n) * k + 4 * m * n)) || true
    } >operands
    expect 0 tcemu run --arch "$arch" --record recording.trace -- \
        tcemu-catalogue gemm "$kernel" "$m" "$n" "$k" "$k" "$k" "$n" 0 0 <operands
    has recording.trace 'cluster 2'
    expect 0 tcemu run --arch "$arch" --no-check -- tcemu replay --gpu --each-mma recording.trace
    has stdout 'agree bit for bit'
}

replays sm_90a gemm_bf16_f32_128x256_2x1 136 32 128
has stdout 'after each of 32 wgmmas'
if has_sm100; then
    replays sm_100a gemm_bf16_f32_128x256_2x1_sm100 136 32 128
fi

# As in a recording, nothing but the file orders these atomics.
cat >flag.trace <<'END'
tcemu-trace 1
shared counter u32 zeros
registers ticket u32[1]
warp 2: @lanes(0) atom.shared.add.u32 ticket, [counter], 1
warp 0: @lanes(0) atom.shared.add.u32 ticket, [counter], 1
warp 1: @lanes(0) atom.shared.add.u32 ticket, [counter], 1
warp 2: @lanes(0) atom.shared.add.u32 ticket, [counter], 1
END
expect 0 tcemu run --no-check -- tcemu replay --gpu flag.trace

# The checker's error fails the replay, though the sides agree.
expect 1 tcemu run --no-check -- tcemu replay --gpu "$TCEMU_SOURCE/traces/bugs/missing-proxy-fence.trace"
has stdout 'agree bit for bit'
has stderr '[missing-proxy-fence]'
