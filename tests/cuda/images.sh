#!/bin/bash
# The right PTX is found however a program was built, and a build that cannot run says which flag fixes it.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
programs=$TCEMU_BUILD/tests/cuda

expect 0 tcemu run -- "$programs/calls-debug"
has stdout 'ran the sm_90a code'
expect 0 tcemu run -- "$programs/calls-default"
has stdout 'ran the generic code'

# One of its two files has PTX, and the other only a cubin.
expect 0 tcemu run -- "$programs/linked" sound
has stdout 'this is the main file' 'this is the part'
expect 1 tcemu run -- "$programs/linked" faulty
has stderr "linked.cu:$(grep -n 'the faulting load' "$TCEMU_SOURCE/tests/cuda/linked.cu" | cut -d: -f1): error:"

expect 2 tcemu run -- "$programs/calls-no-ptx"
has stderr 'calls-no-ptx has machine code but no PTX' '[no-ptx]' '-gencode arch=compute_90a,code=compute_90a'
expect 2 tcemu run -- "$programs/calls-static"
has stderr calls-static '[static-runtime]' '-cudart shared'
expect 2 tcemu run -- sh -c "'$programs/calls-static'; exit 0"
has stderr '[static-runtime]'

load() {
    expect "$1" tcemu run -- "$programs/driver_api" run "$2"
}

# pack FILE [OPTION...]
pack() {
    "$(dirname "$NVCC")/fatbinary" --create="$1" "${@:2}"
}

# Padding makes the text worth compressing.
{ cat "$TCEMU_SOURCE/tests/cuda/axpy.ptx" && printf '.global .u32 unused_variable_%d;\n' {1..200}; } >axpy.ptx
ptx=--image3=kind=ptx,sm=75,file=axpy.ptx
pack plain.fatbin --compress=false $ptx
pack packed.fatbin $ptx
has plain.fatbin mad.lo.u32
(($(wc -c <packed.fatbin) < 4000)) || fail "the PTX was not compressed"
sed 's/$/\r/' axpy.ptx >windows.ptx
images=(axpy.ptx windows.ptx plain.fatbin packed.fatbin)
if grep -q 'define HAVE_LZ4' "$TCEMU_BUILD/config.h" && pack lz4.fatbin --compress-mode=speed $ptx; then
    images+=(lz4.fatbin)
fi
for image in "${images[@]}"; do
    load 0 "$image"
    has stdout 'axpy gives 47'
done

# spoil FILE OFFSET BYTES: a copy of packed.fatbin with bytes changed.
spoil() {
    cp packed.fatbin "$1"
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
head -c 10 packed.fatbin >header.bad
head -c 200 packed.fatbin >short.bad
spoil header-size.bad 20 '\0\0\0\0'
spoil payload-size.bad 24 '\xff\xff\xff\xff\xff\xff\xff\xff'
spoil compressed-size.bad 32 '\xff\xff\xff\x7f'
spoil plain-size.bad 72 '\x10\0'
spoil huge.bad 76 '\xff'
for image in *.bad; do
    load 2 "$image"
    has stderr "the fat binary in $image is damaged"
    has stdout CUDA_ERROR_INVALID_IMAGE
done

sed 's/mad.lo.u32 %r3,/mad.lo.u32 %r3/' axpy.ptx >broken.ptx
load 2 broken.ptx
has stderr broken.ptx:16: '[syntax]'

# The GPU would run the sm_90a machine code, which generic PTX cannot stand for.
sed 's/sm_75/sm_90a/' axpy.ptx >hopper.ptx
"$NVCC" -cubin -gencode arch=compute_90a,code=sm_90a hopper.ptx
pack mismatched.fatbin $ptx --image3=kind=elf,sm=90a,file=hopper.cubin
for image in hopper.cubin mismatched.fatbin; do
    load 2 $image
    has stderr '[no-ptx]'
done

# With -lineinfo a cubin has a copy of its PTX, and tables that lead from there to the source.
cat >axpy.cu <<'END'
#include "store.cuh"
__device__ unsigned bias = 5;
extern "C" __global__ void other(unsigned *out) { store(out, 1); }
extern "C" __global__ void axpy(unsigned a, unsigned *out, unsigned x)
{
    unsigned result = a * x + bias;
    store(out + OVERRUN, result);
}
END
echo '__device__ inline void store(unsigned *to, unsigned value) { *to = value; }' >store.cuh
compile() {
    "$NVCC" -lineinfo -gencode arch=compute_90a,code=sm_90a axpy.cu "$@"
}
compile -cubin -DOVERRUN=0 -o lines.cubin
pack lines.fatbin $ptx --compress-all --image3=kind=elf,sm=90a,file=lines.cubin
for image in lines.cubin lines.fatbin; do
    load 0 $image
    has stdout 'axpy gives 47'
done
compile -cubin -DOVERRUN=5000 -o overrun.cubin
load 1 overrun.cubin
has stderr "axpy.cu:7: error:" '[out-of-range]'
# With -G, sqrtf is a function, and has no source lines.
"$NVCC" -G -arch=sm_90a -cubin -DOVERRUN='(int)sqrtf(x + 25e6f)' axpy.cu -o debug.cubin
load 1 debug.cubin
has stderr "store.cuh:1: error:"
head -c 2000 lines.cubin >short.cubin
load 2 short.cubin
has stderr '[no-ptx]'

if [[ -e $TCEMU_CUDA_LIBDIR/libnvrtc.so ]]; then
    LD_LIBRARY_PATH=$TCEMU_CUDA_LIBDIR expect 0 tcemu run -- "$programs/driver_api" rtc libnvrtc.so
    has stdout 'axpy gives 47'
    same stderr /dev/null
fi

# A kernel in a binary is parsed only if it is used; in text, the driver refuses the module for it.
{ cat axpy.ptx && echo '.entry unused() { /* } */ nonsense; }'; } >partly.ptx
pack partly.fatbin --image3=kind=ptx,sm=75,file=partly.ptx
load 0 partly.fatbin
load 2 partly.ptx
pack broken.fatbin --image3=kind=ptx,sm=75,file=broken.ptx
load 2 broken.fatbin
has stderr '[syntax]'
