#!/bin/bash
# Launches whose grids wait for each other, or within themselves: dependent and cooperative ones.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
programs=$TCEMU_BUILD/tests/cuda

# line_of FILE COMMENT
line_of() {
    echo "$1:$(grep -n "// $2" "$TCEMU_SOURCE/tests/cuda/$1" | cut -d: -f1)"
}

# dependent.h100 is what an H100 80GB HBM3 printed for each case. Those that went wrong there are found, and so
# is no_trigger, which CUDA's programming guide forbids.
while read -r _ case && read -r wrong _; do
    for options in '--threads 1' '--schedule 5'; do
        if ((wrong > 0)) || [[ $case == no_trigger ]]; then
            # shellcheck disable=SC2086
            expect 1 tcemu run $options -- "$programs/dependent" "$case"
            has stderr '[missing-grid-wait]' 'tcemu: 1 error'
        else
            # shellcheck disable=SC2086
            expect 0 tcemu run $options -- "$programs/dependent" "$case"
            same stderr /dev/null
        fi
        has stdout '0 of 256 wrong'
    done
done <"$TCEMU_SOURCE/tests/cuda/dependent.h100"

expect 1 tcemu run -- "$programs/dependent" one_warp_waits
has stderr "$(line_of dependent.cu "the secondary's load"): error: a load reads" 'may still be writing it' \
    "$(line_of dependent.cu "the primary's store"): note: launch 1, of produce" 'warp 1'
expect 1 tcemu run -- "$programs/dependent" overwrite
has stderr "$(line_of dependent.cu "the secondary's store"): error:" 'may still be reading it' \
    "$(line_of dependent.cu "the primary's load"): note:"
expect 1 tcemu run -- "$programs/dependent" chain
has stderr 'the kernels in between'
expect 0 tcemu run --no-check -- "$programs/dependent" no_wait
expect 0 tcemu run --suppress missing-grid-wait@dependent.cu -- "$programs/dependent" no_wait
expect 1 tcemu run --kernel consume -- "$programs/dependent" no_wait
expect 1 tcemu run --once -- "$programs/dependent" no_wait
expect 1 tcemu run --launches 4 -- "$programs/dependent" no_wait
expect 0 tcemu run --launches 4 -- "$programs/dependent" overwrite
has stderr 'the launch before it was skipped [check-incomplete]'

for options in '--threads 1' '--threads 3 --schedule 3' '--sms 2'; do
    # shellcheck disable=SC2086
    expect 0 tcemu run $options -- "$programs/cooperative" grid_sync groups
    same stderr /dev/null
done
expect 2 tcemu run --sms 4 -- "$programs/cooperative" limits
has stderr ') is launched cooperatively with 9 blocks, but only 8 can run at once [invalid-launch]'
expect 1 tcemu run -- "$programs/cooperative" ordinary_launch
has stderr '[trap]' cudaLaunchCooperativeKernel
expect 1 tcemu run -- "$programs/cooperative" absent_block
has stderr "$(line_of cooperative.cu 'never passed')" '[deadlock]' '2 blocks wait'
