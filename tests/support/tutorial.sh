# shellcheck shell=bash
# Sourced after script.sh. `run_tutorial FILE.md` runs a tutorial's commands in the current folder, in one shell, and
# compares what they print, on both streams, with what the tutorial shows. It reads fenced blocks:
#
#   ```console            `$ ` starts a command, which goes on after a final \ or through a here-document. The rest is
#                         its output, in which `...` is any text, or alone on a line any lines. A line that starts with
#                         `(tcemu) ` is also typed in. A block with no `$ ` at its top goes on with the last command.
#   ```console status=1   its commands exit with this status, not 0
#   ```console skip       is not run
#   ```ANY file=PATH      is saved as that file
#   ```diff apply         is applied with `patch -p1`

line_matches() {
    local shown=$1 printed=$2 pattern
    [[ $shown == *...* ]] || {
        [[ $printed == "$shown" ]]
        return
    }
    # shellcheck disable=SC2001 # the replacement quotes what it matched
    pattern=$(sed 's/[][\\*?+@!()]/\\&/g' <<<"$shown")
    # shellcheck disable=SC2053 # it is a pattern
    [[ $printed == ${pattern//.../*} ]]
}

# Compares the arrays tutorial_shown and tutorial_printed. After a miss, the latest `...` takes one more line.
output_matches() {
    local at=0 line=0 gap=-1 gap_end=0 count=${#tutorial_shown[@]}
    while ((line < ${#tutorial_printed[@]})); do
        if ((at < count)) && [[ ${tutorial_shown[at]} =~ ^\ *\.\.\.$ ]]; then
            gap=$((++at)) gap_end=$line
        elif ((at < count)) && line_matches "${tutorial_shown[at]}" "${tutorial_printed[line]}"; then
            at=$((at + 1)) line=$((line + 1))
        elif ((gap >= 0)); then
            at=$gap line=$((++gap_end))
        else
            return 1
        fi
    done
    while ((at < count)) && [[ ${tutorial_shown[at]} =~ ^\ *\.\.\.$ ]]; do
        at=$((at + 1))
    done
    ((at == count))
}

run_pending_command() {
    [[ -n $tutorial_command ]] || return 0
    local status=0 files=${scratch:?}/.tutorial tutorial_printed
    echo "+ $tutorial_command"
    printf '%s\n' "${tutorial_shown[@]}" >"$files.shown"
    sed -n 's/^(tcemu) //p' "$files.shown" >"$files.typed"
    set +o pipefail
    eval "$tutorial_command" <"$files.typed" >"$files.printed" 2>&1 || status=$?
    set -o pipefail
    mapfile -t tutorial_printed < <(sed 's/ *$//' "$files.printed")
    if [[ $status != "$tutorial_status" ]] || ! output_matches; then
        diff -u --label shown --label printed "$files.shown" "$files.printed" || true
        fail "$tutorial_place: exit status $status (wanted: $tutorial_status), and the output above"
    fi
    tutorial_command='' tutorial_shown=() tutorial_runs=$((tutorial_runs + 1))
}

# read_console_line LINE PLACE FENCE
read_console_line() {
    local line=$1
    if [[ -n $tutorial_terminator || $tutorial_command == *\\ ]]; then
        tutorial_command+=$'\n'$line
        [[ $line != "$tutorial_terminator" ]] || tutorial_terminator=''
    elif [[ $line == '$ '* ]]; then
        run_pending_command
        tutorial_command=${line#\$ } tutorial_place=$2 tutorial_status=0
        [[ ! $3 =~ status=([0-9]+) ]] || tutorial_status=${BASH_REMATCH[1]}
        [[ ! $line =~ [^\<]\<\<\ *[\'\"]?([A-Za-z_]+) ]] || tutorial_terminator=${BASH_REMATCH[1]}
    else
        [[ -n $tutorial_command ]] || fail "$2: output with no command before it"
        tutorial_shown+=("$line")
    fi
}

# close_block FENCE TEXT PLACE
close_block() {
    if [[ $1 =~ \ file=([^ ]+) ]]; then
        local path=${BASH_REMATCH[1]}
        run_pending_command
        printf '%s' "$2" >"$path"
    elif [[ $1 == *' apply' ]]; then
        run_pending_command
        printf '%s' "$2" | patch -p1 --fuzz=0 --batch --forward --no-backup-if-mismatch || fail "$3: the patch does not apply"
    fi
}

run_tutorial() {
    local tutorial_command='' tutorial_shown=() tutorial_terminator='' tutorial_place tutorial_status tutorial_runs=0
    local tutorial_lines tutorial_line tutorial_number=0 tutorial_fence='' tutorial_block
    mapfile -t tutorial_lines <"$1"
    for tutorial_line in "${tutorial_lines[@]}"; do
        tutorial_number=$((tutorial_number + 1))
        if [[ -z $tutorial_fence ]]; then
            [[ $tutorial_line != '```'* ]] || tutorial_fence=$tutorial_line tutorial_block=''
        elif [[ $tutorial_line == '```' ]]; then
            close_block "$tutorial_fence" "$tutorial_block" "$1:$tutorial_number"
            tutorial_fence=''
        elif [[ $tutorial_fence == '```console'* && $tutorial_fence != *' skip'* ]]; then
            read_console_line "$tutorial_line" "$1:$tutorial_number" "$tutorial_fence"
        else
            tutorial_block+=$tutorial_line$'\n'
        fi
    done
    [[ -z $tutorial_fence$tutorial_terminator ]] || fail "$1 ends inside a block"
    run_pending_command
    ((tutorial_runs > 0)) || fail "$1 has no command"
}
