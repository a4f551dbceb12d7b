#!/bin/bash
# seeds.sh FOLDER: makes a folder of inputs in it for each target, from the repository's own files.
# It needs the tests' environment. Fat binaries and cubins need the CUDA Toolkit too.
set -euo pipefail
source=$TCEMU_SOURCE
tcemu=$TCEMU_BUILD/tcemu
mkdir -p "$1"/{ptx,trace,npy,image,capture,synclog,report,sweep,settings,profile}
cd "$1"

cp "$source"/tests/{fuzz/hopper,fuzz/warp,cuda/axpy}.ptx ptx
cp "$source"/tests/debug/*.synclog synclog

cp --backup=numbered "$source"/traces/{blackwell/,bugs/,}*.trace "$source"/tests/{insns,trace}/*.trace trace
# debugged TRACE COMMAND...
debugged() {
    printf '#> %s\n' "${@:2}" | cat "trace/$1" - >"trace/debugged-$1"
}
debugged wrong-sbo.trace 'break mma' continue desc 'tile B[0:4,0:16] sbo=256' 'set B sbo=256' 'step 3' 'back 2' \
    barriers warps 'print acc[0:2]' undo findings 'list 20' reverse
debugged stage-multiply-add.trace 'break tcgen05.ld' run 'tile D' 'print tmem[0:2,0:4]' 'set all idesc n=16' 'delete 1'
debugged gemm.trace continue 'origin C[3,5]' 'print A[1:3,0:4] as u16' 'desc a_map' 'print 1 << 4' where

# npy NAME TYPE DTYPE
npy() {
    printf '%s[2,2]\n\x93NUMPY\x01\x00\x76\x00%-117s\n%0*d' "$2" \
        "{'descr': '$3', 'fortran_order': False, 'shape': (2, 2), }" $((4 * ${3:2})) 0 >"npy/$1"
}
npy floats f32 '<f4'
npy halves bf16 '<u2'
npy bytes e4m3 '|V1'

# The contents of a capture, before they are packed: a header, PTX, parameters and a buffer before and after.
{
    printf '{"launch": 1, "kernel": "axpy", "gpu": "none", "outcome": "finished", "findings": [], "arch": "sm_90a", '
    printf '"sms": 132, "origin": "axpy.ptx", "ptx_bytes": %d, "grid": [2, 1, 1], ' "$(wc -c <ptx/axpy.ptx)"
    printf '"block": [32, 1, 1], "cluster": [0, 0, 0], "dynamic_shared_bytes": 0, "parameter_bytes": 20, "buffers": '
    printf '[{"address": "0x1000", "bytes": 4, "changed": true}, {"address": "0x2000", "bytes": 4, "variable": "bias"}], '
    printf '"runs": 3, "differing_runs": 0}\n'
    cat ptx/axpy.ptx
    printf '\0%b' '\6\0\0\0\0\0\0\0' '\x10\0\0\0\0\0\0\7\0\0\0'
    printf '\0\0\0\0\x2f\0\0\0\5\0\0\0'
} >capture/axpy
echo '{"launch": 2, "kernel": "k", "gpu": "none", "outcome": "not-captured"}' >capture/not-captured

for bug in wrong-swizzle deadlock; do
    "$tcemu" replay --json "report/$bug.json" "trace/$bug.trace" &>/dev/null || test -s "report/$bug.json"
done

sed 's/ *#.*//' "$source/emu/timing/profiles/h100.profile" >profile/h100
printf 'tcemu-profile 1\nbase = h200\nname = slow # its memory is\ndram.latency = 2e3\n' >profile/slow

cp "$source/tests/sweep/raw.sweep" sweep
{ head -n 30 "$source/tests/sweep/slice.sweep" && echo end; } >sweep/slice.sweep

# The manual's commands, and what it has no example of.
{
    sed -n 's/^\$ tcemu \(layout [^-]*\)$/\1/p' "$source/docs/layout.md"
    cat <<'END'
layout tcgen05.ld.16x256b.x2
layout tcgen05.mma.kind::f16 m=128 n=64
encode descriptor start=0x400 lbo=16 sbo=1024 swizzle=128B
encode idesc.f16 m=128 n=256 a_type=bf16 b_type=bf16 d_type=f32
encode tensormap type=bf16 rank=2 dim=4096,4096 stride=8192 box=64,128 swizzle=128B
decode descriptor 0x4000_0040_0001_0040ULL
decode idesc.mxf4nvf4 0x08400490
decode tensormap 0x200000000000 0x2000006d10 0 0 0xfff00000fff 0 0x3f00000000000000 0x7f
decode mbarrier 0x7ffff800001ffffe
decode zero-columns 0x0003028000000000
decode tmem 0x200010
dot bf16 bf16 f32 3f800000 3f80 4000 7f7f 0001
dot e4m3 e5m2 f16 3c00 7e 7b 01 81
option suppressions tcemu-suppressions 1|race@gemm.cu:212 # known|implied-*@third_party/*
option record-block (1, 2, 3)
option arch sm_100a
END
} | split --lines=1 --numeric-suffixes - settings/

cp ptx/axpy.ptx image
if [[ -z $TCEMU_CUDA_ABSENT ]]; then
    "$NVCC" -cubin -lineinfo -arch=sm_90a ptx/hopper.ptx -o image/hopper.cubin
    pack() {
        "$(dirname "$NVCC")/fatbinary" --create="image/$1.fatbin" --image3=kind=ptx,sm=90a,file=ptx/hopper.ptx "${@:2}"
    }
    pack plain --compress=false --image3=kind=elf,sm=90a,file=image/hopper.cubin
    pack zstd
    pack lz4 --compress-mode=speed 2>/dev/null || true # CUDA 12.8 and later
fi
