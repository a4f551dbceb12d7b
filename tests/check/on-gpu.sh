#!/bin/bash
# Usage: on-gpu.sh PROGRAM FOLDER [SECONDS]
# Records what a GPU and compute-sanitizer make of each sm_90a mutant and its twin, and prints a table.
# FOLDER gets `results` (tool, case, outcome; written as they come), `log` and `table.md`.
#
# Creating a context takes far longer than these kernels do, so one process runs many cases. Every wait in
# them is bounded. Mutants that could hang regardless are not run; those that may fault come last, once each.
set -euo pipefail
program=${1:?usage: on-gpu.sh PROGRAM FOLDER [SECONDS]} folder=${2:?} budget=${3:-55}
tools=(memcheck racecheck synccheck)
repeats=20 shards=4
# Many faults can wedge a GPU. A sanitizer ends a kernel with one too.
most_faults=5 most_faults_under_sanitizers=12
# A kernel is much slower under a sanitizer, but one that is known to time out need not be waited for.
patience_ms=50 sanitizer_patience_ms=6000

mkdir -p "$folder"
results=$folder/results work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
: >"$results"
"$program" --list >"$work/list"

# outcomes TOOL <LOG: a line of `results` for each case that ended. A sanitizer's is its first report.
outcomes() {
    awk -v tool="$1" '
        function end(outcome) {
            if (tool != "gpu") outcome = report ? "reports: " report : outcome ~ /fault|timed/ ? outcome : "clean"
            print tool "\t" name "\t" outcome
            fflush()
        }
        function part(word, count) { return !count ? "" : count == runs ? ", " word : ", " word " " count "/" runs }
        $1 == "begin" { name = $2; report = "" }
        /^========= [^ ]/ && !report && !/COMPUTE-SANITIZER|SUMMARY|Program hit/ { report = substr($0, 11) }
        $1 == "end" { runs = $3 + $4 + $5; end(substr(part("right", $3) part("wrong", $4) part("timed out", $5), 3)) }
        $1 == "fault" { end("fault: " $2) }'
}

faults_so_far() {
    cat "$work"/*.log | grep -c '^fault ' || true
}

# run_cases TOOL REPEATS MILLISECONDS DEADLINE CASE...: a fault ends the process, so another takes the rest.
run_cases() {
    local tool=$1 times=$2 milliseconds=$3 deadline=$4 log launcher=() ended
    shift 4
    [[ $tool == gpu ]] || launcher=(compute-sanitizer --tool "$tool" --print-limit 0 --show-backtrace no)
    while (($# > 0 && SECONDS < deadline)); do
        log=$(mktemp "$work/$tool.XXXXXX.log")
        timeout -k 1 $((deadline - SECONDS)) "${launcher[@]}" "$program" --bounded "$times" "$milliseconds" "$@" \
            >"$log" 2>&1 || true
        outcomes "$tool" <"$log" >>"$results"
        { echo "#### $tool"; awk '/^(begin|end|fault) / { lines = 0 } lines++ < 40' "$log"; } >>"$folder/log"
        ended=$(grep -cE '^(end|fault) ' "$log") || return 0
        shift "$ended"
        (($(faults_so_far) < most_faults)) || return 0
    done
}

# cases RISK: the mutants with that risk. Kind 0 has no twin.
cases() {
    awk -v risk="$1" '$4 == risk { print $1 }' "$work/list"
}
twins() {
    awk '$2 > 0 && $4 != "hangs" { print $1 "/twin" }' "$work/list"
}
# with_outcome PATTERN [UNLESS]: the cases that went so on the GPU alone, twins last.
with_outcome() {
    awk -F '\t' -v is="$1" -v unless="${2:-^$}" '$1 == "gpu" && $3 ~ is && $3 !~ unless { print $2 }' "$results" |
        sort -s -t / -k 2
}

# sanitize MILLISECONDS SHARDS DEADLINE CASE...
sanitize() {
    local tool shard list
    for tool in "${tools[@]}"; do
        for ((shard = 0; shard < $2; shard++)); do
            mapfile -t list < <(printf '%s\n' "${@:4}" | awk -v n="$2" -v shard=$shard 'NF && NR % n == shard')
            run_cases "$tool" 1 "$1" "$3" "${list[@]}" &
        done
    done
    wait
}

table() {
    awk -F '\t' -v tools="${tools[*]}" '
        function on_gpu(name) { return ("gpu", name) in outcome ? outcome["gpu", name] : "not run" }
        function sanitizers(name,   i, text, said, clean) {
            for (i = 1; i <= count; i++) {
                said = (tool[i], name) in outcome ? outcome[tool[i], name] : "not run"
                if (said ~ /^reports/) text = text ", " tool[i] " reports"
                else if (said ~ /^fault/) text = text ", fault under " tool[i]
                else if (said == "not run") text = text ", no " tool[i]
                else clean++
            }
            return clean == count ? "nothing" : !clean && text !~ /reports|fault/ ? "not run" : substr(text, 3)
        }
        BEGIN {
            count = split(tools, tool, " ")
            print "| Kind | Mutant | tcemu | GPU | compute-sanitizer | Twin on the GPU | Twin under compute-sanitizer |"
            print "|---|---|---|---|---|---|---|"
        }
        FILENAME == ARGV[1] { outcome[$1, $2] = $3; next }
        split($0, row, " ") && row[2] > 0 {
            printf "| %s | `%s` | %s | %s | %s | %s | %s |\n", row[2], row[1],
                (row[3] == "none" ? "missed" : "`" row[3] "`"), on_gpu(row[1]), sanitizers(row[1]),
                on_gpu(row[1] "/twin"), sanitizers(row[1] "/twin")
            next
        }
        { printf "| correct | `%s` | nothing | | | %s | %s |\n", row[1], on_gpu(row[1]), sanitizers(row[1]) }
    ' "$results" "$work/list"
}

: >"$folder/log"
mapfile -t list < <(twins)
run_cases gpu $repeats $((10 * patience_ms)) $((budget * 30 / 100)) "${list[@]}" &
mapfile -t list < <(cases safe)
run_cases gpu $repeats $patience_ms $((budget * 30 / 100)) "${list[@]}"
wait
has_faulted_enough=$(($(faults_so_far) >= most_faults))
most_faults=$((most_faults + most_faults_under_sanitizers))

if command -v compute-sanitizer >/dev/null; then
    mapfile -t list < <(with_outcome . 'fault|timed out')
    sanitize $sanitizer_patience_ms $shards $((budget * 65 / 100)) "${list[@]}"
    mapfile -t list < <(with_outcome 'timed out' fault)
    sanitize $((2 * patience_ms)) 1 $((budget * 80 / 100)) "${list[@]}"
else
    echo "on-gpu.sh: compute-sanitizer is not on PATH, so its columns say \"not run\"" >&2
fi

if ((!has_faulted_enough)); then
    for name in $(cases faults); do
        run_cases gpu 1 $patience_ms "$budget" "$name"
    done
fi
table | tee "$folder/table.md"
