// Loops of launches, for --kernel, --launches and --once. Each checks its results, which no choice may
// change.
#include "harness.cuh"

enum { SIZE = 64, TIMES = 100 };

__constant__ int factor = 2;

__global__ void scale(int *out, const int *in)
{
    out[threadIdx.x] = factor * in[threadIdx.x];
}
__global__ void accumulate(int *sums, const int *in)
{
    sums[threadIdx.x] += in[threadIdx.x];
}
__global__ void speak()
{
    printf("spoken\n");
}
__global__ void allocate(void **block)
{
    *block = malloc(16);
}
__global__ void racy(int *out)
{
    __shared__ volatile int staged[SIZE];
    staged[threadIdx.x] = 1;
    out[threadIdx.x] = staged[SIZE - 1 - threadIdx.x]; // with no barrier
}

static int identity(int i)
{
    return i;
}

static void benchmark()
{
    Array<int> out(SIZE), in(SIZE, identity);
    for (int time = 0; time < TIMES; time++)
        scale<<<1, SIZE>>>(out, in);
    CHECK(out.equals([](int i) { return 2 * i; }));
}

static void cleared_sums()
{
    Array<int> sums(SIZE), in(SIZE, identity);
    for (int time = 0; time < TIMES; time++) {
        OK(cudaMemsetAsync(sums, 0, SIZE * sizeof(int)));
        accumulate<<<1, SIZE>>>(sums, in);
        CHECK(sums.equals(identity));
    }
}

static void growing_sums()
{
    Array<int> sums(SIZE), in(SIZE, identity);
    for (int time = 0; time < TIMES; time++)
        accumulate<<<1, SIZE>>>(sums, in);
    CHECK(sums.equals([](int i) { return TIMES * i; }));
}

// The same launch, after a change to each thing that it uses.
static void changes()
{
    Array<int> out(SIZE), in(SIZE, identity);
    auto scales_by = [&](int wanted) {
        scale<<<1, SIZE>>>(out, in);
        return out.equals([&](int i) { return wanted * in[i]; });
    };
    CHECK(scales_by(2));
    in[SIZE - 1] = 7;
    CHECK(scales_by(2));
    const int three = 3;
    OK(cudaMemcpyToSymbol(factor, &three, sizeof three));
    CHECK(scales_by(3));
    out[5] = 0;
    CHECK(scales_by(3));
    CHECK(scales_by(3));
}

static void printing()
{
    for (int time = 0; time < TIMES; time++)
        speak<<<1, 1>>>();
}

static void allocating()
{
    Array<uint64_t> block(1);
    for (int time = 0; time < 3; time++) {
        uint64_t earlier = block[0];
        allocate<<<1, 1>>>(reinterpret_cast<void **>(block.data));
        OK(cudaDeviceSynchronize());
        CHECK(block[0] != earlier);
    }
}

static void race()
{
    Array<int> out(SIZE);
    racy<<<1, SIZE>>>(out);
}

static void fault()
{
    scale<<<1, SIZE>>>(nullptr, nullptr);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {CASE(benchmark), CASE(cleared_sums), CASE(growing_sums), CASE(changes),
                                 CASE(printing),  CASE(allocating),   CASE(race),         CASE(fault)};
    return run_cases(cases, argc, argv);
}
