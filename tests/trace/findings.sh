#!/bin/bash
# A recording replays to the finding of its run, with the same words and help.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

# keeps STATUS PROGRAM CASE [OPTION...]: the programs are those that test the checker.
keeps() {
    expect "$1" tcemu run --record "$3.trace" "${@:4}" -- "$TCEMU_BUILD/tests/check/$2" "$3"
    grep -E ': (error|warning): |help: ' stderr >in-run || true
    expect "$1" tcemu replay "$3.trace"
    grep -E ': (error|warning): |help: ' stderr >in-replay || true
    same in-run in-replay
}

# These are found again: tiles that threads fill, waits in a loop, a block's registers, and who is a producer.
for name in missing_base_offset k_permuted_in_a_only strided_fill_unswizzled both_rings_reset registers_never_freed \
    producer_parity_inverted; do
    keeps 1 sm90_mutants $name
    lacks $name.trace 'found '
done
keeps 1 idioms stale_rows_without_a_race
keeps 0 idioms lane_arrives_at_each_block
expect 0 tcemu replay missing_base_offset.trace --command continue --command 'set all A base_offset=1' --command continue
expect 0 tcemu run --no-check -- tcemu replay --gpu --no-check strided_fill_unswizzled.trace
has stdout 'agree bit for bit'

# Poison goes through arithmetic, and a flag to another cluster. Those findings are restated.
keeps 1 sm90_mutants first_step_accumulates
has stderr 'was not checked again'
expect 1 tcemu replay --record again.trace first_step_accumulates.trace
expect 1 tcemu replay again.trace
has stderr '[uninitialised]'
expect 0 tcemu replay --suppress uninitialised first_step_accumulates.trace
expect 0 tcemu replay --no-check first_step_accumulates.trace
expect 2 tcemu reduce first_step_accumulates.trace
has stderr 'only restates'

expect 1 tcemu run --record other.trace -- "$TCEMU_BUILD/tests/check/sm90_mutants" flag_after_read_wait
has stderr 'add --record-launch 1 --record-block 1,0,0'
keeps 1 sm90_mutants flag_after_read_wait --record-block 1
