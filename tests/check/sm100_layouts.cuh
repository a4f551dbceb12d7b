// One tile of D = A B, with every choice of layout made on the host. Its mutants are wrong descriptors and
// tensor maps, and a finding's suggested fields are applied in the same place.
#pragma once

#include <map>

#include "tests/check/sm100_host.cuh"

namespace layouts
{

constexpr int tile_m = tmem_lanes, tile_n = 128, threads = 128, mma_k = 16;
constexpr int row_bytes = 128, row_elements = 64, first_shared_address = 0x400;

struct Shared {
    unsigned char a[2 * tile_m * row_bytes], b[2 * tile_n * row_bytes];
    Mbarrier full, summed;
    TmemAddress tmem;
};

// TMA writes `boxes` boxes, which lie side by side in the matrix and one after the other in shared memory.
struct Operand {
    CUtensorMap map;
    int boxes, box_columns, box_bytes, first_column;
    Layout layout;
    bool is_mn_major;
    int step_bytes, steps_per_box, jump_bytes; // along K

    __device__ uint64_t describe(uint32_t tile, int step) const
    {
        return layout.at(tile + step / steps_per_box * jump_bytes + step % steps_per_box * step_bytes);
    }
};

struct Arguments {
    Operand a, b;
    Shape shape;
    int steps, rows, split; // the columns from `split` on have MMAs of their own
    const uint4 *a_data;    // for threads to write, if A has no boxes
    float *d;
    Trial trial;
};

ROLE void load_operand(const Operand &operand, uint32_t tile)
{
    for (int box = 0; box < operand.boxes; box++) {
        Coordinates from = {0, operand.first_column + box * operand.box_columns};
        // blames: coordinate_off_16_bytes map_larger_than_matrix
        load_box(tile + box * operand.box_bytes, operand.map, from, dynamic_shared<Shared>().full);
    }
}

// Each thread writes a row of A, with the 128B swizzle.
ROLE void write_a(const uint4 *a, Trial trial)
{
    constexpr int chunks = row_bytes / sizeof(uint4);
    int row = threadIdx.x, pattern = trial.has(threads_swizzle_by_4_rows) ? row % 4 : row % 8;
    uint4 *tile = reinterpret_cast<uint4 *>(dynamic_shared<Shared>().a);
    for (int chunk = 0; chunk < chunks; chunk++) {
        uint4 *to = &tile[row * chunks + (chunk ^ pattern)];
        const uint4 *from = &a[row * chunks + chunk];
        if (trial.about(cp_async_unfenced, cp_async_not_awaited))
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from)
                         : "memory");
        else
            *to = *from;
    }
    if (!trial.has(cp_async_not_awaited))
        asm volatile("cp.async.wait_all;" ::: "memory");
    if (!trial.has(operand_unfenced) && !trial.has(cp_async_unfenced))
        fence_async_proxy();
}

ROLE void multiply_columns(const Arguments &arguments, int first, int count)
{
    Shared &shared = dynamic_shared<Shared>();
    Shape shape = arguments.shape;
    shape.n = arguments.trial.has(n_above_256) ? 264 : count;
    shape.a_is_mn_major = arguments.a.is_mn_major;
    shape.b_is_mn_major = arguments.b.is_mn_major;
    uint32_t b_tile = shared_address(shared.b) + first / row_elements * arguments.b.box_bytes +
                      first % row_elements * sizeof(Bf16);
    for (int step = 0; step < arguments.steps; step++) {
        uint64_t a = arguments.a.describe(shared_address(shared.a), step),
                 b = arguments.b.describe(b_tile, step);
        // blames: sbo_halved sbo_not_in_16_bytes lbo_and_sbo_swapped n_major_with_k_major_strides
        // blames: n_major_bit_left_clear n_major_with_k_major_step stray_base_offset step_not_in_16_bytes
        // blames: step_runs_past_swizzled_row n_split_inside_atom descriptor_has_64b_swizzle
        // blames: descriptor_has_no_swizzle map_has_no_swizzle threads_swizzle_by_4_rows version_bit_clear
        // blames: hopper_swizzle_code n_above_256 bf16_read_as_f16 map_covers_unwritten_tail pitch_taken_as_k
        // blames: operand_unfenced cp_async_unfenced cp_async_not_awaited rows_past_a_stored
        multiply(shared.tmem.at(0, first), a, b, shape, step > 0);
    }
}

