/* The tensor copies that Blackwell adds: sub-byte types, swizzles with larger atoms, gathers and scatters,
 * and loads that signal the other CTA of a pair. */
#include "verify/sweep/parts/tensor_copy.h"

enum { BOX_BYTES = 8192, TENSOR_BYTES = 32768, CLUSTER_CTAS = 4, GATHERED_ROWS = 4, CHUNK = 16 };

/* Each CTA has the bytes to expect in a register, so their argument is free to name the CTA that is
 * signalled. */
enum { EXPECTED_REGISTER = 3, SIGNALLED = EXPECTED_BYTES };

static const struct action {
    const char *name;
    unsigned group; /* the cta_group, if it is written */
    bool stores, has_rows, multicasts;
    bool clears_peer_bit; /* to reach the even CTA, in place of mapa */
} actions[] = {
    {.name = "load"},
    {"store", .stores = true},
    {"gather4", .has_rows = true},
    {"scatter4", .stores = true, .has_rows = true},
    {"load.cta_group::1", .group = 1},
    {"load.cta_group::2", .group = 2},
    {"load.cta_group::2.peer-bit", .group = 2, .clears_peer_bit = true},
    {"multicast.cta_group::1", .multicasts = true, .group = 1},
    {"multicast.cta_group::2", .multicasts = true, .group = 2},
    {"gather4.multicast.cta_group::2", .has_rows = true, .multicasts = true, .group = 2},
};

static const struct packing {
    const char *name;
    unsigned data_type, bits; /* 0 for any type of whole bytes */
    bool padded;              /* 16 elements take 16 bytes of shared memory */
} packings[] = {
    {.name = "bytes"}, {"b4x16", 13, 4, false}, {"b4x16_p64", 14, 4, true}, {"b6x16", 15, 6, true}};

enum swizzle { NO_SWIZZLE, SWIZZLE_128B = 3, ATOM_32B, ATOM_32B_FLIP, ATOM_64B, SWIZZLES };
static const char *const swizzle_names[SWIZZLES] = {
    "none", "32B", "64B", "128B", "128B-atom-32B", "128B-atom-32B-flip", "128B-atom-64B"};

struct form {
    const struct action *action;
    const struct packing *packing;
    enum swizzle swizzle;
    unsigned rank;
};

static bool is_possible(const struct form *form)
{
    const struct action *action = form->action;
    bool padded = form->packing->padded, is_six_bit_store = action->stores && form->packing->bits == 6;
    bool takes_padding = form->swizzle == NO_SWIZZLE || form->swizzle == SWIZZLE_128B ||
                         form->swizzle == ATOM_32B || (form->swizzle == ATOM_64B && is_six_bit_store);
    if (padded && (!takes_padding || (action->stores && !is_six_bit_store)))
        return false;
    if (action->has_rows || action->group)
        return form->rank == 2 ||
               (!action->has_rows && !form->packing->bits && form->swizzle == SWIZZLE_128B);
    return form->packing->bits || form->swizzle >= ATOM_32B; /* the part "tma" has the rest */
}

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0;
    for (unsigned i = 0; i < ARRAY_SIZE(actions) * ARRAY_SIZE(packings) * SWIZZLES * TCEMU_MAX_RANK; i++) {
        unsigned kind = i / TCEMU_MAX_RANK / SWIZZLES;
        *form = (struct form){&actions[kind / ARRAY_SIZE(packings)], &packings[kind % ARRAY_SIZE(packings)],
                              i / TCEMU_MAX_RANK % SWIZZLES, 1 + i % TCEMU_MAX_RANK};
        if (is_possible(form) && before++ == index)
            return index;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

/* The ISA shows the flip only in loads, and the driver's manual has 64-byte atoms only in stores. */
static bool is_risky(size_t index)
{
    struct form form = nth_form(index);
    return form.swizzle == (form.action->stores ? ATOM_32B_FLIP : ATOM_64B);
}

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    text_printf(text, "%s %ud %s swizzle-%s", form.action->name, form.rank, form.packing->name,
                swizzle_names[form.swizzle]);
}

