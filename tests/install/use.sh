#!/bin/bash
# Usage: use.sh PREFIX
# Does the main jobs with an installed tcemu. Of the source it needs only the test scripts and the Python package.
prefix=$1
export TCEMU_BUILD=$prefix/bin PKG_CONFIG_PATH=$prefix/lib/pkgconfig
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"

docs=$prefix/share/doc/tcemu/docs
traces=$prefix/share/tcemu/traces
grep -q rpath "$PKG_CONFIG_PATH/tcemu.pc" || export LD_LIBRARY_PATH=$prefix/lib # it was configured for /usr

# shellcheck disable=SC2086 # it is several words
cc() {
    command ${TCEMU_CC:-cc} -Wall -Wextra -Werror "$@"
}

# shellcheck disable=SC2317,SC2086 # the CI job calls it; the flags are several words
nvcc() {
    "$NVCC" ${NVCC_LINK_FLAGS-} "$@"
}

# exports_its_api LIBRARY NAME_PREFIX HEADER: its symbols are the functions that the header declares.
exports_its_api() {
    readelf -d "$prefix/lib/$1.so" >dynamic
    has dynamic "soname: [$1.so.0]"
    nm -D --defined-only "$prefix/lib/$1.so" | awk '{ print $3 }' | sort >exported
    cc -E -P -I"$prefix/include" "$prefix/include/$3" | grep -v ^typedef | grep -oP "\b$2\w+(?=\()" | sort -u >declared
    diff declared exported || fail "$1 exports other names than $3 declares"
}

exports_its_api libtcemu tcemu_ tcemu.h
run_tutorial "$docs/install.md"
expect 0 tcemu replay "$traces/gemm.trace" "$traces/blackwell/cta-pair.trace"
expect 0 tcemu replay --profile "$prefix/share/tcemu/profiles/h200.profile" "$traces/gemm.trace"
has stderr 'estimated for the H200'
expect 0 tcemu sweep wgmma --list
[[ -s $prefix/share/man/man1/tcemu.1 && -s $prefix/share/bash-completion/completions/tcemu.bash ]] ||
    fail "the man page or the completion is missing"

# Away from its checkout, the Python package finds the library by the command on the PATH.
if python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    mkdir -p site/packages
    cp -R "$TCEMU_SOURCE/emu/python/tcemu" site/packages
    chmod -R u+w site
    asan=$(ldd "$prefix/lib/libtcemu.so" | awk '/libasan/ { print $3 }')
    expect 0 env -u TCEMU_LIBRARY PYTHONPATH=site/packages LD_PRELOAD="$asan" ASAN_OPTIONS=detect_leaks=0 python3 -c \
        'from tcemu._library import library; library(); print(open("/proc/self/maps").read())'
    has stdout "$(realpath "$prefix/lib/libtcemu.so")"
fi

[[ -z $TCEMU_CUDA_ABSENT ]] || exit 0

exports_its_api libtcemu-kernels tck_ tcemu_kernels.h
expect 0 tcemu verify --no-gpu --shape 8 --data random gemm_bf16_f32_128x128
has stdout 'Passed 1 case'

# shellcheck disable=SC2046 # the flags are several words
cc "$docs/examples/multiply.c" $(pkg-config --cflags --libs tcemu-kernels) -o multiply
expect 0 tcemu run -- ./multiply
has stdout 'D[0][0] = 96'

# The CI job fails on the tutorial's bug, and passes once that is fixed.
sed -n '/name: Check the kernels/,/- if:/s/^ \{10\}//p' kernels.yml >job.sh
job() (
    eval "$(sed '$!s/$/ \&\&/' job.sh)"
)
cat "$docs/examples/tile.cu" >test_kernels.cu
expect 1 job
has tcemu.sarif stride-mismatch '"test_kernels.cu"'
sed -i 's/sbo = 8 \* K;/sbo = 8 * K * sizeof(half);/' test_kernels.cu
expect 0 job
