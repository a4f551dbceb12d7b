#!/bin/bash
# The debugger finds an MMA's elements by formulas of its own. So for each example, whose results are from silicon
# or NumPy, the matrices that `tile` prints must multiply to the D that it prints.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"

# The tolerance is that of three printed digits.
multiply() {
    awk '/^(A|B|D|SFA|SFB)\[/ { split($1, name, "["); matrix = name[1]; getline; width[matrix] = NF - (matrix != "D"); next }
        /^ *\[[0-9]+\]/ { row = rows[matrix]++; for (i = 0; i < width[matrix]; i++) value[matrix, row, i] = $(i + 2) }
        END {
            for (m = 0; m < rows["D"]; m++) for (n = 0; n < width["D"]; n += 3) {
                sum = size = 0
                for (k = 0; k < width["A"]; k++) {
                    term = value["A", m, k] * value["B", n, k]
                    block = int(k * width["SFA"] / width["A"])
                    if (width["SFA"]) term *= value["SFA", m, block] * value["SFB", n, block]
                    sum += term
                    size += term < 0 ? -term : term
                }
                if ((sum - value["D", m, n]) ^ 2 > (size / 100) ^ 2) { print "D[" m "," n "] is not " sum; exit 1 }
                nonzero += sum != 0
            }
            exit nonzero < 16
        }' stdout
}

for name in a-from-registers base-offset fp8 gemm {k,mn}-major-{none,32B,64B,128B} multicast \
    blackwell/{a-in-tmem,block-scaled,cta-pair}; do
    commands=('break mma' run 'tile A[:,:]' 'tile B[:,:]')
    if [[ $name == *scaled ]]; then
        commands+=('tile SFA[:,:]' 'tile SFB[:,:]' continue 'tile D[:,:]')
    else
        commands+=(step 'tile D[:,:]')
    fi
    expect 0 tcemu replay "$TCEMU_SOURCE/traces/$name.trace" "${commands[@]/#/--command=}"
    multiply || fail "$name: A times B is not D"
done
