#!/bin/bash
# Usage: synclog.sh FOLDER
# Checks the logs that the programs in FOLDER print under `tcemu run`, in several schedules.
set -euo pipefail
cd "${1:?give the folder, such as build-external/synclog}"

# gives PATTERN PROGRAM [ARGUMENT]
gives() {
    local seed verdict
    for seed in 0 1 2 3 4; do
        verdict=$(tcemu run --no-check --schedule $seed -- "${@:2}" | tcemu synclog - 2>&1) || true
        grep -qE "$1" <<<"$verdict" && continue
        printf 'FAIL: synclog: %s in schedule %s\n%s\n' "${*:2}" $seed "$verdict"
        return 1
    done
}

# 4 warps issue 16 MMAs for each of 3 steps in 2 tiles; or 2 MMAs for each of 4 steps. Each has 2 operands.
gives 'shows: 768 of 768 ' ./gemm
gives 'shows: 64 of 64 ' ./pipeline
gives '\[early-release\]' ./pipeline early-release
gives '\[(early-release|missing-wait)\]' ./pipeline stale-stage
gives '\[descriptor-step\]' ./pipeline short-step
echo 'PASS: synclog: two clean logs, and three mistakes found'
