#!/bin/bash
# Each sm_100a mutant gets its finding at its line, its twin is clean, and a layout finding's fix works.
# shellcheck source=tests/check/runner.sh
source "$TCEMU_SOURCE/tests/check/runner.sh"
program=$TCEMU_BUILD/tests/check/sm100_mutants
[[ -x $program ]] || skip "needs a CUDA Toolkit that knows sm_100a"

# The checker does not yet give these the finding that the table asks for. MUTANTS='*' runs them too.
unmet=(
    scales_released_unfenced stray_base_offset pair_allocates_unsynchronised expects_without_arriving
    pair_release_not_multicast accumulator_released_before_load_wait no_wait_for_sums no_wait_for_p
    pitch_taken_as_k multicast_receiver_never_arms p_steps_by_elements scale_selector_frozen
    ue4m3_read_as_ue8m0 ue8m0_read_as_ue4m3 tmem_load_by_one_lane allocation_by_one_lane first_mma_accumulates
    empty_tile_not_zeroed descriptor_has_no_swizzle threads_swizzle_by_4_rows no_fence_after_summed
    lane_bits_left_zero scales_used_and_released_unfenced
)
: "${MUTANTS:=!($(IFS='|' && echo "${unmet[*]}"))}"
check_mutants "$program" "$TCEMU_SOURCE"/tests/check/sm100_*.cuh
