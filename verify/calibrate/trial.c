#include "verify/calibrate/trial.h"

#include <math.h>

#include "api/report.h"
#include "verify/stopwatch/stopwatch.h"

enum { LAUNCHES = 11, WAVES = 4, MOST_TRIES = 10 };

/* A probe that is ready to launch. */
struct trial {
    struct device *device;
    const struct probe *probe;
    struct device_module *module;
    tcemu_launch_config config;
    uint64_t data, bytes; /* for one launch */
};

static struct trial prepare(struct device *device, const struct probe *probe, unsigned sms, bool is_measured)
{
    enum { LEAST_BYTES = 4 << 20, FLUSHED_BYTES = 256 << 20 };
    const unsigned flags = probe->flags, size = flags & PROBE_PAIRED ? 2 : 0;
    const unsigned blocks = flags & PROBE_WAVES        ? WAVES * sms
                            : flags & PROBE_WHOLE_CHIP ? sms
                            : flags & PROBE_SOME_SMS   ? (sms + 2) / 3
                                                       : MAX(size, 1U);
    struct trial trial = {
        device,
        probe,
        NULL,
        {{blocks, 1, 1}, {probe->threads, 1, 1}, {size, !!size, !!size}, PROBE_SHARED_BYTES},
        .bytes =
            MAX((uint64_t)blocks * probe->box_rows * PROBE_PITCH * (flags & PROBE_COLD ? probe->rounds : 1),
                (uint64_t)LEAST_BYTES)};
    struct text plain = {0}, clocked = {0};
    probe_put_ptx(&plain, probe);
    if (is_measured)
        stopwatch_insert(&clocked, text_string(&plain), "probe");
    trial.module = device_load_ptx(device, probe->parameter, text_string(is_measured ? &clocked : &plain));
    text_free(&plain);
    text_free(&clocked);

    /* Pointers are chased through zeros. Filling a later allocation pushes them out of L2. */
    const uint64_t copies = is_measured && flags & PROBE_COLD ? LAUNCHES : 1;
    void *zeros = calloc(1, LEAST_BYTES);
    trial.data = device_alloc(device, copies * trial.bytes);
    for (uint64_t i = 0; zeros && i < copies; i++)
        device_write(device, trial.data + i * trial.bytes, zeros, LEAST_BYTES);
    if (!zeros)
        device->status = report_out_of_memory(device->findings);
    if (copies > 1)
        device_alloc(device, FLUSHED_BYTES);
    free(zeros);
    return trial;
}

static void launch(const struct trial *trial, uint64_t data, uint64_t readings)
{
    enum { UINT16 = 1, SWIZZLE_32B = 1, SWIZZLE_128B = 3, PROMOTE_128B = 2 };
    const struct probe *probe = trial->probe;
    _Alignas(TCEMU_TENSOR_MAP_BYTES) uint8_t map[TCEMU_TENSOR_MAP_BYTES] = {0};
    if (probe->box_rows)
        device_encode_tiled_map(
            trial->device,
            &(tcemu_tiled_map){.data_type = UINT16,
                               .rank = 2,
                               .address = data,
                               .dims = {PROBE_PITCH / 2, trial->bytes / PROBE_PITCH},
                               .strides = {PROBE_PITCH},
                               .box = {probe->box_bytes / 2, probe->box_rows},
                               .element_strides = {1, 1},
                               .swizzle = probe->box_bytes == 32 ? SWIZZLE_32B : SWIZZLE_128B,
                               .l2_promotion = PROMOTE_128B},
            map);
    uint8_t spare[PROBE_SPARE_MAPS][sizeof map];
    for (size_t i = 0; i < PROBE_SPARE_MAPS; i++)
        memcpy(spare[i], map, sizeof map);
    uint32_t zero = 0, rounds = probe->rounds;
    device_launch(trial->device, trial->module, "probe", &trial->config,
                  (void *[]){map, &data, &zero, &rounds, spare, &readings});
}

json_t *probe_fingerprint(const struct probe *probe)
{
    struct text whole = {0};
    probe_put_ptx(&whole, probe);
    text_printf(&whole, "%u %u %u", probe->rounds, probe->flags, probe->box_bytes);
    const uint32_t hash = (uint32_t)hash_bytes(HASH_START, text_string(&whole), whole.length);
    text_free(&whole);
    return json_sprintf("%08x", hash);
}

