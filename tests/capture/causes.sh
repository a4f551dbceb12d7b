#!/bin/bash
# A second emulator is the GPU, and runs kernels with faults planted in them. Verify must say what and where each is.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

subject=$TCEMU_BUILD/tests/capture/subject
runner='tcemu run --no-check --quiet --'

# planted STATUS FAULT LAUNCH [OPTION...]
planted() {
    expect "$1" tcemu verify --gpu-runner "$runner" --ptx "$subject.ptx" --launches "$3" --json report.json "${@:4}" \
        -- "$subject" "$2"
    tr -d ' \n' <report.json >compact.json
}

planted 0 none 1
has stdout 'bf16[256,64]' '4 tiles identical' 'agree bit for bit'

planted 1 missing 1
has stdout '1 of 4 tiles DIFFER' 'FAILED: 0 of 1 launch passed, 1 failed.'
has stderr 'tile (1,0), of block (0,1,0): ' ' of 4096 elements in [128-255][0-31], up to ' 'subject.cu:' \
    'K step 14 (MMAs 0-1 of warps 0-3; MMAs 0-1 of warps 4-7) is missing; given that fault, the emulator agrees' \
    'the GPU repeats itself: 3 runs gave the same bits' "the block's trace agrees" \
    'the odd one out is the assembler and hardware'
has compact.json '"tile_grid":[2,2]' '"gpu_vs_emulator":[{"tile":[1,0],' '"origin":[128,0],"size":[128,32]' \
    '"k_step":{"fault":"missing-step","step":14,"mma":0,"exact":true}' '"findings":[0]'

planted 1 one-mma 1
has stderr 'in [192-255][0-31]' 'K step 14 (MMA 1 of warps 4-7) is missing; given that fault'
planted 1 twice 1
has stderr 'K step 14 ' 'is added more than once; given that fault'
planted 1 stale 1
has stderr 'K step 14 ' 'has the A and B of 3 steps earlier: its stage is stale; given that fault'
planted 1 early-b 1
has stderr 'K step 14 ' 'has the B of 1 step later: its stage was filled again too soon; given that fault'
planted 1 noise 1 # steps 5 to 9 read the wrong rows of A
has stderr 'K step 5 ' "is the first whose share the GPU's sums lack"
lacks stderr 'given that fault'

for fault in 'transposed:transposed, in blocks of 8x8' 'unwritten:left them as they were' 'zeros:has zeros there' \
    'neighbour:has those of tile (0,0)' 'swapped:the same values in other places'; do
    planted 1 "${fault%%:*}" 1
    has stderr "${fault#*:}"
    lacks stderr 'K step'
done

planted 1 stray 1
has stderr 'the GPU changed 2 bytes that the emulator did not write'
has compact.json '"stray_writes":[{"side":"gpu","count":1,"first":[128,65]}]'

# The first run is right, and the others are not.
planted 1 varies 1
has stderr 'the GPU does not repeat itself: 2 of 2 more runs' 'the odd one out is the kernel'
planted 0 varies 1 --runs 1

planted 1 traps 1
has stdout STOPPED
has stderr '[gpu-error]' 'in launch 1, of gemm'

# What PTX leaves open passes within a bound, and a small error beyond that does not.
planted 0 none 2-3
[[ $(grep -c '1 tile within bound' stdout) == 2 ]] || fail "the bits do not differ"
has stderr '[within-bound]' 'these atomic additions may come in any order' 'ptxas may fuse this product'
planted 1 none 2-3 --werror
planted 1 missing 2
has stderr 'add_up, totals f32[64]: the GPU and the emulator differ' 'these atomic additions'
planted 1 noise 3
has stderr '1 of 64 elements' 'first [0][7]'

planted 0 relayed 4
has stderr 'and the kernel reads their sums'
planted 1 relayed-off 4

# Kernels that race, with and without the checker to see it.
grep -v 'bar\.sync' "$subject.ptx" >racy.ptx
planted 1 none 1 --ptx racy.ptx
has stderr 'the odd one out is the kernel: the checker found an error'
planted 1 none 1 --ptx racy.ptx --no-check
has stderr 'the emulator does not repeat itself' 'the odd one out is the kernel: its result depends on the order'

# A sample of two has the first block and the last, so it misses the faulty third.
planted 0 missing 1 --sample 2
has stdout '2 tiles identical' '(2 of 4 clusters)' 'only a sample'
has compact.json '"tiles":2' '"sample":[[0,0],[1,1]]'
planted 1 swapped 1 --sample 4
lacks compact.json '"sample"'
sed 's/0f3EC00000/0f3F000000/' "$subject.ptx" >scaled.ptx
planted 1 none 1 --sample 3 --ptx scaled.ptx
has stderr 'differ in 3 of 3 tiles' 'tile (0,0), ' 'tile (0,1), ' 'tile (1,1), '
# Blocks that share a sum all run.
planted 0 none 2 --sample 2
lacks stdout sample
