#!/bin/bash
# What --timing tells of a trace, in each of its forms, and how profiles are read.
# shellcheck source=tests/timing/common.sh
. "$TCEMU_SOURCE/tests/timing/common.sh"

gemm=$TCEMU_SOURCE/traces/gemm.trace
deep=$(cycles "$gemm")
[[ $(figure cycles) -gt $deep && $(figure max) == "$deep" ]] || fail "a launch is its one CTA, and the gap before the next"

# With one stage less, the consumers run dry.
sed 's/^let stages = 3/let stages = 2/; /^finally:/,$d' "$gemm" >shallow.trace
(($(cycles shallow.trace) > deep * 11 / 10)) || fail "two stages are as fast as three"
line=$(grep -n 'try_wait.parity full' shallow.trace | cut -d: -f1)
# shellcheck disable=SC2016
has stderr 'mbarrier.try_wait on `full`' "help: warps 0-3 wait for loads at shallow.trace:$line " 'add a stage'
[[ $(figure waits_for) == '"loads"' && $(figure line) == "$line" ]] || fail "the largest stall is not at that line"

# A wait is one event, however long it spun.
[[ $(cycles "$gemm" --schedule 7) == "$deep" ]] || fail "the schedule changes the estimate"
cold=$(cycles "$gemm" --cold-l2)
((cold > deep + 400 && $(cycles "$gemm" --cold-l2 --profile h200) <= cold * 11 / 10)) || fail "DRAM costs nothing"

# Shared memory serves one word of each of its 32 banks in a cycle.
for stride in 32 128; do
    printf 'tcemu-trace 1\narch sm_90a\nshared tile u8[4096]\nwarp 0:\nfor i in range(100):\nst.shared.b32 [tile + %s * lane], 0\nend\n' \
        $stride >banks.trace
    took[stride]=$(cycles banks.trace)
done
near $((took[128] - took[32])) $((100 * (32 - 8))) 50 'a worse conflict'
has stderr 'bound: shared memory' 'bank conflicts'

# A fence waits for the accesses of other warps.
sed 's/^warp 0:/warps 0-7:/; $ a warp 8:\nfor i in range(100):\nfence.proxy.async.shared::cta\nend' banks.trace >fence.trace
cycles fence.trace >/dev/null
[[ $(figure instruction) == '"fence"' ]] || fail "a fence passes a queue at the banks"

# Data that is read over and over stays in L2 up to 0.9 of l2.megabytes, and none of it from 1.1.
printf 'tcemu-profile 1\nbase = h100\nl2.megabytes = 1\ndram.bytes_per_cycle = 8\n' >small.profile
for kib in 768 1024 1280; do
    cat >sweep.trace <<END
tcemu-trace 1
arch sm_90a
global data u8[$((kib / 64)), 65536] fill(0)
shared tile u8[65536]
mbarrier done count=1
warp 0:
for i in range($((kib / 64))):
mbarrier.arrive.expect_tx done, 65536
cp.async.bulk tile, data[i], 65536, done
mbarrier.try_wait.parity done, i % 2
end
END
    took[kib]=$(cycles sweep.trace --profile small.profile)
done
near "${took[768]}" $((768 * 1024 / 103)) 4000 'data that fits'
near "${took[1024]}" $((1024 * 1024 / 2 / 8)) 12000 'data of which half stays'
near "${took[1280]}" $((1280 * 1024 / 8)) 15000 'data that does not fit'

# A warp that starts many copies at once waits for TMA to take them.
sed '/try_wait/d; s/^mbarrier.arrive.expect_tx.*//; s/^cp.async.bulk .*/cp.async.bulk data[i], tile, 65536/
    $ a cp.async.bulk.commit_group\ncp.async.bulk.wait_group 0' sweep.trace >burst.trace
cycles burst.trace >/dev/null
[[ $(figure instruction) == '"cp.async.bulk"' && $(figure waits_for) == '"stores"' ]] || fail "a full queue is no stall"

