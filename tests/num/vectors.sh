#!/bin/bash
# The dot products that Khattak and Mikaitis measured on an H100; docs/numerics.md says where they are from.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

[[ -n ${TCEMU_VECTORS:-} ]] || skip "TCEMU_VECTORS does not name the folder of published dot products"

for name in f16_f32_wmma f16_f16_wmma bf16_f32_wmma tf32_f32_wmma e4m3_f32_wgmma e5m2_f32_wgmma; do
    IFS=_ read -r input output _ <<<"$name"
    zcat "$TCEMU_VECTORS/h100_$name.txt.gz" >lines
    expect 0 tcemu dot --arch sm_90a --types "$input,$input,$output" lines
    awk '!/^#/ { print $NF }' lines >measured
    [[ -s measured ]] || fail "$name is empty"
    same stdout measured
done
