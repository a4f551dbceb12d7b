# shellcheck shell=bash source=tests/support/script.sh
. "$TCEMU_SOURCE/tests/support/script.sh"
# shellcheck source=tests/support/tutorial.sh
. "$TCEMU_SOURCE/tests/support/tutorial.sh"
need_cuda
[[ $(parallel --version 2>&1) == GNU* ]] || skip "needs GNU parallel"

export PARALLEL_HOME=$scratch
ln -s "$TCEMU_SOURCE/traces" traces
run_tutorial "$TCEMU_SOURCE/docs/reports.md"

# The job array's script, with the variables that Slurm sets for a task.
SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=2 SLURM_ARRAY_TASK_COUNT=16 \
    expect 0 bash gate.sbatch gemm_bf16_f32_128x128 --no-gpu
expect 2 tcemu report gate-7-*.json
has stderr 'missing: 1,3-16'
