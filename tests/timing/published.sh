#!/bin/bash
# The model gives the cycles that others have published. docs/timing.md names the sources.
# shellcheck source=tests/timing/common.sh
. "$TCEMU_SOURCE/tests/timing/common.sh"

# loop ARCH WARPS COUNT STATEMENTS [LAST]
loop() {
    cat >loop.trace <<END
tcemu-trace 1
arch $1
shared tile u8[65536]
shared slot u32
global data u8[65536] fill(0)
mbarrier done count=1
registers r f32[128]
let d = desc(start=tile, sbo=1024, swizzle=128B)
warps $2:
$([[ $1 == sm_90a ]] || echo tcgen05.alloc slot, 512)
for i in range($3):
$4
end
${5:-}
$([[ $1 == sm_90a ]] || echo tcgen05.dealloc 0, 512)
END
    cycles loop.trace
}

# each WANTED TOLERANCE ARCH WARPS STATEMENTS [LAST]: what one more round adds.
each() {
    local short long
    short=$(loop "$3" "$4" 8 "${@:5}")
    long=$(loop "$3" "$4" 16 "${@:5}")
    near $(((long - short) / 8)) "$1" "$2" "$5"
}

finish=$'tcgen05.commit done\nmbarrier.try_wait.parity done, 0'
while read -r n from_shared from_tmem; do
    shape="idesc(f16, a_type=bf16, b_type=bf16, d_type=f32, m=128, n=$n)"
    each "$from_shared" 0 sm_100a 0 "tcgen05.mma.kind::f16 [0], d, d, $shape, 0" "$finish"
    each "$from_tmem" 0 sm_100a 0 "tcgen05.mma.kind::f16 [0], [256], d, $shape, 0" "$finish"
done <<END
8 39 8
16 39 9
32 40 16
64 48 32
96 56 48
128 64 64
256 128 128
END
has stderr 'B200 (from published figures, not validated)'

# Half the rows take as long; so do twice the products of fp8, and half those of tf32.
each 52 0 sm_100a 0 "tcgen05.mma.kind::f16 [0], d, d, idesc(f16, d_type=f32, m=64, n=104), 0" "$finish"
each 128 0 sm_100a 0 "tcgen05.mma.kind::f8f6f4 [0], d, d, idesc(f8f6f4, d_type=f32, m=128, n=256), 0" "$finish"
each 128 0 sm_100a 0 "tcgen05.mma.kind::tf32 [0], d, d, idesc(tf32, m=128, n=256), 0" "$finish"

stationary="tcgen05.mma.ws.kind::f16 [0], [256], d, idesc(f16, d_type=f32, m=64, n=128), 0"
near $(($(loop sm_100a 0 1 "$stationary" "$finish") - $(loop sm_100a 0 0 "$stationary" "$finish"))) $((260 - 62)) 2 'one MMA'

for load in 1:44 8:47 32:59 64:75; do
    each "${load#*:}" 1 sm_100a 0 "tcgen05.ld.32x32b.x${load%:*} r[0:${load%:*}], [0]"$'\ntcgen05.wait::ld'
done

# Hopper's profile was calibrated without these.
finish=$'wgmma.commit_group\nwgmma.wait_group 0'
while read -r n from_shared from_registers; do
    each "$from_shared" 1 sm_90a 0-3 "wgmma.mma_async.m64n${n}k16.f32.f16.f16 r[0:$((n / 2))], d, d, 0" "$finish"
    each "$from_registers" 1 sm_90a 0-3 "wgmma.mma_async.m64n${n}k16.f32.f16.f16 r[0:$((n / 2))], {0, 0, 0, 0}, d, 0" "$finish"
done <<END
8 18 13
16 20 13
32 24 16
64 32 32
128 64 64
256 128 128
END
each 20 3 sm_90a 0-3 'bar.sync 0'
each 76 8 sm_90a 0-31 'bar.sync 0'

# nvgpu-lean, facts-h100.md: one bulk copy from L2 on an H200. A trace lacks the instructions round each copy, so
# it may be a little shorter.
for copy in 1:326 4:340 16:459 36:650 64:920; do
    bytes=$((1024 * ${copy%:*}))
    each $((${copy#*:} - 30)) 30 sm_90a 0 "mbarrier.arrive.expect_tx done, $bytes
cp.async.bulk tile, data, $bytes, done
mbarrier.try_wait.parity done, i % 2"
done
has stderr 'help: warp 0 waits for loads'
