#!/bin/bash
# Usage: run.sh FOLDER [cutlass/PROGRAM | triton/KERNEL.ptx | synclog | timing]...
# Runs what `make check-external` built in FOLDER, or all that is there, under the tcemu on the PATH.
# Each must give its reference's results and no finding: on the whole chip, and in another schedule on so few
# multiprocessors that a block takes several tiles. TCEMU_OPTIONS are added to both runs.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "${1:?give the folder, such as build-external}"
shift
shopt -s extglob nullglob
(($#)) || set -- cutlass/!(*.o) triton/*.ptx @(synclog)
export PYTHONPATH=$PWD/packages PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
read -ra extra <<<"${TCEMU_OPTIONS:-}"
log=$(mktemp)
trap 'rm -f "$log" "$log.findings"' EXIT

# passes NAME [OPTION...]
passes() {
    local command=("./$1") accepted=() status=0
    # A true finding, once a block takes a second tile: see docs/external.md.
    [[ $1 != cutlass/sm100_attention || $# == 1 ]] ||
        accepted=(--suppress tmem-race@sm100_fmha_fwd_mainloop_tma_warpspecialized.hpp)
    [[ $1 != *.ptx ]] || command=("${PYTHON:-python3}" "$here/triton/launch.py" "$1")
    tcemu run "${@:2}" "${accepted[@]}" "${extra[@]}" -- "${command[@]}" >"$log" 2>"$log.findings" || status=$?
    [[ $status == 0 && ! -s $log.findings ]] && return
    echo "FAIL: $* (exit status $status)"
    head -q -n 30 "$log.findings" "$log"
    return 1
}

failures=0
for name; do
    if [[ $name == synclog ]]; then
        bash "$here/synclog.sh" synclog || failures=$((failures + 1))
    elif [[ $name == timing ]]; then
        "${PYTHON:-python3}" "$here/../timing/validate.py" .. || failures=$((failures + 1))
        "${PYTHON:-python3}" "$here/../timing/validate.py" .. --file "$here/../timing/h200.cycles" --profile h200 --worst 29 ||
            failures=$((failures + 1))
    elif passes "$name" && passes "$name" --sms 4 --schedule 1; then
        echo "PASS: $name: $(<"$log")"
    else
        failures=$((failures + 1))
    fi
done
echo "$(($# - failures)) passed, $failures failed"
(($# > 0 && failures == 0))
