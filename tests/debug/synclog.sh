#!/bin/bash
# tcemu synclog, on two logs from a GPU, and on logs made up in their format, that of CUTLASS 4.2.
# shellcheck disable=SC2016 # backquotes are part of the messages
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"

# What tests/external/cutlass/synclog_pipeline.cu printed on an H100 80GB HBM3, as it is and with early-release.
# Its 4 warps issue 2 MMAs for each of 4 steps.
expect 0 tcemu synclog "$TCEMU_SOURCE/tests/debug/h100-pipeline.synclog"
has stdout '64 of 64 wgmma operands'
expect 1 tcemu synclog "$TCEMU_SOURCE/tests/debug/h100-early-release.synclog"
has stderr '[early-release]'

# Lines of "WARP NAME FIELD...": a producer and a consumer with two stages, each used twice.
pipeline() {
    local step stage k
    for stage in 0 1; do
        echo "0 cluster_barrier_init smem_addr=$((1024 + 8 * stage)) arrive_count=1"
        echo "0 cluster_barrier_init smem_addr=$((1040 + 8 * stage)) arrive_count=1"
    done
    for step in 0 1 2 3; do
        stage=$((step % 2))
        local full=$((1024 + 8 * stage)) a=$((2048 + 4096 * stage)) b=$((10240 + 512 * stage))
        echo "4 cluster_barrier_wait smem_addr=$((full + 16)) phase=$((1 - step / 2))"
        echo "4 cluster_transaction_barrier_arrive_and_expect_tx smem_addr=$full transaction_bytes=4608"
        echo "4 tma_load gmem_int_desc=140000000000000 smem_int_mbar=$full smem_int_ptr=$a"
        echo "4 tma_load gmem_int_desc=140000000000128 smem_int_mbar=$full smem_int_ptr=$b"
        echo "0 cluster_barrier_try_wait smem_addr=$full phase=$((step / 2))"
        for k in 0 32; do
            echo "0 wgmma_smem_smem desc_a_smem_int_ptr=$((a + k)) desc_b_smem_int_ptr=$((b + k))"
        done
        echo "0 warpgroup_commit_batch"
        echo "0 warpgroup_wait n=0"
        echo "0 cluster_barrier_arrive_cluster smem_addr=$((full + 16)) cta_id=0 pred=1"
    done
}

# An event takes 10 words, and one for each field or two for 64 bits.
print_log() {
    awk 'BEGIN { print "synclog start"; at = 1 }
        { printf "synclog at %d: %s line=1 time=%d thread=%d,0,0 block=0,0,0 ", at, $2, NR, 32 * $1
          at += 10
          for (i = 3; i <= NF; i++) { printf "%s%s", $i, i < NF ? " " : ""; at += $i ~ /^(gmem|desc)_/ ? 2 : 1 }
          print "" }
        END { print "synclog end" }'
}

# edited STATUS SED-SCRIPT TEXT...
pipeline >events
edited() {
    sed "$2" events | print_log >edited.log
    expect "$1" tcemu synclog edited.log
    cat stdout stderr >both
    has both "${@:3}"
}

edited 0 '' 'a log of 44 events, with 4 TMA destinations' '16 of 16 wgmma operands' \
    '1024      1         2      2      4  full' '1048      1         2      2      0  empty'
lacks stderr warning
cp edited.log good.log

# Step 2 is events 25 to 34, and the log has one line before them.
edited 1 's/n=0/n=1/' 'edited.log:15:1: error: warp 0 releases the tile at 2048' '[early-release]'
edited 1 '/commit_batch/d' '[early-release]'
edited 1 '29d' 'reads A from the tile at 2048 with no wait for phase 1 of the mbarrier at 1024 [missing-wait]'
edited 1 '/try_wait/d' 'no wait for phase 0'
edited 1 '29s/phase=1/phase=0/' 'edited.log:30:1: error' 'comes with phase 1 [mbarrier-parity]'
edited 1 '/^4 cluster_barrier_wait/s/phase=0/phase=1/' 'edited.log:26:1: error' 'twice running'
edited 1 '20s/=10752/=10240/' 'reads B from the tile at 10240 after it has released it'
edited 1 's/=2080/=2064/' 'A moves by 16 bytes and B by 32 [descriptor-step]'
edited 1 's/=10272/=10256/' 'A moves by 32 bytes and B by 16'
edited 1 's/=10272/=10240/' 'A moves by 32 bytes and B by 0'
edited 1 's/=2080/=2048/; s/=10272/=10240/' 'A moves by 0 bytes and B by 0'
edited 0 's/=2080/=2048/' '[suspect-layout]'
edited 1 '14a 0 cluster_barrier_invalidate smem_addr=1024' '[mbarrier-uninitialised]'
# A wait with the wrong parity passes at once, so its MMA may be logged before the load.
edited 1 '4a 0 cluster_barrier_wait smem_addr=1024 phase=1\n0 wgmma_reg_smem desc_b_smem_int_ptr=10240' \
    'comes with phase 0'

# What working kernels do: sparse steps, A in registers, an operand that threads wrote, another lane's release.
edited 0 's/=10272/=10304/' '16 of 16'
edited 0 's/wgmma_smem_smem [^ ]*/wgmma_reg_smem/' '8 of 8'
edited 0 's/desc_a_smem_int_ptr=/&2/' '8 of 16'
edited 0 's/n=0/n=1/; s/pred=1/pred=0/' '16 of 16'
edited 3 '/wgmma/d' 'no verdict' '[not-modelled]'

# Other output, a prefix, line ends from Windows, and several launches.
{
    printf 'hello\0 \033[2J\n'
    cat good.log good.log
} | sed 's/^/[rank0] /; s/$/\r/' >mixed.log
expect 0 tcemu synclog - <mixed.log
has stdout '-:2: a log of 44' '-:48: a log of 44'
sed 's/n=0/n=1/' good.log | cat edited.log - good.log >three.log
expect 1 tcemu synclog --json report.json three.log
has report.json '"early-release"'
sed '$i synclog was truncated (exceeded capacity of 268435452 bytes)' good.log >full.log
expect 0 tcemu synclog full.log
has stderr '[check-incomplete]'

# A damaged log is never a pass.
while IFS='|' read -r status script message; do
    sed "$script" good.log >damaged.log
    expect "$status" tcemu synclog damaged.log
    has stderr "$message"
    lacks stdout ' ok'
done <<'END'
2|1,9d|lost its start
2|20d|damaged.log:20:1: error: the log has lost lines
2|$d|no `synclog end`
2|d|no line `synclog start`
2|6s/phase=1/phase=/|cluster_barrier_wait needs phase=NUMBER
2|6s/=1040/=999999/|smem_addr is not in shared memory
2|6s/thread=128/thread=1024/|below 1024
3|6s/cluster_barrier_wait/umma/|`umma` is not an event
END
expect 2 tcemu synclog --json good.log
expect 2 tcemu synclog --json good.log good.log
expect 0 tcemu synclog good.log
