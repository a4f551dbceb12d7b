# The GPU's half of the sweep, with the stand-in driver of `tcemu run` as the GPU. This tests the processes, the
# driver calls and the records; it says nothing about silicon.
# shellcheck source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
need_cuda

expect 0 tcemu run --no-check -- tcemu sweep tma bulk warp --every 23 --cases 2 --threads 2 --save all.sweep
grep -Eq '^all .* identical$' stdout || fail "no total"
expect 0 tcemu sweep --against all.sweep

# A process that loses its GPU to a fault is replaced, and the kernels after it still run.
tcemu run --no-check -- tcemu sweep fault --form 'tensor store at' --threads 1 --save faults.sweep --raw >stdout 2>stderr || true
grep -Eq '^fault .* identical$' stdout || fail "the faults were not all compared"
grep -Eq '^case 0 4 [0-9a-f]+ 01000000$' faults.sweep || fail "no kernel faulted"

# The default run has no kernel that faults.
expect 0 tcemu run --no-check -- tcemu sweep --form 'store' --every 1000 --cases 1
lacks stdout fault
