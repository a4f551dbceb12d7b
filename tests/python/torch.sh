# shellcheck shell=bash source=tests/python/common.sh
. "$TCEMU_SOURCE/tests/python/common.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"

need_packages numpy pytest triton torch
run_tests torch
run_tutorial "$TCEMU_SOURCE/docs/python.md"
