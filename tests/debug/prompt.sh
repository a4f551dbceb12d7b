#!/bin/bash
# tcemu replay --step. Expected values follow from the traces' text, in which most data counts up.
# shellcheck disable=SC2016 # backquotes are part of the messages
# shellcheck source=tests/support/script.sh
source "$TCEMU_SOURCE/tests/support/script.sh"
cp -R --no-preserve=mode "$TCEMU_SOURCE/traces/." .

# debug STATUS TRACE COMMAND...
debug() {
    local commands=("${@:3}")
    expect "$1" tcemu replay "$2" "${commands[@]/#/--command=}"
}

ends_with() {
    tail -n "$#" stdout | diff - <(printf '%s\n' "$@") || fail "the output ends otherwise"
}

cat >ring.trace <<'END'
tcemu-trace 1
cluster 2
file kernel "src/ring.cu"
global B f16[3,8,16] iota()
global C f32[2,8]
tensormap b_map B box=[16,8,1] swizzle=32B
shared b_tile f16[3,8,16]
mbarrier full[2] count=1
registers a f16x2[4]
registers acc f32[4]
for k in range(3):
    warp 0:
        mbarrier.arrive.expect_tx full[k % 2], 256
        cp.async.bulk.tensor.3d b_tile[k], b_map, {0, 0, (k + cta) % 3}, full[k % 2]
    warps 0-3:
        set a = fill(1)
        mbarrier.try_wait.parity full[k % 2], k / 2
        wgmma.fence
        wgmma.mma_async.m64n8k16.f32.f16.f16 acc, a, desc(start=b_tile[k], sbo=256, swizzle=32B), k > 0  at kernel:88
        wgmma.commit_group
        wgmma.wait_group 0
        bar.sync 0
end
warp 0:
    @lanes(0-3) st.global.v2.f32 [C[cta, 2 * lane]], acc[0:2]
finally:
    expect C[0] bytes=32 iota(start=6504, step=768)
END
ring() {
    expect "$1" tcemu replay --no-check --step ring.trace < <(printf '%s\n' "${@:2}")
}

# Moving, in both directions.
ring 0 'break ring.cu:88' continue '' 'c # again' 'print acc[0,0:2]'
has stdout 'breakpoint 1 at ring.cu:88: 3 statements' 'CTA 0, warps 0-3 at line 19 (pass 2 of 3), from ring.cu:88:'
ends_with '  [0]  120  376'
ring 0 'break 19' c c c reverse reverse 'print acc[0,0]' 'back 2' 'step 1'
has stdout '[0]  poison'
ends_with 'CTA 0, warps 0-3 at line 18 (pass 1 of 3):' '    wgmma.fence'
ring 0 'break full[0] phase 1' run barriers
has stdout 'breakpoint 1: phase 1 of full[0] in CTA 1 has completed' 'at line 16 (pass 3 of 3)' \
    'full[0] in CTA 0  2      0 of 1    0 of 0  parity 1' 'full[1] in CTA 1  1      0 of 1    0 of 0  parity 0'
ring 0 'break mapa(full[1], 1)' 'break wgmma.wait' 'delete 2' c c
lacks stdout 'in CTA 0 has completed'
has stdout 'phase 0 of full[1] in CTA 1 has completed'
ends_with 'the replay has ended; ok: 1 expected result matches bit for bit'
ring 0 step barriers warps 'back 9'
has stdout '1 of 1    0 of 256' 'CTA 1, warps 1-3  line 16  set a = fill(1)' 'the start of the trace'

# Values and their origins.
ring 0 c 'print B[2, 7, 14:]' 'print b_tile[0,0,0:2] cta 1' 'print b_tile[0,0,1] as b16' 'origin C[1,5]'
has stdout '[2,7]   382   383' '[0,0]  128  129' '0x3c00' 'D[0,5] of 3 MMAs' 'acc[1] of warp 0, lane 2 in CTA 1'
ends_with '    19    `set` at line 16  B[1,5,0:16]' '    19    `set` at line 16  B[2,5,0:16]' \
    '    19    `set` at line 16  B[0,5,0:16]'
debug 0 bugs/descriptor-step.trace 'break mma' c delete 'step 4' 'tile B[0,0:2]' 'tile B[0,0:2] start=b_tile[1]'
has stdout '[0]  128  129  B[1,0:2]' '[0]   64   65  B[0,64:66]'
debug 0 blackwell/cta-pair.trace 'break mma' c desc 'desc a_map' 'desc 0x4000404000010040'
has stdout 'idesc 0x' 'box0' '  sbo          1024'

