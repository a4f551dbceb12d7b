# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"

ln -s "$TCEMU_SOURCE/traces" traces
run_tutorial "$TCEMU_SOURCE/docs/layout.md"
