// The host side of a program of mutants: kernels with bugs that are switched on at run time.
//
//   PROGRAM --list                      name, kind of bug, finding, and what a GPU risks, for each mutant
//   PROGRAM NAME                        runs the mutant, and prints "right", "wrong" or "fault"
//   PROGRAM NAME --twin                 the same shape and path with the bug off
//   PROGRAM NAME --set A|B FIELD=VALUE  the mutant, with the descriptor fields that a finding's help gives
//
// --set may be repeated, and --step N before it names the step of K that a start address is for.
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
    int kind;            // 0 for a kernel that only looks wrong
    const char *finding; // for kind 0, with --pedantic. "none" for another kind is a bug that tcemu misses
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

    // Writes value(row, column) to the first `width` columns of the first `height` rows, or of all.
    template <class F> void fill(F value, int width, int height = 0)
    {
        height = height ? height : rows;
        std::vector<T> host(height * width);
        for (int i = 0; i < height * width; i++)
            host[i] = T(float(value(i / width, i % width)));
        size_t bytes = sizeof(T) * width;
        OK(cudaMemcpy2D(data, sizeof(T) * columns, host.data(), bytes, bytes, height,
                        cudaMemcpyHostToDevice));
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
    int step; // of K, at which the finding was: a start address holds for that step only
};
inline std::vector<Setting> settings;

inline void parse_settings(int count, char **words)
{
    char operand = 0;
    int step = 0;
    for (int i = 0; i < count; i++) {
        const std::string word = words[i], next = i + 1 < count ? words[i + 1] : "";
        const size_t equals = word.find('=');
        if (word == "--step" && !next.empty()) {
            step = std::stoi(words[++i]);
        } else if (word == "--set" && (next == "A" || next == "B")) {
            operand = words[++i][0];
        } else {
            require(operand && equals != std::string::npos, "[--step N] --set A|B FIELD=VALUE...");
            settings.push_back({operand, word.substr(0, equals), word.substr(equals + 1), step});
        }
    }
}

template <size_t N> int find_mutant(const Mutant (&mutants)[N], const char *name)
{
    size_t index = 0;
    while (index < N && strcmp(mutants[index].name, name) != 0)
        index++;
    require(index < N, "the name is one that --list gives");
    return int(index);
}

template <size_t N> int run_mutants(const Mutant (&mutants)[N], int argc, char **argv)
{
    require(argc > 1, "usage: PROGRAM --list | NAME [--twin | --set A|B FIELD=VALUE...]");
    if (strcmp(argv[1], "--list") == 0) {
        const char *risks[] = {"safe", "faults", "hangs"};
        for (const Mutant &mutant : mutants)
            printf("%s %d %s %s\n", mutant.name, mutant.kind, mutant.finding, risks[int(mutant.on_gpu)]);
        return 0;
    }
    const Trial trial = {find_mutant(mutants, argv[1]), argc == 3 && strcmp(argv[2], "--twin") == 0};
    if (!trial.twin)
        parse_settings(argc - 2, argv + 2);
    puts(mutants[trial.mutant].is_right(trial) ? "right" : "wrong");
    return 0;
}