json_t *probe_measure(struct device *gpu, const struct probe *probe, unsigned sms)
{
    const struct trial trial = prepare(gpu, probe, sms, true);
    const size_t blocks = trial.config.grid.x, bytes = blocks * sizeof(struct block_readings);
    struct block_readings *readings = calloc(LAUNCHES, bytes);
    const uint64_t on_gpu = readings ? device_upload(gpu, readings, LAUNCHES * bytes) : 0;
    gpu->queues_launches = true;
    device_launch(gpu, trial.module, HOLD_KERNEL, &(tcemu_launch_config){{1, 1, 1}, .block = {1, 1, 1}},
                  NULL);
    for (size_t i = 0; readings && i < LAUNCHES; i++)
        launch(&trial, trial.data + (probe->flags & PROBE_COLD ? i * trial.bytes : 0), on_gpu + i * bytes);
    gpu->queues_launches = false;
    json_t *measured = readings && device_read(gpu, readings, on_gpu, LAUNCHES * bytes) == TCEMU_OK
                           ? stopwatch_read(readings, blocks, LAUNCHES)
                           : NULL;
    free(readings);
    json_object_set_new(measured, "fingerprint", probe_fingerprint(probe));
    if (measured)
        device_reset(gpu);
    return measured;
}

static const char *figure_of(const struct probe *probe)
{
    return probe->flags & PROBE_PERIOD ? "cycles" : "sm_cycles";
}

static double predict(tcemu_context *context, const struct trial *trial)
{
    launch(trial, trial->data, 0);
    const json_t *timing = context->launches.count ? VEC_LAST(&context->launches)->timing : NULL;
    return (double)integer_at(timing, figure_of(trial->probe));
}

/* Three digits are as many as a probe repeats to. */
static double tidy(const struct parameter *parameter, double value)
{
    const bool is_whole = parameter->kind == PARAMETER_WHOLE || parameter->kind == PARAMETER_QUEUE;
    value =
        fmin(fmax(value, parameter->least), parameter->kind == PARAMETER_SHARE ? 0.99 : LARGEST_PARAMETER);
    const double unit = is_whole || fabs(value) >= 10 ? 1 : 0.01;
    return fmax(round(value / unit) * unit, parameter->least);
}

static bool is_rate(const struct parameter *parameter)
{
    return parameter->kind == PARAMETER_RATE;
}

/* For when there is no slope to follow, as while something else is the limit. A rate can be far from
 * mattering, so its steps grow. */
static double blind_step(const struct parameter *parameter, double value, double error, unsigned tries)
{
    const bool speeds_up =
        is_rate(parameter) || parameter->kind == PARAMETER_ROOM || parameter->kind == PARAMETER_QUEUE;
    const double size =
        (fabs(value) < 1 ? 0.05 : fmax(fabs(value) / 8, 1)) * (is_rate(parameter) ? tries + 1 : 1);
    return (error > 0) == speeds_up ? size : -size;
}

/* By secants, from the base profile's value. */
tcemu_status probe_fit(tcemu_context *context, const struct probe *probe, const json_t *measured,
                       double *excess)
{
    struct device *emulator;
    tcemu_status status = device_open_emulator(context, &emulator);
    if (status != TCEMU_OK)
        return status;
    const struct trial trial = prepare(emulator, probe, context->device.sms, false);
    const struct parameter *parameter = find_parameter(probe->parameter, strlen(probe->parameter));
    double *value = parameter_in(&context->profile, parameter),
           target = (double)integer_at(measured, figure_of(probe));
    if (probe->flags & PROBE_IN_TIME)
        target *= context->profile.chip.megahertz / fmax((double)integer_at(measured, "megahertz"), 1);
    context->options.cold_l2 = probe->flags & PROBE_COLD;

    double best = *value, least_error = INFINITY, earlier = 0, earlier_error = 0;
    for (unsigned tries = 0; tries < MOST_TRIES && emulator->status == TCEMU_OK; tries++) {
        const double tried = *value, error = predict(context, &trial) - target;
        if (fabs(error) < least_error) {
            best = tried;
            least_error = fabs(error);
            *excess = error / fmax(target, 1);
        }
        const bool has_slope = tries && error != earlier_error;
        const double step = has_slope ? -error * (tried - earlier) / (error - earlier_error)
                                      : blind_step(parameter, tried, error, tries);
        /* A secant would take a rate too near to zero. */
        *value = tidy(parameter, tried + (is_rate(parameter) ? fmax(step, -tried / 2) : step));
        if (*value == tried || *value == best || least_error < target / 500)
            break;
        earlier = tried;
        earlier_error = error;
    }
    *value = best;
    status = emulator->status;
    device_close(emulator);
    if (status == TCEMU_OK)
        tcemu_clear_report(context);
    return status;
}
