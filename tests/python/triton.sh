# shellcheck shell=bash source=tests/python/common.sh
. "$TCEMU_SOURCE/tests/python/common.sh"

need_packages numpy pytest ml_dtypes triton
run_tests triton command plugin
