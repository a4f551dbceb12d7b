# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"

expect 2 tcemu
has stderr 'usage: tcemu COMMAND'
expect 0 tcemu --version
for command in run replay verify sweep decode encode dot; do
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

status=0
tcemu decode 0 >/dev/full 2>stderr || status=$?
[[ $status == 2 ]] || fail "a full disk gave status $status"
has stderr 'cannot write the output'
