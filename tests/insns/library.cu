// What ordinary device code reaches through CUDA's own library: SIMD intrinsics, the heap, alloca and virtual
// calls.
#include <alloca.h>

#include "../cuda/harness.cuh"

constexpr int THREADS = 256;

#define BOTH_SIGNS(X, name) X(__v##name##s2) X(__v##name##u2) X(__v##name##s4) X(__v##name##u4)
#define BOTH_WIDTHS(X, name) X(__v##name##2) X(__v##name##4)
// clang-format off
#define INTRINSICS(X) \
    BOTH_WIDTHS(X, add) BOTH_WIDTHS(X, sub) BOTH_WIDTHS(X, addss) BOTH_WIDTHS(X, addus) BOTH_WIDTHS(X, subss) \
    BOTH_WIDTHS(X, subus) BOTH_WIDTHS(X, cmpeq) BOTH_WIDTHS(X, setne) BOTH_WIDTHS(X, haddu) \
    BOTH_SIGNS(X, absdiff) BOTH_SIGNS(X, avg) BOTH_SIGNS(X, max) BOTH_SIGNS(X, min) BOTH_SIGNS(X, sad) \
    BOTH_SIGNS(X, cmpge) BOTH_SIGNS(X, cmplt) BOTH_SIGNS(X, setle)
// clang-format on

__global__ void hash_intrinsics(uint32_t *out)
{
    uint32_t a = threadIdx.x * 2654435761U,
             b = threadIdx.x % 4 ? a * 40503 ^ a >> 9 : (a & 0xff00ffff) | 0x800000;
    uint32_t hash = __vabsss4(a) ^ __vnegss2(b) ^ __vimax3_s16x2_relu(a, b, a ^ b) ^ __viaddmin_u32(a, b, ~a);
#define MIX(intrinsic) hash = hash * 31 + intrinsic(a, b);
    INTRINSICS(MIX)
    atomicXor(out, hash);
}

static void simd()
{
    Array<uint32_t> out(1);
    hash_intrinsics<<<1, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    printf("hash %08x\n", out.data[0]);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape()
    {
    }
};

struct Square : Shape {
    int side;
    __device__ explicit Square(int length) : side(length)
    {
    }
    __device__ int area() const override
    {
        return side * side;
    }
};

struct Line : Shape {
    __device__ int area() const override
    {
        return 0;
    }
};

__global__ void create(Shape **shapes)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    shapes[i] = i % 3 ? static_cast<Shape *>(new Square(i)) : new Line;
}

__global__ void measure(Shape **shapes, int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = shapes[i]->area();
    delete shapes[i];
}

// Takes most of the heap, twice, and more than all of it.
__global__ void exhaust(int *out, size_t heap_bytes)
{
    for (int i = 0; i < 2; i++) {
        void *block = __nv_aligned_device_malloc(heap_bytes / 8 * 5, 256);
        out[i] = block && uintptr_t(block) % 256 == 0;
        free(block);
    }
    out[2] = !malloc(2 * heap_bytes);
}

static void heap()
{
    const size_t heap_bytes = 32 << 20;
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, heap_bytes));
    Shape **shapes;
    Array<int> areas(THREADS), outcomes(3);
    OK(cudaMalloc(&shapes, THREADS * sizeof *shapes));
    create<<<4, THREADS / 4>>>(shapes);
    measure<<<2, THREADS / 2>>>(shapes, areas);
    CHECK(areas.equals([](int i) { return i % 3 ? i * i : 0; }));
    exhaust<<<1, 1>>>(outcomes, heap_bytes);
    CHECK(outcomes.equals([](int) { return 1; }));
}

__global__ void free_twice(void **keep)
{
    *keep = malloc(8);
    free(*keep);
    free(*static_cast<void *volatile *>(keep));
}

static void double_free()
{
    Array<uint64_t> keep(1);
    free_twice<<<1, 1>>>(reinterpret_cast<void **>(keep.data));
    cudaDeviceSynchronize();
}

// 1 + 2 + ... + count, at each depth. The inner call must leave the outer one's array alone.
__device__ __noinline__ int sum_on_stack(int count, int depth, int beyond)
{
    volatile int *numbers = static_cast<int *>(alloca(count * sizeof(int)));
    for (int i = 0; i < count + beyond; i++)
        numbers[i] = i + 1;
    int sum = depth ? sum_on_stack(count + 1, depth - 1, beyond) : 0;
    for (int i = 0; i < count; i++)
        sum += numbers[i];
    return sum;
}

// Without a release at each return, the rounds would overflow the stack.
__global__ void use_stack(int *out, int rounds, int beyond)
{
    for (int round = 0; round < rounds; round++)
        out[threadIdx.x] += sum_on_stack(1 + threadIdx.x % 7, 1, beyond);
}

static void stack()
{
    Array<int> out(32);
    use_stack<<<1, 32>>>(out, 12000, 0);
    CHECK(out.equals([](int i) { return 12000 * (i % 7 + 2) * (i % 7 + 2); }));
}

static void past_alloca()
{
    Array<int> out(32);
    use_stack<<<1, 32>>>(out, 1, 4);
    cudaDeviceSynchronize();
}

int main(int argc, char **argv)
{
    const Case cases[] = {CASE(simd), CASE(heap), CASE(stack), CASE(double_free), CASE(past_alloca)};
    return run_cases(cases, argc, argv);
}
