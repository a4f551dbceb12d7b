#!/bin/bash
# Usage: capture.sh FOLDER ARCH [OPTION...]
# Runs `tcemu verify`, with the options, on what `make check-external` built in FOLDER for ARCH (sm90 or sm100).
# On data whose sums round, each must give the GPU's bits, unless verify names the atomics or the fusable
# arithmetic that excuse it. Then one of Triton's kernels loses a K step in one tile, and verify must locate that.
# With no GPU, give --gpu-runner 'tcemu run --no-check --arch sm_90a --'.
set -euo pipefail
launcher=$(dirname "$(realpath "$0")")/triton/launch.py
cd "${1:?give the folder, such as build-external}"
arch=${2:?give sm90 or sm100}
options=("${@:3}")
shopt -s extglob nullglob
export PYTHONPATH=$PWD/packages PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Triton claims a newer PTX than it uses, and than many a driver takes.
for ptx in triton/"$arch"_*.ptx; do
    sed 's/^\.version .*/.version 8.8/' "$ptx" >"$scratch/${ptx#*/}"
    cp "${ptx%.ptx}.json" "$scratch"
done

verify() {
    local command=("./$1") log=$scratch/${1/\//-}.log
    [[ $1 != *.ptx ]] || command=("${PYTHON:-python3}" "$launcher" "$scratch/${1#*/}")
    if tcemu verify "${options[@]}" -- "${command[@]}" --data rounding >"$log" 2>&1; then
        echo "PASS: $1: $(grep -E '^(Passed|The GPU and)' "$log" | paste -sd ' ')"
        grep -F '[within-bound]' "$log" | sed 's/^/  /' || true
    else
        echo "FAIL: $1"
        head -n 40 "$log"
    fi
}

for name in cutlass/"$arch"_!(*.o) triton/"$arch"_*.ptx; do
    while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n; done
    verify "$name" >"$scratch/${name/\//-}.verdict" &
done
wait
cat "$scratch"/*.verdict
failures=$(grep -L '^PASS: ' "$scratch"/*.verdict | wc -l)

# Block (1,1) skips the MMAs between its third commit and its fourth.
sound=$scratch/sound.ptx planted=$scratch/${arch}_tma.ptx
mv "$planted" "$sound"
awk '
    function own_guard() { return $1 ~ /^@/ ? substr($1, 2) : "1" }
    /^\{/ && !begun++ {
        print "{ .reg .pred %keeps; .reg .b32 %commits, %place;"
        print "mov.u32 %commits, %ctaid.x; mov.u32 %place, %ctaid.y; mad.lo.u32 %commits, %commits, 100, %place;"
        print "mul.lo.u32 %commits, %commits, 100;"
        next
    }
    /wgmma\.mma_async|tcgen05\.mma/ {
        print "setp.ne.u32 %keeps, %commits, 10103; and.pred %keeps, %keeps, " own_guard() ";"
        sub(/^[ \t]*(@[^ ]+)?/, "@%keeps ")
    }
    /wgmma\.commit_group|tcgen05\.commit/ { print "add.u32 %commits, %commits, 1;" }
    { print }' "$sound" >"$planted"
tcemu verify "${options[@]}" --ptx "$sound" -- "${PYTHON:-python3}" "$launcher" "$planted" 2>&1 | tee "$scratch/log" || true
if grep -q 'differ in 1 of .* tiles' "$scratch/log" && grep -q 'in tile (1,1), K step 3 .* is missing' "$scratch/log" &&
    grep -q 'the odd one out is the assembler and hardware' "$scratch/log"; then
    echo 'PASS: the planted fault was located'
else
    echo 'FAIL: the planted fault was not located'
    failures=$((failures + 1))
fi
((failures == 0))
