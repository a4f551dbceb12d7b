// Relocatable device code. With PART defined, this is the program's other file.
#include <cstdio>

// Both files have these: the first two are each file's own, and the rest are one for both.
#ifdef PART
static __device__ int own = 20;
#else
static __device__ int own = 10;
#endif
static __device__ __noinline__ int add_own(int value)
{
    return value + own++;
}
inline __device__ __noinline__ int count_calls()
{
    static int calls;
    return ++calls;
}
template <class T> __global__ void negate(T *value)
{
    *value = -*value;
}

extern __device__ int table[];
extern __constant__ int factor;
extern __shared__ int dynamic[];
__device__ int look_up(const int *index);
void negate_in_part(int *value);

#ifdef PART
__device__ int table[] = {100, 200, 300};
__constant__ int factor = 7;

__device__ int look_up(const int *index)
{
    int found = table[*index]; // the faulting load
    printf("this is the part\n");
    return add_own(found) + count_calls() + dynamic[0];
}

void negate_in_part(int *value)
{
    negate<<<1, 1>>>(value);
}
#else
#include "harness.cuh"

__global__ void gather(int *out, const int *index)
{
    printf("this is the main file\n");
    dynamic[0] = 4000;
    out[0] = look_up(index);
    out[1] = add_own(table[2] * factor) + count_calls();
}

static void sound()
{
    Array<int> out(2), index(1, [](int) { return 1; });
    gather<<<1, 1, sizeof(int)>>>(out, index);
    negate<<<1, 1>>>(out + 0);
    negate_in_part(out + 1);
    CHECK(out.equals([](int i) { return i == 0 ? -(200 + 20 + 1 + 4000) : -(300 * 7 + 10 + 2); }));
}

static void faulty()
{
    gather<<<1, 1, sizeof(int)>>>(nullptr, nullptr);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {CASE(sound), CASE(faulty)};
    return run_cases(cases, argc, argv);
}
#endif
