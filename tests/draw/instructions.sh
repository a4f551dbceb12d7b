# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/draw/cells.sh
. "$TCEMU_SOURCE/tests/draw/cells.sh"

# drawn_as TITLE INSTRUCTION THREADS VALUES AWK: the program prints the cell of value v of thread t.
drawn_as() {
    cells "$1" "$2" | sort >drawn
    awk -v threads="$3" -v values="$4" "BEGIN { for (t = 0; t < threads; t++) for (v = 0; v < values; v++) { $5 } }" |
        sort >wanted
    same drawn wanted
}

# CUTLASS describes D, and a 16-bit A, by the shape ((4,8,4),(2,2,N/8)) with strides ((128,1,16),(64,8,512)),
# which give m + 64n.
offset='at = t % 4 * 128 + int(t / 4) % 8 + int(t / 32) * 16 + v % 2 * 64 + int(v / 2) % 2 * 8 + int(v / 4) * 512;
        m = at % 64; n = int(at / 64)'
drawn_as D, wgmma.mma_async.sync.aligned.m64n24k16.f32.bf16.bf16 128 12 "$offset"'; print m, n, t ":" v'
drawn_as D, wgmma.m64n16k16.f16.f16.f16 128 8 "$offset"'; print m, n, t ":" int(v / 2) "." v % 2'
# ISA 9.7.14.5.8 and 9.7.14.5.10, with B drawn as n by k.
drawn_as D, mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 32 4 'print int(t / 4) + 8 * int(v / 2), t % 4 * 2 + v % 2, t ":" v'
drawn_as A, mma.m16n8k16.f32.bf16.bf16 32 8 \
    'print int(t / 4) + int(v / 2) % 2 * 8, t % 4 * 2 + v % 2 + 8 * int(v / 4), t ":" int(v / 2) "." v % 2'
drawn_as B, mma.m16n8k32.s32.s8.u8 32 2 'k = t % 4 * 4 + 16 * v; print int(t / 4), k "-" k + 3, t ":" v'
drawn_as 'An A' wgmma.m64n8k16.f32.f16.f16 128 8 "$offset"'; if (v % 2 == 0) print m, n "-" n + 1, t ":" v / 2'
cells Metadata wgmma.sp.m64n8k32.f32.f16.f16 selector=1 >drawn
has drawn '0 0-3 2:0' '8 20-23 3:5' '63 28-31 127:7'

# CUTLASS puts a 16-bit A's metadata at lane + 128 bit by the shape ((8,2,8),(16,2)) with strides ((1,2048,16),(128,8)).
cells Metadata tcgen05.mma.sp.kind::f16 m=128 n=8 | sort >drawn
awk 'BEGIN { for (m = 0; m < 32; m++) for (k = 0; k < 32; k += 4) {
    at = m % 8 + int(m / 8) % 2 * 2048 + int(m / 16) * 16 + k % 16 * 128 + int(k / 16) * 8
    print at % 128, "0." int(at / 128), m ":" k "-" k + 3 } }' | sort >wanted
same drawn wanted

# The ISA: four threads in a row hold a row of each matrix, or with .trans a column.
place='i = int(v / 2); across = int(t / 4); along = t % 4 * 2 + v % 2; label = t ":" i "." v % 2'
drawn_as Elements ldmatrix.sync.aligned.m8n8.x4.shared.b16 32 8 "$place"'; print 8 * i + across, along, label'
drawn_as Elements stmatrix.x2.trans 32 4 "$place"'; print 8 * i + along, across, label'
cells Elements ldmatrix.m16n16.x2.trans.b8 >drawn
has drawn '3 0 0:0.3' '0 8 0:1.0' '31 15 31:3.3'

# By CUTLASS's copy traits, 32x32b gives each thread a lane, and 16x256b is laid out as a warp's part of a wgmma's D.
drawn_as Cells tcgen05.ld.sync.aligned.32x32b.x4.b32 32 4 'print t, v, t ":" v'
drawn_as Cells tcgen05.st.16x256b.x2 32 8 "$offset"'; print m, n, t ":" v'
drawn_as Low tcgen05.ld.32x32b.x2.pack::16b 32 4 'print t, v, t ":" int(v / 2) "." v % 2'
cells Cells tcgen05.ld.16x32bx2.x2 offset=8 >drawn
has drawn '15 1 15:1' '0 8 16:0' '15 9 31:1'
cells Cells tcgen05.cp.cta_group::1.64x128b.warpx2::02_13 >drawn
has drawn '32-63 0 32-63:0-3' '64-95 3 0-31:12-15'
cells Cells tcgen05.cp.4x256b >drawn
has drawn '96 7 3:28-31'

while IFS='|' read -r status words message; do
    read -ra words <<<"$words"
    expect "$status" tcemu layout "${words[@]}"
    cat stdout stderr | tr -s ' ' >both
    has both "$message"
done <<'END'
0|tcgen05.mma m=128 n=256|112-127 | m=112-127 n=0-255
0|tcgen05.mma.kind::i8 m=64 n=8|32-47 | m=16-31 n=0-7
0|tcgen05.mma.kind::tf32 m=64 n=8|48-63 | .
0|tcgen05.mma.ws.kind::f8f6f4 m=32 n=256|80-95 | m=16-31 n=128-191
0|tcgen05.mma.cta_group::2 m=128 n=64|64-79 | m=0-15 n=32-63 64-79 | m=64-79 n=32-63
0|tcgen05.mma.sp.cta_group::2 m=128 n=64|Layout C
0|tcgen05.mma.cta_group::2.kind::mxf4nvf4.block_scale.block16 m=256 n=64|Layout A
0|tcgen05.mma.kind::mxf4.block_scale m=128 n=72|the 2 scales of one m
0|tcgen05.mma.kind::mxf8f6f4 m=128 n=72|96-111 | m=0-15 m=32-47 m=64-79 m=96-111
0|tcgen05.mma.kind::mxf8f6f4 m=128 n=72|32-47 | n=0-15 n=32-47 n=64-71
0|tcgen05.mma.sp.kind::i8 m=128 n=8|9:28-31 | 9:32-35
2|tcgen05.mma.kind::mxf8f6f4.block16 m=128 n=8|cannot draw
2|tcgen05.mma m=256 n=64|`m`
2|tcgen05.mma|give its shape
2|tcgen05.mma.ws.cta_group::2 m=128 n=64|.ws goes with cta_group::1
2|tcgen05.ld.16x256b.x64|256 registers
2|tcgen05.ld.32x32b.x3|`.x3` is not known
2|tcgen05.ld.32x32b offset=1|only 16x32bx2
2|tcgen05.cp.64x128b|give its shape
2|wgmma|give its shape and types
2|wgmma.m64n12k16.f32.f16.f16|multiple of 8
2|wgmma.m64n8k16.f32.e4m3.e4m3|m64n8k32
2|ldmatrix.x8|at most 4
2|stmatrix.m16n16.trans|no shape m16n16
2|ldmatrix n=8|it takes none
2|mma.sync|give its shape and types
2|mma.m16n8k32.f32.f16.f16|do not have that shape
2|mma.sp.m16n8k32.f32.f16.f16 selector=2|selector is too large
2|shfl.sync|there are pictures of
END
