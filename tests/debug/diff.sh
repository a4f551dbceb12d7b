#!/bin/bash
# tcemu diff.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
cp -R --no-preserve=mode "$TCEMU_SOURCE/traces/." .

# A recording has other names, no loops, and in another schedule another order.
for trace in gemm.trace multicast.trace tma-store.trace blackwell/{cta-pair,block-scaled}.trace \
    "$TCEMU_SOURCE"/tests/trace/every-{copy,tcgen05}.trace; do
    tcemu replay --no-check --schedule 2 --record recording.trace "$trace" >/dev/null
    expect 0 tcemu diff "$trace" recording.trace
    has stdout 'the traces have the same'
done

# differs NAME TEXT...: a bug differs from its fix as their text says.
differs() {
    expect 1 tcemu diff "bugs/$1.trace" "bugs/$1.fixed.trace"
    has stdout "${@:2}"
}
differs deadlock 'of warp 4' 'byte count  16384  8192'
differs wrong-sbo 'line 23' 'sbo of the descriptor of B  1024   256'
differs wrong-swizzle 'swizzle of the tensor map        none   32B'
differs swapped-coordinates 'coordinates  3, 16  16, 3'
differs parity-drift 'pass 3 of 4' 'parity  0      1'
differs missing-proxy-fence 'instruction  bar.sync  fence.proxy.async'
differs misaligned-tile 'address in lane 0' 'and 24 more'

# edited SED-SCRIPT STATUS TEXT...
good=bugs/wrong-sbo.fixed.trace
edited() {
    sed "$1" "$good" >edited.trace
    expect "$2" tcemu diff "$good" edited.trace
    has stdout "${@:3}"
}
edited 's/^global B f16\[16,16\]/& at=0x5000000000/; s/\bacc\b/sum/g; s/$/\r/' 0 'on the same data'
edited 's/iota()/iota(start=1)/' 1 'their data first differ' 'cp.async.bulk.tensor' 'takes other values'
edited 's/fill(1)/fill(2)/' 1 'their data first differ' 'wgmma.mma_async'
edited 's/2 \* lane + 8/2 * lane + 6/' 1 'address in lane 0  C + 32  C + 24'
edited '/2 \* lane + 8/d' 1 'edited.trace has no more for this warp'
edited 's/full, 512/full, 528/' 1 'byte count  512    528'
edited 's/b, 0$/b, 0, -1, 1/' 1 '1      -1'
sed 's/^shared b_tile f16\[16,16\]/& fill(1)/; /cp.async/d; /mbarrier\./d' "$good" >ones.trace
sed '/^shared/s/fill(1)/fill(2)/' ones.trace >twos.trace
expect 1 tcemu diff ones.trace twos.trace
has stdout 'it has other results'
sed 's/m=128, n=16/&, negate_b=yes/' blackwell/block-scaled.trace >negated.trace
expect 1 tcemu diff blackwell/block-scaled.trace negated.trace
has stdout 'negate_b of the idesc  no     yes'

expect 0 tcemu diff bugs/deadlock.trace bugs/deadlock.trace
has stdout 'up to a fault or hang'
expect 1 tcemu diff gemm.trace blackwell/sparse.trace
has stdout sm_90a sm_100a
expect 2 tcemu diff gemm.trace
expect 2 tcemu diff gemm.trace README.md
has stderr 'not a trace'
