// Thrust and CUB, against the standard library. Their scans, selections and radix sort pass sums from block
// to block by decoupled look-back, and their merge sort is a chain of dependent launches.
#include <algorithm>
#include <cub/device/device_histogram.cuh>
#include <numeric>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

#include "harness.cuh"

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;

enum { SIZE = 50001, LIMIT = 1 << 14 };

struct IsOdd {
    __host__ __device__ bool operator()(int value) const
    {
        return value & 1;
    }
};

struct ByLastDigits {
    __host__ __device__ bool operator()(int a, int b) const
    {
        return a % 1000 < b % 1000;
    }
};

static Host numbers()
{
    Host values(SIZE);
    std::generate(values.begin(), values.end(), [] { return rand() % LIMIT; });
    return values;
}

static Host fetch(const Device &values)
{
    Host fetched(values.size());
    thrust::copy(values.begin(), values.end(), fetched.begin());
    return fetched;
}

static void reduce()
{
    Host host = numbers();
    Device device(host);
    CHECK(thrust::reduce(device.begin(), device.end()) == std::accumulate(host.begin(), host.end(), 0));
}

static void scan()
{
    Host host = numbers();
    Device device(host);
    thrust::inclusive_scan(device.begin(), device.end(), device.begin());
    std::partial_sum(host.begin(), host.end(), host.begin());
    CHECK(fetch(device) == host);
}

static void selection()
{
    Host host = numbers(), wanted;
    Device device(host), chosen(SIZE);
    chosen.resize(thrust::copy_if(device.begin(), device.end(), chosen.begin(), IsOdd()) - chosen.begin());
    std::copy_if(host.begin(), host.end(), std::back_inserter(wanted), IsOdd());
    CHECK(fetch(chosen) == wanted);
}

template <class Order> static void sort()
{
    Host host = numbers();
    Device device(host);
    thrust::stable_sort(device.begin(), device.end(), Order());
    std::stable_sort(host.begin(), host.end(), Order());
    CHECK(fetch(device) == host);
}

static void histogram()
{
    enum { BINS = 16 };
    Host host = numbers(), wanted(BINS);
    Device device(host), counts(BINS);
    size_t bytes = 0;
    void *scratch = nullptr;
    for (int pass = 0; pass < 2; pass++) {
        OK(cudaMallocAsync(&scratch, bytes, nullptr));
        OK(cub::DeviceHistogram::HistogramEven(scratch, bytes, device.data().get(), counts.data().get(),
                                               BINS + 1, 0, int(LIMIT), int(SIZE)));
    }
    OK(cudaFreeAsync(scratch, nullptr));
    for (int value : host)
        wanted[value / (LIMIT / BINS)]++;
    CHECK(fetch(counts) == wanted);
}

static void version()
{
    printf("%d\n", CUB_VERSION);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {CASE(reduce),
                                 CASE(scan),
                                 CASE(selection),
                                 CASE(histogram),
                                 CASE(version),
                                 {"radix_sort", sort<thrust::less<int>>},
                                 {"merge_sort", sort<ByLastDigits>}};
    return run_cases(cases, argc, argv);
}
