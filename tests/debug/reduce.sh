#!/bin/bash
# tcemu reduce.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
cp -R --no-preserve=mode "$TCEMU_SOURCE/traces/." .

first_error() {
    { tcemu replay "$1" 2>&1 || true; } | sed -n '/ error: /{s/.* error: //; s/[0-9]//g; p; q}'
}

# Every bug keeps its finding, as it was written and as a recording.
for fixed in bugs/*.fixed.trace; do
    bug=${fixed/.fixed/}
    tcemu replay --record recording.trace "$bug" &>/dev/null || true
    for trace in "$bug" recording.trace; do
        wanted=$(first_error "$trace")
        [[ $wanted || $bug != */misaligned-tile.trace ]] || continue # only its expect line fails
        expect 0 tcemu reduce --output small.trace "$trace"
        [[ $wanted && $(first_error small.trace) == "$wanted" ]] || fail "$trace lost its finding"
        (($(wc -l <small.trace) < $(wc -l <"$trace"))) || fail "$trace is no shorter"
    done
done

# The bug here needs just what is marked.
{
    cat <<'END'
tcemu-trace 1
arch	sm_90a # NEEDED
global out u32[64]; global in u32[4]    // a ; or ( in a comment
file source "a#b;c(.cu"
file other 'a(.cu'
shared tile u32[32]
mbarrier full count=1
shared slot u32 # NEEDED
data in hex(01000000 # two lines
    02000000)
END
    for i in {0..40}; do
        echo "warp $((i % 4)): @lanes(0) st.global.u32 [out[$i]], $i  at source:$i"
    done
    cat <<'END'
for i in range(2):
    for j in range(2):
        warp 1:
            st.shared.u32 [tile[lane]], i + j
    end
end
warp 2: # NEEDED
    bar.warp.sync
    @lanes(0) st.shared.u32 [slot + 2], 0 # NEEDED
    bar.warp.sync
END
} | sed 's/$/\r/' >padded.trace
expect 0 tcemu reduce padded.trace
diff <(sed 1,2d stdout) <(sed -n 's/ # NEEDED.*//p' padded.trace) || fail "that is not what is needed"

# Data goes unless the finding depends on it; a mismatch keeps its wrong values.
cat >data.trace <<'END'
tcemu-trace 1
global index u32[2]
registers r b32[1]
data index hex(02000000 07000000)
warp 0:
    ld.global.u32 r[0], [index[0]]
    ld.global.u32 r[0], [index[1]]
    expect r fill(9)
END
expect 0 tcemu reduce data.trace
has stdout 07000000 '[index[1]]'
lacks stdout '[index[0]]'
tcemu replay --record recording.trace bugs/wrong-sbo.trace &>/dev/null || true
has recording.trace 'hex('
expect 0 tcemu reduce recording.trace
lacks stdout 'hex('

# A hang must not become the one that any wait gives once its producer is gone.
expect 0 tcemu reduce bugs/deadlock.trace
has stdout expect_tx cp.async.bulk.tensor

expect 0 tcemu reduce --keep misaligned-tile bugs/misaligned-tile.trace
lacks stdout 'expect '
expect 2 tcemu reduce --keep race bugs/deadlock.trace
has stderr 'no finding race' 'it has deadlock'
expect 2 tcemu reduce --output none.trace gemm.trace
has stderr 'no finding to keep'
[[ ! -e none.trace ]] || fail "a file was written"
expect 2 tcemu reduce --output ./data.trace data.trace
has stderr 'would overwrite'

# It writes no report, so its help offers none.
expect 0 tcemu reduce --help
lacks stdout --sarif
