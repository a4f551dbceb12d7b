#include "debug/transcript.h"

#include "debug/facts.h"

static size_t index_of(const struct warp *warp)
{
    return (size_t)warp->cta->rank * MAX_CTA_WARPS + warp->index;
}

/* A trace may leave these to the replay, and a recording spells them out. */
static bool is_implicit(const struct op *op)
{
    return op->kind == OP_EXIT || (op->kind == OP_WAIT_GROUP && op->group.kind >= GROUP_USED_SHARED);
}

static uint64_t hash_registers(const struct op *op, enum aspect aspect)
{
    uint64_t hash = HASH_START;
    for (const struct operand *operand = syntax_of(op)->operands; operand->role; operand++) {
        bool is_result = operand->role == ROLE_RESULTS || operand->role == ROLE_ACCUMULATOR;
        /* A recording discards what only ordinary instructions use. */
        bool is_kept = operand->indirect || op->kind == OP_LDMATRIX ||
                       (op->kind == OP_WARP_MMA && operand_bits(operand, op) == 32);
        if (!operand_applies(operand, op) ||
            !(aspect == ASPECT_INPUTS ? operand->role == ROLE_VALUES : is_result && is_kept))
            continue;
        for (unsigned i = 0; i < operand_count(operand, op); i++) {
            const struct row *row = operand_row(operand, op, i);
            FOR_EACH_LANE (lane, row ? op->lanes : 0)
                hash = hash_bytes(hash, &row->lane[lane], operand_bits(operand, op) / 8);
        }
    }
    return hash;
}

static void add_deed(struct transcript *transcript, const struct warp *warp, const struct op *op)
{
    struct replay *replay = transcript->replay;
    struct text facts = {0};
    put_facts(&facts, replay, transcript->namesake, op);
    struct deed deed = {
        player_step(replay, replay->upcoming), transcript->total++,
        .hashes = {hash_bytes(HASH_START, facts.data, facts.length), hash_registers(op, ASPECT_INPUTS)}};
    transcript->out_of_memory |= facts.failed || !VEC_PUSH(&transcript->deeds[index_of(warp)], deed);
    if (deed.time == transcript->wanted)
        transcript->facts = facts;
    else
        text_free(&facts);
}

static struct deed *latest_deed(struct transcript *transcript, const struct warp *warp)
{
    return transcript->deeds[index_of(warp)].count ? VEC_LAST(&transcript->deeds[index_of(warp)]) : NULL;
}

/* A wait counts once, however often it is tried. */
static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct transcript *transcript = (struct transcript *)observer;
    const struct deed *latest = latest_deed(transcript, warp);
    const struct step *step = player_step(transcript->replay, transcript->replay->upcoming);
    if (!is_implicit(op) && !(op->kind == OP_MBARRIER_WAIT && latest && latest->step == step))
        add_deed(transcript, warp, op);
}

static void on_complete(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct deed *deed = latest_deed((struct transcript *)observer, warp);
    if (deed && !is_implicit(op))
        deed->hashes[ASPECT_RESULTS] = hash_registers(op, ASPECT_RESULTS);
}

static void on_touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                     const struct span *span)
{
    struct transcript *transcript = (struct transcript *)observer;
    struct deed *deed = latest_deed(transcript, warp);
    bool is_map =
        (op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE) && span->address == op->tensor.map;
    (void)lanes;
    if (deed && span->space == SPACE_GLOBAL && span->access != ACCESS_WRITE && !is_map)
        deed->hashes[ASPECT_INPUTS] =
            hash_bytes(deed->hashes[ASPECT_INPUTS],
                       global_bytes(&transcript->replay->global, span->address, span->size), span->size);
}

struct transcript *transcribe(const struct trace *trace, const struct trace *namesake, uint64_t wanted,
                              const struct run_options *options, struct findings *findings)
{
    struct transcript *transcript = calloc(1, sizeof *transcript);
    if (!transcript) {
        report_out_of_memory(findings);
        return NULL;
    }
    transcript->observer = (struct observer){on_issue, on_complete, .touch = on_touch};
    transcript->namesake = namesake;
    transcript->wanted = wanted;
    if (replay_create(trace, findings, &transcript->replay) == TCEMU_OK) {
        transcript->replay->cluster->observers = &transcript->observer;
        struct findings found = {0};
        replay_run(transcript->replay, options, &found);
        transcript->finished = transcript->replay->finished;
        replay_destroy(transcript->replay);
        const tcemu_finding *interruption = findings_find(&found, "interrupted");
        const bool is_whole = !interruption && !transcript->out_of_memory;
        if (interruption)
            findings_copy(findings, interruption);
        else if (transcript->out_of_memory)
            report_out_of_memory(findings);
        findings_free(&found);
        if (is_whole)
            return transcript;
    }
    transcript_free(transcript);
    return NULL;
}

void transcript_free(struct transcript *transcript)
{
    if (!transcript)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(transcript->deeds); i++)
        VEC_FREE(&transcript->deeds[i]);
    text_free(&transcript->facts);
    free(transcript);
}