# A store takes no less than its reads of shared memory.
printf 'tcemu-profile 1\nbase = h100\ntma.reads_per_line = 20\n' >reads.profile
near "$(cycles burst.trace --profile reads.profile)" $((1280 * 1024 * 20 / 128)) 2000 'a store that reads slowly'

# Every trace that ends can be timed, and one that does not says so.
expect 0 tcemu replay --timing "$TCEMU_SOURCE"/traces/{multicast,tma-store,sparse}.trace "$TCEMU_SOURCE"/tests/trace/{every-*,try-cancel}.trace
lacks stderr 'not timed'
grep -v 'mbarrier.arrive empty' "$gemm" >stuck.trace
expect 1 tcemu replay --timing stuck.trace
has stderr '[deadlock]' 'launch 1 was not timed'
expect 0 tcemu replay --json report.json "$gemm"
lacks report.json cycles

cp "$gemm" '<b>.trace'
expect 0 tcemu replay --timeline timeline.json --html page.html '<b>.trace'
has timeline.json '"traceEvents":[' '"name":"tensor core"' '"name":"TMA loads 0"' '"name":"warp 4"' '"ph":"X","name":"mbarrier.try_wait"'
has page.html '<h2>Timing</h2>' 'aria-label="timeline"' '<title>mbarrier.try_wait &lt;b&gt;.trace:'
lacks page.html '<b>'
expect 2 tcemu replay --timeline shallow.trace shallow.trace

# A profile as an editor on Windows might save it.
printf '\xef\xbb\xbftcemu-profile 1\r\n\r\nBase = H100\r\n  MMA.cycles_per_column: 2   # slower\r\n' >'my chip.profile'
(($(cycles "$gemm" --profile 'my chip.profile') > 32 * 256)) || fail "the profile was not used"
has stderr 'my chip.profile (based on h100)' 'bound: tensor core'

cp "$TCEMU_SOURCE/emu/timing/profiles/h100.profile" copy.profile
[[ $(cycles "$gemm" --profile copy.profile) == "$deep" ]] || fail "a copy of a profile is not that profile"

printf 'tcemu-profile 1\nbase = h100\nchip.share_for_large_clusters = 91\n' >percent.profile
printf 'tcemu-trace 1\narch sm_90a\ncluster 4\nwarp 0:\nbarrier.cluster.arrive\nbarrier.cluster.wait\n' >four.trace
[[ $(cycles four.trace --profile percent.profile) == "$(cycles four.trace)" ]] || fail "a share of over 1 is not all"

# refused TEXT MESSAGE...
refused() {
    printf '%b' "$1" >bad.profile
    expect 2 tcemu replay --profile bad.profile "$gemm"
    has stderr "${@:2}"
}
refused '' 'this profile is empty'
refused 'base = h100\n' 'bad.profile:1:' 'starts with'
refused 'tcemu-profile 2\n' 'reads only 1'
refused 'tcemu-profile 1\nl2.latency = 1\n' 'bad.profile:2:' 'base = h100'
refused 'tcemu-profile 1\nbase = a100\n' 'h100, h200 or b200'
refused 'tcemu-profile 1\nbase = h100\nl2.latncy = 1\n' 'bad.profile:3:' 'l2.latency'
refused 'tcemu-profile 1\nbase = h100\nsm.bytes_in = 0\n' 'sm.bytes_in is a number from 1'
refused 'tcemu-profile 1\nbase = h100\nsm.bytes_in = nan\n' 'sm.bytes_in is a number from 1'
refused 'tcemu-profile 1\nbase = b200\n' 'cannot time sm_90a'
expect 2 tcemu replay --profile h300 "$gemm"
has stderr 'h100, h200, b200 or a file'

sed -n 's/^PARAMETER(\([^,]*\),.*/\1/p' "$TCEMU_SOURCE/emu/timing/parameters.def" | while read -r parameter; do
    has "$TCEMU_SOURCE/emu/timing/profiles/h100.profile" "$parameter = "
done
