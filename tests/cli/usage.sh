# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

expect 2 tcemu
has stderr 'usage: tcemu COMMAND'
expect 0 tcemu --version
for command in run replay verify bench explain sweep report layout decode encode dot; do
    expect 0 tcemu "$command" --help
    has stdout "usage: tcemu $command"
done

expect 2 tcemu repaly
has stderr "did you mean \`replay\`?"
expect 2 tcemu run --thread 2 -- true
has stderr "did you mean \`--threads\`?"
expect 2 tcemu run --threads 0 -- true
has stderr 'from 1 to 1024'
expect 2 tcemu decode --arch
has stderr 'needs a value'
expect 2 tcemu decode --arch hopper 0
expect 3 tcemu decode --arch sm_120a 0

expect 2 tcemu replay --suppress deadlock any.trace
has stderr "\`deadlock\` cannot be suppressed"
for suppression in '' race@ race@k.cu:0 race@k.cu:ten 'no-such-*'; do
    expect 2 tcemu replay --suppress "$suppression" "$TCEMU_SOURCE/traces/a-from-registers.trace"
done
printf '# known\n  swizle-mismatch@k.cu\n' >known
expect 2 tcemu verify --suppressions known
has stderr 'known:2:3: error: ' "did you mean \`swizzle-mismatch\`?"
echo 'tcemu-suppressions 2' >known
expect 2 tcemu run --suppressions known -- true
has stderr 'known:1:1: error: ' 'version 1'

# A trace that is named by mistake is not overwritten.
echo precious >my.trace
expect 2 tcemu replay --sarif my.trace
expect 2 tcemu replay --sarif my.trace my.trace
has my.trace precious

status=0
tcemu decode 0 >/dev/full 2>stderr || status=$?
[[ $status == 2 ]] || fail "a full disk gave status $status"
has stderr 'cannot write the output'
