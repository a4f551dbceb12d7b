#!/bin/bash
# Ctrl-C stops a long run with the findings so far, and with a report that is no pass. On a terminal it shows progress.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_program script
export TERM=xterm NO_COLOR=1

# on_terminal TEXT COMMAND: runs it on a terminal, whose screen is the file stdout, and presses Ctrl-C once that shows the text.
# shellcheck disable=SC2094 # the keyboard waits for the screen
on_terminal() {
    : >stdout
    {
        until grep -qF -e "$1" -e 'ended with' stdout; do sleep 0.2; done
        printf '\3'
        until grep -qF 'ended with' stdout; do sleep 0.2; done
    } | env --default-signal=INT SHELL="$BASH" script -qfc "trap : INT; $2; echo ended with \$?" /dev/null >stdout
    has stdout "$1" 'ended with 130' '[interrupted]'
    [[ $2 != *report.json* ]] || has report.json '"interrupted": true' '"id": "interrupted"'
}

write_long_trace
bug=$TCEMU_SOURCE/traces/bugs/wrong-sbo.trace
on_terminal ' s: long.trace' 'tcemu replay --json report.json --html report.html long.trace never-read.trace'
has stdout 'long.trace:8:9' 'the replay was interrupted at statement' 'no verdict'
lacks stdout never-read
has report.json '"status": 3,'
has report.html 'Interrupted, so incomplete'
expect 3 tcemu report report.json
has stdout 'Interrupted, so incomplete. NO VERDICT'

on_terminal ' s: long.trace' "tcemu replay --json report.json '$bug' long.trace"
has stdout '[stride-mismatch]'
expect 1 tcemu report report.json

# With no terminal there is no progress, and the two signals of `timeout` count as one.
mkfifo pipe
timeout 600 tcemu replay --json report.json pipe >stdout 2>stderr &
cat long.trace >pipe
kill $!
wait $! && fail "it passed"
has report.json '"interrupted": true'
lacks stderr $'\033'

on_terminal ' s: long.trace' 'tcemu diff long.trace long.trace'
has stdout 'long.trace:8:9' 'the replay was interrupted at statement'
lacks stdout 'the traces'

# Half of this goes at once. Each addition is needed for the wrong sum, and it takes minutes to try them all.
{
    printf 'tcemu-trace 1\nglobal sum u32 zeros\nwarp 0:\n'
    printf 'bar.warp.sync\n%.0s' {1..4002}
    printf 'red.global.add.u32 [sum], 1\n%.0s' {1..4000}
    echo 'finally: expect sum zeros'
} >sum.trace
on_terminal '50%' 'tcemu reduce --output small.trace sum.trace'
has stdout '4002 of 8004 statements' 'the smallest so far'
has small.trace 'It was interrupted'
expect 1 tcemu replay small.trace
has stderr 'sum[0] is 128000,'

# Before its first replay has ended, it does not know what to keep.
timeout 600 tcemu reduce --output none.trace pipe >stdout 2>stderr &
cat long.trace >pipe
kill $!
wait $! && fail "it passed"
has stderr '[interrupted]'
[[ ! -e none.trace ]] || fail "a file was written"

[[ -z $TCEMU_CUDA_ABSENT ]] || exit 0

sed 's/ret;/AGAIN: add.u32 %r3, %r3, 1; st.u32 [%out], %r3; bra AGAIN;/' "$TCEMU_SOURCE/tests/cuda/axpy.ptx" >endless.ptx
program="'$TCEMU_BUILD/tests/cuda/driver_api' run endless.ptx"
on_terminal ' s: axpy' "tcemu run --max-steps 0x7000000000000000 --json report.json -- $program"
has stdout 'endless.ptx:18:' 'the launch was interrupted after'
has report.json '"kernel": "axpy"' '"program_status": 130'
expect 3 tcemu report report.json
expect 1 tcemu run --max-steps 1000 -- "$TCEMU_BUILD/tests/cuda/driver_api" run endless.ptx
has stderr 'endless.ptx:18:' '[step-limit]'

# A program that takes the signal for a request to leave has not passed either.
expect 143 tcemu run --json report.json -- bash -c "trap 'exit 0' TERM; kill \$PPID; while :; do sleep 0.1; done"
has report.json '"program_status": 0'
expect 3 tcemu report report.json

kernel=$(tcemu verify --list --arch sm_90a | awk '/^gemm_bf16/ && !seen++ { print $1 }')
on_terminal '1/3' "tcemu verify --no-gpu --json report.json --junit report.xml --data integers \
    --shape 8 --shape 3000 --shape 16 $kernel"
has stdout INTERRUPTED 'NO VERDICT: 1 of 3 cases passed' '1 skipped after the interrupt'
has report.xml 'the run was interrupted'
expect 3 tcemu report report.json
