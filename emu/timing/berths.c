/* Where the first blocks of a launch go. SMs come in pairs (TPCs), pairs in teams (CPCs) and teams in groups
 * (GPCs). All of this was read off the SM numbers that blocks got on H100s. */
#include "timing/memory.h"

static unsigned blocks_per_sm(const struct chip *chip, const struct script *script)
{
    enum { REGISTER_UNIT = 8 };
    const struct timed_launch *launch = &chip->launch;
    const tcemu_device *device = launch->device;
    const uint64_t warp_registers = align_up(MAX(launch->thread_registers, 1U), REGISTER_UNIT) * WARP_LANES;
    const uint64_t limits[] = {
        device->max_threads_per_sm / WARP_LANES / chip->block_warps,
        device->shared_per_sm / launch->shape->shared_end,
        device->registers_per_sm / SCHEDULERS / warp_registers * SCHEDULERS / chip->block_warps,
        TMEM_COLUMNS / MAX(script->tmem_columns, 1U),
    };
    uint64_t blocks = device->max_blocks_per_sm;
    for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
        blocks = MIN(blocks, limits[i]);
    return (unsigned)MAX(blocks, 1U);
}

/* Single blocks are numbered through one group after another, and take an SM of each pair before a second, so
 * they fill its teams evenly. Clusters, which cannot straddle two groups, are dealt round them. */
static void form_groups(struct chip *chip, unsigned sms)
{
    const unsigned size = chip->launch.shape->cta_count, gpcs = gpc_count(chip->profile);
    unsigned placed[MOST_GPCS] = {0};
    for (unsigned i = 0; i < sms; i++) {
        const unsigned gpc = size > 1 ? gpcs - 1 - i / size % gpcs : MIN(i | 1, sms - 1) * gpcs / sms;
        const unsigned place = placed[gpc]++;
        chip->sms[i].number = i;
        chip->sms[i].gpc = gpc;
        chip->sms[i].team = (size > 1 ? place / 2 : place) % GPC_TEAMS;
    }
}

/* Deals berths round the groups, up to a limit for each. Returns how many are left. */
static unsigned deal(unsigned left, const unsigned *limits, unsigned *shares)
{
    for (unsigned before = 0; left != before;) {
        before = left;
        for (unsigned gpc = 0; gpc < MOST_GPCS && left; gpc++) {
            const bool has_room = shares[gpc] < limits[gpc];
            shares[gpc] += has_room;
            left -= has_room;
        }
    }
    return left;
}

/* Opens `taken` of a layer's `count` berths. The SMs that large clusters cannot use get theirs first, and
 * crowd one group. */
static void open_layer(struct chip *chip, unsigned layer, unsigned count, unsigned taken)
{
    const unsigned size = chip->launch.shape->cta_count;
    unsigned room[MOST_GPCS] = {0}, pairs[MOST_GPCS] = {0}, shares[MOST_GPCS] = {0};
    for (unsigned sm = 0; sm < count * size; sm += size)
        room[chip->sms[sm].gpc]++;
    shares[0] = size > 2 ? 0 : (unsigned)fmin(chip->profile->chip.first_sms / size, MIN(room[0], taken));
    for (unsigned gpc = 0; size == 1 && gpc < MOST_GPCS; gpc++)
        pairs[gpc] = (room[gpc] + shares[gpc]) / 2;
    deal(deal(taken - shares[0], pairs, shares), room, shares);
    for (unsigned sm = 0; sm < count * size; sm += size) {
        if (shares[chip->sms[sm].gpc]) {
            shares[chip->sms[sm].gpc]--;
            chip->failed |= !VEC_PUSH(&chip->vacancies, (struct berth){sm, layer, 0});
        }
    }
}

/* Every SM gets a block before any gets a second. */
void lay_out_berths(struct chip *chip, const struct script *script)
{
    const unsigned size = chip->launch.shape->cta_count;
    const double usable = size <= 2 ? 1 : fmin(chip->profile->chip.share_for_large_clusters, 1);
    const unsigned count = MAX((unsigned)lround(chip->sm_count * usable) / size, 1U);
    chip->blocks_per_sm = blocks_per_sm(chip, script);
    form_groups(chip, count * size);
    for (uint64_t layer = 0, left = chip->launch.clusters; layer < chip->blocks_per_sm && left; layer++) {
        const unsigned taken = (unsigned)MIN(left, count);
        open_layer(chip, (unsigned)layer, count, taken);
        left -= taken;
    }
}
