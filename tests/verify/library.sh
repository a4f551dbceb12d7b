#!/bin/bash
# The kernel library's C interface, in the emulator.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

for suite in library attention hopper; do
    CK_FORK=no expect 0 tcemu run --arch sm_90a -- "$TCEMU_BUILD/tests/verify/$suite"
    has stdout '100%: Checks'
done
