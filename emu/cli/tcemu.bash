# shellcheck shell=bash
# Completion for tcemu. It asks the program for its commands, options, kernels and findings, so it lists none.

# offer WORD...
_tcemu_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current")
}

_tcemu_offer_findings() {
    _tcemu_offer "$("$tcemu" explain 2>/dev/null | cut -d ' ' -f 1)"
}

# value NAME HELP: completes an option's value. Help that begins "a, b or c" lists its choices.
_tcemu_value() {
    local choices='^([a-z0-9_-]+(, [a-z0-9_-]+)* or [a-z0-9_-]+)(;| \(|$)'
    if [[ $2 =~ $choices ]]; then
        choices=${BASH_REMATCH[1]/ or / }
        _tcemu_offer "${choices//,/}"
        return
    fi
    case $1 in
    FILE | PATH) compopt -o default ;;
    FOLDER) compopt -o dirnames ;;
    ID*) _tcemu_offer_findings ;;
    esac
}

_tcemu_program() {
    compopt -o default
    [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
}

# operand USAGE
_tcemu_operand() {
    case $1 in
    *KERNEL*) _tcemu_offer "$("$tcemu" verify --list 2>/dev/null | awk 'NR > 1 && $1 !~ /:/ { print $1 }')" ;;
    *PROGRAM*) _tcemu_program ;;
    *'[ID]'*) _tcemu_offer_findings ;;
    *TRACE* | *FILE* | *REPORT*) compopt -o default ;;
    esac
}

_tcemu() {
    local tcemu=${1/#\~/$HOME} current=$2 help usage
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _tcemu_offer --help --version "$("$tcemu" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')"
        return
    fi
    help=$("$tcemu" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    usage=${help%%$'\n'*}

    local words=" ${COMP_WORDS[*]:2:COMP_CWORD-2} "
    if [[ $words == *' -- '* ]]; then
        if [[ $usage == *PROGRAM* && $words == *' -- ' ]]; then
            _tcemu_program
        else
            compopt -o default
        fi
        return
    fi

    # Bash makes three words of --option=value.
    local option=${COMP_WORDS[COMP_CWORD - 1]}
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    local takes_value=$'\n'"  $option ([A-Z][^[:space:]]*)[[:space:]]+([^"$'\n'"]*)"
    if [[ $option == --* && $help =~ $takes_value ]]; then
        _tcemu_value "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
    elif [[ $current == -* ]]; then
        _tcemu_offer --help "$(awk '/^  --[a-z]/ { print $1 }' <<<"$help")"
    else
        _tcemu_operand "$usage"
    fi
}

complete -F _tcemu tcemu
