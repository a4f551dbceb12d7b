#include "verify/tiles/trial_json.h"

#include "base/interrupt.h"

static json_t *strays_json(const struct trial *trial)
{
    json_t *strays = json_array();
    for (int side = 0; side < SIDES; side++) {
        struct stray_writes found = trial->strays[side];
        if (found.count)
            json_array_append_new(strays, json_pack("{ss sI so}", "side", side_keys[side], "count",
                                                    (json_int_t)found.count, "first",
                                                    pair_json(found.row, found.column)));
    }
    return strays;
}

static json_t *case_json(const struct verify_case *which)
{
    const struct shape shape = which->shape;
    struct text name = {0};
    case_put_name(&name, which);
    json_t *object = json_pack("{so sI ss s[III] ss sI ss sI}", "name", text_json(&name), "index",
                               (json_int_t)which->index, "kernel", which->kernel->name, "shape",
                               (json_int_t)shape.m, (json_int_t)shape.n, (json_int_t)shape.k, "shape_name",
                               name_shape(shape).text, "batch", (json_int_t)shape.batch, "data",
                               which->pattern->name, "schedule", (json_int_t)which->emulation.schedule);
    if (shape.heads)
        json_object_update_new(object, json_pack("{sI sI ss}", "heads", (json_int_t)shape.heads, "kv_heads",
                                                 (json_int_t)shape.kv_heads, "mask", mask_names[shape.mask]));
    return object;
}

json_t *trial_json(const struct trial *trial, const struct cli *cli, size_t first_finding)
{
    json_t *object = case_json(trial->which);
    json_object_set_new(object, "status", json_integer(trial_status(trial)));
    json_object_update_new(object, coverage_json(trial_tiling(trial), trial_tile_count(trial),
                                                 trial->is_sample ? &trial->tiles : NULL));
    json_object_update_new(
        object,
        json_pack("{sb so so so so so}", "exact", trial_is_exact(trial), "stray_writes", strays_json(trial),
                  "findings", indices_json(first_finding, findings_count(cli->findings)),
                  "emulator_vs_oracle", judgement_json(&trial->judgements[EMULATOR]), "gpu_vs_emulator",
                  trial->sides.real ? difference_json(&trial->difference, &trial->sides) : json_null(),
                  "gpu_vs_oracle", judgement_json(&trial->judgements[GPU])));
    if (!trial->problem)
        json_object_set_new(object, "skipped",
                            json_string(interrupt_is_caught()
                                            ? "the run was interrupted"
                                            : "an earlier case of this kernel gave no output"));
    if (trial_status(trial) != TCEMU_OK) {
        struct text command = {0};
        case_put_command(&command, trial->which, cli);
        json_object_set_new(object, "command", text_json(&command));
    }
    return object;
}
