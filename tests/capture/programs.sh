#!/bin/bash
# Programs reach the driver in several ways, and each launch is captured without their noticing.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

subject=$TCEMU_BUILD/tests/capture/subject
verify=(tcemu verify --gpu-runner 'tcemu run --no-check --quiet --')
mkdir temporary
export TMPDIR=$PWD/temporary

# The atomics run three times, yet the program sees their sum once.
expect 0 tcemu run -- "$subject"
total=$(<stdout)
expect 0 "${verify[@]}" -- "$subject"
has stdout "$total" 'totals f32[64]' 'Passed 3 launches: 6 tiles, 33280 bytes.'

# Launches are counted on from one process to the next, and the program's status is kept.
# shellcheck disable=SC2016
expect 9 "${verify[@]}" --kernel add_up -- sh -c '"$0" && "$0" && exit 9' "$subject"
has stdout '2       totals' '5       totals' 'Passed 2 launches' 'the program ended with status 9'

# As on a machine with a GPU: no runner, and a driver that the loader finds by its name.
LD_LIBRARY_PATH=$TCEMU_BUILD/emu/cuda expect 0 tcemu verify --launches 2- -- "$subject"
has stdout 'Passed 2 launches'

# Only the sweep needs the youngest of the driver's functions.
mkdir old-driver
LC_ALL=C sed s/cuTensorMapEncodeIm2colWide/cuTensorMapEncodeIm2colNone/g "$TCEMU_BUILD/emu/cuda/libcuda.so.1" >old-driver/libcuda.so.1
LD_LIBRARY_PATH=$PWD/old-driver:$TCEMU_BUILD/emu/cuda expect 0 tcemu verify --launches 3 -- "$subject"
LD_LIBRARY_PATH=$PWD/old-driver expect 1 tcemu sweep encoder --form 'wide: valid' --cases 1
has stderr 'CUDA 12.8 or later is needed'

# A graph's kernels are launches too. Its last element is 63 times the amount, doubled by the cluster's size.
expect 0 "${verify[@]}" -- "$TCEMU_BUILD/tests/capture/graphs"
has stdout 'last 126' 'last 1260' 'Passed 4 launches'
expect 3 "${verify[@]}" -- "$TCEMU_BUILD/tests/capture/graphs" without-the-memset
has stdout 'last 3780' 'NO VERDICT: 4 of 5 launches passed'

# Nothing to compare is never a pass.
CUDA_VISIBLE_DEVICES='' expect 77 tcemu verify -- "$subject"
expect 2 "${verify[@]}" -- true
has stderr 'no launch was seen'
expect 2 "${verify[@]}" --kernel absent -- "$subject"
has stderr 'leave no launch to check'
expect 2 "${verify[@]}" --launches 3 --ptx "$TCEMU_SOURCE/tests/cuda/axpy.ptx" -- "$subject"
has stderr 'has none of the kernels'

for wrong in '--launches 0' '--launches 3-2' '--runs 0' '--type f16x2' '--shape 8' --no-gpu '--load .'; do
    read -ra words <<<"$wrong"
    expect 2 "${verify[@]}" "${words[@]}" -- "$subject"
    has stderr 'tcemu verify --help'
done
expect 2 tcemu verify --save captures "$subject"
has stderr 'a program is missing'

# A catalogue kernel that differs is captured too. Here the GPU's side is given another A.
cat >other-input <<'END'
#!/bin/bash
[[ " $* " == *" gemm "* ]] || exec tcemu run --no-check -- "$@"
{ head -c 2 /dev/zero && tail -c +3; } >input
{ head -c 2 /dev/zero && tail -c +3 input; } | tcemu run --no-check -- "$@"
END
chmod +x other-input
expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 8x8x64 --data random --gpu-runner ./other-input
has stderr 'run again and captured, the kernel agrees with the emulator'

[[ -z $(ls temporary) ]] || fail "captures were left behind"
