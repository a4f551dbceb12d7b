#!/bin/bash
# A driver whose machine code is not what the program's PTX says, or whose tensor cores are not the emulator's.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

subject=$TCEMU_BUILD/tests/capture/subject
emulator='tcemu run --no-check --quiet --'
mkdir libraries
ln -s "$TCEMU_BUILD"/tests/capture/libcuda.so.1 "$TCEMU_BUILD"/emu/cuda/libcudart.so.* libraries
ln -s "$TCEMU_BUILD/emu/cuda/libcuda.so.1" libraries/stand-in.so
cat >gpu <<END
#!/bin/bash
[[ \$2 == replay && -n \$SOUND_REPLAY || \$2 != replay && -n \$SOUND_PROGRAM ]] && exec $emulator "\$@"
LD_LIBRARY_PATH='$PWD/libraries' TCEMU_OPTION_CHECK=no exec "\$@"
END
chmod +x gpu

# The sixth wgmma is in the second K step, which has four.
SOUND_PROGRAM=yes expect 1 tcemu verify --gpu-runner ./gpu --ptx "$subject.ptx" --launches 1 -- "$subject" missing
grep 'in a replay' stderr >replay
has replay subject.cu: "the GPU's accumulator first differs after MMA " 'of K step 1'
has stderr 'the odd one out is the emulator'

# So is the sixth tcgen05.mma, of 12 in three K steps.
if has_sm100; then
    head -c $((2 * 16 * 192 + 4 * 64)) <(yes 0123456789) >operands
    expect 0 tcemu run --arch sm_100a --record sums.trace -- \
        tcemu-catalogue gemm gemm_bf16_f32_128x256_2x1_sm100 8 8 192 192 192 8 0 0 <operands
    TCEMU_OPTION_ARCH=sm_100a expect 1 ./gpu tcemu replay --gpu --each-mma sums.trace
    has stderr "the GPU's accumulator first differs after MMA 1 of K step 1" 'tcemu: 1 error'
fi

LD_LIBRARY_PATH=$PWD/libraries ldd "$TCEMU_BUILD/tcemu-catalogue" | grep -F "$PWD/libraries/libcudart" ||
    skip 'the linker lets RPATH come before LD_LIBRARY_PATH'

# A program with only machine code has no verdict until its PTX is given.
"$NVCC" -arch=compute_90a -ptx -o machine-code.ptx "$TCEMU_SOURCE/tests/cuda/calls.cu"
expect 2 tcemu verify --gpu-runner ./gpu -- "$TCEMU_BUILD/tests/cuda/calls-no-ptx"
has stdout 'NOT CAPTURED' 'NO VERDICT'
has stderr '[no-ptx]' '--ptx'
expect 2 tcemu verify --gpu-runner ./gpu --skip-no-ptx -- "$TCEMU_BUILD/tests/cuda/calls-no-ptx"
has stderr 'the kernels without PTX leave no launch to check'
# shellcheck disable=SC2016
expect 0 tcemu verify --gpu-runner ./gpu --skip-no-ptx -- sh -c '"$0" && tcemu run --no-check -- "$1"' \
    "$TCEMU_BUILD/tests/cuda/calls-no-ptx" "$subject"
has stdout ' with no PTX.' 'Passed 3 launches'
expect 0 tcemu verify --gpu-runner ./gpu --ptx machine-code.ptx -- "$TCEMU_BUILD/tests/cuda/calls-no-ptx"
has stdout 's32[70]'

# A catalogue kernel whose machine code negates every product, with the oracle as a third witness.
command -v zstd || skip 'needs the zstd command'
kernel=gemm_bf16_f32_128x128
expect 0 tcemu verify --gpu-runner "$emulator" --runs 1 --save captures -- tcemu-catalogue gemm $kernel 8 8 8 8 8 8 0 0 </dev/zero
tail -n +2 captures/launch-1.capture | zstd -d | tail -n +2 >contents
head -z -n 1 contents | tr -d '\0' | sed '/wgmma\.mma_async/s/ 1, 1, 0, 0;/-1, 1, 0, 0;/' >machine-code.ptx
SOUND_REPLAY=yes expect 1 tcemu verify $kernel --shape 32x32x128 --data random --gpu-runner ./gpu
has stderr 'K step 0 ' 'the odd one out is the assembler and hardware: exact arithmetic sides with the emulator'
