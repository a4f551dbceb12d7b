// The numbers of the cases, and what their host sides share.
#pragma once

#include "tests/check/mutant.cuh"
#include "tests/check/sm100_ptx.cuh"

enum Case {
#define X MUTANT_ENUMERATOR
#include "tests/check/sm100_cases.def"
#undef X
};

// Small integers are exact in the upper half of their f32.
struct ExactBf16 {
    uint16_t bits;

    explicit ExactBf16(float value = 0)
    {
        uint32_t whole;
        memcpy(&whole, &value, sizeof whole);
        bits = uint16_t(whole >> 16);
    }
};

// An operand on the host, with K along its rows.
class Integers
{
  public:
    const int rows, columns;

    Integers(int seed, int row_count, int column_count) : rows(row_count), columns(column_count)
    {
        for (int i = 0; i < rows * columns; i++)
            values.push_back(small_integer(seed, i / columns, i % columns));
    }

    int operator()(int row, int column) const
    {
        return values[row * columns + column];
    }

  private:
    std::vector<int> values;
};

inline int dot(const Integers &a, int m, const Integers &b, int n, int k_count)
{
    int sum = 0;
    for (int k = 0; k < k_count; k++)
        sum += a(m, k) * b(n, k);
    return sum;
}

// An operand on both sides.
struct Input : Integers {
    Matrix<ExactBf16> device;

    Input(int seed, int row_count, int column_count)
        : Integers(seed, row_count, column_count), device(row_count, column_count)
    {
        device.fill<const Integers &>(*this);
    }

    CUtensorMap map(int box_rows, int box_columns, CUtensorMapSwizzle swizzle) const
    {
        return device.map(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, box_rows, box_columns, swizzle);
    }
};

// The blocks form one cluster.
template <class Shared, class Arguments>
void launch(void (*kernel)(Arguments), int blocks, int threads, const Arguments &arguments)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension, {}, {}};
    cluster.val.clusterDim = {unsigned(blocks), 1, 1};
    cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), sizeof(Shared), nullptr, &cluster, 1};
    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)));
    OK(cudaLaunchKernelEx(&config, kernel, arguments));
}
