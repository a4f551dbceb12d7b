# shellcheck shell=bash source=tests/support/script.sh
# NVIDIA's assembler accepts the kernels that replay --gpu makes.
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

assembles() {
    for trace in "${@:2}"; do
        CUDA_VISIBLE_DEVICES='' expect 77 tcemu replay --gpu --ptx kernel.ptx "$trace"
        expect 0 "$NVCC" -cubin -arch="$1" kernel.ptx -o kernel.cubin
        rm kernel.ptx
    done
}
assembles sm_90a "$TCEMU_SOURCE"/tests/trace/every-statement.trace \
    "$TCEMU_SOURCE"/traces/{a-from-registers,fp8,int8,mn-major-32B,multicast,sparse,tma-store}.trace
assembles sm_100a "$TCEMU_SOURCE"/tests/trace/{every-copy,every-tcgen05,try-cancel}.trace \
    "$TCEMU_SOURCE"/traces/blackwell/{block-scaled,cta-pair,sparse}.trace

# Every form of tcgen05.cp and tcgen05.mma. What they compute is of no interest here, but the
# recorder must find a spelling for each.
# mma NAME KIND IDESC_FIELDS OPERANDS_AFTER_IDESC
mma() {
    for a in tile '[256]'; do
        echo "tcgen05.mma$1.cta_group::$group.kind::$2 [0], $a, tile, idesc($2, m=128 * $group, n=64, $3), $4"
        echo "tcgen05.mma$1.sp.cta_group::$group.kind::$2 [0], $a, tile, [264]," \
            "idesc($2, m=128 * $group, n=64, sparse=yes, $3), $4"
    done
}
every_form() {
    local masks=('' '{1, 2, 3, 4}' '{1, 2, 3, 4, 5, 6, 7, 8}') scales='[272], [280], 1'
    echo 'tcemu-trace 1; cluster 2; shared s bytes=8192 zeros; shared slot u32; mbarrier done count=1'
    echo 'let tile = desc(start=s, lbo=128, sbo=256)'
    echo "warps 0-3: @(warp == 0) tcgen05.alloc.cta_group::$group slot, 512; bar.sync 0"
    echo 'tcgen05.st.32x32b.x2 [264], {0x44444444, 0x44444444}; tcgen05.wait::st'
    echo 'barrier.cluster.arrive; barrier.cluster.wait; cta 0 warp 0:'
    for shape in 128x256b 4x256b 128x128b 64x128b.warpx2::{02_13,01_23} 32x128b.warpx4; do
        printf "tcgen05.cp.cta_group::$group.$shape%s [256], tile\n" '' .b4x16_p64 .b6x16_p32
    done
    echo "tcgen05.shift.cta_group::$group [256]"
    mma '' f16 '' "${masks[group]}, 1, 15"
    mma '' tf32 '' '0, 1'
    mma '' f8f6f4 'a_type=e2m1' "${masks[group]}, 0"
    mma .ashift i8 '' 0 | grep -F '[256]'
    ((group == 2)) || mma .ws i8 '' '0, zero_columns(shift=1)'
    mma '' mxf8f6f4 '' "$scales"
    mma .block32 mxf4 '' "$scales"
    mma .scale_vec::2X mxf4nvf4 scale_type=ue8m0 "$scales"
    mma .block16 mxf4nvf4 '' "$scales"
    echo "tcgen05.commit.cta_group::$group done; mbarrier.try_wait.parity done, 0"
    echo 'warps 0-3: barrier.cluster.arrive; barrier.cluster.wait'
    echo "warp 0: tcgen05.relinquish_alloc_permit.cta_group::$group; tcgen05.dealloc.cta_group::$group 0, 512"
}
for group in 1 2; do
    every_form >forms.trace
    expect 0 tcemu replay --record recorded.trace forms.trace
    assembles sm_100a recorded.trace
done
