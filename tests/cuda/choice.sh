#!/bin/bash
# Choosing the launches to check never changes what a program computes, and the report says what was left out.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
loops=$TCEMU_BUILD/tests/cuda/loops
race=loops.cu:$(grep -n 'no barrier' "$TCEMU_SOURCE/tests/cuda/loops.cu" | cut -d: -f1)
mkdir temporary
export TMPDIR=$PWD/temporary

# counts CHOSEN UNCHECKED SKIPPED
counts() {
    has stderr "tcemu: $1 of $(($1 + $2 + $3)) launches chosen; $2 ran unchecked, and $3 had a known result"
}

expect 0 tcemu run --once --json report.json -- "$loops" benchmark
counts 1 0 99
[[ $(grep -c '"left_out": "skipped"' report.json) == 99 ]] || fail "the report does not say what was skipped"
expect 0 tcemu run --once -- "$loops" cleared_sums
counts 1 1 98
expect 0 tcemu run --once -- "$loops" growing_sums
counts 1 99 0
expect 0 tcemu run --once -- "$loops" changes
counts 1 3 1
expect 0 tcemu run --once -- "$loops" allocating
expect 0 tcemu run --once -- "$loops" printing
[[ $(grep -c spoken stdout) == 100 ]] || fail "output is lost"

expect 1 tcemu run --once -- "$loops" benchmark race
has stderr "$race: error:"
expect 1 tcemu run --kernel racy -- "$loops" benchmark race
counts 1 1 99
expect 0 tcemu run --kernel scale --launches 2-4 --json report.json -- "$loops" race benchmark
counts 3 1 97
has report.json '"left_out": "unchecked"'
expect 1 tcemu run --launches 1 -- "$loops" benchmark fault
has stderr '[out-of-range]'

# Launches are counted through the program and its children.
expect 1 tcemu run --launches 101- -- sh -c "'$loops' benchmark; '$loops' race"
has stderr "$race: error:" 'in launch 101'

expect 2 tcemu run --kernel absent -- "$loops" benchmark
has stderr 'leave no launch to check, out of 100'
for range in 0 3-2 -4 1--2 x ''; do
    expect 2 tcemu run --launches "$range" -- "$loops" benchmark
    has stderr 'N, FIRST-LAST or FIRST-'
done
rmdir temporary || fail "temporary files were left behind"
