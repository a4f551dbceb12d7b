# shellcheck shell=bash source=tests/support/script.sh
# The man page and the completion, which both come from --help.
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=emu/cli/tcemu.bash
. "$TCEMU_SOURCE/emu/cli/tcemu.bash"

# Stands in for the builtin, which works only at a prompt.
# shellcheck disable=SC2317
compopt() {
    fallback="<$2>"
}

# completes WANTED WORD...: what Tab offers after `tcemu WORD...`, whose last word is unfinished.
completes() {
    local wanted=$1 fallback='' COMP_WORDS=(tcemu "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY
    _tcemu tcemu "${COMP_WORDS[-1]#=}" || true
    [[ ${COMPREPLY[*]}$fallback == "$wanted" ]] || fail "tcemu ${*:2}: '${COMPREPLY[*]}$fallback', not '$wanted'"
}

completes 'replay report' rep
completes '--suppress --suppressions' run --sup
completes '--require-gpu' verify --req
completes 'sm_90a sm_100a' run --arch ''
completes 'sm_90a sm_100a' run --arch =
completes 'sm_100a' run --arch = sm_1
completes 'none causal top-left' bench --mask ''
completes 'swizzle-mismatch' explain swiz
completes 'swizzle-mismatch' replay --suppress swiz
completes '' replay --threads ''
completes '<default>' replay --json ''
completes '<default>' replay --step ''
completes '<dirnames>' verify --save ''
completes '<default>' run -- ./gem
completes '<default>' run -- ./gemm --th
completes '' nonsense --
[[ -n $TCEMU_CUDA_ABSENT ]] || completes 'gemm_bf16_bf16_128x128_cp_async' verify gemm_bf16_bf16_128x128_c

need_program groff
groff -man -ww -Tascii -P-cbou -rLL=1000n "$TCEMU_BUILD/emu/cli/tcemu.1" 2>warnings | tr -s ' \n' ' ' >page
same warnings /dev/null
for command in $(tcemu --help | awk '/^  [a-z]/ { print $1 }'); do
    help=$(tcemu "$command" --help | sed 's/^usage: //; /^options:$/d; s/`//g' | tr -s ' \n' ' ')
    has page "${help% }"
done
has page 'tcemu sweep [options]'
