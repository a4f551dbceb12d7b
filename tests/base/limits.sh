#!/bin/bash
# Each limit in docs/limits.md takes what is at it, where that is cheap, and refuses what is past it.
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
export TMPDIR=$PWD

repeat() {
    printf -- "$2%.0s" $(seq "$1")
}

# trace STATUS TEXT [MESSAGE]
trace() {
    printf 'tcemu-trace 1\n%s\n' "$2" >t.trace
    expect "$1" tcemu replay t.trace
    (($1 == 0)) || has stderr 't.trace:' "$3"
}
nested_loops() {
    printf 'for i%d in range(1):\n' $(seq "$1")
    repeat "$1" 'end\n'
}
trace 0 "$(nested_loops 64)"
trace 2 "$(nested_loops 65)" 'more than 64 deep'
trace 0 "let x = $(repeat 63 '(')1$(repeat 63 ')')"
trace 2 "let x = $(repeat 20000 '(')" 'more than 64 deep'
trace 2 "let x = $(repeat 20000 '-')1" 'more than 64 deep'
trace 0 "let x = lane$(repeat 2000 '+lane')"
trace 2 "let x = lane$(repeat 20000 '+lane')" 'more than 4096 terms'
trace 2 $'warp 0:\nfor i in range(2000001):\nfence.cta\nend' '2000000'
trace 2 $'for i in range(2):\nfor j in range(2147483647, 0, -3):\nend\nend' '2000000'
trace 2 $'global a bytes=16 << 30\nglobal b bytes=1' '16 GiB'
trace 2 'global a f32[1 << 30] iota()' '2 GiB'
trace 0 'registers r f32[4096]'
trace 2 $'registers r f32[4096]\nregisters s f32[1]' 4096

# ptx TEXT MESSAGE
ptx() {
    printf '.version 8.4\n.target sm_90a\n.address_size 64\n%s\n' "$1" >k.ptx
    expect 0 "$TCEMU_BUILD/tests/fuzz/mutations" ptx 0 k.ptx
    has stdout input.ptx:4: "$2"
}
ptx ".entry k() $(repeat 20000 '{')" 'more than 200 deep'
ptx ".global .u32 x = $(repeat 20000 '(')" 'more than 200 deep'
ptx '.entry k() { .reg .b32 %r<4194305>; }' 4194304
ptx '.entry k() { .local .b8 x[524289]; }' '524288 bytes'
ptx '.entry k(.param .b8 x[32765]) { }' '32764 bytes'
ptx '.global .b8 x[68719476737];' 68719476736
ptx '.func f() { call f; } .entry k() { call f; }' '1024 calls deep'
ptx '.global .u32 x; .entry k() { L: red.global.add.u32 [x], 1; bra L; }' '[step-limit]'

expect 2 tcemu replay /dev/zero
has stderr 'has not ended after 1 GiB'
if truncate --size=8T huge.trace 2>/dev/null; then
    expect 2 tcemu replay huge.trace
    has stderr "larger than this machine's memory"
fi

# A few bytes of a capture can unpack to any size.
need_program zstd
# capture BYTES MESSAGE: its header gives a buffer so many, and 10 MB follow.
capture() {
    {
        echo 'tcemu-capture 1'
        { echo "{\"buffers\": [{\"bytes\": $1}]}" && head -c 10000000 /dev/zero; } | zstd --fast
    } >c.capture
    expect 2 tcemu verify --load c.capture
    has stderr "$2"
}
capture 4 'its header does not describe its contents'
capture $((1 << 50)) 'unpacks to 1048576 GiB'
