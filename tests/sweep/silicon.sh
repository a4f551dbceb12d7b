# The emulator against a slice of the default sweep, as a GPU ran it.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

expect 0 tcemu sweep --against "$TCEMU_SOURCE/tests/sweep/slice.sweep"
mv stdout table
cat table

expect 0 tcemu sweep --list --arch sm_90a
# For `approx`, an H100's results are in tests/scalar/approximate.c.
for part in $(cut -d ' ' -f 1 stdout | uniq | grep -vx -e fault -e approx); do
    grep -q "^$part .* identical$" table || fail "the record has no case of part $part"
done
