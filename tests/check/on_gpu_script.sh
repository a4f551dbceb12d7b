#!/bin/bash
# on-gpu.sh, with tcemu standing in for the GPU: bounded waits end, a fault loses no other case, and a
# sanitizer's report goes to the case that caused it.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

# coordinate_off_by_2 is passed off as safe, to be a fault that was not expected.
cat >mutants <<'END'
#!/bin/bash
emulated=(tcemu run --no-check -- "$TCEMU_BUILD/tests/check/sm90_mutants")
[[ $1 == --list ]] || exec "${emulated[@]}" --bounded 1 1 "${@:4}"
"${emulated[@]}" --list | sed '/^coordinate/s/faults/safe/' |
    grep -E '^(sbo_halved|coordinate_off_by_2|tile_index_read_late|copy_by_no_lane|scratch_over_barrier|registers_overdrawn) '
END
cat >compute-sanitizer <<'END'
#!/bin/bash
echo '========= COMPUTE-SANITIZER'
"${@:7}" | sed "/^begin tile_index_read_late$/a ========= $([[ $2 == racecheck ]] && echo 'Error: Race reported')"
END
chmod +x mutants compute-sanitizer

PATH=$PWD:$PATH expect 0 bash "$TCEMU_SOURCE/tests/check/on-gpu.sh" ./mutants out 600
same stdout out/table.md
tr -d '`' <stdout >table
has table \
    '| sbo_halved | stride-mismatch | wrong | nothing | right | nothing |' \
    '| tile_index_read_late | early-release | right | racecheck reports | right | nothing |' \
    '| coordinate_off_by_2 | misaligned-box | fault: cudaErrorIllegalInstruction | not run | right | nothing |' \
    '| copy_by_no_lane | deadlock | timed out | nothing | right | nothing |' \
    '| registers_overdrawn | register-budget | not run | not run | not run | not run |'
tail -n 1 out/results >last
has last $'gpu\tscratch_over_barrier\tfault'
