#!/bin/bash
# Every target keeps its properties over seeded mutations of the repository's files. To see the input that broke
# one, run the same command by hand and read the file last-input.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
expect 0 bash "$TCEMU_SOURCE/tests/fuzz/seeds.sh" .

# A mutation may ask for gigabytes, and is refused them. AddressSanitizer cannot start under a limit.
export TMPDIR=$PWD ASAN_OPTIONS=max_allocation_size_mb=256:allocator_may_return_null=1
grep -q __asan_init "$TCEMU_BUILD/tests/fuzz/mutations" || ulimit -d $((256 << 10))

declare -A counts=([ptx]=600 [trace]=300 [npy]=300 [image]=600 [capture]=400 [synclog]=200 [report]=200 [sweep]=40
    [settings]=300 [profile]=100)
for target in */; do
    target=${target%/}
    expect 0 "$TCEMU_BUILD/tests/fuzz/mutations" "$target" "${counts[$target]}" "$target"/*
    cat stdout
    # The seeds are sound, and the mutations reach both sides of the parser.
    has stdout 'refused 0 of'
    lacks stdout 'and 0 of'
    lacks stdout "and ${counts[$target]} of"
done
