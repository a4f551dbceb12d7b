#!/bin/bash
# Each sm_90a mutant gets its finding at its line, its twin is clean, and a layout finding's fix works.
# shellcheck source=tests/check/runner.sh
source "$TCEMU_SOURCE/tests/check/runner.sh"
check_mutants "$TCEMU_BUILD/tests/check/sm90_mutants" "$TCEMU_SOURCE"/tests/check/sm90_*.cuh
