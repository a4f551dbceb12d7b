// What the CUDA test programs share. Each runs the same way on a GPU as under `tcemu run`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

inline void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    printf("FAILED on line %d: %s (last error: %s)\n", line, condition, cudaGetErrorName(cudaGetLastError()));
    exit(10);
}

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define OK(...) check(int(__VA_ARGS__) == 0, #__VA_ARGS__, __LINE__)

// For answers that are compared with a GPU's.
#define SHOW(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaError_t(__VA_ARGS__)))
#define SHOW_VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define SHOW_LAUNCH(...) (__VA_ARGS__, printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))

// Managed memory that holds value(i) at each index.
template <class T> struct Array {
    T *data;
    size_t count;

    template <class F> Array(size_t size, F value) : count(size)
    {
        OK(cudaMallocManaged(&data, count * sizeof(T)));
        for (size_t i = 0; i < count; i++)
            data[i] = T(value(int(i)));
    }
    explicit Array(size_t size) : Array(size, [](int) { return 0; })
    {
    }
    Array(const Array &) = delete;
    ~Array()
    {
        cudaFree(data);
    }
    operator T *() const
    {
        return data;
    }

    // Waits for the device, then compares each element with reference(i).
    template <class F> bool equals(F reference) const
    {
        OK(cudaGetLastError());
        OK(cudaDeviceSynchronize());
        for (size_t i = 0; i < count; i++) {
            if (data[i] != T(reference(int(i)))) {
                printf("element %zu is %.17g, not %.17g\n", i, double(data[i]), double(T(reference(int(i)))));
                return false;
            }
        }
        return true;
    }
};

struct Case {
    const char *name;
    void (*run)();
};

#define CASE(name)  \
    Case            \
    {               \
#name, name \
    }

// Runs the cases that the command line names.
template <size_t N> int run_cases(const Case (&cases)[N], int argc, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        const Case *found = nullptr;
        for (const Case &candidate : cases)
            found = strcmp(candidate.name, argv[i]) == 0 ? &candidate : found;
        CHECK(found != nullptr);
        printf("== %s\n", found->name);
        found->run();
    }
    return 0;
}
