#!/bin/bash
# Prints what the API test programs see, so that a GPU and the emulator can be compared:
#     diff <(record-api.sh BUILD/tests/cuda) <(record-api.sh BUILD/tests/cuda tcemu run --)
programs=$1
shift

for name in device copies refused_copies host_memory symbols streams attributes refused_launches printing mixed \
    threads reset wild_store misaligned_store assertion trap; do
    "$@" "$programs/runtime_api" $name
done
echo "== driver"
"$@" "$programs/driver_api" all "$(dirname "$0")/axpy.ptx"
exit 0
