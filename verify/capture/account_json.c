/* Cases of the same form as the catalogue's. docs/verify.md and docs/capture.md describe them. */
#include <inttypes.h>
#include <math.h>

#include "api/report.h"
#include "verify/capture/account.h"

/* Rows before the first that the emulator wrote are negative. */
static json_t *strays_json(const struct view *view)
{
    const struct output *output = &view->output;
    if (!view->stray_bytes)
        return json_array();
    double element = floor(((double)view->first_stray - (double)output->origin) / type_bytes(output->type));
    double row = floor(element / (double)output->pitch);
    return json_pack("[{ss sI so}]", "side", "gpu", "count",
                     (json_int_t)divide_up(view->stray_bytes, type_bytes(output->type)), "first",
                     pair_json((json_int_t)row, (json_int_t)(element - row * (double)output->pitch)));
}

static json_t *output_json(const struct account *self)
{
    const struct output *output = &self->view->output;
    const struct tiling tiling = output->tiling;
    const struct difference *difference = &self->view->difference;
    struct text shape = {0};
    account_put_output(&shape, self);
    json_t *object = json_pack(
        "{s[IIi] so ss so so sb so so}", "shape", (json_int_t)tiling.rows, (json_int_t)tiling.columns, 0,
        "shape_name", text_json(&shape), "type", type_name(output->type), "address",
        json_sprintf("0x%" PRIx64, self->view->buffer->address + output->origin), "tile",
        pair_json(tiling.tile_height, tiling.tile_width), "exact", difference->inexact == 0, "stray_writes",
        strays_json(self->view), "gpu_vs_emulator", difference_json(difference, output));
    json_object_update_new(object, coverage_json(tiling, difference->compared.list.count,
                                                 self->hearing->sample.total ? &difference->compared : NULL));
    return object;
}

static json_t *cause_json(const struct cause *cause)
{
    const struct k_fault *fault = &cause->k_fault;
    json_t *k_step =
        fault->id ? json_pack("{ss sI si sb}", "fault", fault->id, "step", (json_int_t)fault->position.step,
                              "mma", (int)fault->position.mma, "exact", fault->is_exact)
                  : json_null();
    return json_pack("{ss? so}", "odd_one_out", culprit_names[cause->odd_one_out], "k_step", k_step);
}

json_t *account_json(const struct account *self)
{
    const struct capture *capture = self->hearing->capture;
    const tcemu_context *context = self->hearing->rerun.context;
    struct text name = {0};
    account_put_name(&name, self);
    json_t *object =
        json_pack("{so so sI si si ss si sI si}", "name", text_json(&name), "kernel",
                  json_any_string(self->hearing->kernel), "launch", (json_int_t)capture->number, "runs",
                  (int)capture->runs, "differing_runs", (int)capture->differing_runs, "data", "captured",
                  "batch", 1, "schedule", (json_int_t)(context ? context->options.schedule : 0), "status",
                  (int)hearing_status(self->hearing, self->view));
    json_object_update_new(object,
                           json_pack("{s[iii] ss si s[ii] sb s[] sn sn sn}", "shape", 0, 0, 0, "shape_name",
                                     "", "tiles", 0, "tile_grid", 0, 0, "exact", true, "stray_writes",
                                     "emulator_vs_oracle", "gpu_vs_emulator", "gpu_vs_oracle"));
    if (self->view)
        json_object_update_new(object, output_json(self));
    if (self->cause)
        json_object_update_new(object, cause_json(self->cause));
    return object;
}
