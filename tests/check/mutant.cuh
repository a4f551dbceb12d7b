// The host side of a program of mutants: kernels with bugs that are switched on at run time.
//
//   PROGRAM --list                      name, kind of bug, finding, and what a GPU risks, for each mutant
//   PROGRAM NAME                        runs the mutant, and prints "right", "wrong" or "fault"
//   PROGRAM NAME --twin                 the same shape and path with the bug off
//   PROGRAM NAME --set A|B FIELD=VALUE  the mutant, with the descriptor fields that a finding's help gives
//
// The line at which the finding must be has the comment "blames: NAME...", at its end or on the lines above.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_runtime.h>
#include <string>
#include <vector>

// Which case runs. Kernels take it as an argument.
struct Trial {
    int mutant;
    bool twin;

    // Whether the bug is on.
    __host__ __device__ bool has(int bug) const
    {
        return mutant == bug && !twin;
    }

    // Whether this is one of these mutants or its twin, which share their shape and path.
    template <class... Bugs> __host__ __device__ bool about(Bugs... bugs) const
    {
        return ((mutant == bugs) | ...);
    }
};

enum class OnGpu { safe, faults, hangs };

struct Mutant {
    const char *name;
    int kind;            // 0 for a correct kernel that only looks wrong
    const char *finding; // "none" for kind 0
    bool (*is_right)(Trial);
    OnGpu on_gpu = OnGpu::safe;
};

// For a table of rows X(name, kind, finding, function[, on_gpu]): its enumerators, and its Mutants.
#define MUTANT_ENUMERATOR(name, ...) name,
#define MUTANT_ROW(name, ...) Mutant{#name, __VA_ARGS__},

inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(2);
}

#define OK(...) require(int(__VA_ARGS__) == 0, #__VA_ARGS__)

// Waits for the kernel, and ends the program if it faulted.
inline void finish()
{
    cudaError_t launched = cudaGetLastError(), ran = cudaDeviceSynchronize();
    if (launched == cudaSuccess && ran == cudaSuccess)
        return;
    printf("fault %s\n", cudaGetErrorName(launched != cudaSuccess ? launched : ran));
    exit(0);
}

// From -3 to 3, with no period that a wrong layout could match. Every format holds these exactly.
inline int small_integer(uint32_t seed, uint32_t row, uint32_t column)
{
    uint32_t mixed = (seed * 0x9e3779b1u + row) * 0x85ebca6bu + column;
    mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35u;
    return int((mixed ^ mixed >> 13) % 7) - 3;
}

// A row-major matrix in device memory. Nothing is written to it until `fill`.
template <class T> struct Matrix {
    T *data;
    int rows, columns;

    Matrix(int row_count, int column_count) : rows(row_count), columns(column_count)
    {
        OK(cudaMalloc(&data, sizeof(T) * rows * columns));
    }
    Matrix(const Matrix &) = delete;
    ~Matrix()
    {
        cudaFree(data);
    }

    // Writes value(row, column) to the first `width` columns.
    template <class F> void fill(F value, int width)
    {
        std::vector<T> host(rows * width);
        for (int i = 0; i < rows * width; i++)
            host[i] = T(float(value(i / width, i % width)));
        size_t bytes = sizeof(T) * width;
        OK(cudaMemcpy2D(data, sizeof(T) * columns, host.data(), bytes, bytes, rows, cudaMemcpyHostToDevice));
    }
    template <class F> void fill(F value)
    {
        fill(value, columns);
    }

    // Waits for the kernel, then compares each element with reference(row, column).
    template <class F> bool equals(F reference) const
    {
        finish();
        std::vector<T> host(rows * columns);
        OK(cudaMemcpy(host.data(), data, sizeof(T) * host.size(), cudaMemcpyDeviceToHost));
        for (int i = 0; i < rows * columns; i++) {
            if (float(host[i]) != float(reference(i / columns, i % columns)))
                return false;
        }
        return true;
    }

    // Over the first `width` columns, with rows `pitch` elements apart.
    CUtensorMap map(CUtensorMapDataType type, uint32_t box_rows, uint32_t box_columns,
                    CUtensorMapSwizzle swizzle, int width = 0, int pitch = 0) const
    {
        CUtensorMap result;
        cuuint64_t sizes[] = {cuuint64_t(width ? width : columns), cuuint64_t(rows)};
        cuuint64_t strides[] = {sizeof(T) * (pitch ? pitch : columns)};
        cuuint32_t box[] = {box_columns, box_rows}, steps[] = {1, 1};
        OK(cuTensorMapEncodeTiled(&result, type, 2, data, sizes, strides, box, steps,
                                  CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
        return result;
    }
};

// What follows --set. The program applies it to the descriptors that it builds.
struct Setting {
    char operand;
    std::string field, value;
};
inline std::vector<Setting> settings;

inline void parse_settings(int count, char **words)
{
    require(count > 1 && (words[0] == std::string("A") || words[0] == std::string("B")), "--set A|B ...");
    for (int i = 1; i < count; i++) {
        char *equals = strchr(words[i], '=');
        require(equals != nullptr, "a setting is FIELD=VALUE");
        settings.push_back({words[0][0], std::string(words[i], equals), equals + 1});
    }
}

// `attempt` prints the outcome of one trial.
template <size_t N, class F> int run_mutants(const Mutant (&mutants)[N], int argc, char **argv, F attempt)
{
    require(argc > 1, "usage: PROGRAM --list | NAME [--twin | --set A|B FIELD=VALUE...]");
    if (strcmp(argv[1], "--list") == 0) {
        const char *risks[] = {"safe", "faults", "hangs"};
        for (const Mutant &mutant : mutants)
            printf("%s %d %s %s\n", mutant.name, mutant.kind, mutant.finding, risks[int(mutant.on_gpu)]);
        return 0;
    }
    Trial trial = {0, argc == 3 && strcmp(argv[2], "--twin") == 0};
    while (trial.mutant < int(N) && strcmp(mutants[trial.mutant].name, argv[1]) != 0)
        trial.mutant++;
    require(trial.mutant < int(N), "the name is one that --list gives");
    if (argc > 2 && !trial.twin) {
        require(strcmp(argv[2], "--set") == 0, "the options are --twin and --set");
        parse_settings(argc - 3, argv + 3);
    }
    attempt(mutants[trial.mutant], trial);
    return 0;
}

template <size_t N> int run_mutants(const Mutant (&mutants)[N], int argc, char **argv)
{
    return run_mutants(mutants, argc, argv, [](const Mutant &mutant, Trial trial) {
        puts(mutant.is_right(trial) ? "right" : "wrong");
    });
}
