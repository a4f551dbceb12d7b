#!/bin/bash
# Every scalar spelling, on 256 inputs each, against digests of what an H100 gave. The record's recipe is
#     tcemu sweep scalar --cases 1 --no-compare --save tests/scalar/h100.sweep
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

record=$TCEMU_SOURCE/tests/scalar/h100.sweep

expect 0 tcemu sweep scalar --against "$record"
has stdout identical

# A new row needs a new record.
expect 0 tcemu sweep scalar --list
awk '{ print $2 }' stdout | sort >modelled
awk '$1 == "form" { print $2 }' "$record" | sort >recorded
same modelled recorded
