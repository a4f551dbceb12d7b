# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_program xmllint

count() {
    xmllint --xpath "count($1)" picture.svg
}

# It has all 128 rows of 8 chunks in both grids, where the terminal has 16.
expect 0 tcemu layout box=64,128 swizzle=128B type=bf16 --svg picture.svg
[[ $(count '//*[local-name()="title"]') == 2048 ]] || fail "a chunk is missing"
has picture.svg 'mn=1, k=0-7: at 0x490, banks 4-7' 0x4000004000000046
expect 0 tcemu layout box=64,128 swizzle=128B type=bf16 --svg -
same stdout picture.svg
expect 2 tcemu layout ldmatrix --svg no/folder.svg
expect 2 tcemu layout ldmatrix.x3 --svg picture.svg
has picture.svg 0x4000004000000046

# A trace's name stays text.
name=$'<script>&"\e[31m\xff.trace'
cp "$TCEMU_SOURCE/traces/bugs/wrong-swizzle.trace" "$name"
expect 1 tcemu replay "$name" --json report.json
expect 1 tcemu layout --report report.json --svg picture.svg
[[ $(count '//*[local-name()="script"]') == 0 ]] || fail "the name became an element"
xmllint --xpath 'string(//*[local-name()="text"])' picture.svg >first-line
has first-line '<script>&"\x1b[31m'
expect 1 tcemu layout --report report.json
has stdout '<script>&"'
lacks stdout $'\e'
