#include "timing/advice.h"

#include <string.h>

#include "base/bits.h"

#define WELL_USED 0.85
#define SATURATED 0.75

static const struct {
    const char *resource, *advice;
} for_resources[] = {
    {"shared_memory",
     "shared memory is the limit: look for bank conflicts, widen the MMAs, or keep A out of it"},
    {"issue",
     "the schedulers are the limit, and an MMA with its accumulator in registers takes most of their cycles: "
     "execute fewer instructions beside it"},
    {"logic", "conversions, comparisons and logic are the limit: each costs as much as two fmas"},
    {"special_functions", "special functions are the limit: compute some of them with fmas"},
    {"tma", "TMA is the limit, and takes as long for a short row as for 128 bytes: widen the boxes"},
    {"sm_in", "an SM cannot take data in faster: use larger tiles"},
    {"sm_out", "an SM cannot send data out faster: overlap the stores with the next tile"},
    {"l2", "L2 is the limit: use larger tiles, multicast in a cluster, or narrow the output"},
    {"dram", "DRAM is the limit: order the tiles so that L2 serves more of them"},
};

/* `format` takes "warp" or "warps", their numbers, the end of their verb, where they wait, and the share of
 * their time. */
static const struct rule {
    const char *instruction, *waits_for;
    double least_share;
    const char *format;
} for_stalls[] = {
    {"mbarrier.try_wait", "loads", 0.2, "%s %s wait%s for loads at %s %.0f%% of the time: add a stage"},
    {"cp.async.wait_group", "loads", 0.2, "%s %s wait%s for loads at %s %.0f%% of the time: add a stage"},
    {"the use of a load", "loads", 0.3,
     "%s %s wait%s for loads at %s %.0f%% of the time: start more of them, and earlier"},
    {"an access to memory", "stores", 0.2,
     "%s %s wait%s behind plain stores before %s %.0f%% of the time: store with TMA"},
    {"cp.async.bulk.wait_group", "stores", 0.2,
     "%s %s wait%s for stores at %s %.0f%% of the time: let them drain during the next tile"},
    {"barrier.cluster.arrive", "a fence", 0.05,
     "%s %s release%s writes at %s %.0f%% of the time: arrive with .relaxed if none needs that"},
    {"mbarrier.arrive.release", "a fence", 0.05,
     "%s %s release%s writes at %s %.0f%% of the time: leave .cluster out if none needs that"},
};

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *words_at(const json_t *object, const char *key)
{
    const char *words = json_string_value(json_object_get(object, key));
    return words ? words : "";
}

static void apply_rule(json_t *advice, const struct rule *rule, const json_t *stalls)
{
    for (size_t i = 0; i < json_array_size(stalls); i++) {
        const json_t *stall = json_array_get(stalls, i);
        if (strcmp(words_at(stall, "instruction"), rule->instruction) != 0 ||
            strcmp(words_at(stall, "waits_for"), rule->waits_for) != 0 ||
            number_at(stall, "share") < rule->least_share)
            continue;
        const bool are_several = strpbrk(words_at(stall, "warps"), ",-");
        json_array_append_new(
            advice, json_sprintf(rule->format, are_several ? "warps" : "warp", words_at(stall, "warps"),
                                 are_several ? "" : "s",
                                 words_at(stall, *words_at(stall, "called_at") ? "called_at" : "at"),
                                 100 * number_at(stall, "share")));
        return;
    }
}

json_t *advise(const json_t *account, double occupied)
{
    json_t *advice = json_array();
    const json_t *utilisation = json_object_get(account, "utilisation");
    const char *bound = words_at(account, "bound");
    const double used = number_at(account, "sms_used"), sms = number_at(account, "sms");
    if (used < SATURATED * sms && number_at(utilisation, "tensor_core") > 0 &&
        number_at(account, "registers") > 0) /* a trace has none */
        json_array_append_new(
            advice,
            json_sprintf("%.0f of %.0f SMs have no block: use smaller tiles, or split K", sms - used, sms));
    if (occupied < WELL_USED)
        json_array_append_new(
            advice,
            json_sprintf("SMs are idle for %.0f%% of the time, while the last blocks end: even the work out",
                         100 * (1 - occupied)));
    if (number_at(utilisation, "tensor_core") >= WELL_USED)
        return advice;
    const bool is_saturated = number_at(utilisation, bound) >= SATURATED;
    for (size_t i = 0; i < ARRAY_SIZE(for_resources); i++)
        if (strcmp(for_resources[i].resource, bound) == 0 && is_saturated)
            json_array_append_new(advice, json_string(for_resources[i].advice));
    for (size_t i = 0; !is_saturated && i < ARRAY_SIZE(for_stalls); i++)
        apply_rule(advice, &for_stalls[i], json_object_get(account, "stalls"));
    return advice;
}
