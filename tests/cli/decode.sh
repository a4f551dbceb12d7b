# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# The descriptor of a K-major 64x64 bf16 tile at 0x400 with the 128-byte swizzle.
expect 0 tcemu encode start=0x400 lbo=16 sbo=1024 swizzle=128b
has stdout 0x4000004000010040
expect 0 tcemu decode 0x4000004000010040
tr -s ' ' <stdout >fields
has fields 'start 0x400 0-13' 'lbo 16 16-29' 'sbo 1024 32-45' 'base_offset 0 49-51' 'swizzle 128B 62-63'
cp stdout clean

# shellcheck disable=SC2016
for typed in 4000004000010040 0x4000_0040_0001_0040ULL 4611686293305360448 '0x00010040 0x40000040' '{65600, 1073741888}' \
    4000_0040_0001_0040 '40000040`00010040' '0x4000 0040 0001 0040' 4_611_686_293_305_360_448 \
    '$1 = 0x4000004000010040' desc=0x4000004000010040 'UINT64_C(0x4000004000010040)' 'np.uint64(4611686293305360448)' \
    '{lo = 0x10040, hi = 0x40000040}' 'desc.hi=0x40000040 desc.lo=0x10040' $'0x7ffe1000 <desc>:\t0x00010040\t0x40000040'; do
    expect 0 tcemu decode "$typed"
    same stdout clean
done
printf '\xef\xbb\xbf0x4000004000010040\r\n' | expect 0 tcemu decode descriptor -
same stdout clean
expect 0 tcemu decode -4611686018427387904
has stdout 32B
expect 0 tcemu decode −4611686018427387904
has stdout 32B
expect 1 tcemu decode 0x40000040 0x00010040
has stderr 'did you mean 0x4000004000010040?'

expect 0 tcemu decode --arch sm_90a 0x4000404000010040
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
has stderr 'at most 64 bits' 'line 1, column 19'
printf 'lo = 0x00010040\nhi = 0x4O000040ul\n' >typo
expect 2 tcemu decode - <typo
has stderr 'line 2, column 9' 'did you mean' 0x40000040ul
expect 2 tcemu decode 0x40000040000100g0
has stderr 'column 17'
lacks stderr 'did you mean'
expect 2 tcemu layout type=bf16 0x4OOO004000010040
has stderr 'column 4' 'did you mean' 0x4000004000010040
expect 2 tcemu decode 1 2 3
has stderr 'not 3'
expect 2 tcemu decode tensromap 1
has stderr "did you mean \`tensormap\`?"

# The same tile for tcgen05: bit 46, and the swizzle's code one bit lower.
expect 0 tcemu encode --arch sm_100a start=0x400 lbo=16 sbo=1024 swizzle=128B
has stdout 0x4000404000010040
expect 0 tcemu encode version=1 start=0x400 sbo=512 swizzle=128B_atom32B
has stdout 0x2000402000000040
expect 0 tcemu decode 0x4000404000010040
tr -s ' ' <stdout >fields
has fields 'swizzle 128B 61-63 0x2' 'version 1 46-48'
expect 1 tcemu decode --arch sm_100a 0x4000004000010040
has stderr 'as in a descriptor for sm_90a; it must be 1 [invalid-descriptor]'
expect 1 tcemu decode 0x6000404000010040
has stderr 'is 3; it must be 0 (none), 1 (128B_atom32B), 2 (128B), 4 (64B) or 6 (32B)'

# Instruction descriptors, put together by hand from tables 42 to 44 of the ISA.
expect 0 tcemu encode idesc.f16 m=128 n=256 a_type=bf16 b_type=bf16 d_type=f32
has stdout 0x08400490
expect 0 tcemu encode idesc.tf32 m=64 n=8 b_major=MN
has stdout 0x04030910
expect 0 tcemu encode idesc.i8 m=256 n=32 a_type=s8 saturate=yes sparse=yes
has stdout 0x100800ac
expect 0 tcemu encode idesc.mxf8f6f4 m=128 n=128 a_type=e2m1 b_type=e5m2 a_scale_id=3 b_scale_id=1
has stdout 0x68a00690
expect 0 tcemu decode IDESC.MXF4NVF4 0x10400480
tr -s ' ' <stdout >fields
has fields 'a_type e2m1' 'scale_type ue4m3' 'm 256' 'n 256'
expect 1 tcemu decode idesc.f16 0x08420490
has stderr '(bits 17-22) is 264; it must be a multiple of 8 from 8 to 256'
expect 1 tcemu decode idesc.f8f6f4 0x08400110
has stderr 'is 2; kind::f8f6f4 takes 0 (e4m3), 1 (e5m2), 3 (e2m3), 4 (e3m2) or 5 (e2m1)'
expect 1 tcemu encode idesc.f16 n=64
has stdout 0x00100000
has stderr 'must be 64 or 128'
expect 2 tcemu decode idesc 0x08400490
has stderr 'write idesc.f16'
expect 2 tcemu decode idesc.f16 0x108400490
has stderr 'does not fit in 32 bits'

expect 0 tcemu encode tmem lane=96 column=256
has stdout 0x00600100
expect 1 tcemu decode tmem 0x200
has stderr 'is 512; it must be 0 to 511'
expect 0 tcemu encode zero-columns enable=yes skip=3 use=4 first0=skip shift=2
has stdout 0x0203028100000000
