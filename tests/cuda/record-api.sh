#!/bin/bash
# Prints what the API test programs see, so that a GPU and the emulator can be compared:
#     diff <(record-api.sh BUILD/tests/cuda) <(record-api.sh BUILD/tests/cuda tcemu run --)
programs=$1
shift

# A fault is the last thing that a process can show.
"$@" "$programs/runtime_api" device copies refused_copies host_memory printing mixed threads symbols streams reset \
    wild_store
"$@" "$programs/runtime_api" refused_launches attributes misaligned_store
"$@" "$programs/runtime_api" assertion
"$@" "$programs/runtime_api" trap
echo "== driver"
"$@" "$programs/driver_api" all "$(dirname "$0")/axpy.ptx"
exit 0
