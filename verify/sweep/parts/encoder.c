/* The cuTensorMapEncode calls: the 128 bytes that they write, and what they refuse. No kernel runs. */
#include "verify/sweep/parts/tensor_types.h"
#include "verify/sweep/rig.h"

enum { ALLOCATED_BYTES = 1 << 20 };

/* What is changed in a valid map. The new value may or may not be legal. */
enum change {
    NOTHING,
    SIZE,
    ALLOCATED,
    DATA_TYPE,
    RANK,
    ADDRESS,
    DIM,
    STRIDE,
    BOX,
    INNER_BOX,
    WHOLE_BOX,
    STEP,
    INTERLEAVE,
    SWIZZLE,
    PROMOTION,
    FILL,
    CHANGES
};

static const char *const change_names[CHANGES] = {
    "valid",          "near 128 KiB", "allocated",     "any type",      "any rank",  "any address",
    "any dimension",  "any stride",   "any box",       "any inner box", "large box", "any element stride",
    "any interleave", "any swizzle",  "any promotion", "any fill"};
static const char *const interleave_names[] = {"", ", interleave-16B", ", interleave-32B"};

static const char *const call_names[] = {"", "im2col: ", "wide: "};

enum call { TILED, IM2COL, WIDE };
enum { FORMS_OF_A_CALL = CHANGES * ARRAY_SIZE(interleave_names) };

static size_t form_count(void)
{
    return FORMS_OF_A_CALL * ARRAY_SIZE(call_names);
}

static void put_form_name(struct text *text, size_t form)
{
    text_printf(text, "%s%s%s", call_names[form / FORMS_OF_A_CALL], change_names[form % CHANGES],
                interleave_names[form % FORMS_OF_A_CALL / CHANGES]);
}

/* Every number of digits is as likely. */
static uint64_t draw_magnitude(struct random *random, unsigned bits)
{
    uint64_t value = random_next(random);
    return value & low_mask(1 + random_below(random, bits));
}

static tcemu_tiled_map draw_valid_map(struct random *random, unsigned interleave, int least_rank)
{
    tcemu_tiled_map map = {.interleave = interleave};
    unsigned alignment = interleave == 2 ? 32 : 16;
    map.data_type = random_below(random, TENSOR_TYPES);
    map.rank = (unsigned)random_between(random, least_rank, TCEMU_MAX_RANK);
    map.address = alignment * (1 + draw_magnitude(random, 42));
    map.swizzle = interleave == 2 ? 1 : random_below(random, 4);
    map.l2_promotion = random_below(random, 4);
    enum type type = tensor_types[map.data_type].type;
    map.oob_fill = type_is_float(type) && one_in(random, 2);
    for (unsigned i = 0; i < TCEMU_MAX_RANK; i++) {
        map.dims[i] = 1 + draw_magnitude(random, one_in(random, 4) ? 32 : 6);
        map.box[i] = 1 + (uint32_t)draw_magnitude(random, i == 1 ? 6 : 2);
        map.element_strides[i] = one_in(random, 3) ? 1 + random_below(random, 8) : 1;
        if (i > 0)
            map.strides[i - 1] = alignment * draw_magnitude(random, 35);
    }
    map.box[0] = 16 * (1 + random_below(random, map.swizzle ? 1U << map.swizzle : 8)) / type_bytes(type);
    return map;
}

/* Near zero, near a limit, or anywhere up to twice that. */
static uint64_t draw_around(struct random *random, unsigned limit_bits, unsigned unit)
{
    uint64_t near = unit * (uint64_t)random_below(random, 5), limit = UINT64_C(1) << limit_bits;
    const uint64_t values[] = {near, limit + near - 2 * unit, draw_magnitude(random, limit_bits + 1)};
    return values[random_below(random, ARRAY_SIZE(values))];
}

/* Some drivers are reported to pick another addressing mode from this size on. */
static void resize(struct random *random, tcemu_tiled_map *map)
{
    uint64_t left = 128 * 1024 / type_bytes(tensor_types[map->data_type].type);
    for (unsigned i = 0; i < map->rank; i++) {
        map->dims[i] = i + 1 < map->rank ? 1U << random_below(random, 4) : left - 1 + random_below(random, 3);
        left /= map->dims[i];
    }
}

