#!/bin/bash
# Kernels from nvcc give their references' results, whatever the host threads and the schedule.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
kernels=$TCEMU_BUILD/tests/cuda/kernels
cases=(divergence shuffles atomics named_barriers clusters async_copies matrices tensor_maps tickets)

expect 0 tcemu run --threads 1 -- "$kernels" "${cases[@]}"
same stderr /dev/null
has stdout 'block 23 took ticket'
mv stdout first
for options in '--threads 2' '--threads 5' '--sms 4' '--schedule 1' '--schedule 2' '--schedule 77 --threads 2'; do
    # shellcheck disable=SC2086
    expect 0 tcemu run $options -- "$kernels" "${cases[@]}"
    same stdout first
done

line=$(grep -n 'one too far' "$TCEMU_SOURCE/tests/cuda/kernels.cu" | cut -d: -f1)
expect 1 tcemu run -- "$kernels" out_of_range
has stderr "kernels.cu:$line: error:" '[out-of-range]'
has stdout cudaErrorIllegalAddress

expect 1 tcemu run -- "$kernels" deadlock
has stderr '[deadlock]'
has stdout cudaErrorLaunchTimeout

expect 1 tcemu run --max-steps 1000 -- "$kernels" long_loop
has stderr '[step-limit]'
