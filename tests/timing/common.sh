# shellcheck shell=bash
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# figure NAME: the first member of that name in report.json.
figure() {
    sed -n "s/^ *\"$1\": \([^,]*\),\{0,1\}\$/\1/p" report.json | sed -n 1p
}

# cycles TRACE [OPTION...]: those of its SM.
cycles() {
    expect 0 tcemu replay --no-check --timing --json report.json "$@" >&2
    figure sm_cycles
}

# near VALUE WANTED TOLERANCE WHAT
near() {
    (($1 >= $2 - $3 && $1 <= $2 + $3)) || fail "$4 takes $1 cycles, not $2"
}
