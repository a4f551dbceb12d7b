#!/bin/bash
# Captures are checked later with no GPU, and a damaged one is never a pass.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
export CUDA_VISIBLE_DEVICES=

# by_hand RESULT: version 1 as the manual gives it, for *out = 6 * 7 + bias, with a bias of 2.
by_hand() {
    local ptx=$TCEMU_SOURCE/tests/cuda/axpy.ptx block
    {
        printf '{"launch": 1, "kernel": "axpy", "gpu": "a\\u001b[card", "outcome": "finished", "arch": "sm_90a", "sms": 132, '
        printf '"origin": "axpy.ptx", "ptx_bytes": %d, "grid": [1, 1, 1], "block": [1, 1, 1], ' "$(wc -c <"$ptx")"
        printf '"cluster": [0, 0, 0], "dynamic_shared_bytes": 0, "parameter_bytes": 20, "runs": 1, "differing_runs": 0, '
        printf '"buffers": [{"address": "0x7f0000000000", "bytes": 4, "changed": true}, '
        printf '{"address": "0x7f0000000200", "bytes": 4, "variable": "bias"}]}\n'
        cat "$ptx"
        printf '\0''\6\0\0\0\0\0\0\0''\0\0\0\0\0\x7f\0\0''\7\0\0\0'
        printf '\0\0\0\0''%b\0\0\0''\2\0\0\0' "\\x$(printf %x "$1")"
    } >contents
    # A zstd frame of one raw block (RFC 8878).
    block=$(($(wc -c <contents) << 3 | 1))
    printf 'tcemu-capture 1\n\x28\xb5\x2f\xfd\0\x50%b\0' "$(printf '\\x%x' $((block & 255)) $((block >> 8)))"
    cat contents
}
by_hand 44 >right.capture
expect 0 tcemu verify --load right.capture
has stdout 'Passed 1 launch: 1 tile, 4 bytes.'
lacks stdout $'\e'
by_hand 47 >wrong.capture
expect 1 tcemu verify --load wrong.capture
has stderr 'GPU 0x0000002f (47), emulator 0x0000002c (44)'

need_cuda
subject=$TCEMU_BUILD/tests/capture/subject
save=(env -u CUDA_VISIBLE_DEVICES tcemu verify --gpu-runner 'tcemu run --no-check --quiet --' --save "my captures")
expect 0 "${save[@]}" -- "$subject" stale
expect 2 "${save[@]}" -- "$subject"
has stderr 'has captures already'

expect 0 tcemu verify --load 'my captures/'
has stdout 'Passed 3 launches'
expect 77 tcemu verify --load 'my captures' --require-gpu

# The same captures, held to other PTX, which an editor has saved with CRLF.
sed 's/$/\r/' "$subject.ptx" >sound.ptx
expect 1 tcemu verify --load 'my captures' --ptx sound.ptx --json report.json
has stdout '2 of 3 launches passed'
has stderr 'its stage is stale' "the block's trace was not replayed on a GPU"
lacks stderr 'odd one out'
has report.json "tcemu verify --load 'my captures/launch-1.capture'"

good='my captures/launch-3.capture'
damaged() {
    expect 2 tcemu verify --load "$good" --load bad.capture
    has stdout 'NO VERDICT: 1 of 2 launches passed'
    has stderr bad.capture "$1"
}
head -c -9 "$good" >bad.capture
damaged 'it ends early'
{ head -c -4 "$good" && echo abc; } >bad.capture
damaged 'its bytes are not those that were written'
{ echo 'tcemu-capture 2' && tail -n +2 "$good"; } >bad.capture
damaged 'needs a later tcemu'
: >bad.capture
damaged 'is no capture'
mkdir empty
expect 2 tcemu verify --load empty
