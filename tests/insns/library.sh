#!/bin/bash
# SIMD intrinsics, the device heap and alloca. library.h100 is what an H100 printed for the same three cases.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
library=$TCEMU_BUILD/tests/insns/library

expect 0 tcemu run -- "$library" simd heap stack
same stdout "$TCEMU_SOURCE/tests/insns/library.h100"
same stderr /dev/null
expect 0 tcemu run --threads 3 --schedule 5 -- "$library" heap

expect 1 tcemu run -- "$library" double_free
has stderr 'already freed' '[invalid-operand]'
expect 1 tcemu run -- "$library" past_alloca
has stderr 'outside what alloca has given' '[out-of-range]'
