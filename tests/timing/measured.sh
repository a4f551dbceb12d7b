#!/bin/bash
# The model against an H100, for the smaller cases of the library's kernels. `make check-external` has the rest.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
need_program python3

python3 -B "$TCEMU_SOURCE/tests/timing/validate.py" "$TCEMU_BUILD" '*/ours/*' --most-products 6e8 --worst 15 --jobs 1
