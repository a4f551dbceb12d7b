#!/bin/bash
# The device is the chip that the program's code is for, and code for another chip says which --arch runs it.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
programs=$TCEMU_BUILD/tests/cuda
[[ -x $programs/calls-blackwell ]] || skip "needs a CUDA Toolkit that knows sm_100a"
h100='H100 (emulated by tcemu): capability 9' b200='B200 (emulated by tcemu): capability 10'

expect 0 tcemu run -- "$programs/calls-blackwell"
has stdout "$b200.0, 148 SMs" 'ran the sm_100a code'
same stderr /dev/null
expect 0 tcemu run --sms 6 -- "$programs/calls-blackwell"
has stdout "$b200.0, 6 SMs"
expect 2 tcemu run --arch sm_90a -- "$programs/calls-blackwell"
has stderr 'calls-blackwell is built for sm_100a, but the device is sm_90a' '--arch sm_100a'
has stdout cudaErrorNoKernelImageForDevice

expect 0 tcemu run -- "$programs/calls-both"
has stdout "$h100.0, 132 SMs" 'ran the sm_90a code'
expect 0 tcemu run --arch sm_100a -- "$programs/calls-both"
has stdout "$b200" 'ran the sm_100a code'
# -arch=sm_90a also keeps generic PTX, which is what a B200 would compile.
expect 0 tcemu run --arch sm_100a -- "$programs/calls-debug"
has stdout "$b200" 'ran the generic code'
expect 2 tcemu run --arch sm_100a -- "$programs/calls-no-ptx"
has stderr 'is built for sm_90a, but the device is sm_100a' '--arch sm_90a'

# Each target's axpy has its own bias, so that the result tells which ran.
for target in 90:1 90a:2 100:3 100f:4 100a:5 120a:6; do
    sed "s/sm_75/sm_${target%:*}/; s/version 8.0/version 8.8/; s/bias = 5/bias = ${target#*:}/" \
        "$TCEMU_SOURCE/tests/cuda/axpy.ptx" >"${target%:*}.ptx"
done
{ echo '// .target sm_90a' && echo '/* .target sm_90a */' && cat 100a.ptx; } >commented.ptx
for ptx in 100.ptx 100f.ptx 100a.ptx commented.ptx; do
    expect 0 tcemu run -- "$programs/driver_api" late $ptx
    has stdout "$b200, 148 SMs"
    expect 2 tcemu run -- "$programs/driver_api" early $ptx
    has stderr 'cuDeviceGetAttribute needed a chip before this code was loaded' '--arch sm_100a'
    expect 0 tcemu run --arch sm_100a -- "$programs/driver_api" early $ptx
    has stdout "$b200"
done
expect 2 tcemu run --arch sm_100a -- "$programs/driver_api" run 90a.ptx
has stderr '--arch sm_90a'

expect 0 tcemu run -- "$programs/driver_api" map 100a.ptx
expect 2 tcemu run -- "$programs/driver_api" map 90a.ptx
has stderr 'cuTensorMapEncodeTiled needed a chip'
expect 2 tcemu run --arch sm_90a -- "$programs/driver_api" map 90a.ptx
has stderr 'sm_90a has no tensor-map data type 13' '--arch sm_100a'

for size in 0 4 16 3 10; do echo "$size gives 2"; done >regular
cat - >>90.ptx <<'PTX'
.visible .entry cluster_size(.param .u64 out)
{
    .reg .b32 %size;
    .reg .b64 %out;
    ld.param.u64 %out, [out];
    mov.u32 %size, %cluster_nctarank;
    st.volatile.u32 [%out], %size;
}
PTX
expect 2 tcemu run --arch sm_100a -- "$programs/driver_api" prefer 90.ptx
has stdout '0 gives 2' '4 gives 4' '16 gives 2' {3,10}' gives CUDA_ERROR_INVALID_CLUSTER_SIZE'
has stderr 'preferred cluster of (3,1,1)'
expect 2 tcemu run --arch sm_100a --schedule 1 -- "$programs/driver_api" prefer 90.ptx
has stdout '4 gives 2'
expect 0 tcemu run -- "$programs/driver_api" prefer 90.ptx
same regular <(tail -n 5 stdout)

# pack TARGET...
pack() {
    local target images=()
    for target; do images+=("--image3=kind=ptx,sm=$target,file=$target.ptx"); done
    "$(dirname "$NVCC")/fatbinary" --create=packed.fatbin "${images[@]}"
}

# chooses CHIP BIAS TARGET...
chooses() {
    pack "${@:3}"
    expect 0 tcemu run -- "$programs/driver_api" late packed.fatbin
    has stdout "$1" "axpy gives $((42 + $2))"
}

# Family targets came with CUDA 12.9.
pack 100f || exit 0
chooses "$b200" 4 100f 100
chooses "$b200" 5 100a 100f 120a
chooses "$b200" 5 90 100f 100a
chooses "$h100" 1 100 90
chooses "$h100" 2 100a 90a 90
pack 120a
expect 3 tcemu run -- "$programs/driver_api" run packed.fatbin
has stderr 'built for sm_120a, which is not modelled'