# An error stops a run before its statement, and each bug is cured by its fields.
debug 1 bugs/wrong-sbo.trace continue 'tile B[8]' continue
has stdout '[stride-mismatch]' 'warps 0-3 at line 23:' 'out of range' 'the replay cannot go on'
debug 1 bugs/wrong-sbo.trace continue 'back 2' findings
[[ $(grep -c stride-mismatch stdout) == 2 ]] || fail "an error is forgotten on the way back"
debug 0 bugs/wrong-sbo.trace continue 'set B sbo=16*16' 'save cured.trace' continue
ends_with 'the replay has ended; ok: 1 expected result matches bit for bit'
expect 0 tcemu replay cured.trace
debug 1 bugs/wrong-sbo.trace continue 'set B sbo=256' continue undo
has stdout 'the trace is as it was read'
moves=()
for _ in 1 2 3 4; do
    moves+=('set once B start+=2048-128' step)
done
debug 0 bugs/descriptor-step.trace continue "${moves[@]}" continue
ends_with 'the replay has ended; ok: 1 expected result matches bit for bit'
debug 1 mn-major-128B.trace 'break mma' c 'set all B major=K' delete c c
debug 0 mn-major-128B.trace 'break mma' c 'set all B major=K' 'set all B major=MN' delete c
has stdout 'bit for bit'
debug 1 blackwell/block-scaled.trace 'break mma' c 'set idesc negate_a=yes' delete c c
has stdout '4 of 4 expected results differ'
expect 1 tcemu replay --json report.json --command continue bugs/deadlock.trace
has report.json '"deadlock"'

# Until the end, the debugger finds no more in a correct trace than a replay does.
for trace in bugs/*.fixed.trace; do
    debug 0 "$trace" continue
    has stdout 'the replay has ended; ok'
done

# Bad commands name their cause, and end a script.
while IFS='|' read -r command message; do
    debug 2 bugs/wrong-sbo.trace 'break mma' c "$command" 'print 7'
    has stderr "$message"
    lacks stdout '7 = 0x7'
done <<'END'
contine|did you mean `continue`
step 0|at least 1
barriers now|not `now`
break 5|no statement of a warp is at line 5
break b_tile|no mbarrier at 0x400
break ldmatrix|no mbarrier or instruction
delete 9|no breakpoint `9`
print b_tlie|did you mean `b_tile`
print b_tile[16]|within 0:16
print b_tile[1,2,3]|only 2 indices
print b_tile[1|expected `]`
print b_tile as f33|`f33` is not a type
print acc cta 1|the last CTA is 0
print 1/0|division by zero
origin acc[3]|one element
tile SFA|has no SFA
set A sbo=16|not in shared memory
set B sbo=8|a multiple of 16
set B swizle=32B|did you mean `swizzle`
set idesc n=8|only tcgen05.mma
undo|nothing has been changed
save bugs/wrong-sbo.trace|would overwrite
list 999|the trace has 30 lines
END
debug 2 bugs/wrong-sbo.trace desc
has stderr '`break mma`'
expect 2 tcemu replay --step - <ring.trace
expect 2 tcemu replay --step --record copy.trace ring.trace

# A script from Windows, and text that must not steer a terminal.
expect 2 tcemu replay --step bugs/wrong-sbo.trace < <(printf '\xef\xbb\xbfSTEP\r\n\r\n\tp 1 + 1\r\nb\033[2J\r\n')
has stdout 'line 18' '2 = 0x2'
has stderr 'line 4 of the commands'
sed -i $'13s/$/ # \033[2J/' ring.trace
cat stdout stderr >seen
ring 0 list warps
lacks <(cat seen stdout) $'\033'

# On a terminal a mistake ends nothing, and an empty line repeats a move.
if script --version 2>/dev/null | grep -q util-linux; then
    expect 0 script -qec 'tcemu replay --step bugs/wrong-sbo.trace' /dev/null <<<$'oops\nstep\n\nquit'
    has stdout 'is not a command' 'at line 18' 'at line 20'
fi

# gdb's words, and mbarriers by address whatever the order of their initialisation.
printf '%s\n' 'tcemu-trace 1' 'mbarrier b[2]' 'warp 0:' 'mbarrier.init b[1], 1' 'mbarrier.init b[0], 1' exit >order.trace
expect 0 tcemu replay --step order.trace <<<$'break 6\nnext 2\ninfo break\nbt\nbarriers\nexit'
has stdout 'warp 0 at line 6'
[[ $(grep -o 'b\[.\]  ' stdout | xargs) == 'b[0] b[1]' ]] || fail "the mbarriers are out of order"
