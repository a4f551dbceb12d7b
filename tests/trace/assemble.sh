# shellcheck shell=bash source=tests/support/script.sh
# NVIDIA's assembler accepts the kernels that replay --gpu makes.
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

for trace in "$TCEMU_SOURCE"/tests/trace/every-statement.trace \
    "$TCEMU_SOURCE"/traces/{a-from-registers,fp8,int8,mn-major-32B,multicast,sparse,tma-store}.trace; do
    CUDA_VISIBLE_DEVICES='' expect 77 tcemu replay --gpu --ptx kernel.ptx "$trace"
    expect 0 "$NVCC" -cubin -arch=sm_90a kernel.ptx -o kernel.cubin
    rm kernel.ptx
done
