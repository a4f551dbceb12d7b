#!/bin/bash
# The commands that involve a GPU stop at a signal with their results so far, and with neither a pass nor a false fault.
# The stand-in driver is the GPU.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

subject=$TCEMU_BUILD/tests/capture/subject
mkdir temporary
export TMPDIR=$PWD/temporary

# interrupt CONDITION SUBCOMMAND ARGUMENT...: starts tcemu, and sends it SIGTERM once the condition holds.
interrupt() {
    local status=0
    echo "+ tcemu ${*:2}"
    rm -f report.json
    : >stdout
    LD_LIBRARY_PATH=$TCEMU_BUILD/emu/cuda tcemu "$2" --json report.json "${@:3}" >stdout 2>stderr &
    until eval "$1"; do
        kill -0 $! || fail "it ended by itself"
        sleep 0.1
    done
    kill $!
    wait $! || status=$?
    [[ $status == 143 ]] || fail "exit status $status, not 143"
    has report.json '"interrupted": true' '"status": 3,'
    [[ $(grep -c 'error:' stderr) == 1 ]] || fail "the interrupt is not the one error"
    has stderr '[interrupted]'
}

# shellcheck disable=SC2016
waits=(sh -c '"$0" && echo waiting && exec sleep 600')

interrupt 'grep -q waiting stdout' verify --save captures -- "${waits[@]}" "$subject"
has stderr '--load checks the launches that were saved so far'

# With its product nudged, this multiply_add never ends. So the bound within which the third launch passes is never known.
spin='.reg .f32 exact; .reg .pred off; .reg .b64 turns; mul.rn.f32 exact, \2, \3; setp.ne.f32 off, exact, product;'
spin+=' mov.b64 turns, 0; SPIN: add.u64 turns, turns, 1; @off bra SPIN;'
expect 0 tcemu verify --gpu-runner 'tcemu run --no-check --quiet --' --launches 2-3 --ptx "$subject.ptx" --save fused -- "$subject"
sed -E "s/(mul.f32 product, (%\w+), (%\w+);)/\1 $spin/" "$subject.ptx" >spinning.ptx
interrupt 'grep -q add_up stdout && sleep 0.5' verify --load fused --load captures --ptx spinning.ptx --max-steps 0x7000000000000000
has stdout '1 tile within bound' INTERRUPTED 'NO VERDICT: 1 of 5 launches passed'

interrupt 'grep -q waiting stdout' bench --cycles --rounds 1 -- "${waits[@]}" "$subject"
has stdout multiply_add

cat >card <<'END'
#!/bin/bash
[[ $2 == device ]] && exec echo 'Test card'
echo '1e-5 cuBLAS 2e-5 0'
touch timed-one
exec sleep 600
END
chmod +x card
interrupt '[[ -e timed-one ]]' bench --gpu-runner 'exec ./card' 'gemm_s8_s32_128x256_2x1' --shape 1000 --shape 2000
has stdout 1000x1000x1000 2.000
lacks stdout 2000x

write_long_trace
cp "$TCEMU_SOURCE/traces/gemm.trace" .
interrupt 'grep -q agree stdout' replay --gpu gemm.trace long.trace never-read.trace
lacks stdout long.trace

# A sweep's process hands its outputs over in a file that has no name. A megabyte is more than two batches.
# shellcheck disable=SC2016
interrupt 'find -L /proc/$!/fd -maxdepth 1 -type f -links 0 -size +1M | grep -q .' sweep warp --cases 2000 --threads 1 --save some.sweep
grep -Eq '^warp +51 +102000 +[1-9][0-9]* +[0-9]+ NOT COMPARED$' stdout || fail "nothing was compared"
expect 0 tcemu sweep --against some.sweep

interrupt '[[ -d modules ]]' sweep wgmma --rehearse --cases 20 --threads 1 --ptx modules
has stdout 'NOT RUN'

[[ -z $(ls temporary) ]] || fail "captures were left behind"
