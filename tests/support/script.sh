# shellcheck shell=bash
# Sourced by the test scripts. A script runs in a scratch folder of its own, with the built tcemu on PATH,
# and stops at its first failed expectation.
set -euo pipefail

: "${TCEMU_SOURCE:?run this through make check}" "${TCEMU_BUILD:?}"
PATH=$TCEMU_BUILD:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

skip() {
    echo "skipped: $*"
    exit 77
}

need_cuda() {
    [[ -z $TCEMU_CUDA_ABSENT ]] || skip "needs the CUDA Toolkit: $TCEMU_CUDA_ABSENT"
}

has_sm100() {
    "$NVCC" --list-gpu-arch | grep -x compute_100 >/dev/null
}

need_sm100() {
    need_cuda
    has_sm100 || skip "needs the CUDA Toolkit 12.8 or later"
}

need_program() {
    command -v "$1" >/dev/null || skip "needs $1"
}

fail() {
    echo "FAILED at ${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*"
    tail -n 40 stdout stderr 2>/dev/null || true
    exit 1
}

# expect STATUS COMMAND...: runs the command, keeping its output in the files stdout and stderr.
expect() {
    local wanted=$1 status=0
    shift
    echo "+ $*"
    "$@" >stdout 2>stderr || status=$?
    [[ $status == "$wanted" ]] || fail "exit status $status, not $wanted"
}

# has FILE TEXT...: each text is somewhere in the file.
has() {
    local file=$1 text
    shift
    for text; do
        grep -qF -- "$text" "$file" || fail "no '$text' in $file"
    done
}

lacks() {
    if grep -qF -- "$2" "$1"; then
        fail "'$2' in $1"
    fi
}

same() {
    cmp -- "$1" "$2" || fail "$1 and $2 differ"
}

# Writes long.trace, which is minutes of work.
write_long_trace() {
    cat >long.trace <<'END'
tcemu-trace 1
cluster 16
shared tile bf16[256,64] random(seed=1)
registers acc f32[128]
warps 0-31:
    wgmma.fence
    for k in range(20000):
        wgmma.mma_async.m64n256k16.f32.bf16.bf16 acc, desc(start=tile, sbo=1024, swizzle=128B), desc(start=tile, sbo=1024, swizzle=128B), k > 0
    end
    wgmma.commit_group
    wgmma.wait_group 0
END
}
