#include "verify/sweep/rig.h"

#include <inttypes.h>
#include <stdio.h>

#include "verify/sweep/rig_kernel.h"

enum {
    /* With this much shared memory a CTA has its multiprocessor, and so the tensor memory, to itself. */
    LONE_SHARED_BYTES = 120 * 1024,
    /* TMA may touch 128 KiB from the start of a large tensor, whatever the box. */
    SLACK_BYTES = 256 * 1024,
};

enum { OUTPUT_REGISTERS, OUTPUT_SHARED, OUTPUT_GLOBAL, OUTPUT_TMEM, OUTPUT_SPANS };

static void find_outputs(const struct rig_shape *shape, struct span spans[OUTPUT_SPANS])
{
    struct slab_layout layout = slab_layout_of(shape);
    spans[OUTPUT_REGISTERS] =
        (struct span){layout.registers.offset, shape->output_registers * register_pitch(shape)};
    spans[OUTPUT_SHARED] = shape->output_shared ? layout.shared : (struct span){0};
    spans[OUTPUT_GLOBAL] = shape->output_global ? layout.global : (struct span){0};
    spans[OUTPUT_TMEM] = layout.tmem;
}

static struct device_module *load_kernels(const struct rig *rig, struct device *device,
                                          const struct sweep_case *cases, size_t count)
{
    struct text ptx = {0};
    put_ptx_header(&ptx, device->arch);
    text_puts(&ptx, ".extern .shared .align 1024 .b8 memory[];\n");
    for (size_t i = 0; i < count; i++)
        if (i == 0 || cases[i].form != cases[i - 1].form)
            rig_put_kernel(&ptx, rig, cases[i].form);
    if (ptx.failed)
        device->status = report_out_of_memory(device->findings);
    struct device_module *module = device_load_ptx(device, "sweep.ptx", text_string(&ptx));
    text_free(&ptx);
    return module;
}

/* `bytes` are zeros, as many as the form's layout has. */
static void prepare_slab(struct slab *slab, const struct rig *rig, const struct sweep_case *sweep_case,
                         uint8_t *bytes)
{
    *slab = (struct slab){.shape = rig->shape(sweep_case->form)};
    struct slab_layout layout = slab_layout_of(&slab->shape);
    slab->registers = (void *)(bytes + layout.registers.offset);
    slab->shared = bytes + layout.shared.offset;
    slab->global = bytes + layout.global.offset;
    slab->tmem = (void *)(bytes + layout.tmem.offset);
    rig->prepare(slab, sweep_case, &(struct random){sweep_case->seed});
}

static uint8_t *slab_start(const struct slab *slab)
{
    return slab->global - slab_layout_of(&slab->shape).global.offset;
}

bool slab_create(struct slab *slab, const struct rig *rig, const struct sweep_case *sweep_case)
{
    struct rig_shape shape = rig->shape(sweep_case->form);
    uint8_t *bytes = calloc(slab_layout_of(&shape).size, 1);
    if (bytes)
        prepare_slab(slab, rig, sweep_case, bytes);
    return bytes != NULL;
}

void slab_fill_memories(struct slab *slab, struct random *random)
{
    struct slab_layout layout = slab_layout_of(&slab->shape);
    fill_random(random, slab->shared, layout.shared.size);
    fill_random(random, slab->global, layout.global.size);
    fill_random(random, (uint8_t *)slab->tmem, layout.tmem.size);
}

void slab_free(struct slab *slab)
{
    free(slab_start(slab));
}

/* Each device encodes the map with its own encoder, for the slab's address there. */
static void write_header(const struct slab *slab, struct device *device, uint64_t address)
{
    struct header header = {.shared_offset = slab->shared_offset};
    memcpy(header.arguments, slab->arguments, sizeof header.arguments);
    tcemu_tiled_map map = slab->map;
    map.address += address + slab_layout_of(&slab->shape).global.offset;
    if (map.rank > 0)
        device_encode_tiled_map(device, &map, header.map);
    tcemu_im2col_map im2col = slab->im2col;
    im2col.tensor.address += address + slab_layout_of(&slab->shape).global.offset;
    if (im2col.tensor.rank > 0)
        device_encode_im2col_map(device, &im2col, header.map);
    for (size_t i = 0; i < sizeof header.map; i++)
        header.map[i] ^= slab->map_flips[i];
    memcpy(slab_start(slab), &header, sizeof header);
}

static void launch_form(struct device *device, struct device_module *module, size_t form,
                        const struct rig_shape *shape, size_t count, uint64_t slabs)
{
    char kernel[32];
    snprintf(kernel, sizeof kernel, "form%zu", form);
    tcemu_launch_config config = {
        .grid = {(unsigned)count * shape->ctas, 1, 1},
        .block = {shape->threads, 1, 1},
        .cluster = shape->ctas > 1 ? (tcemu_dim){shape->ctas, 1, 1} : (tcemu_dim){0},
        .dynamic_shared_bytes = MAX(BARRIER_ROOM + shape->shared_room + shape->shared_bytes,
                                    shape->cta_group ? LONE_SHARED_BYTES : 0)};
    device_launch(device, module, kernel, &config, (void *[]){&slabs});
}

static size_t slab_size(const struct rig *rig, size_t form)
{
    struct rig_shape shape = rig->shape(form);
    return slab_layout_of(&shape).size;
}

/* Each run of cases with one form is one launch. */
static void launch_all(const struct rig *rig, struct device *device, const struct sweep_case *cases,
                       size_t count, uint64_t address)
{
    struct device_module *module = load_kernels(rig, device, cases, count);
    for (size_t first = 0, end = 1; end <= count; end++) {
        size_t form = cases[first].form;
        if (end < count && cases[end].form == form)
            continue;
        struct rig_shape shape = rig->shape(form);
        launch_form(device, module, form, &shape, end - first, address);
        address += (end - first) * slab_layout_of(&shape).size;
        first = end;
    }
}