static void change_map(struct random *random, enum change change, tcemu_tiled_map *map)
{
    unsigned i = random_below(random, map->rank);
    unsigned *const choices[CHANGES] = {
        [DATA_TYPE] = &map->data_type,   [RANK] = &map->rank,       [STEP] = &map->element_strides[i],
        [INTERLEAVE] = &map->interleave, [SWIZZLE] = &map->swizzle, [PROMOTION] = &map->l2_promotion,
        [FILL] = &map->oob_fill,         [INNER_BOX] = &map->box[0]};
    static const unsigned limits[CHANGES] = {
        [DATA_TYPE] = 18, [RANK] = 6,      [STEP] = 11, [INTERLEAVE] = 4,
        [SWIZZLE] = 8,    [PROMOTION] = 6, [FILL] = 3,  [INNER_BOX] = 70};
    if (choices[change])
        *choices[change] = random_below(random, limits[change]);
    else if (change == SIZE || (change == ALLOCATED && one_in(random, 2)))
        resize(random, map);
    else if (change == ADDRESS)
        map->address = draw_around(random, (unsigned)random_between(random, 47, 62), 8) & ~UINT64_C(7);
    else if (change == DIM)
        map->dims[i] = draw_around(random, 32, 1);
    else if (change == STRIDE)
        map->strides[MIN(i, TCEMU_MAX_RANK - 2)] = draw_around(random, 40, 8);
    else if (change == BOX)
        map->box[i] = (uint32_t)draw_around(random, 8, 1);
    for (i = 1; change == WHOLE_BOX && i < map->rank; i++)
        map->box[i] = 1 + random_below(random, map->rank > 3 ? 48 : 256);
}

/* To im2col, any box is any corners, and a large box is a long column. */
static void add_column(struct random *random, enum change change, tcemu_im2col_map *map)
{
    tcemu_tiled_map *tensor = &map->tensor;
    unsigned bits = tensor->rank == 5 && !one_in(random, 4)   ? 4
                    : tensor->rank == 4 && !one_in(random, 4) ? 7
                                                              : 15;
    for (unsigned i = 0; i < ARRAY_SIZE(map->lower_corner); i++) {
        map->lower_corner[i] = -(int32_t)draw_magnitude(random, 3);
        map->upper_corner[i] = random_between(random, map->lower_corner[i], 7);
    }
    int32_t *corner = one_in(random, 2) ? map->lower_corner : map->upper_corner,
            sign = one_in(random, 2) ? 1 : -1;
    corner += random_below(random, ARRAY_SIZE(map->lower_corner));
    if (change == BOX)
        *corner = sign * (int32_t)draw_around(random, bits, 1);
    if (change == WHOLE_BOX) {
        tensor->box[0] <<= random_below(random, 4);
        tensor->box[1] = (uint32_t)draw_around(random, 10, 1);
    }
    map->wide_mode = random_below(random, change == FILL ? 3 : 2);
}

static tcemu_im2col_map draw_map(const struct sweep_case *sweep_case)
{
    struct random random = {sweep_case->seed};
    enum call call = sweep_case->form / FORMS_OF_A_CALL;
    unsigned interleave = sweep_case->form % FORMS_OF_A_CALL / CHANGES;
    tcemu_im2col_map map = {draw_valid_map(&random, interleave, call == TILED && !interleave ? 1 : 3),
                            .is_wide = call == WIDE};
    change_map(&random, sweep_case->form % CHANGES, &map.tensor);
    if (call != TILED)
        add_column(&random, sweep_case->form % CHANGES, &map);
    return map;
}

/* The outputs are a word that is 1 if the map was accepted, and then its 32 words. */
static tcemu_status encode(struct device *device, struct sweep_case *sweep_case, uint64_t memory)
{
    tcemu_im2col_map map = draw_map(sweep_case);
    bool allocated = sweep_case->form % CHANGES == ALLOCATED;
    if (allocated)
        map.tensor.address = memory + map.tensor.address % ALLOCATED_BYTES;
    uint8_t bytes[TCEMU_TENSOR_MAP_BYTES] = {0};
    tcemu_status status = sweep_case->form < FORMS_OF_A_CALL
                              ? device_encode_tiled_map(device, &map.tensor, bytes)
                              : device_encode_im2col_map(device, &map, bytes);
    if (status != TCEMU_OK && status != TCEMU_BAD_INPUT)
        return status;
    device->status = TCEMU_OK;
    if (allocated)
        store_bytes(bytes, load_bytes(bytes, 8) - memory, 8);
    uint32_t accepted = status == TCEMU_OK;
    text_append(&sweep_case->outputs, (char *)&accepted, sizeof accepted);
    text_append(&sweep_case->outputs, (char *)bytes, accepted ? sizeof bytes : 0);
    sweep_case->output_bytes = sizeof accepted;
    return TCEMU_OK;
}

static tcemu_status run(struct device *device, struct sweep_case *cases, size_t count)
{
    uint64_t memory = device_alloc(device, ALLOCATED_BYTES);
    tcemu_status status = device->status;
    for (size_t i = 0; i < count && status == TCEMU_OK; i++)
        status = encode(device, &cases[i], memory);
    return status;
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    tcemu_im2col_map map = draw_map(sweep_case);
    if (output == 0)
        text_puts(text, "the output is 1 if the map is accepted\n");
    else
        text_printf(text, "the output is the word at byte %zu of the map\n", 4 * (output - 1));
    if (sweep_case->form < FORMS_OF_A_CALL)
        put_tiled_map(text, &map.tensor);
    else
        put_im2col_map(text, &map);
}

const struct sweep_part encoder_part = {.name = "encoder",
                                        .revision = 1,
                                        .cases = 256,
                                        .batch_cases = 4096,
                                        .form_count = form_count,
                                        .put_form_name = put_form_name,
                                        .run = run,
                                        .describe = describe};
