#!/bin/bash
# How `tcemu run` starts a program, and what it makes of the way that the program ends.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"

expect 2 tcemu run
has stderr 'needs a program'
if [[ -n $TCEMU_CUDA_ABSENT ]]; then
    expect 2 tcemu run -- true
    has stderr 'built without the CUDA Toolkit' "$TCEMU_CUDA_ABSENT"
    exit
fi
program=$TCEMU_BUILD/tests/cuda/runtime_api
mkdir temporary
export TMPDIR=$PWD/temporary

expect 2 tcemu run --json report.json -- ./absent
has stderr 'cannot run ./absent: No such file'
has report.json file-error
touch gemm.cu
expect 2 tcemu run -- ./gemm.cu
has stderr 'build it first'
expect 2 tcemu run --threads none -- true

expect 5 tcemu run -- sh -c 'cat; exit 5' <<<'the input'
[[ $(<stdout) == 'the input' ]] || fail "the program does not own its input and output"
same stderr /dev/null
expect 0 tcemu run -- true
has stderr 'launched no kernel'
expect 0 tcemu run echo --json
has stdout --json
expect 0 tcemu run --sms 7 -- "$program" device
has stdout '7 SMs'

launches() {
    [[ $(grep -c '"kernel"' report.json) == "$1" ]] || fail "the report does not have $1 launches"
}

expect 7 tcemu run --json report.json -- "$program" one_launch leave
launches 1
has report.json '"format": 1' '"program_status": 7' '"findings": []'
expect 137 tcemu run --json report.json -- "$program" one_launch one_launch crash
launches 2
has stderr 'killed by signal 9'
expect 1 tcemu run --json report.json -- "$program" trap crash
has report.json '"id": "trap"'
expect 1 tcemu run --json report.json -- sh -c "cd /; '$program' one_launch & '$program' trap; wait"
launches 2
has report.json '"id": "trap"' '"program_status": 0'
expect 2 tcemu run --json absent/report.json -- true

# What outlives the program counts if it uses CUDA, but a server is not waited for.
expect 1 tcemu run -- sh -c "'$program' linger trap &"
has stderr '[trap]'
expect 0 tcemu run -- sh -c 'sleep 600 & echo $! >server'
kill "$(<server)"
has stderr 'left processes running'
# A child that tcemu had from its shell is not the program's, and hides none that is.
with_own_child() {
    expect 0 sh -c 'sleep 600 & echo $! >own; exec "$@"' sh tcemu run -- sh -c "$1"
    kill "$(<own)"
}
if [[ -e /proc/thread-self/children ]]; then
    with_own_child true
    lacks stderr 'left processes running'
    with_own_child 'sleep 600 & echo $! >server'
    kill "$(<server)"
    has stderr 'left processes running'
fi
# Under nohup, a hangup does not end the wait.
expect 1 nohup tcemu run -- sh -c "'$program' linger trap & (sleep 1; kill -HUP \$PPID) &"
expect 2 tcemu run -- sh -c "TCEMU_JOURNAL=gone '$program' one_launch"
has stderr 'has outlived'

# A signal to tcemu reaches the program, and the report is still written.
expect 143 tcemu run --json report.json -- sh -c "'$program' one_launch; kill \$PPID; exec sleep 60"
launches 1

expect 0 tcemu run --record nothing.trace -- "$program" device
has stderr '[nothing-recorded]'
expect 0 tcemu run --record copy.trace -- sh -c "cd temporary && '$TCEMU_BUILD/tests/cuda/kernels' clusters"
same stderr /dev/null
expect 0 tcemu replay copy.trace

# The stand-ins win over other libraries, from any folder.
mkdir -p 'moved tree/emu/cuda' 'other driver'
cp "$TCEMU_BUILD/tcemu" 'moved tree'
cp "$TCEMU_BUILD"/emu/cuda/*.so* 'moved tree/emu/cuda'
cp "$TCEMU_CUDA_LIBDIR/stubs/libcuda.so" 'other driver/libcuda.so.1'
export LD_LIBRARY_PATH="$PWD/other driver:$TCEMU_CUDA_LIBDIR"
expect 0 'moved tree/tcemu' run -- "$program" mixed
for library in libcuda.so libcuda.so.1 "$PWD/other driver/libcuda.so.1"; do
    expect 0 'moved tree/tcemu' run -- "$TCEMU_BUILD/tests/cuda/driver_api" open "$library"
    has stdout 'emulated by tcemu'
done

rmdir temporary || fail "temporary files were left behind"
