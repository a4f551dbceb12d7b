/* im2col copies: loads, multicasts, stores and reductions, and on sm_100a the wide modes. */
#include "verify/sweep/parts/tensor_copy.h"

enum { COLUMN_BYTES = 20 * 1024, TENSOR_BYTES = 32768, MULTICAST_CTAS = 2, UNTOUCHED = 0xa5 };

/* The first of three more arguments. */
enum { OFFSETS = COPY_ARGUMENTS };

enum action { LOAD, MULTICAST, STORE, REDUCE, LOAD_W, LOAD_W128, ACTIONS };
static const struct {
    const char *name, *mode;
} actions[ACTIONS] = {{"load", "im2col"},          {"multicast", "im2col"},
                      {"store", "im2col_no_offs"}, {"reduce", "im2col_no_offs"},
                      {"load::w", "im2col::w"},    {"load::w::128", "im2col::w::128"}};

static const struct layout {
    const char *name;
    bool steps;   /* element strides */
    bool extreme; /* corners and offsets of any size; in the wide modes, a halo */
    unsigned interleave;
} layouts[] = {
    {.name = "plain"},
    {"strided", .steps = true},
    {"extreme", .steps = true, .extreme = true},
    {"interleave-16B", .steps = true, .interleave = 1},
    {"interleave-32B", .steps = true, .interleave = 2},
};

struct form {
    enum action action;
    const struct layout *layout;
    unsigned rank;
};

static bool is_wide(const struct form *form)
{
    return form->action >= LOAD_W;
}

static bool is_store(const struct form *form)
{
    return form->action == STORE || form->action == REDUCE;
}

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0;
    for (unsigned i = 0; i < ACTIONS * ARRAY_SIZE(layouts) * 3; i++) {
        *form = (struct form){i / 3 / ARRAY_SIZE(layouts), &layouts[i / 3 % ARRAY_SIZE(layouts)], 3 + i % 3};
        if (!(is_wide(form) && form->layout->interleave) && !(is_store(form) && form->layout->extreme) &&
            before++ == index)
            return index;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

static bool has_form(enum arch arch, size_t index)
{
    struct form form = nth_form(index);
    return arch == ARCH_SM100A || !is_wide(&form);
}

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    text_printf(text, "%s.%ud %s", actions[form.action].name, form.rank, form.layout->name);
}