// With M = 64, each quarter has 16 rows in its first 16 lanes.
ROLE void store_rows(const Arguments &arguments)
{
    bool half_lanes = arguments.shape.m == 64 && !arguments.trial.has(m64_lanes_taken_as_contiguous);
    int row = own_lanes() / (half_lanes ? 2 : 1) + lane_id();
    for (int column = 0; column < tile_n; column += RowSegment::columns) {
        // blames: m64_lanes_taken_as_contiguous
        RowSegment sums = load_tmem(dynamic_shared<Shared>().tmem.at(own_lanes(), column));
        if (row < arguments.rows && (!half_lanes || lane_id() < 16))
            write_row(&arguments.d[row * tile_n + column], sums);
    }
}

__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    const Operand &a = arguments.a, &b = arguments.b;
    if (warp_id() == 0)
        allocate(shared_address(&shared.tmem), tile_n);
    if (a.boxes == 0)
        write_a(arguments.a_data, arguments.trial);
    if (threadIdx.x == 0) {
        shared.full.init(1);
        shared.summed.init(1);
    }
    sync_all();

    if (threadIdx.x == 0) {
        shared.full.arrive_expecting(a.boxes * a.box_bytes + b.boxes * b.box_bytes);
        load_operand(a, shared_address(shared.a));
        load_operand(b, shared_address(shared.b));
        wait_for_tmem(shared.full, 0);
        multiply_columns(arguments, 0, arguments.split);
        if (arguments.split < tile_n)
            multiply_columns(arguments, arguments.split, tile_n - arguments.split);
        commit<1>(shared.summed);
    }
    __syncwarp();
    wait_for_tmem(shared.summed, 0);
    store_rows(arguments);
    sync_all();
    if (warp_id() == 0)
        deallocate(shared.tmem, tile_n);
}

// These give right operands, of which `width` columns are valid.
using Data = Matrix<ExactBf16>;
constexpr CUtensorMapDataType bf16 = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;

inline Operand k_major(const Data &data, int width)
{
    int box_bytes = data.rows * row_bytes;
    CUtensorMap map = data.map(bf16, data.rows, row_elements, CU_TENSOR_MAP_SWIZZLE_128B, width);
    return {map,         divide_up(width, row_elements), row_elements, box_bytes, 0, Layout(), false,
            mma_k_bytes, row_bytes / mma_k_bytes,        box_bytes};
}

inline Operand k_major_unswizzled(const Data &data)
{
    uint32_t box_bytes = data.rows * 16;
    CUtensorMap map = data.map(bf16, data.rows, 8, CU_TENSOR_MAP_SWIZZLE_NONE);
    return {map,
            data.columns / 8,
            8,
            int(box_bytes),
            0,
            {unswizzled, 8 * 16, box_bytes},
            false,
            2 * int(box_bytes),
            data.columns / mma_k,
            0};
}

inline Operand n_major(const Data &data)
{
    Operand operand = k_major(data, data.columns);
    operand.layout.lbo = operand.box_bytes;
    operand.is_mn_major = true;
    operand.step_bytes = mma_k * row_bytes;
    return operand;
}

inline void mutate_descriptors(Trial trial, Operand &a, Operand &b)
{
    switch (trial.twin ? -1 : trial.mutant) {
    case sbo_halved:
        a.layout.sbo /= 2;
        break;
    case sbo_not_in_16_bytes:
        b.layout.sbo *= 16;
        break;
    case lbo_and_sbo_swapped:
        std::swap(b.layout.lbo, b.layout.sbo);
        break;
    case n_major_with_k_major_strides:
        b.layout = Layout();
        break;
    case n_major_bit_left_clear:
        b.is_mn_major = false;
        break;
    case n_major_with_k_major_step:
        b.step_bytes = mma_k_bytes;
        break;
    case stray_base_offset:
        a.layout.base_offset = 1;
        break;
    case step_not_in_16_bytes:
        a.step_bytes *= 16;
        break;
    case step_runs_past_swizzled_row:
        b.jump_bytes = row_bytes;
        break;
    case descriptor_has_64b_swizzle:
        a.layout.swizzle = swizzle_64;
        break;
    case descriptor_has_no_swizzle:
        b.layout.swizzle = unswizzled;
        break;
    case version_bit_clear:
        a.layout.version = 0;
        break;
    case hopper_swizzle_code: // which is 1 for 128B
        a.layout.swizzle = swizzle_128_by_32;
        break;
    case coordinate_off_16_bytes:
        a.first_column = 2;
        break;
    }
}