static struct rig_shape shape(size_t index)
{
    const struct action *action = nth_form(index).action;
    return (struct rig_shape){.ctas = action->group ? CLUSTER_CTAS : 1,
                              .threads = 32,
                              .registers = EXPECTED_REGISTER + 1,
                              .shared_bytes = BOX_BYTES + 1024,
                              .global_bytes = TENSOR_BYTES,
                              .output_registers = action->stores ? 0 : 3,
                              .output_shared = !action->stores,
                              .output_global = action->stores,
                              .output_bytes = 4};
}

/* What a load leaves in the padding of each chunk is undefined. */
static void put_padding_wipe(struct text *ptx, size_t index, unsigned bits)
{
    struct rig_shape rig_shape = shape(index);
    text_puts(ptx, "LOADED:\n");
    rig_put_meeting(ptx, &rig_shape);
    text_puts(ptx, "shl.b32 %t0, %thread, 4;\nWIPE:\nadd.u32 %t1, %shared, %t0;\n");
    for (unsigned byte = 2 * bits; byte < CHUNK; byte += 4)
        text_printf(ptx, "st.shared.u32 [%%t1+%u], 0;\n", byte);
    text_printf(ptx, "add.u32 %%t0, %%t0, %u;\nsetp.lt.u32 %%p0, %%t0, %u;\n@%%p0 bra WIPE;\n",
                CHUNK * rig_shape.threads, rig_shape.shared_bytes);
}

static void put_body(struct text *ptx, size_t index)
{
    struct form form = nth_form(index);
    const struct action *action = form.action;
    const char *coordinates = coordinate_list(action->has_rows ? 1 + GATHERED_ROWS : form.rank);
    bool wipes = form.packing->padded && !action->stores;
    text_printf(ptx, "@!%%first bra %s;\n", wipes ? "LOADED" : "DONE");
    text_puts(ptx, COPY_BEGIN);
    if (action->stores) {
        text_printf(ptx,
                    "cp.async.bulk.tensor.%ud.global.shared::cta.tile%s.bulk_group [%%map, {%s}], [%%t1];\n",
                    form.rank, action->has_rows ? "::scatter4" : "", coordinates);
        text_puts(ptx, RIG_AWAIT_GROUP);
        return;
    }
    text_puts(ptx, action->clears_peer_bit ? "and.b32 %t2, %bar, 0xfeffffff;\n"
                                           : "mapa.shared::cluster.u32 %t2, %bar, %a6;\n");
    text_puts(ptx, COPY_CHOOSE_SENDER);
    text_printf(
        ptx, "@%%p2 cp.async.bulk.tensor.%ud.shared::cluster.global.tile%s.mbarrier::complete_tx::bytes%s",
        form.rank, action->has_rows ? "::gather4" : "", action->multicasts ? ".multicast::cluster" : "");
    if (action->group)
        text_printf(ptx, ".cta_group::%u", action->group);
    text_printf(ptx, " [%%t1], [%%map, {%s}], [%%t2]%s;\n", coordinates, action->multicasts ? ", %h0" : "");
    text_puts(ptx, "mov.u32 %t0, %r3;\n" RIG_AWAIT_BYTES);
    if (wipes)
        put_padding_wipe(ptx, index, form.packing->bits);
}

static unsigned element_bits(const struct form *form, const tcemu_tiled_map *map)
{
    return form->packing->bits ? form->packing->bits : type_bits(tensor_types[map->data_type].type);
}

/* Of dimension 0: what its coordinates must be a multiple of. */
static unsigned inner_unit(const struct form *form, const tcemu_tiled_map *map)
{
    return form->packing->padded ? 128 : 8 * CHUNK / element_bits(form, map);
}

