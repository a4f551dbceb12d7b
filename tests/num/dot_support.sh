# shellcheck shell=bash
# Sourced by the tests of tcemu dot, which set `arch`.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

# gives TYPES LINE D [OPTION...]
gives() {
    echo "$2" >line
    expect 0 tcemu dot --arch "${arch:?}" --types "$1" "${@:4}" line
    [[ $(<stdout) == "$3" ]] || fail "$2 does not give $3"
}

# repeat COUNT WORDS
repeat() {
    printf "$2 %.0s" $(seq "$1")
}