static struct rig_shape shape(size_t index)
{
    struct form form = nth_form(index);
    return (struct rig_shape){.ctas = form.action == MULTICAST ? MULTICAST_CTAS : 1,
                              .threads = 32,
                              .registers = 3,
                              .shared_bytes = COLUMN_BYTES + 1024,
                              .global_bytes = TENSOR_BYTES,
                              .output_registers = is_store(&form) ? 0 : 3,
                              .output_shared = !is_store(&form),
                              .output_global = is_store(&form),
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    static const char *const offset_lists[] = {[1] = "%h1", [2] = "%h1, %h2", [3] = "%h1, %h2, %h3"};
    struct form form = nth_form(index);
    const char *mode = actions[form.action].mode, *coordinates = coordinate_list(form.rank);
    const char *offsets = offset_lists[is_wide(&form) ? 2 : form.rank - 2];
    text_puts(ptx, "@!%first bra DONE;\n" COPY_BEGIN);
    if (is_store(&form)) {
        text_printf(ptx,
                    "cp.%sasync.bulk.tensor.%ud.global.shared::cta%s.%s.bulk_group [%%map, {%s}], [%%t1];\n",
                    form.action == REDUCE ? "reduce." : "", form.rank, form.action == REDUCE ? ".add" : "",
                    mode, coordinates);
        text_puts(ptx, RIG_AWAIT_GROUP);
        return;
    }
    bool multicast = form.action == MULTICAST;
    text_puts(ptx,
              COPY_CHOOSE_SENDER "cvt.u16.u32 %h1, %a9;\ncvt.u16.u32 %h2, %a10;\ncvt.u16.u32 %h3, %a11;\n");
    text_printf(ptx, "cp.async.bulk.prefetch.tensor.%ud.L2.global.%s [%%map, {%s}], {%s};\n", form.rank, mode,
                coordinates, offsets);
    text_printf(ptx,
                "@%%p2 cp.async.bulk.tensor.%ud.shared::cluster.global.%s.mbarrier::complete_tx::bytes%s "
                "[%%t1], [%%map, {%s}], [%%bar], {%s}%s;\n",
                form.rank, mode, multicast ? ".multicast::cluster" : "", coordinates, offsets,
                multicast ? ", %h0" : "");
    text_puts(ptx, COPY_AWAIT_BOX);
}

/* Returns the bytes of one pixel. */
static unsigned draw_column(struct random *random, const struct form *form, tcemu_tiled_map *map)
{
    map->rank = form->rank;
    map->interleave = form->layout->interleave;
    do
        map->data_type = random_below(random, TENSOR_TYPES);
    while (form->action == REDUCE && (map->data_type < TENSOR_U32 || map->data_type == TENSOR_S64));
    map->swizzle = is_wide(form)          ? 2 + random_below(random, 2)
                   : map->interleave == 2 ? 1
                                          : random_below(random, 4);
    map->l2_promotion = random_below(random, 4);
    enum type type = tensor_types[map->data_type].type;
    map->oob_fill = type_is_float(type) && one_in(random, 2);
    unsigned chunks = map->swizzle ? 1U << map->swizzle : 8;
    chunks = map->interleave                      ? map->interleave
             : map->swizzle && !one_in(random, 4) ? chunks
                                                  : 1 + random_below(random, chunks);
    map->box[0] = 16 * chunks / type_bytes(type);
    unsigned room = COLUMN_BYTES / MAX(16 * chunks, 16U << map->swizzle) - 32; /* less a halo */
    unsigned most = one_in(random, 4) ? 1024 : 64;
    map->box[1] = 1 + random_below(random, MIN(room, most));
    for (unsigned i = 0; i < map->rank; i++)
        map->element_strides[i] =
            form->layout->steps && one_in(random, 2) ? 1 + random_below(random, i % 2 ? 8 : 3) : 1;
    return 16 * chunks;
}

/* An interleaved tensor is W, H, D, groups of channels, N; any other has its channels first. */
static void draw_tensor(struct random *random, tcemu_tiled_map *map, unsigned pixel_bytes)
{
    unsigned alignment = map->interleave == 2 ? 32 : 16, size = type_bytes(tensor_types[map->data_type].type);
    uint64_t stride = map->interleave ? pixel_bytes : size;
    map->address = alignment * random_below(random, 8);
    for (unsigned i = 0; i < map->rank; i++) {
        unsigned room = (TENSOR_BYTES - 512) / (unsigned)stride >> (map->rank - 1 - i);
        unsigned most = i == 0 && !map->interleave ? 3 * map->box[0] / 2 : 36 / map->rank;
        map->dims[i] = 1 + random_below(random, MAX(MIN(most, room), 1));
        stride = align_up(stride * map->dims[i], alignment);
        if (i + 1 < map->rank)
            map->strides[i] = stride;
    }
}

/* The ISA wants a start within the bounding box, and that of a store within the tensor. */
static void draw_bounding_box(struct random *random, const struct form *form, struct slab *slab)
{
    tcemu_im2col_map *map = &slab->im2col;
    unsigned first = map->tensor.interleave ? 0 : 1;
    int reach = !form->layout->extreme || is_wide(form) ? 2
                : form->rank == 3                       ? 300
                : form->rank == 4                       ? 127
                                                        : 15;
    for (unsigned i = 0; i < (is_wide(form) ? 1 : form->rank - 2); i++) {
        int dim = (int)map->tensor.dims[first + i];
        int lower = random_between(random, is_store(form) ? 0 : -reach, MIN(dim - 1, reach));
        int upper = random_between(random, MAX(lower - dim + 1, -reach), is_store(form) ? 0 : reach);
        map->lower_corner[i] = lower;
        map->upper_corner[i] = upper;
        slab->arguments[first + i] = (uint32_t)random_between(random, lower, dim + upper - 1);
        slab->arguments[OFFSETS + i] =
            random_below(random, (uint32_t)(reach + MAX(-lower, 0)) + 4 * form->layout->extreme);
    }
    if (is_wide(form)) {
        slab->arguments[OFFSETS] = form->layout->extreme ? 1 + random_below(random, 7) : 0;
        slab->arguments[OFFSETS + 1] = random_below(random, 3);
    }
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct form form = nth_form(sweep_case->form);
    tcemu_tiled_map *map = &slab->im2col.tensor;
    unsigned pixel_bytes = draw_column(random, &form, map);
    draw_tensor(random, map, pixel_bytes);
    for (unsigned i = 0; i < form.rank; i++) {
        bool may_be_outside = one_in(random, 8);
        slab->arguments[i] = (uint32_t)random_between(random, may_be_outside && !is_store(&form) ? -1 : 0,
                                                      (int)map->dims[i] - !may_be_outside);
    }
    enum type type = tensor_types[map->data_type].type;
    slab->arguments[0] &= -(16 / type_bytes(type));
    draw_bounding_box(random, &form, slab);
    slab->im2col.is_wide = is_wide(&form);
    slab->im2col.wide_mode = form.action == LOAD_W128;
    uint32_t halo = is_wide(&form) ? slab->arguments[OFFSETS] : 0;
    slab->arguments[EXPECTED_BYTES] =
        pixel_bytes * (form.action == LOAD_W128 ? 128 + 4 * halo : map->box[1] + halo);
    slab->arguments[SHARED_OFFSET] = one_in(random, 2) ? 128 * random_below(random, 8) : 0;
    slab->arguments[RECEIVERS] = 1 + random_below(random, (1U << slab->shape.ctas) - 1);
    slab->arguments[SENDER] = random_below(random, slab->shape.ctas);
    memset(slab->shared, UNTOUCHED, (size_t)slab->shape.ctas * slab->shape.shared_bytes);
    fill_random(random, slab->global, TENSOR_BYTES);
    if (is_store(&form))
        fill_random(random, slab->shared, slab->shape.shared_bytes);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part im2col_part = {.name = "im2col",
                                       .revision = 1,
                                       .cases = 128,
                                       .batch_cases = 256,
                                       .has_form = has_form,
                                       .form_count = form_count,
                                       .put_form_name = put_form_name,
                                       .rig = &rig};
