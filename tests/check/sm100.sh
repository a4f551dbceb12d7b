#!/bin/bash
# Each sm_100a mutant gets its finding at its line, its twin is clean, and a layout finding's fix works.
# shellcheck source=tests/check/runner.sh
source "$TCEMU_SOURCE/tests/check/runner.sh"
program=$TCEMU_BUILD/tests/check/sm100_mutants
[[ -x $program ]] || skip "needs a CUDA Toolkit that knows sm_100a"
check_mutants "$program" "$TCEMU_SOURCE"/tests/check/sm100_*.cuh
