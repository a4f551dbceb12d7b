# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_program xmllint

# shard FILE INDEX/COUNT PLAN STATUS [FINDING]: a shard with one case, as docs/verify.md describes it.
shard() {
    local index=${2%/*} count=${2#*/}
    cat >"$1" <<END
{"format": 1, "launches": [], "findings": [${5:-}], "status": $4, "gpu": null,
 "shard": {"index": $index, "count": $count, "plan": $3, "cases": $count},
 "cases": [{"name": "case $index", "index": $((index - 1)), "kernel": "k", "status": $4, "tiles": 10, "findings": [${5:+0}]}]}
END
}

# junit XPATH VALUE
junit() {
    [[ $(xmllint --xpath "$1" out.xml) == "$2" ]] || fail "$1 is not $2 in $(cat out.xml)"
}

finding() {
    echo "{\"id\": \"$1\", \"severity\": \"error\", \"status\": $2, \"count\": 1, \"message\": \"a $1\", \"file\": \"k.cu\", \"line\": $3}"
}

for i in 1 2 3 4 5; do
    shard $i.json $i/5 '"aa"' 0
done
expect 0 tcemu report 5.json 3.json 1.json 2.json 4.json --junit out.xml --json joined
has stdout 'Joined 5 reports.' 'Passed 5 cases: 50 tiles.' 'Nothing was compared with a GPU.'
junit 'concat(//testsuite/@tests, count(//testcase), count(//testcase/*), //testcase[1]/@name, //testcase[5]/@name)' \
    '550case 1case 5'
expect 0 tcemu report joined
has stdout 'Passed 5 cases'

# What is not the whole sweep is never a pass: not in the status, the JUnit file, or the joined report.
expect 2 tcemu report 2.json 5.json --junit out.xml --json joined --html out.html
has stderr '3 of 5 shards are missing: 1,3-4'
has stdout 'NO VERDICT: 2 of 2 cases passed; the missing shards have 3 more.'
has out.html 'NO VERDICT' 'missing: 1,3-4'
junit 'concat(//testsuite/@errors, count(//error[contains(., "missing")]))' 11
expect 2 tcemu report joined
has stderr 'missing: 1,3-4'

cp 2.json copy
expect 2 tcemu report ./*.json copy
has stderr 'copy: error: shard 2/5 is repeated, so only ./2.json counts'
has stdout '5 of 5 cases passed, but see the findings'
shard other 1/5 '"bb"' 0
expect 2 tcemu report other [2-5].json
has stderr 'other: error: shard 1/5 is from another plan than 2.json' 'same kernels' '1 of 5 shards is missing: 1'
shard other 1/4 '"aa"' 0
expect 2 tcemu report other ./*.json
has stderr 'the same N'
shard other 6/5 '"aa"' 0
expect 2 tcemu report other ./*.json
has stderr 'there can be no shard 6/5'
expect 2 tcemu report ./*.json joined
has stderr 'joined: error: this is not a shard'
expect 2 tcemu report joined joined
has stderr 'given twice'

# A fault outranks all else. Each case keeps its own finding, and one with the same id and place is counted.
shard fault2 2/5 '"aa"' 1 "$(finding race 1 7)"
shard fault3 3/5 '"aa"' 1 "$(finding deadlock 1 9)"
shard fault4 4/5 '"aa"' 1 "$(finding race 1 7)"
shard unknown 5/5 '"aa"' 3 "$(finding not-modelled 3 2)"
expect 1 tcemu report unknown fault* --junit out.xml --json joined
has stdout 'failed     case 3' 'undecided  case 5' 'FAILED: 0 of 4 cases passed, 3 failed, 1 could not be judged; the missing'
[[ $(grep -c '\[race\]' stderr) == 1 ]] || fail "the race is not shown once"
has joined '"count": 2'
junit 'concat(//testcase[2]/failure/@message, //testcase[3]/failure/@message, //testcase[4]/error/@message)' \
    'a deadlocka racea not-modelled'
expect 3 tcemu report [1-4].json unknown
expect 1 tcemu report --quiet fault2
has stderr 'shards are missing'
lacks stderr '[race]'

# Files that are cut short, of another kind, or saved by other tools.
head -c 100 1.json >short
: >empty
echo '[1]' >list
echo '{"format": 2, "findings": []}' >newer
expect 2 tcemu report short empty list newer absent [2-5].json
has stderr 'short:2:' 'the file is empty' 'list: error: this is JSON, but not' 'has format 2' 'cannot read absent'
has stdout '4 of 4 cases passed'
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' 1.json; } >windows
expect 0 tcemu report windows [2-5].json
cat >odd <<'END'
{"format": 1, "status": 0, "findings": [7, {"layouts": {"written": {"box": "x"}, "read": {"k": []}}}],
 "cases": [3, {"status": 1, "findings": [9, -1, "a"], "tile_grid": [-1, 0],
               "gpu_vs_emulator": [null, {"mask": "f", "size": [9, 9]}]}]}
END
expect 1 tcemu report odd --junit out.xml --html out.html
junit 'concat(//testsuite/@failures, //testsuite/@errors)' 11

# No report is lost to a slip.
cp 1.json before
expect 2 tcemu report --json ./*.json
has stderr 'would overwrite the report ./1.json'
expect 2 tcemu report --html joined joined
expect 2 tcemu report --json joined
same 1.json before
has joined '"count": 2'
expect 2 tcemu report ./*.json --html no/folder.html
cp "$TCEMU_SOURCE/traces/bugs/wrong-sbo.trace" bug.trace
expect 2 tcemu replay --html bug.trace bug.trace
same bug.trace "$TCEMU_SOURCE/traces/bugs/wrong-sbo.trace"

# A report with no cases is one test. Names stay text.
name=$'<b>&"]]>\e[31m\xff.trace'
mv bug.trace "$name"
expect 1 tcemu replay "$name" --json bug
expect 1 tcemu report bug --junit out.xml
has stdout 'FAILED: 1 finding, exit status 1.'
lacks stderr $'\e'
junit 'concat(count(//testcase), count(//b), starts-with(//failure, concat("<b>&", '\''"'\'', "]]>\x1b[31m")))' 10true
sed 's/case 2/\\u001b[2J<i>/' fault2 >named
expect 1 tcemu report named --junit out.xml
lacks stdout $'\e'
junit 'string(//testcase/@name)' '\x1b[2J<i>'
