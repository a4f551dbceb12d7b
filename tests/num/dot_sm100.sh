#!/bin/bash
# tcemu dot for tcgen05.mma. The expected values are worked by hand from docs/numerics.md.
# shellcheck source=tests/num/dot_support.sh
. "$TCEMU_SOURCE/tests/num/dot_support.sh"
arch=sm_100a

# refuses TYPES TEXT OPTION...: of the file `line`.
refuses() {
    expect 2 tcemu dot --arch $arch --types "$1" "${@:3}" line
    has stderr "$2"
}

# f8f6f4: the largest value of each narrow type, 7.5 * 28 and 6 * -448, and the least, 2^-3 * 2^-4 and 2^-1 * 2^-16.
gives e2m3,e3m2,f32 '1f | 1f | 0' 43520000
gives e2m1,e4m3,f32 '7 | fe | 0' c5280000
gives e2m3,e3m2,f16 '01 | 01 | 0' 2000
gives e2m1,e5m2,f32 '1 | 01 | 0' 37000000
# Its window is 25 bits where Hopper's is 13: beside 1, terms of 2^-25 survive and of 2^-26 do not.
gives e4m3,e5m2,f32 '38 | 3c | 3f8007ff' 400003ff
gives e5m2,e5m2,f32 "$(repeat 32 0c) | $(repeat 32 08) | 3f800000" 3f800008
gives e5m2,e5m2,f32 "$(repeat 32 08) | $(repeat 32 08) | 3f800000" 3f800000
# 32 * 1.875^2 is more than 2^31 units.
gives e4m3,e4m3,f32 "$(repeat 32 3f) | $(repeat 32 3f) | 0" 42e10000
# Into f16, 2048 + 1 ties to even and 2048 + 1 + 2^-9 does not.
gives e4m3,e4m3,f16 '38 | 38 | 6800' 6800
gives e4m3,e4m3,f16 '38 01 | 38 38 | 6800' 6801
gives u8,s8,s32 'ff | 7f | 7fffffff' 7fffffff --satfinite

# scale-input-d: 1 + 8 / 4, only in the first of a chain, and with the exponent lowered before alignment.
gives f16,f16,f16 '3c00 | 3c00 | 4800' 4200 --scale-input-d 2
gives tf32,tf32,f32 "$(repeat 9 3f800000) | $(repeat 9 3f800000) | 41000000" 41300000 --scale-input-d 2
gives bf16,bf16,f32 "$(repeat 16 3300) | $(repeat 16 3f80) | 47000000" 3f800004 --scale-input-d 15
gives bf16,bf16,f32 '| | 00800003' 00400001 --scale-input-d 1
gives bf16,bf16,f32 '| | ff800000' ff800000 --scale-input-d 15

# mxf8f6f4: 1.5 * 2 * 2^3 * 2^-1 + 1. Scales reach past f32 and back, and never apply to c.
mx=(--scale ue8m0)
gives e4m3,e2m1,f32 '82 | 7e | 3c | 4 | 3f800000' 41500000 "${mx[@]}"
gives e5m2,e5m2,f32 'fe | 00 | 78 | 01 | 0' 3f000000 "${mx[@]}"
gives e4m3,e4m3,f32 'fe | 80 | b8 | 38 | 0' ff800000 "${mx[@]}"
gives e4m3,e4m3,f32 '00 | 7f | 38 | 38 | 0' 00400000 "${mx[@]}"
gives e4m3,e4m3,f32 'fe | fe | 00 | 38 | 3f800001' 3f800001 "${mx[@]}"
gives e4m3,e4m3,f32 '7f | ff | | | 0' 7fffffff "${mx[@]}"
gives e4m3,e4m3,f32 "7f 80 | 7f 81 | $(repeat 33 38) | $(repeat 33 38) | 0" 42200000 "${mx[@]}"

