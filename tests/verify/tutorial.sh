#!/bin/bash
# docs/tutorial-variant.md runs as written.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"
need_sm100

# The scratch folder stands for the one where tcemu was built.
make() {
    MAKEFLAGS='' command make -s -C "$TCEMU_BUILD" --assume-old=all "${@/#ROWS=/ROWS=$PWD/}"
}

run_tutorial "$TCEMU_SOURCE/docs/tutorial-variant.md"
