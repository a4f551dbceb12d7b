#include "desc/tmem.h"

enum { COLUMN, LANE, FIELD_COUNT };

static const struct field fields[FIELD_COUNT] = {
    [COLUMN] = {"column", "column of 32-bit cells", 0, 16, .unit = 1},
    [LANE] = {"lane", "lane; warp w of a warpgroup reaches 32w to 32w + 31", 16, 16, .unit = 1},
};

const struct format tmem_address_format = {"tmem", sizeof(uint32_t), fields, .field_count = FIELD_COUNT};

bool tmem_address_is_legal(uint32_t address, struct text *problem)
{
    static const unsigned limits[FIELD_COUNT] = {[COLUMN] = TMEM_COLUMNS, [LANE] = TMEM_LANES};
    for (unsigned i = 0; i < FIELD_COUNT; i++) {
        unsigned value = (unsigned)field_get(&fields[i], &address);
        if (value >= limits[i]) {
            field_put_title(problem, &fields[i]);
            text_printf(problem, " is %u; it must be 0 to %u", value, limits[i] - 1);
            return false;
        }
    }
    return true;
}

const char *const tmem_shape_names[TMEM_SHAPE_COUNT + 1] = {"32x32b",  "16x64b",   "16x128b",
                                                            "16x256b", "16x32bx2", NULL};

const struct tmem_copy_info tmem_copy_shapes[COPY_SHAPE_COUNT] = {
    [COPY_128X256B] = {"128x256b", 128, 32, {0, 32, 64, 96}},
    [COPY_128X128B] = {"128x128b", 128, 16, {0, 32, 64, 96}},
    [COPY_64X128B_02_13] = {"64x128b.warpx2::02_13", 64, 16, {0, 32, 0, 32}},
    [COPY_64X128B_01_23] = {"64x128b.warpx2::01_23", 64, 16, {0, 0, 32, 32}},
    [COPY_32X128B] = {"32x128b.warpx4", 32, 16, {0, 0, 0, 0}},
    [COPY_4X256B] = {"4x256b", 4, 32, {0, 1, 2, 3}},
};

struct tmem_layout tmem_layout_of(const struct tcgen05_form *form, unsigned m)
{
    unsigned rows = m >> form->paired;
    if (rows == TMEM_LANES)
        return (struct tmem_layout){form->paired ? 'A' : 'D', rows, 1, QUARTER_LANES};
    if (form->weight_stationary)
        return (struct tmem_layout){rows == 64 ? 'E' : 'G', rows, TMEM_LANES / rows, QUARTER_LANES};
    if (form->paired && !form->sparse)
        return (struct tmem_layout){'B', rows, 2, QUARTER_LANES};
    return (struct tmem_layout){form->paired ? 'C' : 'F', rows, 1, QUARTER_LANES / 2};
}