static void draw_map(struct random *random, const struct form *form, tcemu_tiled_map *map)
{
    map->rank = form->rank;
    map->swizzle = form->swizzle;
    map->data_type = form->packing->bits ? form->packing->data_type : random_below(random, TENSOR_TYPES);
    map->address = UINT64_C(32) * random_below(random, 8);
    unsigned chunks =
        form->swizzle ? 1U << MIN(form->swizzle, SWIZZLE_128B) : 2 + 2 * random_below(random, 4);
    map->box[0] = inner_unit(form, map) * (form->packing->padded ? 1 : chunks);
    unsigned unit = form->packing->padded ? 128 : form->packing->bits ? 2 : 1;
    map->dims[0] = (uint64_t)unit * (1 + random_below(random, 3 * map->box[0] / unit));
    map->element_strides[0] = 1;

    uint64_t stride =
        align_up(map->dims[0] * element_bits(form, map) / 8, 32) + UINT64_C(32) * random_below(random, 2);
    for (unsigned i = 1, box_room = BOX_BYTES / 128; i < map->rank; i++) {
        unsigned most = i + 1 == map->rank ? 24 : 3, room = (TENSOR_BYTES - 256) / (unsigned)stride;
        map->box[i] = form->action->has_rows ? 1 : 1 + random_below(random, MIN(most, box_room));
        map->dims[i] = 1 + random_below(random, MIN(2 * most, room));
        map->element_strides[i] = 1;
        map->strides[i - 1] = stride;
        stride *= map->dims[i];
        box_room /= map->box[i];
    }
}

/* Only a load may start before the tensor. The rows of a scatter differ, since their order is not defined. */
static void draw_coordinates(struct random *random, const struct form *form, struct slab *slab)
{
    const tcemu_tiled_map *map = &slab->map;
    for (unsigned i = 0; i < form->rank; i++) {
        int dim = (int)map->dims[i], box = (int)map->box[i];
        int coordinate = one_in(random, form->rank + 1)
                             ? random_between(random, form->action->stores ? 0 : -box, dim)
                             : random_between(random, 0, MAX(dim - box, 0));
        slab->arguments[i] = (uint32_t)coordinate & (i == 0 ? -inner_unit(form, map) : UINT32_MAX);
    }
    for (unsigned i = 1; form->action->has_rows && i < GATHERED_ROWS; i++) {
        uint32_t row;
        bool is_taken;
        do {
            row = random_below(random, (uint32_t)map->dims[1] + GATHERED_ROWS);
            is_taken = false;
            for (unsigned earlier = 0; earlier < i; earlier++)
                is_taken |= slab->arguments[1 + earlier] == row;
        } while (is_taken && form->action->stores);
        slab->arguments[1 + i] = row;
    }
}

/* With cta_group::2, each copy's bytes go to the CTA of its pair that is odd or even as the named one is.
 * Padding does not count. */
static void draw_signals(struct random *random, const struct form *form, struct slab *slab)
{
    uint32_t *arguments = slab->arguments, ctas = slab->shape.ctas;
    uint32_t bytes =
        slab->map.box[0] * element_bits(form, &slab->map) / 8 * (form->action->has_rows ? GATHERED_ROWS : 1);
    for (unsigned i = 1; i < form->rank; i++)
        bytes *= slab->map.box[i];
    bool paired = form->action->group == 2;
    arguments[SENDER] = random_below(random, ctas);
    unsigned parity = form->action->clears_peer_bit ? 0 : random_below(random, 2);
    arguments[SIGNALLED] = paired ? arguments[SENDER] / 2 * 2 + parity : arguments[SENDER];
    arguments[RECEIVERS] =
        form->action->multicasts ? 1 + random_below(random, (1U << ctas) - 1) : 1U << arguments[SENDER];
    FOR_EACH_BIT (rank, arguments[RECEIVERS])
        slab_register(
            slab, EXPECTED_REGISTER)[(size_t)(paired ? rank / 2 * 2 + parity : rank) * slab->shape.threads] +=
            bytes;
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct form form = nth_form(sweep_case->form);
    draw_map(random, &form, &slab->map);
    draw_coordinates(random, &form, slab);
    draw_signals(random, &form, slab);
    slab->arguments[SHARED_OFFSET] = one_in(random, 2) ? 128 * random_below(random, 8) : 0;
    slab_fill_memories(slab, random);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part tma100_part = {.name = "tma100",
                                       .revision = 1,
                                       .cases = 16,
                                       .batch_cases = 256,
                                       .has_form = sweep_on_sm100a,
                                       .is_risky = is_risky,
                                       .form_count = form_count,
                                       .put_form_name = put_form_name,
                                       .rig = &rig};
