# shellcheck shell=bash source=tests/support/script.sh
# Each bug in traces/bugs gets the finding that the README's table gives, in any schedule, and its fix gets none.
. "$TCEMU_SOURCE/tests/support/script.sh"
bugs=$TCEMU_SOURCE/traces/bugs

# A wrong result may follow from a bug, and is not counted.
expect_finding() {
    local wanted=$1 found
    shift
    expect 1 tcemu replay --werror "$@"
    found=$(sed -nE '/\[mismatch\]$/d; s/^.*\.trace:([0-9]+):[0-9]+: (error|warning): .*\[([a-z-]+)\]$/\3@\1/p' stderr)
    [[ $found == "$wanted" ]] || fail "wanted $wanted, not ${found:-nothing}"
}

expect_clean() {
    expect 0 tcemu replay --pedantic --werror "$@"
    has stdout 'bit for bit'
}

for fix in "$bugs"/*.fixed.trace; do
    bug=${fix%.fixed.trace}.trace
    wanted=$(awk -F ' *[|] *' -v link="(bugs/${bug##*/})" \
        'index($2, link) { gsub(/`/, ""); print $5 "@" $6 }' "$bugs/../README.md")
    [[ -n $wanted ]] || fail "the README has no row for $bug"

    expect 1 diff "$bug" "$fix"
    has stdout '# BUG' '# FIXED'
    [[ $(grep -c '^[<>]' stdout) == 2 ]] || fail "the fix changes more than one line"

    expect_finding "$wanted" "$bug"
    expect_clean "$fix"
    for seed in 1 2 3 4; do
        expect_finding "$wanted" --schedule $seed "$bug"
        expect_clean --schedule $seed "$fix"
    done
done

expect 1 tcemu replay "$bugs/deadlock.trace"
has stderr '8192 of 16384 bytes'
