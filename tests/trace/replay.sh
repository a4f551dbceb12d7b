# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
traces=$TCEMU_SOURCE/traces

# Every example has a line in the README, and results from a GPU that still hold.
for trace in "$traces"/*.trace "$traces"/*/*.trace; do
    has "$traces/README.md" "${trace#"$traces/"}"
done
for trace in "$traces"/*.trace; do
    expect 0 tcemu replay "$trace"
    has stdout 'bit for bit' 'recorded on a GPU'
done
expect 0 tcemu replay - <"$traces/gemm.trace"
has stdout '16 TMA loads, 32 MMAs'

# A changed descriptor does not go unnoticed.
sed '/let b/s/sbo=1024/sbo=512/' "$traces/k-major-128B.trace" >changed.trace
expect 1 tcemu replay changed.trace
has stderr 'B is read with SBO 512, but was written for 1024 [stride-mismatch]' 'what follows from it' 'for B, set sbo=1024'
expect 1 tcemu replay --no-check --json report.json changed.trace
has stderr 'acc[0] of warp 0' 'the GPU gave'
has report.json '"mismatch"'

# The same on Blackwell. The first row of the product is NumPy's.
halves=$traces/blackwell/descriptor-halves.trace
expect 0 tcemu replay --print acc --print tmem "$halves"
has stdout '# acc, f32, TMEM columns 0-15' '31 -34 14 25 -15 -30 ' '0x41f80000 0xc2080000 '
has stderr '2 TMA loads, 4 MMAs'
sed 's/a_low + 2 \* k/a_low + k/' "$halves" >changed.trace
expect 1 tcemu replay changed.trace
has stderr '[mismatch]'
sed '/dealloc/d' "$halves" >changed.trace
expect 1 tcemu replay changed.trace
has stderr '[tmem-leak]'
expect 0 tcemu replay --no-check changed.trace
sed 's/high = 0x40004040/high = 0x40024040/; /expect row/d' "$halves" >changed.trace # a base offset
expect 0 tcemu replay --no-check changed.trace
[ "$(grep -c 'warning: .*\[assumed\]' stderr)" = 1 ]
expect 2 tcemu replay --arch sm_90a "$halves"
expect 2 tcemu replay --gpu --arch sm_90a "$halves"

expect 1 tcemu replay --no-check "$traces/bugs/wrong-swizzle.trace"
has stderr 'C[4] is 604'
cp "$traces/bugs/wrong-swizzle.fixed.trace" fixed.trace
expect 0 tcemu replay --print C fixed.trace
has stdout '28 156 284 412 540 668 796 924'
expect 2 tcemu replay --print accc fixed.trace
has stderr "did you mean \`acc\`?"
expect 2 tcemu replay
expect 2 tcemu replay absent.trace
expect 2 tcemu replay "$TCEMU_BUILD/tcemu"
expect 2 tcemu replay --each-mma fixed.trace
has stderr '--each-mma needs --gpu'
expect 2 tcemu replay --write-expect fixed.trace
expect 1 tcemu replay --max-steps 5 fixed.trace

expect 0 tcemu replay --record again.trace "$traces/gemm.trace"
expect 0 tcemu replay again.trace
has stdout '32 MMAs' 'recorded in the emulator'
expect 2 tcemu replay --record absent/again.trace fixed.trace
cp fixed.trace kept.trace
expect 2 tcemu replay --record ./fixed.trace fixed.trace
expect 2 tcemu replay --json fixed.trace fixed.trace
expect 2 tcemu replay --json fixed.trace
same fixed.trace kept.trace

# A GPU never sees a trace that hangs or faults.
CUDA_VISIBLE_DEVICES='' expect 77 tcemu replay --gpu --write-expect fixed.trace
lacks fixed.trace BEGIN
for name in deadlock swapped-coordinates; do
    expect 1 tcemu replay --gpu "$traces/bugs/$name.trace"
    has stderr 'is not sent to the GPU'
done

expect 0 tcemu replay "$TCEMU_SOURCE/tests/trace/wmma.trace"
has stdout 'bit for bit'

# .npy files: f32 [1.0, 2.0], as numpy.save writes it.
mkdir data
npy() {
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n\x00\x00\x80\x3f\x00\x00\x00\x40' \
        "{'descr': '$1', 'fortran_order': False, 'shape': (2,), }"
}
with_file() {
    printf 'tcemu-trace 1\nglobal x f32[2] npy("%s")\nfinally: expect x values(1, 2)\n' "$2" >data/t.trace
    expect "$1" tcemu replay data/t.trace
}
npy '<f4' | tee outside.npy >data/x.npy
npy '<f8' >data/double.npy
ln -s ../outside.npy data/link.npy
with_file 0 x.npy
with_file 2 double.npy
has stderr 'not the bits of f32'
for name in ../outside.npy link.npy "$PWD/outside.npy"; do
    with_file 2 "$name"
    has stderr "outside the trace's folder"
done

# The examples in the manual work as written.
awk '/^    tcemu-trace/ { on = 1; n++ } /^[^ ]/ { on = 0 } on { print >("manual" n ".trace") }' \
    "$TCEMU_SOURCE/docs/traces.md"
for trace in manual1.trace manual2.trace; do
    expect 0 tcemu replay "$trace"
    has stdout 'bit for bit'
done
