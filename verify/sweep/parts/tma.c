/* Tensor copies: loads, multicasts, stores and reductions through random tensor maps. */
#include "num/reduce.h"
#include "verify/sweep/parts/tensor_copy.h"

enum { BOX_BYTES = 8192, TENSOR_BYTES = 32768, MULTICAST_CTAS = 4, UNTOUCHED = 0xa5 };

enum action { LOAD, MULTICAST, STORE, ACTIONS };
static const char *const action_names[ACTIONS] = {"load", "multicast", "store"};
static const char *const swizzle_names[] = {"none", "32B", "64B", "128B"};

static const struct layout {
    const char *name;
    bool narrow;            /* rows are shorter than the swizzle */
    bool steps, inner_step; /* element strides */
    bool odd;               /* huge dimensions, and noise in the bytes that TMA should ignore */
    unsigned interleave;
} layouts[] = {
    {.name = "plain"},
    {"narrow", .narrow = true},
    {"strided", .steps = true},
    {"inner-strided", .steps = true, .inner_step = true},
    {"odd", .steps = true, .odd = true},
    {"interleave-16B", .interleave = 1},
    {"interleave-32B", .interleave = 2},
    {"interleave-16B-strided", .steps = true, .inner_step = true, .interleave = 1},
};

#define BIT(type) (1U << TENSOR_##type)
#define WORDS (BIT(U32) | BIT(S32) | BIT(U64))
#define HALVES (BIT(F16) | BIT(BF16))

/* The types that each reduction takes. The part "fault" tries the others. */
static const unsigned reducible[REDUCE_COUNT] = {
    [REDUCE_ADD] = WORDS | HALVES | BIT(F32) | BIT(F32_FTZ) | BIT(F64) | BIT(TF32) | BIT(TF32_FTZ),
    [REDUCE_MIN] = WORDS | BIT(S64) | HALVES,
    [REDUCE_MAX] = WORDS | BIT(S64) | HALVES,
    [REDUCE_INC] = BIT(U32),
    [REDUCE_DEC] = BIT(U32),
    [REDUCE_AND] = WORDS,
    [REDUCE_OR] = WORDS,
    [REDUCE_XOR] = WORDS,
};

/* A copy has a swizzle and draws its type; a reduction has a type and draws its swizzle. */
struct form {
    enum action action;
    unsigned rank;
    const struct layout *layout;
    unsigned swizzle;
    enum reduction reduction;
    enum tensor_type type;
};

static bool is_possible(const struct form *form)
{
    const struct layout *layout = form->layout;
    return (!layout->narrow || form->swizzle != 0) && (!layout->interleave || form->rank >= 3) &&
           (layout->interleave != 2 || form->swizzle == 1);
}

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0, copies = ACTIONS * ARRAY_SIZE(layouts) * 4 * TCEMU_MAX_RANK;
    for (unsigned i = 0; i < copies; i++) {
        unsigned kind = i / TCEMU_MAX_RANK / 4;
        *form = (struct form){.action = kind / ARRAY_SIZE(layouts),
                              .rank = 1 + i % TCEMU_MAX_RANK,
                              .layout = &layouts[kind % ARRAY_SIZE(layouts)],
                              .swizzle = i / TCEMU_MAX_RANK % 4};
        if (is_possible(form) && before++ == index)
            return index;
    }
    for (unsigned i = 0; i < REDUCE_COUNT * TENSOR_TYPES * TCEMU_MAX_RANK; i++) {
        unsigned kind = i / TCEMU_MAX_RANK;
        *form = (struct form){STORE, 1 + i % TCEMU_MAX_RANK, layouts,
                              0,     kind / TENSOR_TYPES,    kind % TENSOR_TYPES};
        if (reducible[form->reduction] >> form->type & 1 && before++ == index)
            return index;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

/* Which of a map's bytes TMA ignores is known only for Hopper. Noise in others could fault. */
static bool has_form(enum arch arch, size_t index)
{
    return arch == ARCH_SM90A || !nth_form(index).layout->odd;
}

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    if (form.reduction)
        text_printf(text, "reduce.%ud.%s %s", form.rank, reduction_names[form.reduction],
                    tensor_types[form.type].name);
    else
        text_printf(text, "%s.%ud %s swizzle-%s", action_names[form.action], form.rank, form.layout->name,
                    swizzle_names[form.swizzle]);
}

