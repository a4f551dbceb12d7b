# shellcheck shell=bash source=tests/support/script.sh
# How findings get from a kernel to the user, under run and verify.
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

count_of() {
    [[ $(grep -cF -- "$2" "$1") == "$3" ]] || fail "'$2' is not in $1 $3 times"
}

mkdir 'my src'
printf 'def kernel():\n    clear(tile + 4)\n' >'my src/k.py'
cat >k.ptx <<END
.version 8.7
.target sm_100a
.address_size 64
.file 1 "$PWD/my src/k.py"
.entry k(.param .u64 counter) {
    .reg .b64 %p;
    .shared .align 8 .b8 tile[64];
    .reg .b32 %t;
    .reg .pred %first;
    ld.param.u64 %p, [counter];
    red.global.add.u32 [%p], 1;
    mov.u32 %t, %tid.x;
    setp.eq.u32 %first, %t, 0;
    .loc 1 2 0
    @%first st.bulk.weak.shared::cta [tile+4], 8, 0;
}
END
loop=(sh -c "cd / && '$TCEMU_BUILD/tests/cli/launch_loop' '$PWD/k.ptx' 100")

expect 0 tcemu run --json report.json --sarif log.sarif -- "${loop[@]}"
has stdout 'counted 12800'
count_of stderr '[assumed]' 1
has stderr 'k.py:2: warning: ' '    2 |     clear(tile + 4)'
[[ $(tail -n 1 stderr) == 'tcemu: 1 warning (and 99 repeats);'* ]] || fail "no summary"
count_of report.json '"id": "assumed"' 1
has report.json '"count": 100' '"went_on": false'
has log.sarif '"uri": "my%20src/k.py"' '"occurrenceCount": 100'

expect 1 tcemu run --werror -- "${loop[@]}"
has stdout 'counted 12800'
has stderr '--werror makes a failure'
expect 1 tcemu run --werror --quiet -- "${loop[@]}"
same stderr /dev/null

# Every suppression reaches a child that is in another folder, however its file was saved.
printf '\xef\xbb\xbf# known\r\ntcemu-suppressions 1\r\n\r\n  assumed@my src/*.py:2  # it is fine\r\nrace' >known
iconv -f UTF-8 -t UTF-16LE known >known-16
for options in '--suppress assumed --suppress race' '--suppress=ass*@k.ptx:15' '--suppressions known' \
    '--suppress race --suppressions known-16'; do
    read -ra words <<<"$options"
    expect 0 tcemu run --werror "${words[@]}" --json report.json -- "${loop[@]}"
    same stderr /dev/null
    has report.json '"findings": []'
done
expect 1 tcemu run --werror --suppress assumed@k.py:1 -- "${loop[@]}"
expect 0 tcemu run --werror --suppress nothing-recorded --record none.trace -- true

# A catalogue program that has an error of the checker's put in the journal, and then gives the right answer.
cat >objects <<'END'
#!/bin/bash
[[ $1 == gemm ]] && printf '%s\0' '{"findings": [{"id": "race", "severity": "error", "status": 1, "went_on": true,
    "count": 1, "message": "racy", "file": "gemm.cu", "line": 7}]}' >>"$TCEMU_JOURNAL"
exec tcemu-catalogue "$@"
END
chmod +x objects
expect 1 tcemu verify gemm_bf16_f32_128x128 --shape 8 --no-gpu --program ./objects --pedantic --suppress 'impl*' \
    --json report.json --sarif log.sarif
count_of stdout 'right, but see FINDINGS' 2
has stdout 'FAILED: 0 of 2 cases passed, 2 failed.'
count_of stderr 'gemm.cu:7: error: racy [race]' 1
count_of stderr 'tcemu: 1 error (and 1 repeat)' 1
has report.json '"went_on": true' '"count": 2'
has log.sarif '"ruleId": "race"'
