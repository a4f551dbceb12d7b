# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# The descriptor of a K-major 64x64 bf16 tile at 0x400 with the 128-byte swizzle.
expect 0 tcemu encode start=0x400 lbo=16 sbo=1024 swizzle=128b
has stdout 0x4000004000010040
expect 0 tcemu decode 0x4000004000010040
tr -s ' ' <stdout >fields
has fields 'start 0x400 0-13' 'lbo 16 16-29' 'sbo 1024 32-45' 'base_offset 0 49-51' 'swizzle 128B 62-63'
cp stdout clean

for typed in 4000004000010040 0x4000_0040_0001_0040ULL 4611686293305360448 '0x00010040 0x40000040' '{65600, 1073741888}'; do
    expect 0 tcemu decode "$typed"
    same stdout clean
done
printf '\xef\xbb\xbf0x4000004000010040\r\n' | expect 0 tcemu decode descriptor -
same stdout clean
expect 0 tcemu decode -4611686018427387904
has stdout 32B

expect 0 tcemu decode 0x4000404000010040
has stderr 'are set: 46 [reserved-bits]'
expect 0 tcemu encode --from 0x4000004000010040 swizzle=64B base_offset=3
has stdout 0x8006004000010040

# The first 64 bytes of a map that cuTensorMapEncodeTiled returned on an H100.
expect 0 tcemu encode tensormap address=0x7f5931e00000 type=f16 rank=2 swizzle=128B l2=64B dim=112,44 stride=224 box=64,43
has stdout '0x00007f5931e00000 0x0000000e00026310 0x0000000000000000 0x0000000000000000' \
    '0x0000002b0000006f 0x0000000000000000 0x3f00000000000000 0x000000000000002a'
cp stdout map
expect 0 tcemu decode - <map
tr -s ' ' <stdout >fields
has fields 'type f16' 'rank 2' 'dim0 112' 'stride1 224' 'box1 43' 'swizzle 128B'

expect 2 tcemu encode sob=1024
has stderr "did you mean \`sbo\`?"
expect 2 tcemu encode start=0x408
has stderr 'a multiple of 16 from 0 to 0x3fff0'
expect 2 tcemu encode swizzle=96B
has stderr 'none, 128B, 64B or 32B'
expect 2 tcemu decode 0x14000004000010040
has stderr 'at most 64 bits'
expect 2 tcemu decode 1 2 3
has stderr 'not 3'
expect 2 tcemu decode tensromap 1
has stderr "did you mean \`tensormap\`?"
