#!/bin/bash
# A conformance program for wgmma prints exactly what it printed on an H100.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
[[ -n ${TCEMU_SILICON:-} ]] || skip "TCEMU_SILICON does not name the folder of wgmma_probe.cu"

# shellcheck disable=SC2086
"$NVCC" -gencode arch=compute_90a,code=compute_90a -cudart shared $TCEMU_NVCC_LINK_FLAGS -o wgmma_probe \
    "$TCEMU_SILICON/wgmma_probe.cu"
expect 0 tcemu run --no-check -- ./wgmma_probe 1 140
same stdout "$TCEMU_SILICON/wgmma_probe.expected"
