#!/bin/bash
# What tcemu writes is whole or absent, and what a trace can read is in its folder.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
bug=$TCEMU_SOURCE/traces/bugs/wrong-sbo.trace

# A limit of 200 bytes on files is a full disk if its signal is ignored, and else a kill in the middle of a write.
with_little_room() {
    (
        trap -- "$1" XFSZ
        ulimit -c 0
        exec prlimit --fsize=200 tcemu "${@:2}"
    ) 2>&1 | cat
}
writers=("replay $bug --"{json,sarif,html,record} "replay --gpu $TCEMU_SOURCE/traces/gemm.trace --ptx" "reduce $bug --output"
    'layout 0x4000004000010040 type=bf16 --svg' 'report cases.json --junit')
need_program prlimit
expect 1 tcemu replay --json cases.json "$bug"
for writer in "${writers[@]}"; do
    read -ra words <<<"$writer"
    mkdir out
    echo old | tee old >out/file
    with_little_room '' "${words[@]}" out/file >stdout && fail "$writer passed"
    has stdout 'cannot write' 'File too large'
    same old out/file
    [[ $(ls out) == file ]] || fail "$writer left $(ls out)"
    expect 153 with_little_room - "${words[@]}" out/new
    [[ $(ls out) == $'file\nnew.'*.part ]] || fail "$writer left $(ls out)"
    rm -r out
done
expect 2 tcemu replay --json /dev/full "$TCEMU_SOURCE/traces/gemm.trace"
has stderr 'No space left'

# An ordinary file is replaced, even under /dev.
if report=$(mktemp /dev/shm/tcemu-XXXXXX); then
    echo old >"$report"
    tcemu replay --json "$report" "$bug" &>/dev/null || mv "$report" shm.json
    same cases.json shm.json
fi

# The program's findings pass through a file too, and its script may hide its status.
if [[ -z $TCEMU_CUDA_ABSENT ]]; then
    for room in 0 40; do
        expect 2 tcemu run -- bash -c "trap '' XFSZ; prlimit --fsize=$room \"\$@\" &>/dev/null; true" - \
            "$TCEMU_BUILD/tests/cuda/driver_api" run "$TCEMU_SOURCE/tests/cuda/axpy.ptx"
        has stderr 'some launches or findings are lost'
    done
fi

# A `file` line has its source quoted only where a .npy file could be read.
mkdir traces traces-private
echo 'int in_reach;' >traces/kernel.cu
echo 'int secret;' | tee traces/key traces-private/key >traces-private/kernel.cu
ln -s ../traces-private/kernel.cu traces/link.cu
ln -s ../traces-private traces/folder
# quoting PATH [OPTION...]
quoting() {
    printf 'tcemu-trace 1\nfile f "%s"\nwarp 0: stop trap "here" at f:1\n' "$1" >traces/t.trace
    expect 1 tcemu replay --json t.json --html t.html "${@:2}" traces/t.trace
    has stderr "$1:1: error: here"
    tcemu report t.json >>stderr 2>&1 || cat t.html >>stderr
}
quoting traces/kernel.cu
has stderr in_reach
for path in traces/{../traces-private/kernel.cu,link.cu,folder/kernel.cu} "$PWD/traces-private/kernel.cu"; do
    quoting "$path"
    lacks stderr secret
    quoting "$path" --allow-files traces-private
    has stderr 'int secret;'
done
# Whoever names it, only source code is quoted.
quoting traces/key
lacks stderr secret

printf '\x93NUMPY\x01\x00\x36\x00%-53s\n\x07' "{'descr': '|u1', 'shape': (1,)}" >traces-private/x.npy
printf 'tcemu-trace 1\nglobal x u8[1] npy("folder/x.npy")\nfinally: expect x values(7)\n' >traces/t.trace
for command in replay reduce 'diff traces/t.trace'; do
    # shellcheck disable=SC2086
    expect 2 tcemu $command traces/t.trace
    has stderr "outside the trace's folder" "--allow-files $(realpath traces-private)"
done
expect 2 tcemu replay --allow-files traces traces/t.trace
expect 0 tcemu replay --allow-files traces-private traces/t.trace
expect 0 tcemu diff --allow-files . traces/t.trace traces/t.trace
expect 2 tcemu replay --allow-files traces/key traces/t.trace
has stderr 'takes a folder'
