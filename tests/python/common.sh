# shellcheck shell=bash source=tests/support/script.sh
# Sourced by the scripts here. They test the checkout's package over the library that was just built.
. "$TCEMU_SOURCE/tests/support/script.sh"

python=$(command -v "${PYTHON:-python3}") || skip "needs Python 3.10 or later"
export TCEMU_LIBRARY=$TCEMU_BUILD/emu/.libs/libtcemu.so.0
export PYTHONPATH=$TCEMU_SOURCE/tests/python/startup:$TCEMU_SOURCE/emu/python${PYTHONPATH:+:$PYTHONPATH}
export PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTEST_PLUGINS=pytest_tcemu
export TRITON_CACHE_DIR=${TRITON_CACHE_DIR:-$scratch/cache} TRITON_DEFAULT_FP_FUSION=0

# A library built with ASan needs its runtime loaded first, and Python does not free all that it has.
asan=$(ldd "$TCEMU_LIBRARY" | awk '/libasan/ { print $3 }')

python() {
    LD_PRELOAD=$asan ASAN_OPTIONS=detect_leaks=0 "$python" "$@"
}

pytest() {
    python -m pytest "$@"
}

need_packages() {
    python -c 'import importlib.util, sys
sys.exit(sys.version_info < (3, 10) or not all(map(importlib.util.find_spec, sys.argv[1:])))' "$@" ||
        skip "needs Python 3.10 or later with: $*; name one with PYTHON=..."
}

# run_tests NAME...: runs test_NAME.py.
run_tests() {
    local name files=()
    for name; do
        files+=("$TCEMU_SOURCE/tests/python/test_$name.py")
    done
    pytest -q --basetemp "$scratch/pytest" "${files[@]}"
}
