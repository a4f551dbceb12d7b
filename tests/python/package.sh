# shellcheck shell=bash source=tests/python/common.sh
. "$TCEMU_SOURCE/tests/python/common.sh"

need_packages numpy pytest
run_tests library formats launch

# The manual's `>>>` examples, and the files that they read.
manual=$TCEMU_SOURCE/docs/python.md
ln -s "$TCEMU_SOURCE/traces" traces
awk '/^```$/ { file = "" } file { print >file } /^```.* file=/ { file = $0; sub(/.*file=/, "", file) }' "$manual"
sed 's/^```.*//' "$manual" >python.md
expect 0 python -m doctest -v -o ELLIPSIS python.md
lacks stdout "Failed example"
has stdout "import tcemu"
