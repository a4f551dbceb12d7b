/* The targets that have PTX in them: as text, in a fat binary or cubin, and in a capture. */
#include <zstd.h>

#include "cuda/fatbin.h"
#include "tests/fuzz/target.h"
#include "verify/capture/rerun.h"

#define LAUNCH_COMMENT "// launch "
#define CAPTURE_HEADING "tcemu-capture 1\n"
#define BUFFER_ADDRESS UINT64_C(0x7000000000)

enum { MOST_KERNELS = 3, MOST_BLOCKS = 4, BUFFER_BYTES = 1 << 15, GUARD_BYTES = 256, GUARD = 0x5a };

/* "// launch THREADS BLOCKS CLUSTER SHARED_BYTES SCHEDULE", anywhere in the text. */
static tcemu_launch_config read_launch(tcemu_context *context, struct input input)
{
    enum { THREADS, BLOCKS, CLUSTER, SHARED_BYTES, SCHEDULE, NUMBERS };
    unsigned numbers[NUMBERS] = {[THREADS] = 128, [BLOCKS] = 1};
    struct text text = input_text(input);
    char *at = strstr(text.data, LAUNCH_COMMENT);
    at = at ? at + strlen(LAUNCH_COMMENT) : NULL;
    for (size_t i = 0; at && i < NUMBERS; i++)
        numbers[i] = (unsigned)strtoul(at, &at, 10);
    text_free(&text);
    context->options.schedule = numbers[SCHEDULE];
    const unsigned clustered = numbers[CLUSTER] != 0;
    return (tcemu_launch_config){{MIN(numbers[BLOCKS], (unsigned)MOST_BLOCKS), 1, 1},
                                 {numbers[THREADS], 1, 1},
                                 {numbers[CLUSTER], clustered, clustered},
                                 numbers[SHARED_BYTES]};
}

/* A pointer leads to the buffer, a tensor map is one of it, and any other parameter has ones in its words. */
static void *make_argument(tcemu_context *context, size_t size, struct arena *arena)
{
    enum { BFLOAT16 = 9, SWIZZLE_128B = 3 };
    static const tcemu_tiled_map map = {BFLOAT16,
                                        2,
                                        BUFFER_ADDRESS,
                                        .dims = {128, 128},
                                        .strides = {256},
                                        .box = {64, 64},
                                        .element_strides = {1, 1},
                                        .swizzle = SWIZZLE_128B};
    uint8_t *bytes = arena_alloc(arena, size, 1);
    if (size == sizeof(uint64_t))
        store_bytes(bytes, BUFFER_ADDRESS, size);
    else if (size == TCEMU_TENSOR_MAP_BYTES)
        tcemu_encode_tiled_map(context, &map, bytes);
    else
        for (size_t i = 0; i < size; i += sizeof(uint32_t))
            bytes[i] = 1;
    return bytes;
}

static tcemu_status launch(tcemu_context *context, const tcemu_kernel *kernel, tcemu_launch_config config)
{
    struct arena arena = {0};
    void **arguments = arena_alloc(&arena, kernel->parameter_count, sizeof *arguments);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        arguments[i] = make_argument(context, kernel->parameters[i].size, &arena);
    if (kernel->required_block.x)
        config.block = kernel->required_block;
    tcemu_status status = tcemu_launch(context, kernel, &config, arguments);
    arena_free(&arena);
    return status;
}

static bool is_intact(const uint8_t *guard)
{
    return guard[0] == GUARD && memcmp(guard, guard + 1, GUARD_BYTES - 1) == 0;
}

tcemu_status try_ptx(tcemu_context *context, struct input input)
{
    tcemu_module *module;
    tcemu_status status = tcemu_load_ptx(context, "input.ptx", input.bytes, input.size, &module);
    if (status != TCEMU_OK)
        return status;
    uint8_t memory[GUARD_BYTES + BUFFER_BYTES + GUARD_BYTES], *buffer = memory + GUARD_BYTES;
    memset(memory, GUARD, sizeof memory);
    memset(buffer, 0, BUFFER_BYTES);
    tcemu_map(context, BUFFER_ADDRESS, buffer, BUFFER_BYTES);
    const tcemu_launch_config config = read_launch(context, input);
    if (one_in(4, input))
        start_recording(context);
    for (size_t i = 0; i < MOST_KERNELS && status == TCEMU_OK && tcemu_get_kernel(module, i); i++)
        status = launch(context, tcemu_get_kernel(module, i), config);
    tcemu_free(context, BUFFER_ADDRESS);
    require_that(context, is_intact(memory) && is_intact(buffer + BUFFER_BYTES),
                 "a kernel writes only to the memory that it was given");
    check_recording();
    return status;
}

tcemu_status try_image(tcemu_context *context, struct input input)
{
    struct text ptx = {0}, terminated = input_text(input);
    enum aim aims[ARCH_COUNT] = {0};
    image_raise_aims(terminated.data, terminated.length, aims);
    text_free(&terminated);
    const tcemu_device *device = &arch_devices[aims[ARCH_SM100A] ? ARCH_SM100A : ARCH_SM90A];
    tcemu_status status =
        image_extract_ptx(input.bytes, input.size, "input", device, &ptx, &context->findings);
    tcemu_module *module;
    if (status == TCEMU_OK)
        status = tcemu_load_ptx(context, "input", text_string(&ptx), ptx.length, &module);
    text_free(&ptx);
    return status;
}

/* No mutation would get past the checksum, so input with no heading is what a capture has once it is
 * unpacked. */
static const char *write_capture(struct input input)
{
    const size_t heading = strlen(CAPTURE_HEADING), room = ZSTD_compressBound(input.size);
    if (input.size > 0 && input.bytes[0] != '{')
        return scratch_file("input.capture", input);
    char *file = malloc(heading + room);
    if (!file)
        abort();
    memcpy(file, CAPTURE_HEADING, heading + 1);
    size_t size = heading + ZSTD_compress(file + heading, room, input.bytes, input.size, 1);
    const char *path = scratch_file("input.capture", (struct input){file, size});
    free(file);
    return path;
}

static tcemu_status run_capture(tcemu_context *context, const struct capture *capture)
{
    struct rerun rerun;
    tcemu_status status = rerun_open(&rerun, capture, &(struct cli){.findings = &context->findings});
    if (status == TCEMU_OK) {
        rerun.context->options.max_steps = context->options.max_steps;
        rerun.context->options.threads = 1;
        rerun.context->options.only_block = &(tcemu_dim){0};
        const tcemu_dim grid = capture->config.grid;
        if (MAX(grid.x, MAX(grid.y, grid.z)) <= MOST_BLOCKS)
            status = rerun_launch(&rerun);
    }
    if (rerun.context)
        findings_merge(&context->findings, &rerun.context->findings);
    rerun_close(&rerun);
    return status;
}

tcemu_status try_capture(tcemu_context *context, struct input input)
{
    struct capture capture;
    tcemu_status status = capture_read(&capture, write_capture(input), &context->findings);
    if (status == TCEMU_OK && capture.outcome != OUTCOME_NOT_CAPTURED)
        status = run_capture(context, &capture);
    capture_free(&capture);
    return status;
}
