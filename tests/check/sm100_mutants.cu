// Blackwell kernels with bugs. mutant.cuh says how to run them, and sm100_cases.def lists them.
// None has run on a GPU. Their waits have no bound, so any of them might hang one.
#include "tests/check/sm100_attention.cuh"
#include "tests/check/sm100_copies.cuh"
#include "tests/check/sm100_gemm.cuh"
#include "tests/check/sm100_layouts.cuh"
#include "tests/check/sm100_multicast.cuh"
#include "tests/check/sm100_scales.cuh"
#include "tests/check/sm100_scheduler.cuh"

int main(int argc, char **argv)
{
    const Mutant mutants[] = {
#define X(...) MUTANT_ROW(__VA_ARGS__, OnGpu::hangs)
#include "tests/check/sm100_cases.def"
#undef X
    };
    return run_mutants(mutants, argc, argv);
}
