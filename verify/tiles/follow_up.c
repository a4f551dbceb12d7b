#include "verify/tiles/follow_up.h"

#include "verify/capture/recapture.h"

struct repeat {
    struct trial trial;
    struct catalogue catalogue;
};

static tcemu_status run_again(void *user, struct text script)
{
    struct repeat *repeat = user;
    repeat->catalogue.gpu_script = script;
    return trial_run_side(&repeat->trial, &repeat->catalogue, GPU);
}

static enum oracle_vote vote_of(const struct trial *trial)
{
    bool emulator_is_wrong = trial->judgements[EMULATOR].bad_tiles.count,
         gpu_is_wrong = trial->judgements[GPU].bad_tiles.count;
    if (emulator_is_wrong == gpu_is_wrong)
        return ORACLE_ABSTAINS;
    return gpu_is_wrong ? ORACLE_WITH_EMULATOR : ORACLE_WITH_GPU;
}

bool follow_up_trial(const struct trial *trial, const struct catalogue *catalogue)
{
    if (!trial->difference.differing.count)
        return false;
    struct repeat repeat = {{trial->which, .problem = trial->problem}, *catalogue};
    repeat.catalogue.gpu_seconds = 0; /* the shim times each run */
    recapture(&(struct recapture){trial->sides.type, vote_of(trial), run_again, &repeat}, catalogue->cli);
    trial_free(&repeat.trial);
    return true;
}