// A new start is for the first step that is wrong, and those after it follow suit.
inline void apply(const Setting &setting, Operand &operand, uint32_t tile)
{
    const std::map<std::string, Swizzle> swizzles = {
        {"none", unswizzled}, {"32B", swizzle_32}, {"64B", swizzle_64}, {"128B", swizzle_128}};
    const std::map<std::string, uint32_t *> numbers = {{"lbo", &operand.layout.lbo},
                                                       {"sbo", &operand.layout.sbo},
                                                       {"base_offset", &operand.layout.base_offset}};
    uint32_t number = strtoul(setting.value.c_str(), nullptr, 0);
    if (setting.field == "swizzle")
        operand.layout.swizzle = swizzles.at(setting.value);
    else if (setting.field == "a_major" || setting.field == "b_major")
        operand.is_mn_major = setting.value == "MN";
    else if (setting.field == "start")
        (operand.boxes > 1 && !operand.is_mn_major ? operand.jump_bytes : operand.step_bytes) = number - tile;
    else
        *numbers.at(setting.field) = number;
}

// A has `rows` rows, which may be fewer than the MMA's `m`.
struct Problem {
    int m = tile_m, rows = tile_m, k = row_elements, a_pitch = row_elements;
    bool b_is_n_major;

    explicit Problem(Trial trial)
        : b_is_n_major(trial.about(n_major_with_k_major_strides, n_major_bit_left_clear,
                                   n_major_with_k_major_step, n_split_inside_atom))
    {
        if (trial.about(m64_lanes_taken_as_contiguous))
            m = rows = 64;
        if (trial.about(rows_past_a_dropped, rows_past_a_stored, map_larger_than_matrix))
            rows = 64;
        if (trial.about(step_runs_past_swizzled_row))
            k = a_pitch = 2 * row_elements;
        if (trial.about(map_covers_unwritten_tail))
            k = 40;
        if (trial.about(pitch_taken_as_k))
            a_pitch = k + 8;
    }
};

inline Operand plan_a(Trial trial, Data &data, int k)
{
    if (trial.has(map_larger_than_matrix))
        data.rows = tile_m;
    Operand a = k_major(data, trial.has(map_covers_unwritten_tail) ? data.columns : k);
    if (trial.has(pitch_taken_as_k))
        a.map = data.map(bf16, data.rows, row_elements, CU_TENSOR_MAP_SWIZZLE_128B, k, k);
    if (trial.has(map_has_no_swizzle))
        a.map = data.map(bf16, data.rows, row_elements, CU_TENSOR_MAP_SWIZZLE_NONE);
    if (trial.about(operand_unfenced, cp_async_unfenced, cp_async_not_awaited, threads_swizzle_by_4_rows))
        a.boxes = 0;
    return a;
}

inline Arguments plan(Trial trial, const Problem &problem, Data &a, const Data &b, float *d)
{
    Arguments arguments = {};
    arguments.a = plan_a(trial, a, problem.k);
    arguments.b = problem.b_is_n_major               ? n_major(b)
                  : trial.about(lbo_and_sbo_swapped) ? k_major_unswizzled(b)
                                                     : k_major(b, problem.k);
    arguments.shape.m = problem.m;
    arguments.shape.type = trial.has(bf16_read_as_f16) ? Shape::f16 : Shape::bf16;
    arguments.steps = divide_up(problem.k, mma_k);
    arguments.rows = trial.has(rows_past_a_stored) ? problem.m : problem.rows;
    arguments.split =
        trial.about(n_split_inside_atom) ? (trial.twin ? row_elements : row_elements / 2) : tile_n;
    arguments.a_data = reinterpret_cast<const uint4 *>(a.data);
    arguments.d = d;
    arguments.trial = trial;

    mutate_descriptors(trial, arguments.a, arguments.b);
    for (const Setting &setting : settings) {
        bool is_a = setting.operand == 'A';
        apply(setting, is_a ? arguments.a : arguments.b,
              first_shared_address + (is_a ? offsetof(Shared, a) : offsetof(Shared, b)));
    }
    return arguments;
}

inline bool is_right(Trial trial)
{
    const Problem problem(trial);
    bool transposed = problem.b_is_n_major;
    Integers a(1, problem.rows, problem.k), b(2, tile_n, problem.k);
    Data a_data(a.rows, problem.a_pitch);
    Data b_data(transposed ? b.columns : b.rows, transposed ? b.rows : b.columns);
    a_data.fill(a, a.columns);
    b_data.fill([&](int row, int column) { return transposed ? b(column, row) : b(row, column); });
    Matrix<float> d(tile_m, tile_n);
    d.fill([](int, int) { return 0; });

    launch<Shared>(kernel, 1, threads, plan(trial, problem, a_data, b_data, d.data));
    return d.equals([&](int m, int n) { return m < a.rows ? dot(a, m, b, n, a.columns) : 0; });
}

} // namespace layouts
