#!/bin/bash
# Every attention kernel agrees with the oracle, and is clean.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

verify=(tcemu verify --no-gpu --pedantic --werror --quiet)
expect 0 tcemu verify --list 'attention*'
results=$(($(wc -l <stdout) - 1))

# Ragged both ways, with several tiles for a block, and keys enough to go round the rings.
expect 0 "${verify[@]}" 'attention*' --sms 2 --data random --mask causal --heads 2/1 --shape 270x650x256
has stdout "Passed $results cases"

# Heads narrower than the kernel's, more queries than keys, and warps in another order.
expect 0 "${verify[@]}" 'attention*h64' 'attention*h128*[0-9]' --sms 2 --schedule 5 --data integers --batch 2 \
    --mask none --mask causal --mask top-left --shape 140x9x48

expect 1 tcemu verify --no-gpu --program "$TCEMU_BUILD/tests/verify/faulty-catalogue" 'blind*' --shape 8x200x64 \
    --mask none --no-check
[[ $(grep -c '1 of 1 tiles WRONG' stdout) == 12 ]] || fail "a dropped step went unseen"
