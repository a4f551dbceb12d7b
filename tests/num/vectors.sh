#!/bin/bash
# Dot products that others measured on an H100 and a B200; docs/numerics.md says where they are from.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

[[ -n ${TCEMU_VECTORS:-} ]] || skip "TCEMU_VECTORS does not name the folder of published dot products"

# reproduces OPTION...: the last field of each of `lines`, which it counts in `reproduced`.
reproduces() {
    expect 0 tcemu dot "$@" lines
    awk '!/^#/ { print $NF }' lines >measured
    same stdout measured
    reproduced=$((reproduced + $(wc -l <stdout)))
}

# random_sets GPU ARCH COUNT NAME...
random_sets() {
    local reproduced=0 name input output
    for name in "${@:4}"; do
        IFS=_ read -r input output _ <<<"$name"
        zcat "$TCEMU_VECTORS/$1_$name.txt.gz" >lines
        reproduces --arch "$2" --types "$input,$input,$output"
    done
    [[ $reproduced == "$3" ]] || fail "$reproduced vectors of the $1, not $3"
}

wmma=(f16_f32_wmma f16_f16_wmma bf16_f32_wmma tf32_f32_wmma)
random_sets h100 sm_90a 30000 "${wmma[@]}" e4m3_f32_wgmma e5m2_f32_wgmma
random_sets b200 sm_100a 20000 "${wmma[@]}"

# Each of these lines starts with its own kind and types, and has `-` for scales that it lacks.
reproduced=0
while IFS='|' read -r form a_scales b_scales rest; do
    read -r kind a b d scale <<<"$form"
    options=(--arch sm_100a --kind "${kind%.sat}" --types "$a,$b,$d")
    [[ $kind != *.sat ]] || options+=(--satfinite)
    if [[ $scale != - ]]; then
        options+=(--scale "$scale" --block $(($(wc -w <<<"${rest%%|*}") / $(wc -w <<<"$a_scales"))))
        rest="$a_scales|$b_scales|$rest"
    fi
    echo "$rest" >lines
    reproduces "${options[@]}"
done < <(zcat "$TCEMU_VECTORS/b200_cases_tcgen05.txt.gz")
[[ $reproduced == 68 ]] || fail "$reproduced cases of tcgen05.mma, not 68"