# The packed kinds. Ones under the scales 1, 2, 4 and 8, in blocks of 16 and then of 32.
fp4=e2m1,e2m1,f32
ones=$(repeat 64 2)
gives $fp4 "38 40 48 50 | 38 38 38 38 | $ones | $ones | 0" 43700000 --scale ue4m3
gives $fp4 "7f 80 81 82 | 7f 7f 7f 7f | $ones | $ones | 0" 43700000 --kind mxf4nvf4 --block 16
gives $fp4 "7f 80 81 82 | 7f 7f 7f 7f | $ones $ones | $ones $ones | 0" 43f00000 --kind mxf4
# (1 * 2 - 1.5 * 6) * 1.5 * 1.25; ue4m3 has no sign.
gives $fp4 'bc | 3a | 2 b | 4 7 | 0' c1520000 --scale ue4m3
gives $fp4 '38 7f | 38 38 | 2 | 2 | 0' 7fffffff --scale ue4m3
# 36 - 36 + 2^-35 keeps the last term, because a group's exponent is that of its scales; 2^-36 is lost.
gap=$(repeat 15 0)
by16=(--scale ue8m0 --block 16)
gives $fp4 "7f 7f 5c | 7f 7f 7f | 7 $gap f $gap 2 | 7 $gap 7 $gap 2 | 0" 2e000000 "${by16[@]}"
gives $fp4 "7f 7f 5b | 7f 7f 7f | 7 $gap f $gap 2 | 7 $gap 7 $gap 2 | 0" 00000000 "${by16[@]}"
# Two products of 2^-36 make a unit within a group, and nothing in two groups.
gives $fp4 "7f 5b | 7f 7f | 2 $gap 2 2 | 2 $gap 2 2 | bf800000" 2e000000 "${by16[@]}"
gives $fp4 "7f 5b 5b | 7f 7f 7f | 2 $gap 2 $gap 2 | 2 $gap 2 $gap 2 | bf800000" 00000000 "${by16[@]}"
# A group that cancels sets the unit, and a group of zeros does not.
gives $fp4 'b0 | 7f | 2 a | 2 2 | 3f800000' 00000000 --kind mxf4
gives $fp4 'b0 | 7f | 2 0 | 0 2 | 3f800000' 3f800000 --kind mxf4
# The same numbers differ by kind: 2^-30 beside 1 - 1 is within 35 bits, but not within 25.
gives $fp4 '7f | 7f | 2 a | 2 2 | 30800000' 30800000 "${mx[@]}"
gives $fp4 '7f | 7f | 2 a | 2 2 | 30800000' 00000000 --kind MXF8F6F4

echo "7f 5b | 80 80 | 2 $gap 3 | 2 $gap 2 | 0" >line
expect 0 tcemu dot --arch $arch --types $fp4 "${by16[@]}" --explain line
has stdout 'products 0 to 15 are scaled by 1 * 2' 'a unit is 2^-34, 35 bits'
lacks stdout '32 to 47'
grep -Eq '16 to 31 .* -35 +0 +0.75 +all of it$' stdout || fail "0.75 units are not lost"
[[ $(grep -v '^#' stdout) == 40000000 ]] || fail "the explanation is not all comments"
echo '| | 41000000' >line
expect 0 tcemu dot --arch $arch --types f16,f16,f32 --scale-input-d 2 --explain line
grep -Eq 'c \* 2\^-2 +2 +1 ' stdout || fail "8 / 4 is not shown as 2"

refuses e4m3,e4m3,f32 'f16 and tf32' --scale-input-d 1
refuses f16,f16,f32 '0 to 15' --scale-input-d 16
refuses f16,bf16,f32 'e4m3|e5m2|e2m3|e3m2|e2m1'
refuses f16,f16,f32 'that kind does not' --kind tf32
refuses f16,f16,f32 'the kinds are' --kind fp16
refuses f16,f16,f32 'with these scales' "${mx[@]}"
refuses e4m3,e4m3,f16 'with these scales' "${mx[@]}"
refuses e4m3,e4m3,f32 'with these scales' --kind mxf4
refuses e4m3,e4m3,f32 'only the mx kinds' --kind f8f6f4 "${mx[@]}"
refuses e4m3,e4m3,f32 'ue4m3 scales go with' --scale ue4m3
refuses e4m3,e4m3,f32 block32 "${by16[@]}"
refuses $fp4 'ue4m3 scales go with' --scale ue4m3 --block 32
refuses $fp4 'ue8m0 or ue4m3' --scale e4m3
refuses $fp4 '16 or 32' "${mx[@]}" --block 24
refuses $fp4 'needs a type of scale' --block 16
echo '2 | 2 | 0' >line
refuses $fp4 'scales of a | scales of b' "${mx[@]}"
expect 2 tcemu dot --types $fp4 line
has stderr 'sm_100a has one'
expect 2 tcemu dot --types e4m3,e4m3,f32 "${mx[@]}" line
has stderr 'only sm_100a'
echo '7f 7f | 7f | 2 | 2 | 0' >line
refuses $fp4 line:1:9 "${mx[@]}"
echo "7f | 7f | $ones | $ones | 0" >line
refuses $fp4 'need 2 scales, not 1' "${mx[@]}"
has stderr line:1:1
echo "7f 7f 7f 7f | 7f 7f 7f 7f | $ones | $ones | 0" >line
refuses $fp4 'need 2 scales, not 4' "${mx[@]}"
echo '12 | 2 | 0' >line
refuses $fp4 '4 bits of e2m1'
