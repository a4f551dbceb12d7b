#!/bin/bash
# A profile is fitted to the microbenchmarks alone.
# shellcheck source=tests/timing/common.sh
. "$TCEMU_SOURCE/tests/timing/common.sh"

# A chip on which 1,024 dependent ex2 take 40 cycles each, and a store of 16 KiB takes 1,024.
cat >slow.json <<END
{"format": 1, "findings": [], "gpu": "Slow", "sms": 4,
 "probes": {"special.latency": {"sm_cycles": 41300}, "sm.bytes_out": {"sm_cycles": 33500}}}
END
expect 0 tcemu bench --calibrate slow.json
has stdout 'special.latency = 40' 'sm.bytes_out = 16'
cp stdout slow.profile
expect 0 tcemu replay --profile slow.profile "$TCEMU_SOURCE/traces/gemm.trace"
has stderr 'estimated for the Slow'
expect 2 tcemu bench --calibrate "$TCEMU_SOURCE/traces/gemm.trace"

# No latency of a tensor map makes a load from L2 that quick.
sed 's/"probes": {/&"tma.map_latency": {"sm_cycles": 200, "megahertz": 1796}, /' slow.json >quick.json
expect 0 tcemu bench --calibrate quick.json
has stdout 'still differs' 'tma.map_latency: +'

# 128 MMAs from shared memory, each awaited, that take 100 cycles longer than on an H100.
sed 's/"probes": {/&"mma.latency_shared": {"sm_cycles": '$((17953 + 128 * 100))'}, /' slow.json >late.json
expect 0 tcemu bench --calibrate late.json
awk '$1 == "mma.latency_shared" { found = $3 > 140 && $3 < 160 } END { exit !found }' stdout || fail "the latency is not fitted"

# A warp that must wait for two more boxes of 16 KiB, at 103 bytes a cycle, in each of four rounds.
queue_for() {
    echo '{"format": 1, "findings": [], "gpu": "G", "sms": 4, "probes": {"tma.queue": {"sm_cycles": '"$1"'}}}' >queue.json
    tcemu bench --calibrate queue.json | awk '$1 == "tma.queue" { print $3 }'
}
(($(queue_for 11800) - $(queue_for $((11800 + 4 * 2 * 16384 / 103))) == 2)) || fail "the probe does not find TMA's queue"

# With slow answers, the base profile's rate of requests is not what limits its probe, so the fit starts with no slope. Each of
# the six SMs that share a way to L2 asks for 8,192 lines, which take 2 cycles each: 12 a cycle, on the chip's 24 ways.
cat >requests.json <<END
{"format": 1, "findings": [], "gpu": "G", "sms": 132, "probes": {
 "l2.read_bytes_per_cycle": {"sm_cycles": 40000, "megahertz": 1811},
 "l2.requests_per_cycle": {"sm_cycles": $((6 * 8192 * 2 + 900)), "megahertz": 1811},
 "special.latency": {"sm_cycles": 41300, "fingerprint": "of another probe"}}}
END
expect 0 tcemu bench --calibrate requests.json
has stdout 'l2.requests_per_cycle = 12 ' 'have changed since they were measured' '#     special.latency'
lacks stdout 'special.latency ='

# The H100's own measurements give its profile again, but for the little that the starting point matters.
expect 0 tcemu bench --calibrate "$TCEMU_SOURCE/tests/timing/h100.probes.json"
awk 'NR == FNR { shipped[$1] = $3; next }
    $1 ~ /^[a-z0-9_]+\./ {
        fitted++
        if (($3 - shipped[$1]) ^ 2 > (0.05 * $3) ^ 2 + ($3 ^ 2 > 100 ? 25 : 0.1)) { print $1, $3, shipped[$1]; wrong++ }
    }
    END { exit wrong || fitted < 50 }' "$TCEMU_SOURCE/emu/timing/profiles/h100.profile" stdout || fail "the profile is not what the probes give"
lacks stdout 'have changed'