static struct rig_shape shape(size_t index)
{
    enum action action = nth_form(index).action;
    return (struct rig_shape){.ctas = action == MULTICAST ? MULTICAST_CTAS : 1,
                              .threads = 32,
                              .registers = 3,
                              .shared_bytes = BOX_BYTES + 1024,
                              .global_bytes = TENSOR_BYTES,
                              .output_registers = action == STORE ? 0 : 3,
                              .output_shared = action != STORE,
                              .output_global = action == STORE,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    struct form form = nth_form(index);
    const char *coordinates = coordinate_list(form.rank);
    text_puts(ptx, "@!%first bra DONE;\n" COPY_BEGIN);
    if (form.action == STORE) {
        text_printf(
            ptx, "cp.%sasync.bulk.tensor.%ud.global.shared::cta%s%s.tile.bulk_group [%%map, {%s}], [%%t1];\n",
            form.reduction ? "reduce." : "", form.rank, form.reduction ? "." : "",
            form.reduction ? reduction_names[form.reduction] : "", coordinates);
        text_puts(ptx, RIG_AWAIT_GROUP);
        return;
    }
    bool multicast = form.action == MULTICAST;
    text_puts(ptx, COPY_CHOOSE_SENDER);
    text_printf(ptx,
                "@%%p2 cp.async.bulk.tensor.%ud.shared::cluster.global.tile.mbarrier::complete_tx::bytes%s "
                "[%%t1], [%%map, {%s}], [%%bar]%s;\n",
                form.rank, multicast ? ".multicast::cluster" : "", coordinates, multicast ? ", %h0" : "");
    text_puts(ptx, COPY_AWAIT_BOX);
}

/* What one index of dimension 0 stands for: an element, or an interleaved slice. */
static unsigned unit_bytes(const tcemu_tiled_map *map)
{
    return map->interleave ? 16 * map->interleave : type_bytes(tensor_types[map->data_type].type);
}

/* Dimensions share what room there is, so most are kept short unless they are the last. */
static unsigned draw_length(struct random *random, unsigned room, bool last)
{
    unsigned most = last || one_in(random, 6) ? 256 : 4;
    return 1 + random_below(random, MIN(room, most));
}

static void draw_box(struct random *random, const struct layout *layout, tcemu_tiled_map *map)
{
    unsigned size = type_bytes(tensor_types[map->data_type].type), chunks = 1U << map->swizzle;
    if (layout->narrow)
        chunks = 1 + random_below(random, chunks - 1);
    else if (map->swizzle == 0)
        chunks = 1 + random_below(random, map->interleave ? 4 : one_in(random, 4) ? 16 * size : 8);
    map->box[0] = 16 * chunks / size;
    map->element_strides[0] = layout->inner_step ? 1 + random_below(random, 8) : 1;
    unsigned room = BOX_BYTES / MAX(map->box[0] * unit_bytes(map), 16U << map->swizzle);
    for (unsigned i = 1; i < map->rank; i++) {
        unsigned step = layout->steps && !one_in(random, 3) ? 1 + random_below(random, 8) : 1;
        unsigned count = draw_length(random, MIN(room, 256 / step), i + 1 == map->rank);
        map->element_strides[i] = step;
        map->box[i] = count * step - random_below(random, step);
        room /= count;
    }
}

static void draw_tensor(struct random *random, tcemu_tiled_map *map)
{
    enum { MOST_START = 256, MOST_PADDING = 32 };
    unsigned alignment = map->interleave == 2 ? 32 : 16;
    uint64_t stride = unit_bytes(map);
    map->address = alignment * random_below(random, MOST_START / alignment);
    for (unsigned i = 0; i < map->rank; i++) {
        unsigned room = MAX((TENSOR_BYTES - MOST_START - 256) / (unsigned)stride, 1), box = map->box[i];
        unsigned wanted =
            one_in(random, 4) ? 1 + random_below(random, box) : box + random_below(random, box + 2);
        map->dims[i] = MIN(wanted, room);
        stride = align_up(stride * map->dims[i], alignment);
        stride += alignment * random_below(random, MOST_PADDING / alignment + 1);
        if (i + 1 < map->rank)
            map->strides[i] = stride;
    }
}

/* Anything else faults: see the part "fault". */
static int32_t draw_coordinate(struct random *random, const tcemu_tiled_map *map, unsigned i,
                               enum action action)
{
    int dim = (int)map->dims[i], box = (int)map->box[i];
    int coordinate = one_in(random, map->rank + 1) ? random_between(random, action == STORE ? 0 : -box, dim)
                                                   : random_between(random, 0, MAX(dim - box, 0));
    int chunk = 16 / (int)type_bytes(tensor_types[map->data_type].type);
    return i == 0 ? coordinate & -chunk : coordinate;
}

static void make_odd(struct random *random, struct slab *slab, enum action action)
{
    enum { LARGE_BYTE = 10, LARGE_BIT = 1 << 5, NOTES_START = 64 };
    tcemu_tiled_map *map = &slab->map;
    fill_random(random, slab->map_flips + NOTES_START, sizeof slab->map_flips - NOTES_START);
    if (one_in(random, 2))
        slab->map_flips[LARGE_BYTE] = LARGE_BIT;
    unsigned i = random_below(random, map->rank);
    if (action == STORE || i == 0)
        return;
    /* With no stride, a dimension can be as long as it likes. */
    map->strides[i - 1] = 0;
    map->dims[i] = (UINT64_C(1) << 31) - random_below(random, 300);
    slab->arguments[i] = INT32_MAX - 256 - random_below(random, 50);
}

static uint32_t box_bytes(const tcemu_tiled_map *map)
{
    uint32_t bytes = unit_bytes(map);
    for (unsigned i = 0; i < map->rank; i++) {
        bool channels = map->interleave && i + 2 == map->rank;
        unsigned step = i > 0 || map->interleave ? map->element_strides[i] : 1;
        bytes *= channels ? 1 : (uint32_t)divide_up(map->box[i], step);
    }
    return bytes;
}

/* Half the copies move halfwords that count up, which show where each came from. */
static void fill_source(struct random *random, uint8_t *to, size_t size, enum type type, bool counting)
{
    enum { PERIOD = 8 * 1021 };
    for (size_t at = 0; counting && at < size; at += 2)
        store_bytes(to + at, at / 2 + 1, 2);
    if (!counting) {
        fill_edgy(random, to, PERIOD, type);
        repeat_bytes(to, size, PERIOD);
    }
}

static void fill_memory(struct random *random, struct slab *slab, const struct form *form, bool counting)
{
    enum type type = tensor_types[slab->map.data_type].type;
    memset(slab->shared, UNTOUCHED, (size_t)slab->shape.ctas * slab->shape.shared_bytes);
    memset(slab->global, UNTOUCHED, TENSOR_BYTES);
    if (form->action == STORE)
        fill_source(random, slab->shared, slab->shape.shared_bytes, type, counting);
    if (form->action != STORE || form->reduction)
        fill_source(random, slab->global, TENSOR_BYTES, type, counting);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct form form = nth_form(sweep_case->form);
    tcemu_tiled_map *map = &slab->map;
    map->rank = form.rank;
    map->data_type = form.reduction ? form.type : random_below(random, TENSOR_TYPES);
    map->swizzle = form.reduction ? random_below(random, 4) : form.swizzle;
    map->interleave = form.layout->interleave;
    map->l2_promotion = random_below(random, 4);
    map->oob_fill = type_is_float(tensor_types[map->data_type].type) && one_in(random, 2);
    draw_box(random, form.layout, map);
    draw_tensor(random, map);
    for (unsigned i = 0; i < form.rank; i++)
        slab->arguments[i] = (uint32_t)draw_coordinate(random, map, i, form.action);
    if (form.layout->odd)
        make_odd(random, slab, form.action);
    slab->arguments[SHARED_OFFSET] = one_in(random, 2) ? 128 * random_below(random, 8) : 0;
    slab->arguments[EXPECTED_BYTES] = box_bytes(map);
    slab->arguments[RECEIVERS] = 1 + random_below(random, (1U << slab->shape.ctas) - 1);
    slab->arguments[SENDER] = random_below(random, slab->shape.ctas);
    fill_memory(random, slab, &form, !form.reduction && sweep_case->number % 2 == 0);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part tma_part = {.name = "tma",
                                    .revision = 1,
                                    .cases = 32,
                                    .batch_cases = 256,
                                    .has_form = has_form,
                                    .form_count = form_count,
                                    .put_form_name = put_form_name,
                                    .rig = &rig};
