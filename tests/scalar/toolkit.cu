// The toolkit's narrow conversions are instructions on sm_100a and plain C++ on the host. This runs each on
// both, for every bf16 and its neighbours in f32, and prints where they differ.
#include <cstdio>
#include <cstring>

#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

namespace
{

constexpr unsigned inputs = 1 << 16, conversions = 12;

__host__ __device__ float float_of(unsigned bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

__host__ __device__ unsigned bits_of(__half2_raw pair)
{
    return unsigned{pair.y} << 16 | pair.x;
}

__host__ __device__ void convert(unsigned input, unsigned *out)
{
    float2 pair = {float_of(input << 16), float_of((input << 16) + (input % 3 ? 1 : -1))};
    __nv_bfloat162_raw halves;
    halves.x = input;
    halves.y = ~input;
    *out++ = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
    *out++ = __nv_cvt_float2_to_fp6x2(pair, __NV_E2M3, cudaRoundNearest);
    *out++ = __nv_cvt_float2_to_fp6x2(pair, __NV_E3M2, cudaRoundNearest);
    *out++ = bits_of(__nv_cvt_fp4x2_to_halfraw2(input & 0xff, __NV_E2M1));
    *out++ = bits_of(__nv_cvt_fp6x2_to_halfraw2(input & 0x3f3f, __NV_E2M3));
    *out++ = bits_of(__nv_cvt_fp6x2_to_halfraw2(input & 0x3f3f, __NV_E3M2));
    *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundZero);
    *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundPosInf);
    *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundPosInf);
    *out++ = __nv_cvt_bfloat162raw_to_e8m0x2(halves, __NV_SATFINITE, cudaRoundZero);
    *out++ = __nv_cvt_bfloat162raw_to_e8m0x2(halves, __NV_NOSAT, cudaRoundPosInf);
    halves = __nv_cvt_e8m0x2_to_bf162raw(input);
    *out = unsigned{halves.y} << 16 | halves.x;
}

__global__ void convert_all(unsigned *out)
{
    unsigned input = blockIdx.x * blockDim.x + threadIdx.x;
    convert(input, out + input * conversions);
}

} // namespace

int main()
{
    unsigned *results, differences = 0;
    if (cudaMallocManaged(&results, inputs * conversions * sizeof *results) != cudaSuccess)
        return 2;
    convert_all<<<inputs / 256, 256>>>(results);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 2;
    for (unsigned input = 0; input < inputs; input++) {
        unsigned expected[conversions];
        convert(input, expected);
        for (unsigned i = 0; i < conversions; i++)
            if (results[input * conversions + i] != expected[i] && differences++ < 10)
                printf("conversion %u of %04x is %x, but %x on the host\n", i, input,
                       results[input * conversions + i], expected[i]);
    }
    printf("%u of %u results differ\n", differences, inputs * conversions);
    return differences != 0;
}
