#!/bin/bash
# --timing on `run` and `verify`, and the stopwatch of `bench --cycles` with the emulator for a GPU.
# shellcheck source=tests/timing/common.sh
. "$TCEMU_SOURCE/tests/timing/common.sh"
need_cuda

events=$TCEMU_BUILD/tests/timing/events
workload=$TCEMU_BUILD/tests/timing/workload

expect 0 tcemu run --timing --json report.json -- "$events"
has stdout "$(awk "BEGIN { printf \"%.2f us, sum 3\", 3 * $(figure microseconds) }")"
has stderr 'launches 1-3, of increment(float*)' 'events.cu:8: the use of a load'
[[ $(figure ctas_per_sm) == 2 ]] || fail "an SM has room for 2,048 threads"

# Two SMs take eight blocks in two waves, and a ninth in a third.
for blocks in 4 8 9; do
    expect 0 tcemu run --timing --sms 2 --json report.json -- "$events" $blocks
    took[blocks]=$(figure sm_cycles)
done
((took[8] > took[4] * 3 / 2 && took[9] > took[8] + took[4] / 2)) || fail "waves take ${took[*]} cycles"

for threads in 1 3; do
    expect 0 tcemu run --timing --arch sm_90a --sms 8 --threads $threads --json report$threads.json -- \
        "$workload" gemm_bf16_bf16_128x256_2x1 1024 512 128 attention_bf16_bf16_h64 256 256 6 1
done
same report1.json report3.json

# The program may leave the folder that has the profile.
printf 'tcemu-profile 1\nbase = h100\nname = slow\nchip.launch_gap = 1e6\n' >slow.profile
expect 0 tcemu run --profile slow.profile -- sh -c "cd / && '$events'"
has stderr 'estimated for the slow' '  1,00'
expect 2 tcemu run --timing --sample 1 -- "$events"
has stderr 'a sample of a launch cannot be timed'

expect 0 tcemu verify --no-gpu --timeline timeline.json --json report.json --shape 256x256x256 --data random gemm_bf16_bf16_128x128
has stderr 'estimated for the H100'
has timeline.json '"name":"MMAs of warps 4-7"'
has report.json '"cta_cycles"'

runner='tcemu run --no-check --quiet --'
expect 0 tcemu verify --timing --gpu-runner "$runner" --launches 2 --json report.json -- "$events"
fingerprint=$(figure fingerprint)
[[ $(grep -c '"sm_cycles"' report.json) == 1 ]] || fail "the captured launch is not timed once"

# The repeats leave no trace in the program's memory.
expect 0 tcemu bench --cycles --rounds 3 --gpu-runner "$runner" --json report.json -- "$events"
has stdout 'sum 3' 'increment(float*)'
[[ $(figure fingerprint) == "$fingerprint" && $(figure sm_cycles) -gt 0 ]] || fail "the stopwatch read nothing, or another kernel"
expect 2 tcemu bench --cycles

if has_sm100; then
    expect 0 tcemu run --no-check --timing --arch sm_100a --sms 2 --json report.json -- "$workload" gemm_bf16_bf16_128x256_2x1_sm100 512 512 4096
    [[ $(figure tensor_core) == 0.9* ]] || fail "Blackwell's GEMM keeps the tensor core busy for $(figure tensor_core) of the time"
fi

time_traffic() {
    printf '%s\n' 'tcemu-profile 1' 'base = h100' "$@" >own.profile
    expect 0 tcemu run --arch sm_90a --sms 18 --profile own.profile --json report.json -- "$TCEMU_BUILD/tests/timing/traffic"
    mapfile -t took < <(sed -n 's/^ *"sm_cycles": \([0-9]*\).*/\1/p' report.json)
}

# A sum reads two arrays and writes one. The way from L2 has the reads and an answer to each line that is written;
# the way there has the requests and the writes. The busier decides.
bytes=$((1 << 20)) lines=$((1 << 13))
links=('chip.gpcs = 1' 'l2.read_bytes_per_cycle = 64' 'l2.write_bytes_per_cycle = 64' 'l2.least_request = 32')
time_traffic "${links[@]}" 'l2.requests_per_cycle = 16'
near "${took[0]}" $(((2 * bytes + 32 * lines) / 64)) 1000 'the way from L2'
time_traffic "${links[@]}" 'l2.requests_per_cycle = 0.25'
near "${took[0]}" $((2 * lines * 4 + bytes / 64)) 3000 'the way to L2'

# Every access of an SM waits behind its plain stores.
time_traffic 'sm.bytes_out = 1'
has stderr 'of the time for stores' 'an access to memory'

# Each array crosses to or from DRAM once, and two of the three are mixed. The order of modifiers changes nothing.
time_traffic 'l2.megabytes = 2' 'dram.bytes_per_cycle = 32' 'dram.mixing = 0.5'
near "${took[0]}" $(((3 * bytes + 2 * bytes / 2) / 32)) 3000 'a sum of arrays'
[[ $(figure warm_l2) == false ]] || fail "3 MiB fit in 2"
near "${took[2]}" "${took[1]}" 0 'cp.async in another spelling'
