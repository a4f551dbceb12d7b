# What the emulator says about misused copies. The sweep itself compares only whether there is a finding.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# replay STATUS STATEMENT: runs the statement in the second CTA of two.
replay() {
    cat >case.trace <<END
tcemu-trace 1
cluster 2
global A u16[8,64] random(seed=1)
tensormap map A box=[64,8]
shared tile u16[8,64]
mbarrier full count=1
ctas 0-1 warp 0:
    barrier.cluster.arrive
    barrier.cluster.wait
cta 1 warp 0:
    $2
ctas 0-1 warp 0:
    barrier.cluster.arrive
    barrier.cluster.wait
END
    expect "$1" tcemu replay case.trace
}

replay 0 'cp.async.bulk mapa(tile, 0), A, 128, mapa(full, 0)'
replay 1 'cp.async.bulk mapa(tile, 0), A, 128, full'
has stderr 'a copy to rank 0 names an mbarrier in rank 1' 'use mapa'
replay 1 'cp.async.bulk.tensor.2d mapa(tile, 0), map, {0, 0}, full'
has stderr 'a copy to rank 0 names an mbarrier in rank 1'
replay 1 'cp.async.bulk tile, A, 24, full'
has stderr 'a multiple of 16 bytes, not 24'

replay 0 'cp.async.bulk.tensor.2d tile, map, {0, -1}, full'
replay 1 'cp.async.bulk.tensor.2d map, {0, -1}, tile'
has stderr 'coordinate -1 in dimension 1'
replay 1 'cp.reduce.async.bulk.tensor.2d.add map, {0, 0}, tile'
has stderr "no .add for the tensor map's type, u16"
replay 1 'cp.async.bulk.tensor.2d map, {0, 0}, mapa(tile, 0)'
has stderr "in rank 0, not in this block's 1"
