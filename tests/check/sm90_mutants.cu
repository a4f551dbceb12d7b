// The sm_90a mutants. Besides the commands in mutant.cuh, on-gpu.sh uses
//
//   PROGRAM --bounded REPEATS MILLISECONDS NAME[/twin]...
//
// in which every wait gives up after that long. Never run a mutant on a GPU without it.
#include <chrono>
#include <thread>

#include "tests/check/sm90_budget.cuh"
#include "tests/check/sm90_fills.cuh"
#include "tests/check/sm90_fragments.cuh"
#include "tests/check/sm90_global.cuh"
#include "tests/check/sm90_layouts.cuh"
#include "tests/check/sm90_long_sum.cuh"
#include "tests/check/sm90_pipeline.cuh"
#include "tests/check/sm90_ring.cuh"

#define ROW(name, kind, finding, kernel, ...) Mutant{#name, kind, finding, kernel::is_right, __VA_ARGS__},
static const Mutant mutants[] = {SM90_CASES(ROW)};

// Prints "begin CASE", and then "end CASE" with how many runs were right, were wrong and timed out.
static void run_bounded(const std::string &name, int repeats)
{
    const size_t slash = name.find('/');
    const Trial trial = {find_mutant(mutants, name.substr(0, slash).c_str()), slash != std::string::npos};
    require(mutants[trial.mutant].on_gpu != OnGpu::hangs, "no bound keeps this mutant from hanging");
    printf("begin %s\n", name.c_str());
    int right = 0, wrong = 0, timeouts = 0;
    while (right + wrong + timeouts < repeats && timeouts < 2) {
        int gave_up = 0;
        OK(cudaMemcpyToSymbol(timed_out, &gave_up, sizeof gave_up));
        const bool is_right = mutants[trial.mutant].is_right(trial);
        OK(cudaMemcpyFromSymbol(&gave_up, timed_out, sizeof gave_up));
        (gave_up ? timeouts : is_right ? right : wrong)++;
    }
    // compute-sanitizer prints from another process, and its reports belong before the end.
    if (repeats == 1)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    printf("end %s %d %d %d\n", name.c_str(), right, wrong, timeouts);
}

int main(int argc, char **argv)
{
    if (argc < 4 || strcmp(argv[1], "--bounded") != 0)
        return run_mutants(mutants, argc, argv);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    const uint64_t patience = std::stoull(argv[3]) * 1000000;
    require(patience > 0, "the bound is at least 1 ms");
    OK(cudaMemcpyToSymbol(patience_ns, &patience, sizeof patience));
    const Matrix<char> anchor(1, 1); // keeps the driver from unmapping its heap between runs
    for (int i = 4; i < argc; i++)
        run_bounded(argv[i], std::stoi(argv[2]));
}
