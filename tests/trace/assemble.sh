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
assembles sm_100a "$TCEMU_SOURCE"/tests/trace/every-{copy,tcgen05}.trace \
    "$TCEMU_SOURCE"/traces/blackwell/{block-scaled,cta-pair,sparse}.trace
