#!/bin/bash
# Reductions, structures, atomics and cuda::barrier get a finding when they are wrong, and only then.
# shellcheck source=tests/check/runner.sh
source "$TCEMU_SOURCE/tests/check/runner.sh"
check_mutants "$TCEMU_BUILD/tests/check/idioms" "$TCEMU_SOURCE/tests/check/idioms.cu"
