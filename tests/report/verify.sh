# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda
need_program xmllint

# Only the shape with a long K reaches the faults, and a kernel is skipped once it has given no output.
plan=(--program "$TCEMU_BUILD/tests/verify/faulty-catalogue" drops_a_step_f32 deadlocks uses_a_surface --no-gpu
    --data random --shape 8x8x16 --shape 8x8x256)
expect 1 tcemu verify "${plan[@]}" --junit whole.xml
counts=$(xmllint --xpath 'concat(//@tests, //@failures, //@errors, //@skipped, count(//testcase[not(*)]))' whole.xml)
[[ $counts == 62112 ]] || fail "tests, failures, errors, skips and passes are $counts"
xmllint --xpath 'string(//testcase[@classname="drops_a_step_f32"]/failure)' whole.xml >failure
has failure 'note: tile (0,0)' 'To repeat it: tcemu verify drops_a_step_f32 --shape 8x8x256'

# With three shards each kernel keeps to one, so joining them gives the same file.
expect 1 tcemu verify "${plan[@]}" --shard 1/3 --json 1.json
expect 1 tcemu verify "${plan[@]}" --shard 2/3 --json 2.json
expect 3 tcemu verify "${plan[@]}" --shard 3/3 --json 3.json
expect 1 tcemu report ./*.json --junit joined.xml
same whole.xml joined.xml

expect 3 tcemu verify "${plan[@]}" --seed 2 --shard 3/3 --json 3.json
expect 1 tcemu report ./*.json
has stderr '3.json: error: shard 3/3 is from another plan'
expect 3 tcemu verify "${plan[@]}" --no-check --shard 3/3 --json 3.json
expect 1 tcemu report ./*.json
has stderr '3.json: error: shard 3/3 is from another plan'
expect 2 tcemu verify "${plan[@]}" no_such_kernel --shard 3/3 --json 3.json
expect 1 tcemu report ./*.json
has stderr no_such_kernel '3.json: error: this shard stopped before it ran any case' 'missing: 3'
