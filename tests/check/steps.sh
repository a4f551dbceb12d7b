# shellcheck shell=bash source=tests/support/script.sh
# Sums that do not walk plainly along K: which of them are findings.
. "$TCEMU_SOURCE/tests/support/script.sh"

# two_products K A B: multiplies the first pieces of two boxes of A and of B, and then the pieces at those addresses.
two_products() {
    cat <<END
tcemu-trace 1
arch sm_90a
global A bf16[65,$1] random(seed=1)
global B bf16[8,$1] random(seed=2)
tensormap a_map A box=[64,64] swizzle=128B
tensormap b_map B box=[64,8] swizzle=128B
shared a_tile bf16[2,64,64]
shared b_tile bf16[8,64]
mbarrier full count=1
registers acc f32[4]
warp 0:
    mbarrier.arrive.expect_tx full, (2 * 64 + 8) * 128
    cp.async.bulk.tensor.2d a_tile[0], a_map, {0, 0}, full
    cp.async.bulk.tensor.2d a_tile[1], a_map, {0, 1}, full
    cp.async.bulk.tensor.2d b_tile, b_map, {0, 0}, full
warps 0-3:
    mbarrier.try_wait.parity full, 0
    wgmma.fence
    wgmma.mma_async.m64n8k16.f32.bf16.bf16 acc, desc(start=a_tile[0], sbo=1024, swizzle=128B), desc(start=b_tile, sbo=1024, swizzle=128B), 0
    wgmma.mma_async.m64n8k16.f32.bf16.bf16 acc, desc(start=$2, sbo=1024, swizzle=128B), desc(start=$3, sbo=1024, swizzle=128B), 1
    wgmma.commit_group
    wgmma.wait_group 0
END
}

two_products 64 'a_tile[0] + 32' 'b_tile + 32' >plain.trace
expect 0 tcemu replay --werror plain.trace

two_products 64 'a_tile[0] + 16' 'b_tile + 16' >half-step.trace
expect 1 tcemu replay half-step.trace
has stderr 'overlaps the piece of K before it' '[descriptor-step]'

two_products 64 'a_tile[0]' 'b_tile' >no-step.trace
expect 1 tcemu replay no-step.trace
has stderr 'multiplied already' '[descriptor-step]'

# The next tap of a filter: A is one row further down, in a box of its own.
two_products 64 'a_tile[1]' 'b_tile' >convolution.trace
expect 0 tcemu replay --werror convolution.trace

# Rows of 8 elements, in boxes that TMA fills up to 64.
two_products 8 'a_tile[0] + 32' 'b_tile + 32' >narrow.trace
expect 0 tcemu replay --werror narrow.trace

# im2col skips the end of each line of an image, so A's rows go in runs, of which a transposed read would see one.
sed -e 's/^global A .*/global A bf16[1,4,40,64] random(seed=1)/' \
    -e 's/^tensormap a_map .*/tensormap a_map A mode=im2col channels=64 pixels=64 lower=[0,0] upper=[-8,0] swizzle=128B/' \
    -e 's/tensor.2d \(a_tile.*{0\), \(.\)}, full/tensor.4d.im2col \1, 0, \2, 0}, full, {0, 0}/' plain.trace >im2col.trace
expect 0 tcemu replay --werror im2col.trace
