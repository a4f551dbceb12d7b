#!/bin/bash
# The scalar instructions of sm_100a, as the CUDA Toolkit sees them.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
toolkit=$TCEMU_BUILD/tests/scalar/toolkit
[[ -x $toolkit ]] || skip "needs a CUDA Toolkit that knows sm_100a"

expect 0 tcemu run -- "$toolkit"
has stdout '0 of 786432 results differ'
same stderr /dev/null
