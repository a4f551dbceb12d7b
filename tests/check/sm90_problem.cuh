// The host's share of the sm_90a GEMMs: inputs, the reference, and what --set does to a descriptor.
#pragma once

#include <map>

#include "tests/check/sm90_cases.cuh"
#include "tests/check/sm90_watchdog.cuh"

constexpr CUtensorMapDataType bf16_map = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
constexpr CUtensorMapSwizzle swizzle_128 = CU_TENSOR_MAP_SWIZZLE_128B;

// A tile's K is one row of the 128-byte swizzle, unless a case says otherwise.
constexpr int tile_n = 64, tile_k = 64, step_k = 16, tile_steps = tile_k / step_k;
constexpr int row_bytes = 128, step_bytes = 32, tile_bytes = 64 * row_bytes;

inline int a_value(int m, int k)
{
    return small_integer(1, m, k);
}

inline int b_value(int n, int k)
{
    return small_integer(2, n, k);
}

// Outputs start as this, so that a run cannot pass on what the run before left there.
inline float not_a_result(int, int)
{
    return 0.5f;
}

// D = A B', on the host.
class Product
{
  public:
    Product(int m, int n, int k, int (*a_at)(int, int) = a_value, int (*b_at)(int, int) = b_value) : length(k)
    {
        for (int i = 0; i < m * k; i++)
            a.push_back(a_at(i / k, i % k));
        for (int i = 0; i < n * k; i++)
            b.push_back(b_at(i / k, i % k));
    }

    int operator()(int m, int n) const
    {
        int sum = 0;
        for (int k = 0; k < length; k++)
            sum += a[m * length + k] * b[n * length + k];
        return sum;
    }

  private:
    int length;
    std::vector<int> a, b;
};

constexpr int most_steps = 8;

// How the wgmmas of one tile read an operand.
struct Reading {
    Descriptor fields;
    uint32_t transposed = 0;
    uint32_t offsets[most_steps] = {0, 32, 64, 96}; // of each step, from the tile
    uint32_t set_starts[most_steps] = {};           // addresses from --set, which replace those

    __device__ uint64_t descriptor(uint32_t tile, int step) const
    {
        return fields.at(set_starts[step] ? set_starts[step] : tile + offsets[step]);
    }

    void step_by(uint32_t bytes)
    {
        for (int step = 0; step < most_steps; step++)
            offsets[step] = step * bytes;
    }

    void apply_settings(char operand)
    {
        for (const Setting &setting : settings) {
            if (setting.operand == operand)
                number_named(setting) = setting.value == "none" ? 16 : std::stoul(setting.value, nullptr, 0);
        }
    }

  private:
    uint32_t &number_named(const Setting &setting)
    {
        const std::map<std::string, uint32_t *> numbers = {
            {"start", &set_starts[setting.step]}, {"lbo", &fields.lbo},         {"sbo", &fields.sbo},
            {"base_offset", &fields.base_offset}, {"swizzle", &fields.swizzle}, {"trans-b", &transposed}};
        require(numbers.count(setting.field) && setting.step < most_steps, "the setting names a field");
        return *numbers.at(setting.field);
    }
};
