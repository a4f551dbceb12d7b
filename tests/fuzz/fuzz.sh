#!/bin/bash
# fuzz.sh FOLDER SECONDS [TARGET...]: runs the libFuzzer program in FOLDER on each target, or on all.
# The corpus grows from run to run. An input that fails is kept in FOLDER/failures, and ends that target's turn.
set -euo pipefail
cd "$1"
seconds=$2
shift 2
mkdir -p failures scratch
if (($# == 0)); then
    mapfile -t targets < <(ls seeds)
    set -- "${targets[@]}"
fi

status=0
TIMEFORMAT='%0R s, %0U s of user and %0S s of system time'
for target; do
    mkdir -p "corpus/$target"
    printf '%-9s ' "$target"
    { time TCEMU_FUZZ_TARGET=$target TMPDIR=$PWD/scratch ./fuzzer "corpus/$target" "seeds/$target" \
        -max_total_time="$seconds" -timeout=60 -max_len=32768 -print_final_stats=1 -print_funcs=0 -entropic_scale_per_exec_time=1 \
        -artifact_prefix="failures/$target-" &>"$target.log"; } 2>time.log || status=1
    echo "$(sed -n 's/^stat::number_of_executed_units: *//p' "$target.log") inputs in $(cat time.log)"
    grep -E '^(SUMMARY|It should hold)|Test unit written' "$target.log" || true
done
rm -rf scratch
exit $status
