#!/bin/bash
# Prints what the API test programs see, so that a GPU and the emulator can be compared:
#     diff <(record-api.sh BUILD/tests/cuda) <(record-api.sh BUILD/tests/cuda tcemu run --)
programs=$1
shift

"$@" "$programs/runtime_api" device copies refused_copies host_memory printing mixed threads symbols streams reset
"$@" "$programs/runtime_api" refused_launches attributes
"$@" "$programs/driver_api" all "$(dirname "$0")/axpy.ptx"
"$@" "$programs/runtime_api" children
"$@" "$programs/cooperative" validity grid_sync groups limits
"$@" "$programs/allocators" pools virtual_memory
"$@" "$programs/graphs" fork_and_join updates by_hand allocations from_the_driver capture_errors
"$@" "$programs/driver_api" link "$(dirname "$0")/axpy.ptx"
exit 0
