# What tcemu sweep says about differences, records and bad usage.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

cp "$TCEMU_SOURCE/tests/sweep/raw.sweep" .
form='m64n16k16.f32.bf16.bf16 ss'
expect 0 tcemu sweep --against raw.sweep
has stdout '(recorded), seed 1' identical

# A record without --raw has digests alone.
expect 0 tcemu sweep --against raw.sweep --save digests.sweep
lacks digests.sweep "$(awk '$1 == "case" { print $5; exit }' raw.sweep)"
expect 0 tcemu sweep --against digests.sweep

# The outputs of another case stand in for a GPU that disagrees.
awk '$1 == "case" && $2 == 0 { next } $1 == "case" && $2 == 1 { print; $2 = 0 } 1' raw.sweep >'wrong one.sweep'
expect 1 tcemu sweep wgmma --against 'wrong one.sweep' --json report.json
has stdout '1 DIFFER'
has stderr "differ in case 0 of \`$form\` [mismatch]" 'on the GPU and 0x' 'descriptors A 0x' 'D[0][0] is of a | b | c = '
has report.json '"mismatch"'
rerun=$(sed -n 's/.*to run only this case: //p' stderr)
expect 1 bash -c "$rerun"
grep -Eq '^wgmma +1 +1 +1024 +1 DIFFER$' stdout || fail "the suggested command does not run that one case"

# Every part can describe a case: with another seed, no digest fits.
sed 's/^seed 1$/seed 2/' "$TCEMU_SOURCE/tests/sweep/slice.sweep" >reseeded.sweep
expect 1 tcemu sweep --against reseeded.sweep --every 25 --max-reports 1
has stderr 'only a digest' 'tensor map: type=' 'whose registers were' 'after: init' 'if the map is accepted'

# A record that went through Windows, or has notes in it, reads the same.
{ printf '\xef\xbb\xbf# from the lab\n\n' && cat raw.sweep; } | sed 's/$/ \r/' >windows.sweep
expect 0 tcemu sweep --against windows.sweep

refuses() {
    sed "$1" raw.sweep >bad.sweep
    expect 2 tcemu sweep --against bad.sweep
    has stderr "$2"
}
refuses '1s/1/3/' 'bad.sweep:1: error: this record has format 3'
refuses '1d' 'a record of a sweep starts'
refuses '/^end/d' 'cut short'
refuses 's/^part wgmma 1/part wgmma 99/' 'revision 99'
refuses '/^part/d' 'before the first form'
refuses '/^form/d' 'before the first case'
refuses 's/^form m64/form m32/' 'has no form'
refuses '/^case 0/s/.$//' 'two hexadecimal digits for each byte'
refuses '/^case 0/s/.\{16\}$/0123456789abcdef/' 'damaged'

expect 2 tcemu sweep --against missing.sweep
has stderr 'cannot read missing.sweep'
expect 2 tcemu sweep --against raw.sweep --seed 2
has stderr 'made with seed 1, not 2'
expect 2 tcemu sweep --against raw.sweep wgmma bulk
has stderr 'raw.sweep has no such case of part' bulk
expect 2 tcemu sweep wgma
has stderr 'did you mean' wgmma
expect 2 tcemu sweep --form nothing-like-it
expect 2 tcemu sweep --raw

# Records find a form by its name.
expect 0 tcemu sweep --list --arch sm_90a
[[ -z $(sort stdout | uniq -d) ]] || fail "two forms have one name"
expect 0 tcemu sweep --list --arch sm_90a --form "$form"
[[ $(wc -l <stdout) == 1 ]] || fail "a whole name selects more than its form"

CUDA_VISIBLE_DEVICES='' expect 77 tcemu sweep warp --save nothing.sweep
has stderr '[no-gpu]' '--against'
[[ ! -e nothing.sweep ]] || fail "a record was written with no GPU"
