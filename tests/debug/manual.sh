#!/bin/bash
# The examples in docs/debugging.md run as written.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
source "$TCEMU_SOURCE/tests/support/tutorial.sh"

cp -R --no-preserve=mode "$TCEMU_SOURCE/traces/." .
run_tutorial "$TCEMU_SOURCE/docs/debugging.md"