static void collect_outputs(const struct rig *rig, struct sweep_case *sweep_case, const uint8_t *slab)
{
    struct rig_shape shape = rig->shape(sweep_case->form);
    struct span outputs[OUTPUT_SPANS];
    find_outputs(&shape, outputs);
    for (const struct span *span = outputs; span < outputs + OUTPUT_SPANS; span++)
        text_append(&sweep_case->outputs, (const char *)slab + span->offset, span->size);
    sweep_case->output_bytes = shape.output_bytes;
}

/* The slabs lie one after another and travel together: on a shared GPU, each call waits for its turn. */
tcemu_status rig_run(const struct rig *rig, struct device *device, struct sweep_case *cases, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += slab_size(rig, cases[i].form);
    uint8_t *bytes = calloc(MAX(size, 1), 1);
    if (!bytes)
        return report_out_of_memory(device->findings);
    uint64_t address = device_alloc(device, size + SLACK_BYTES);
    for (size_t i = 0, at = 0; i < count; at += slab_size(rig, cases[i++].form)) {
        struct slab slab;
        prepare_slab(&slab, rig, &cases[i], bytes + at);
        write_header(&slab, device, address + at);
    }
    device_write(device, address, bytes, size);
    launch_all(rig, device, cases, count, address);
    if (device_read(device, bytes, address, size) == TCEMU_OK)
        for (size_t i = 0, at = 0; i < count; at += slab_size(rig, cases[i++].form))
            collect_outputs(rig, &cases[i], bytes + at);
    free(bytes);
    return device->status;
}

static void describe_thread(struct text *text, const struct slab *slab, size_t byte)
{
    size_t pitch = register_pitch(&slab->shape), thread = byte % pitch / sizeof(uint32_t);
    text_printf(text, "the output is %%r%zu of thread %zu, whose registers were", byte / pitch, thread);
    for (unsigned i = 0; i < slab->shape.registers; i++)
        text_printf(text, " %08" PRIx32, slab_register(slab, i)[thread]);
    text_puts(text, "\n");
}

void slab_describe_output(struct text *text, const struct slab *slab, size_t output)
{
    const struct rig_shape *shape = &slab->shape;
    struct span spans[OUTPUT_SPANS];
    find_outputs(shape, spans);
    size_t byte = output * shape->output_bytes, span = 0;
    while (span < OUTPUT_SPANS && byte >= spans[span].size)
        byte -= spans[span++].size;
    if (span == OUTPUT_REGISTERS)
        describe_thread(text, slab, byte);
    else if (span == OUTPUT_SHARED)
        text_printf(text, "the output is at %%shared + %zu in CTA %zu", byte % shape->shared_bytes,
                    byte / shape->shared_bytes);
    else if (span == OUTPUT_GLOBAL)
        text_printf(text, "the output is at %%global + %zu", byte);
    else if (span == OUTPUT_TMEM)
        text_printf(text, "the output is column %zu of lane %zu in CTA %zu", byte / 4 % shape->tmem_columns,
                    byte / 4 / shape->tmem_columns % RIG_LANES, byte / 4 / shape->tmem_columns / RIG_LANES);
    if (span != OUTPUT_REGISTERS && span != OUTPUT_SPANS)
        text_printf(text, ", which held 0x%0*" PRIx64 "\n", 2 * (int)shape->output_bytes,
                    load_bytes(slab_start(slab) + spans[span].offset + byte, shape->output_bytes));
}

void put_tiled_map(struct text *text, const tcemu_tiled_map *map)
{
    text_printf(text,
                "tensor map: type=%u rank=%u address=0x%" PRIx64 " interleave=%u swizzle=%u l2=%u fill=%u",
                map->data_type, map->rank, map->address, map->interleave, map->swizzle, map->l2_promotion,
                map->oob_fill);
    for (unsigned i = 0; i < MIN(map->rank, TCEMU_MAX_RANK); i++) {
        text_printf(text, " [dim=%" PRIu64 " box=%u step=%u", map->dims[i], map->box[i],
                    map->element_strides[i]);
        if (i > 0)
            text_printf(text, " stride=%" PRIu64, map->strides[i - 1]);
        text_puts(text, "]");
    }
    text_puts(text, "\n");
}

void put_im2col_map(struct text *text, const tcemu_im2col_map *map)
{
    put_tiled_map(text, &map->tensor);
    text_puts(text, "im2col, with a box of channels by pixels:");
    for (unsigned i = 0; i < ARRAY_SIZE(map->lower_corner); i++)
        text_printf(text, " [lower=%" PRId32 " upper=%" PRId32 "]", map->lower_corner[i],
                    map->upper_corner[i]);
    text_printf(text, map->is_wide ? " wide mode %u\n" : "\n", map->wide_mode);
}

void rig_describe(const struct rig *rig, struct text *text, const struct sweep_case *sweep_case,
                  size_t output)
{
    struct slab slab;
    if (!slab_create(&slab, rig, sweep_case))
        return;
    slab_describe_output(text, &slab, output);
    unsigned used = RIG_ARGUMENTS;
    while (used > 0 && slab.arguments[used - 1] == 0)
        used--;
    for (unsigned i = 0; i < used; i++)
        text_printf(text, "%%a%u=%" PRId32 "%c", i, (int32_t)slab.arguments[i], i + 1 < used ? ' ' : '\n');
    if (slab.map.rank > 0)
        put_tiled_map(text, &slab.map);
    if (slab.im2col.tensor.rank > 0)
        put_im2col_map(text, &slab.im2col);
    slab_free(&slab);
}
