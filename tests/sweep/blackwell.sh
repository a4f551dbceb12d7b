# The sweep on sm_100a: its cases run in the emulator, their PTX assembles, and its GPU half works with the
# stand-in driver as the GPU. None of this says anything about silicon.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
export CUDA_VISIBLE_DEVICES=

expect 0 tcemu sweep --list --arch sm_100a
mv stdout default
expect 0 tcemu sweep --list --arch sm_100a --risky
[[ -z $(sort default stdout | uniq -d) ]] || fail "two forms have one name, or a risky form runs by default"
has stdout odd-issuer
lacks default wgmma
expect 0 tcemu sweep --list --arch sm_90a
for word in tcgen05 cp_mask st.bulk m16n16.x1 swizzle_atomicity b4x16 f32x2; do
    has default "$word"
    lacks stdout "$word"
done

# rehearse ARGUMENT...: the cases run with no finding, and leave their PTX in a folder of their own.
rehearse() {
    expect 0 tcemu sweep --arch sm_100a --rehearse --cases 1 --ptx "$(mktemp -d ptx.XXXX)" "$@"
    [[ ! -s stderr ]] || fail "a case has a finding"
    has stdout 'compared with nothing' rehearsed
    lacks stdout identical
}
rehearse --every 131
has stdout mma ldst tmem tma100 scalar 'A GPU would settle'
rehearse --risky --every 61
rehearse tmem --form cta_group::2 --every 23
rehearse tma100 --form cta_group::2 --every 29
for form in multicast::cluster shift cp_mask st.bulk m16n16.x2 m16n8.x4 'atomicity.global 3' 16x32bx2.x4.unpack; do
    rehearse --form "$form" --every 3
done

expect 2 tcemu sweep wgmma --arch sm_100a
has stderr 'no such case of part' 'on sm_100a'
expect 2 tcemu sweep --rehearse --save nothing.sweep
expect 2 tcemu sweep tmem --rehearse --ptx missing/folder
has stderr 'cannot make the folder missing/folder'
expect 77 tcemu sweep tmem
has stderr '[no-gpu]' --rehearse

need_cuda
unset CUDA_VISIBLE_DEVICES
on_a_stand_in=(tcemu run --no-check --arch sm_100a -- tcemu sweep)
expect 77 "${on_a_stand_in[@]}" warp --arch sm_90a
has stderr 'compute capability 10.0; sm_90a needs 9.0'

# One batch has cases with an assumption and cases without.
expect 0 "${on_a_stand_in[@]}" --form tcgen05.cp.cta_group::1.128x256 --cases 2 --save b200.sweep --raw
grep -Eq '^tmem +4 +8 +[0-9]+ +2 +identical$' stdout || fail "not two cases of eight are assumed"
grep -Eq '^ +2 +0 .*base offset' stdout || fail "the assumption is not listed"
has b200.sweep 'tcemu-sweep 2' 'arch sm_100a'
expect 0 tcemu sweep --against b200.sweep
expect 2 tcemu sweep --against b200.sweep --arch sm_90a
has stderr 'made on sm_100a, not sm_90a'

# With another seed, a record stands in for a GPU that disagrees.
sed 's/^seed 1$/seed 2/' b200.sweep >wrong.sweep
expect 1 tcemu sweep --against wrong.sweep --max-reports 1
has stdout '8 DIFFER (2 of them assumed)'
has stderr "base-offset\` [mismatch]" 'note: tcemu assumes that a base offset' 'of lane 0 in CTA 0'

# A difference in D comes with its operands.
form=$(sed -n '1s/^mma *//p' default)
expect 0 "${on_a_stand_in[@]}" mma --form "$form" --cases 8 --save mma.sweep --raw
sed 's/^seed 1$/seed 2/' mma.sweep >wrong.sweep
expect 1 tcemu sweep --against wrong.sweep --max-reports 8
has stderr 'that is D[0][0]' 'its row of A: ' 'its column of B: ' 'instruction descriptor 0x'

"$NVCC" --list-gpu-arch | grep -x compute_103 >/dev/null || skip "assembling needs the CUDA Toolkit 12.9 or later"
for module in ptx.*/*.ptx; do
    expect 0 "$(dirname "$NVCC")/ptxas" -arch sm_100a --warning-as-error -o module.cubin "$module"
done
