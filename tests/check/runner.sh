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

# emulate ARGUMENT...: sets `status`, `outcome`, `found` to each finding's "ID@FILE:LINE", and the first
# finding's `help` and `step` of K.
emulate() {
    local line
    command="tcemu run $*" status=0 found='' help='' step=0
    tcemu run --threads 1 --werror "$@" >stdout 2>stderr </dev/null || status=$?
    read -r outcome _ <stdout || outcome=nothing
    while IFS= read -r line; do
        if [[ $line =~ ^([^\ ]*/)?([^\ /]*):\ (error|warning|pedantic):\ .*\[([a-z-]+)\]$ ]]; then
            found+="${found:+ }${BASH_REMATCH[4]}@${BASH_REMATCH[2]}"
            [[ $found == *\ * || ! $line =~ at\ step\ ([0-9]+) ]] || step=${BASH_REMATCH[1]}
        elif [[ -z $help && $line =~ help:\ (.*) ]]; then
            help=${BASH_REMATCH[1]}
        fi
    done <stderr
}

complain() {
    printf 'FAILED: %s\n  %s\n' "$command" "$*"
    sed 's/^/  | /' stderr
    failures=$((failures + 1))
}

demand_clean() {
    [[ $status == 0 && $outcome == right && ! -s stderr ]] ||
        complain "wanted a right result and no finding; got $outcome, status $status"
}

expect_clean() {
    emulate "$@"
    demand_clean
}

# apply_help PROGRAM NAME: sets the fields that the latest finding gave, which must mend the kernel. A start
# address mends one step of one operand, so after that alone the next finding may be followed too.
apply_help() {
    local options=() fields rounds=0
    while ((rounds++ < 16)) && [[ $help =~ ^for\ ([AB]),\ set\ ([^,]*) ]]; do
        read -ra fields <<<"${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
        options+=(--step "$step" --set "${fields[@]}")
        emulate -- "$@" "${options[@]}"
        [[ ${fields[*]} == *start=* ]] || break
    done
    echo "$2: applied ${options[*]}"
    demand_clean
}

# expect_finding NAME ID[+ID] ARGUMENT...: exactly that one, at the line tagged with the name; and then the
# second, at the line tagged NAME+.
expect_finding() {
    local wanted=${2%+*}@${blamed_place[$1]:-untagged}
    [[ $2 != *+* ]] || wanted+=" ${2#*+}@${blamed_place[$1+]:-untagged}"
    emulate "${@:3}"
    if [[ $status != 1 || $found != "$wanted" ]]; then
        complain "wanted $wanted; got ${found:-no finding}, status $status"
        return 1
    fi
    echo "$1: $found, $outcome"
}

# check_correct PROGRAM NAME ID: a kernel that only looks wrong, unless to --pedantic, which gives the id.
check_correct() {
    local seed
    expect_clean -- "$1" "$2"
    for seed in 1 2; do
        expect_clean --schedule $seed -- "$1" "$2"
    done
    if [[ $3 != none ]]; then
        expect_clean --pedantic -- "$1" "$2" --twin
        expect_finding "$2" "$3" --pedantic -- "$1" "$2" || true
    fi
}

# check_miss PROGRAM NAME: a bug that the checker does not see. Once it does, the table must say so.
check_miss() {
    expect_clean --pedantic -- "$1" "$2" --twin
    emulate -- "$1" "$2"
    [[ $outcome == wrong && -z $found ]] || complain "listed as a miss, but is $outcome with ${found:-no finding}"
    echo "$2: missed"
}

# check_mutant PROGRAM NAME ID
check_mutant() {
    local program=$1 name=$2 id=$3 seed
    expect_clean --pedantic -- "$program" "$name" --twin
    expect_finding "$name" "$id" -- "$program" "$name" || return 0

    if [[ $help == for\ [AB],\ set\ * ]]; then
        apply_help "$program" "$name"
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
    local program=$1 name kind id tried=0
    read_tags "${@:2}"
    expect 0 tcemu run -- "$program" --list
    mv stdout list
    while read -r name kind id _; do
        # shellcheck disable=SC2053
        [[ $name == ${MUTANTS:-*} ]] || continue
        tried=$((tried + 1))
        if ((kind == 0)); then
            check_correct "$program" "$name" "$id"
        elif [[ $id == none ]]; then
            check_miss "$program" "$name"
        else
            check_mutant "$program" "$name" "$id"
        fi
    done <list
    rm -f stdout stderr
    ((tried > 0 && failures == 0)) || fail "$failures failures in $tried cases"
}
