#!/bin/sh
# Describes the functions that one of the toolkit's libraries exports, so that its stand-in exports them all.
#
#   list-symbols.sh table LIBRARY [TYPEDEFS]   SYMBOL(cuMemAlloc_v2, cuMemAlloc, 3020) for each
#   list-symbols.sh per-thread LIBRARY         PER_THREAD(cuLaunchKernel_ptsz, cuLaunchKernel) for each such twin
set -eu

symbols=$(${NM:-nm} -D --defined-only "$2" | sed -n 's/^[0-9a-f]* T \([A-Za-z0-9_]*\).*/\1/p')
test -n "$symbols"

case $1 in
per-thread)
    echo "$symbols" | sed -n 's/^\(.*\)_pt\(sz\|ds\)$/PER_THREAD(&, \1)/p'
    ;;
table)
    # PFN_cuMemAlloc_v3020 says which CUDA version brought a function; its Nth such type is that of name_vN.
    versions=$(grep -o 'PFN_[A-Za-z0-9]*_v[0-9]*)' "${3:-/dev/null}" | sed 's/^PFN_\(.*\)_v\(.*\))/\1 \2/' |
        sort -u -k1,1 -k2,2n)
    printf '%s\n' "$versions" "$symbols" | awk '
        NF == 2 { since[$1, ++count[$1]] = $2 }
        NF == 1 && !/_pt(sz|ds)$/ {
            base = $1
            n = sub(/_v[0-9]+$/, "", base) ? substr($1, length(base) + 3) : 1
            printf "SYMBOL(%s, %s, %d)\n", $1, base, (base, n) in since ? since[base, n] : since[base, count[base]]
        }'
    ;;
esac
