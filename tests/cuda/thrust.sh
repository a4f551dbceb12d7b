#!/bin/bash
# The toolkit's Thrust and CUB give right results, with no finding but for a bug of their own.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
thrust=$TCEMU_BUILD/tests/cuda/thrust

for options in '--threads 2' '--sms 2 --schedule 1'; do
    # shellcheck disable=SC2086
    expect 0 tcemu run $options -- "$thrust" reduce scan selection histogram radix_sort
    same stderr /dev/null
done
expect 0 tcemu run --suppress missing-grid-wait@merge_sort.cuh -- "$thrust" merge_sort
same stderr /dev/null

# This version reads its partitions before it waits for them: github.com/NVIDIA/cccl/pull/5456.
if [[ $(tcemu run -- "$thrust" version) == *300001 ]]; then
    expect 1 tcemu run -- "$thrust" merge_sort
    has stderr '[missing-grid-wait]' DeviceMergeSortPartitionKernel 'tcemu: 1 error'
fi
