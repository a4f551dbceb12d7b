#!/bin/bash
# tcemu dot, as it is typed. The expected values are worked by hand from docs/numerics.md.
# shellcheck source=tests/num/dot_support.sh
. "$TCEMU_SOURCE/tests/num/dot_support.sh"
arch=sm_90a

# refuses LINE TEXT...
refuses() {
    printf '# a comment\n%s\n' "$1" >bad
    expect 2 tcemu dot --types bf16,bf16,f32 bad
    has stderr "${@:2}"
}

gives bf16,bf16,f32 '3f80 4000 | 4040 4080 | 3f800000' 41400000 # 1*3 + 2*4 + 1
gives bf16,bf16,f32 '3f80 4000 | 4040 | 0' 40400000
gives f16,f16,f16 '| | 8000' 0000
gives tf32,tf32,f32 '3f801fff | 3f800000 | 0' 3f800000
gives tf32,tf32,f32 '7f800001 | 3f800000 | 0' 7f800000
gives bf16,bf16,f32 '7f80 | 0 | 0' 7fffffff
gives bf16,bf16,f32 '7f00 | 4000 | 0' 7f800000
gives e4m3,e5m2,f32 '38 | 3c | 3f8007ff' 40000000
gives s8,u8,s32 'ff | ff | 80000000' 7fffff01
gives s8,u8,s32 'ff | ff | 80000000' 80000000 --satfinite
gives b1,b1,s32 '1 1 0 1 | 1 0 0 1 | 5' 00000007

# Sixteen terms of 2^-25 survive beside 1, and of 2^-26 do not.
gives bf16,bf16,f32 "$(repeat 16 3300) | $(repeat 16 3f80) | 3f800000" 3f800004
gives bf16,bf16,f32 "$(repeat 16 3280) | $(repeat 16 3f80) | 3f800000" 3f800000
# Two halves of a last place add up within an instruction, but not across two.
gives bf16,bf16,f32 "3380 $(repeat 14 0) 3380 | $(repeat 16 3f80) | 3f800000" 3f800001
gives bf16,bf16,f32 "3380 $(repeat 15 0) 3380 | $(repeat 17 3f80) | 3f800000" 3f800000

printf '\xef\xbb\xbf# saved on Windows\r\n\r\n0x3F80,\t0X4000|4040, 4080 |0 // eleven\r\n 3f80\xc2\xa0|3f80|0|3f800000' >typed
expect 0 tcemu dot --types 'BF16, bf16, F32' <typed
printf '41300000\n3f800000\n' >wanted
same stdout wanted

printf '3f80 | 3f80 | 0 | 3f800000\n3f80 | 4000 | 0 | 40000001\n3f80 | 0 | 0\n' >compared
expect 1 tcemu dot --types bf16,bf16,f32 compared
has stderr 'compared:2:19' 40000001 40000000 '1 of the 2 lines'
[[ $(wc -l <stdout) == 3 ]] || fail "not every line is answered"

echo '3f80 3300 3280 | 3f80 3fc0 3f80 | 0' >line
expect 0 tcemu dot --types bf16,bf16,f32 --explain line
has stdout 'a unit is 2^-25' 'all of it'
grep -Eq 'a1 \* b1 .* -25 +1 +0.5$' stdout || fail "1.5 units do not keep 1 and lose 0.5"
[[ $(grep -v '^#' stdout) == 3f800000 ]] || fail "the explanation is not all comments"

refuses '3f80 1.5 | 3f80 | 0' bad:2:6 'not a hexadecimal bit pattern'
refuses '-1 | 3f80 | 0' bad:2:1
refuses '3f80 | 3f800000 | 0' bad:2:8 '16 bits of bf16'
refuses '3f80 | 3f80' bad:2:12 'no c'
refuses '3f80 | 3f80 | 0 0' bad:2:17
refuses '3f80 | 3f80 | 0 | 0 | 0' bad:2:21
printf '1 | 1 | 0\0 | 5\n' >binary
expect 2 tcemu dot --types bf16,bf16,f32 binary
refuses '' 'no dot products'
gzip line
expect 2 tcemu dot --types bf16,bf16,f32 line.gz
has stderr zcat
expect 2 tcemu dot --types bf16,bf16,f32 absent
expect 2 tcemu dot compared
expect 2 tcemu dot --types bf16,f16,f32 compared
has stderr 'bf16,bf16,f32'
expect 2 tcemu dot --types f16,f16,f32 --satfinite compared
expect 3 tcemu dot --arch sm_80 --types bf16,bf16,f32 compared
cp compared kept
expect 2 tcemu dot --types bf16,bf16,f32 --json compared ./compared
has stderr 'would overwrite'
same compared kept
