#!/bin/bash
# tcemu support, and the copy of its list in the documents.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

expect 0 tcemu support
sed -n '/^\$ tcemu support$/,/^```$/p' "$TCEMU_SOURCE/docs/standing.md" | sed '1d;$d' >documented
same stdout documented
# An instruction that has gained a row must leave the list.
grep -v -e '^Not' -e 'special registers' -e 'driver functions' stdout | cut -c 22- | tr -d , | xargs -n 1 >mnemonics
has mnemonics tex multimem
while read -r mnemonic; do
    expect 3 tcemu support "$mnemonic"
done <mnemonics

expect 0 tcemu support im2col::w::128
has stdout 'sm_100a  cp.async.bulk.tensor' 'sm_100a  cp.async.bulk.prefetch'
lacks stdout both
expect 0 tcemu support mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
has stdout 'both     mma.sync'
expect 3 tcemu support tcgen05.ld.red.sync.aligned.32x32b.x2.min.f32
expect 2 tcemu support ldmatirx
has stderr "did you mean \`ldmatrix\`?"
