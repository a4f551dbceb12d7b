#!/bin/bash
# Both CUDA APIs behave as on a GPU, and say why when they refuse a call.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
programs=$TCEMU_BUILD/tests/cuda

expect 0 bash "$TCEMU_SOURCE/tests/cuda/record-api.sh" "$programs" tcemu run --
lacks stdout FAILED
lacks stderr 'killed by signal'

# api.h100 is that output as an H100 80GB HBM3 printed it, with driver 580 and CUDA 13.0.
if "$NVCC" --version | grep -q 'release 13'; then
    diff "$TCEMU_SOURCE/tests/cuda/api.h100" stdout || fail "an H100 prints otherwise"
fi

expect 0 tcemu run -- "$programs/runtime_api" copies mixed printing
same stderr /dev/null
[[ $(tail -n 3 stdout | cut -c-8 | xargs) == 'the host -42 and last' ]] || fail "a kernel's output does not come at the wait"

# As one H100 answered.
expect 0 tcemu run -- "$programs/driver_api" clusters "$TCEMU_SOURCE/tests/cuda/axpy.ptx"
has stdout '1056 528 327 248 193 163 139 124 102 88 81 74 67 65 58 58'

expect 0 tcemu run -- "$programs/runtime_api" refused_copies
has stderr 'warning: cudaMemcpy fails: the destination is 68 bytes at offset 0 of an allocation that has only 64' \
    'the destination is host memory, not device memory [api-error]' 'or is already freed'

expect 2 tcemu run -- "$programs/runtime_api" unchecked_launches
has stderr '65536 bytes of dynamic shared memory' cudaFuncAttributeMaxDynamicSharedMemorySize
[[ $(grep -c invalid-launch stderr) == 1 ]] || fail "one mistake in a loop is not one finding"
expect 2 tcemu run -- "$programs/runtime_api" stale_stream
has stderr 'the stream is destroyed' '[invalid-launch]'
expect 2 tcemu run -- "$programs/runtime_api" refused_launches
has stderr cudaFuncAttributeNonPortableClusterSizeAllowed

# faults CASE FINDING ERROR: the errors are those that CUDA documents.
faults() {
    expect 1 tcemu run -- "$programs/runtime_api" "$1"
    has stderr "[$2]"
    has stdout "cudaDeviceSynchronize(): $3"
}
faults misaligned_store misaligned cudaErrorMisalignedAddress
faults assertion assertion cudaErrorAssert
faults trap trap cudaErrorLaunchFailure
faults wild_store out-of-range cudaErrorIllegalAddress
has stdout 'cudaMalloc(&buffer, 4): cudaErrorIllegalAddress'

expect 1 tcemu run --record freed.trace -- "$programs/runtime_api" freed_memory
has stderr 'was freed [api-error]' 'offset 8 of an allocation of 64 bytes that was freed'
expect 1 tcemu replay freed.trace
has stderr 'offset 8 of an allocation of 64 bytes that was freed'
expect 1 tcemu run -- "$programs/runtime_api" freed_managed_memory
has stderr 'offset 0 of an allocation of 32 bytes that was freed'

if [[ -e $programs/graphs ]]; then
    expect 2 tcemu run -- "$programs/graphs" spoilt_capture
    has stderr 'cudaDeviceSynchronize spoilt the capture' 'its work does not run [invalid-launch]'
    expect 1 tcemu run -- "$programs/graphs" stale_allocation
    has stderr '[out-of-range]'
fi
expect 1 tcemu run -- "$programs/allocators" beyond_the_mapping
has stderr '[out-of-range]'

expect 0 tcemu run --json report.json -- "$programs/runtime_api" children
has stderr "cudaMalloc fails: this process was forked after its parent's first CUDA call"
[[ $(grep -c '"kernel"' report.json) == 4 ]] || fail "the report lacks the children's launches"
expect 0 tcemu run -- "$programs/runtime_api" fork_while_printing
same stderr /dev/null
[[ $(grep -c 'printed once' stdout) == 1 ]] || fail "a child repeats what its parent's kernel printed"

expect 3 tcemu run -- "$programs/runtime_api" unmodelled_call
has stderr 'cudaIpcGetMemHandle is not modelled [not-modelled]'
lacks stdout 'carried on'

if [[ -e $TCEMU_CUDA_LIBDIR/libcublas.so ]]; then
    expect 3 tcemu run -- "$programs/driver_api" blas "$TCEMU_CUDA_LIBDIR/libcublas.so"
    has stderr 'cublasCreate_v2 in libcublas.so' '[not-modelled]'
fi

# The stand-ins export the real libraries' functions, with their versions, and nothing else.
functions() {
    nm -D --defined-only "$1" | awk '$2 ~ /[TW]/ { print $3 }' | sort
}
stand_ins=$TCEMU_BUILD/emu/cuda
diff <(functions "$TCEMU_CUDA_LIBDIR/stubs/libcuda.so") <(functions "$stand_ins/libcuda.so.1") ||
    fail "the drivers differ"
diff <(functions "$TCEMU_CUDA_LIBDIR/libcudart.so") <(functions "$stand_ins"/libcudart.so.*) ||
    fail "the runtimes differ"
