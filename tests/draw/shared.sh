# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/draw/cells.sh
. "$TCEMU_SOURCE/tests/draw/cells.sh"
traces=$TCEMU_SOURCE/traces

# An H100 gave these traces' expect lines, for the accumulators and for the tile in shared memory.
while read -r name boxes; do
    read -ra boxes <<<"$boxes type=bf16 major=${name%%-*}"
    trace=$traces/$name.trace
    expect 0 tcemu layout "${boxes[@]}"
    read -r first step < <(awk '$3 ~ /^0x/ && $4 ~ /^0x/ && $5 ~ /^\+/ { if ($1 == 0) first = $3; step = $6 }
                                END { print first, step }' stdout)

    # The derived descriptors give the GPU's product.
    [[ $step == +0 ]] && moved='' || moved="$step * k"
    sed "s/let b = .*/let b = $first + ((b_tile - 0x400) >> 4) $moved/" "$trace" >derived.trace
    has derived.trace "$first"
    expect 0 tcemu replay derived.trace

    # Each element is where the GPU had it, in the picture of the boxes and in that of the descriptor.
    tcemu replay --print B "$trace" 2>/dev/null >matrix
    tcemu replay --print b_tile "$trace" 2>/dev/null >tile
    { cells Addresses --elements "${boxes[@]}" && cells Addresses --elements "$first" "${boxes[@]: -2}"; } >drawn
    xargs printf '%d %d %d\n' <drawn | awk '
        FNR == 1 { file++ }
        /^#/ || !NF { next }
        file == 1 { for (i = 1; i <= NF; i++) matrix[rows + 0, i - 1] = $i; rows++ }
        file == 2 { for (i = 1; i <= NF; i++) tile[1024 + 2 * count++] = $i }
        file == 3 { seen++; wrong += !($3 in tile) || tile[$3] != matrix[$1, $2] }
        END { exit wrong || seen <= count }' matrix tile - || fail "$name: an element is drawn in the wrong place"

    expect 0 tcemu layout "${boxes[@]}" vs "$first"
    expect 1 tcemu layout "${boxes[@]}" vs "$first" sbo=48
    has stdout "Read it by $first"
done <<'END'
k-major-none box=8,16 boxes=4
k-major-32B box=16,16 swizzle=32B
k-major-64B box=32,16 swizzle=64B
k-major-128B box=64,16 swizzle=128B
mn-major-none box=8,32 boxes=8
mn-major-32B box=16,32 boxes=4 swizzle=32B
mn-major-64B box=32,32 boxes=2 swizzle=64B
mn-major-128B box=64,32 boxes=2 swizzle=128B
END

# Bank b has the bytes 4b to 4b + 3 of every 128. In row 3 of the ISA's 128B pattern, chunk c is at place c ^ 3.
cells Shared box=64,8 swizzle=128B type=f16 | grep '^0x580' | xargs >row
has row '0x580 0-3 3,24 0x580 4-7 3,16 0x580 8-11 3,8 0x580 12-15 3,0 0x580 16-19 3,56'

# K goes on into a second box. Narrow types have more of it in a step.
expect 0 tcemu layout --arch sm_100a box=64,128 boxes=2 swizzle=128B type=bf16 start=0x2000
has stdout '3  48-63     0x4000404000000206' '4  64-79     0x4000404000000600  0x6000   +1024        +1018' \
    'To start at mn=64, add 512.'
expect 0 tcemu layout box=256,8 swizzle=128B type=e2m1
has stdout 'On sm_100a' '3  192-255 '
expect 0 tcemu layout box=128,8 swizzle=128B type=e2m1 padded=yes
has stdout '3  96-127 '
cells Addresses --elements sbo=128 lbo=256 type=e3m2 >drawn
has drawn '0 1 0x400.6' '0 15 0x40b.2' '0 16 0x500'
expect 0 tcemu layout box=32,16 boxes=2 swizzle=128B_atom32B type=tf32 major=MN
has stdout 'lbo=2048 sbo=512 base_offset=0 swizzle=128B_atom32B' '1  8-15      0x2000402000800080'

# A later step and later rows are read rightly; half a step is not.
box=('box=64,128' swizzle=128B type=bf16)
expect 0 tcemu layout "${box[@]}" vs start=0x2440 sbo=1024 swizzle=128B
has stdout 'All 1024 elements, from mn=64, k=32 on'
expect 1 tcemu layout "${box[@]}" vs start=0x410 sbo=1024 swizzle=128B
expect 1 tcemu layout "${box[@]}" vs sbo=1024 swizzle=128B mn=136
has stdout '128 of 2176 elements' 'mn=128, k=0, was not written'
expect 1 tcemu layout "${box[@]}" major=K vs sbo=1024 swizzle=128B major=MN mn=64
has stdout 'mn=0, k=1, is at 0x402 but is read from 0x490, which has mn=1, k=0'
expect 0 tcemu layout sbo=0 swizzle=32B type=f16
has stdout '0,0+'

# A finding's picture tells of the same element as its note.
for bug in wrong-sbo wrong-swizzle descriptor-step; do
    expect 1 tcemu replay "$traces/bugs/$bug.trace" --json report.json
    told=$(sed -n 's/.*B\[\(.*\)\]\[\(.*\)\] was stored at \(0x.* but is read from 0x[^,]*\),.*/n=\2, k=\1, is at \3/p' stderr)
    expect 1 tcemu layout --report report.json
    has stdout "$bug.trace:" "The first, $told,"
done
expect 0 tcemu replay "$traces/gemm.trace" --json clean.json
expect 0 tcemu layout --report clean.json
has stdout 'No finding in clean.json'

while IFS='|' read -r status words message; do
    read -ra words <<<"$words"
    expect "$status" tcemu layout "${words[@]}"
    cat stdout stderr >both
    has both "$message"
done <<'END'
0|box=32,64 type=bf16|try box=8,64 boxes=4
0|box=8,64 type=bf16|the tile has 8 elements along K, but an MMA reads 16
0|box=32,16 boxes=2 swizzle=128B type=bf16 major=MN|takes the 128B swizzle's rows to have 64
0|--arch sm_90a box=128,32 swizzle=128B type=e4m3 major=MN|wgmma reads only f16 and bf16 as MN-major
0|box=32,8 swizzle=128B type=tf32 major=MN|needs swizzle=128B_atom32B
0|box=64,8 swizzle=128B_atom64B type=f16|descriptors have no 128B_atom64B
0|4000004000010040 TYPE=BF16|Descriptor 0x4000004000010040
0|box=[64,8] swizzle=128b type=f16|1 box of 64,8
1|0xa000404000000040 type=f16|[invalid-descriptor]
2||give a descriptor, a box or an instruction
2|0x40|give the type
2|type=f16|give a descriptor, or its fields
2|0x40 0x42 type=f16|put `vs` between
2|0x40 type=fp16|it is f16, bf16,
2|0x40 type=f16 swizle=32B|did you mean `swizzle`
2|0x40 type=f16 swizzle=1|it is none, 32B,
2|sbo=8 type=f16|a multiple of 16
2|0x40 type=f16 k=24|k cannot be 24
2|box=128,64 swizzle=128B type=f16|innermost size first
2|box=64x8 type=f16|two numbers with a comma
2|box=12,8 type=f16|a multiple of 8 (16 bytes)
2|box=64,8 start=0x410 type=f16|a multiple of 128
2|box=256,256 boxes=256 type=f32|beyond a block's shared memory
2|box=64,8 sbo=1024 type=f16|a box has no sbo
2|0x40 type=f16 vs box=8,8|the written layout comes first
2|0x40 type=f16 vs 0x40 type=s8|the same type
2|0x40 type=f16 vs|give a descriptor
2|--report missing.json|cannot read missing.json
2|--report clean.json --svg clean.json|would overwrite
END
