# shellcheck shell=bash
# Sourced by the tests that run a program of mutants (see mutant.cuh). Every mutant is tried before a test
# fails. MUTANTS=GLOB picks some of them.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

declare -A blamed_place
failures=0

# read_tags SOURCE...: notes the FILE:LINE that each "blames:" comment stands at or above.
read_tags() {
    local name place
    while read -r name place; do
        [[ -z ${blamed_place[$name]:-} ]] || fail "$name is tagged twice"
        blamed_place[$name]=$place
    done < <(awk '
        match($0, /\/\/ blames: /) { names = names " " substr($0, RSTART + RLENGTH) }
        !/^ *\/\// {
            file = FILENAME
            sub(/.*\//, "", file)
            for (count = split(names, list); count > 0; count--) print list[count], file ":" FNR
            names = ""
        }' "$@")
}

# emulate ARGUMENT...: sets `status`, `outcome`, `help`, and `found` to each finding's "ID@FILE:LINE".
emulate() {
    local line
    command="tcemu run $*" status=0 found='' help=''
    tcemu run --threads 1 --werror "$@" >stdout 2>stderr </dev/null || status=$?
    read -r outcome _ <stdout || outcome=nothing
    while IFS= read -r line; do
        if [[ $line =~ ^([^\ ]*/)?([^\ /]*):\ (error|warning):\ .*\[([a-z-]+)\]$ ]]; then
            found+="${found:+ }${BASH_REMATCH[4]}@${BASH_REMATCH[2]}"
        elif [[ $line =~ help:\ (.*) ]]; then
            help=${BASH_REMATCH[1]}
        fi
    done <stderr
}

complain() {
    printf 'FAILED: %s\n  %s\n' "$command" "$*"
    sed 's/^/  | /' stderr
    failures=$((failures + 1))
}

expect_clean() {
    emulate "$@"
    [[ $status == 0 && $outcome == right && ! -s stderr ]] ||
        complain "wanted a right result and no finding; got $outcome, status $status"
}

# check_mutant PROGRAM NAME ID
check_mutant() {
    local program=$1 name=$2 id=$3 seed wanted=$3@${blamed_place[$2]:-untagged}
    expect_clean -- "$program" "$name" --twin

    emulate -- "$program" "$name"
    if [[ $status != 1 || $found != "$wanted" ]]; then
        complain "wanted $wanted; got ${found:-no finding}, status $status"
        return
    fi
    echo "$name: $found, $outcome"

    if [[ $help =~ ^for\ ([AB]),\ set\ ([^,]*) ]]; then
        local fields
        read -ra fields <<<"${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
        echo "$name: applying ${fields[*]}"
        expect_clean -- "$program" "$name" --set "${fields[@]}"
    elif [[ $id =~ ^(stride|base-offset|major)-mismatch$ ]]; then
        complain "the help gives no fields to set"
    fi

    # Another order may meet another symptom first.
    for seed in 1 2; do
        emulate --schedule $seed -- "$program" "$name"
        [[ $status == 1 && -n $found ]] || complain "not caught; status $status"
    done
}

# check_mutants PROGRAM SOURCE...
check_mutants() {
    local program=$1 name kind id seed tried=0
    read_tags "${@:2}"
    expect 0 tcemu run -- "$program" --list
    mv stdout list
    while read -r name kind id _; do
        # shellcheck disable=SC2053
        [[ $name == ${MUTANTS:-*} ]] || continue
        tried=$((tried + 1))
        if ((kind > 0)); then
            check_mutant "$program" "$name" "$id"
            continue
        fi
        expect_clean -- "$program" "$name"
        for seed in 1 2; do
            expect_clean --schedule $seed -- "$program" "$name"
        done
    done <list
    rm -f stdout stderr
    ((tried > 0 && failures == 0)) || fail "$failures failures in $tried cases"
}
