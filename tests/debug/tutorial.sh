#!/bin/bash
# docs/tutorial-descriptor.md runs as written.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
source "$TCEMU_SOURCE/tests/support/tutorial.sh"
need_cuda

# shellcheck disable=SC2317,SC2086 # the tutorial calls it; the flags are several words
nvcc() {
    command "$NVCC" ${NVCC_LINK_FLAGS-} "$@"
}

cat "$TCEMU_SOURCE/docs/examples/tile.cu" >tile.cu
run_tutorial "$TCEMU_SOURCE/docs/tutorial-descriptor.md"
