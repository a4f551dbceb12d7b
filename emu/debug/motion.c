/* Moving through a replay, in both directions. */
#include <inttypes.h>

#include "base/file.h"
#include "debug/session.h"
#include "trace/record.h"

const struct warp *current_warp(const struct debugger *debugger)
{
    const struct replay *replay = debugger->replay;
    return (replay->upcoming ? replay->upcoming : replay->players)->warp;
}

/* Nobody wrote the prologue or a warp's exit, and a statement that its guard turns off does nothing. */
static bool is_worth_a_stop(const struct replay *replay)
{
    const struct player *player = replay->upcoming;
    const struct step *step = player_step(replay, player);
    struct evaluation thread = {.cta = player->warp->cta->rank, .warp = player->warp->index};
    return step && player->next >= replay->trace->prologue_steps &&
           (step_lanes(step, &thread) || thread.failed);
}

static void settle(struct replay *replay)
{
    while (replay->upcoming && !is_worth_a_stop(replay))
        replay_move(replay);
}

static void run_statement(struct debugger *debugger)
{
    struct replay *replay = debugger->replay;
    const struct step *step = player_step(replay, replay->upcoming);
    if (step->kind == STEP_OP && op_has_descriptor(&step->op))
        debugger->latest_mma = (struct turn){step, replay->upcoming};
    do
        replay_move(replay);
    while (replay->upcoming && player_step(replay, replay->upcoming) == step);
    settle(replay);
    debugger->stop++;
}

/* Also gives the last stop before this one that is a breakpoint, or 0, and the reason. */
static tcemu_status rerun(struct debugger *debugger, uint64_t stop, uint64_t *hit, struct text *why)
{
    struct replay *replay;
    tcemu_status status = replay_create(debugger->trace, debugger->complaints, &replay);
    if (status != TCEMU_OK)
        return status;
    replay_destroy(debugger->replay);
    debugger->replay = replay;
    debugger->stop = *hit = 0;
    debugger->latest_mma = (struct turn){0};
    replay_start(replay, debugger->setup.options);
    settle(replay);
    for (;; run_statement(debugger)) {
        struct text reason = {0};
        if (at_breakpoint(debugger, &reason) && debugger->stop < stop) {
            *hit = debugger->stop;
            text_free(why);
            text_puts(why, text_string(&reason));
        }
        text_free(&reason);
        if (debugger->stop == stop || !replay->upcoming)
            return TCEMU_OK;
    }
}

tcemu_status rerun_to(struct debugger *debugger, uint64_t stop)
{
    uint64_t hit;
    struct text why = {0};
    tcemu_status status = rerun(debugger, stop, &hit, &why);
    text_free(&why);
    return status;
}

static void put_finding(struct debugger *debugger, const tcemu_finding *finding)
{
    char *text = tcemu_finding_text(finding, debugger->setup.in_colour);
    text_puts(debugger->out, text ? text : "");
    debugger->out->failed |= !text;
    free(text);
}

void tell_new_findings(struct debugger *debugger)
{
    struct findings found = {0};
    replay_findings(debugger->replay, &found);
    for (size_t i = 0; i < findings_count(&found); i++) {
        const tcemu_finding *finding = findings_get(&found, i);
        if (findings_have_like(&debugger->told, finding))
            continue;
        put_finding(debugger, finding);
        findings_copy(&debugger->told, finding);
    }
    findings_free(&found);
}

tcemu_status show_findings(struct debugger *debugger, const char *words)
{
    struct findings found = {0};
    (void)words;
    debugger_findings(debugger, &found);
    for (size_t i = 0; i < findings_count(&found); i++)
        put_finding(debugger, findings_get(&found, i));
    text_puts(debugger->out, findings_count(&found) ? "" : "nothing has been found so far\n");
    findings_free(&found);
    return TCEMU_OK;
}

/* What has been shown still counts after going back, unless the trace has been changed since. */
tcemu_status debugger_findings(const struct debugger *debugger, struct findings *findings)
{
    tcemu_status status = replay_findings(debugger->replay, findings);
    for (size_t i = 0; i < findings_count(&debugger->told); i++)
        if (!findings_have_like(findings, findings_get(&debugger->told, i)))
            findings_copy(findings, findings_get(&debugger->told, i));
    return status == TCEMU_OK ? findings_status(&debugger->told) : status;
}

static tcemu_status take_count(struct debugger *debugger, const char *words, uint64_t *count)
{
    *count = 1;
    tcemu_status status = *words ? take_number(debugger, &words, "", count) : TCEMU_OK;
    if (status == TCEMU_OK && (int64_t)*count < 1)
        return complain(debugger, "the number of steps is at least 1, not %" PRId64, (int64_t)*count);
    return status == TCEMU_OK ? expect_no_more(debugger, words) : status;
}

struct first_error {
    uint64_t mark; /* 0 if there is none; it changes when a graver error takes the place of another */
    bool is_told;
    unsigned line; /* 0 for a deadlock, which is best looked at as it ends */
};

static struct first_error first_error(const struct debugger *debugger)
{
    struct first_error error = {0};
    struct findings found = {0};
    replay_findings(debugger->replay, &found);
    for (size_t i = 0; i < findings_count(&found) && !error.mark; i++) {
        const tcemu_finding *finding = findings_get(&found, i);
        if (finding->status != TCEMU_OK)
            error = (struct first_error){
                hash_bytes(HASH_START + finding->where.line, finding->id, strlen(finding->id)),
                findings_have_like(&debugger->told, finding),
                strcmp(finding->id, "deadlock") == 0 ? 0 : finding->where.line};
    }
    findings_free(&found);
    return error;
}

/* At an error it stops before the statement that is to blame, if that is the one which has just run, so that
 * its operands can be looked at. Going on from there passes it. */
static tcemu_status advance(struct debugger *debugger, uint64_t count)
{
    struct text why = {0};
    struct first_error error = first_error(debugger);
    bool stops = false, rewinds = false;
    for (uint64_t i = 0; i < count && debugger->replay->upcoming && !stops; i++) {
        unsigned line = player_step(debugger->replay, debugger->replay->upcoming)->place.line;
        uint64_t known = error.mark;
        run_statement(debugger);
        error = first_error(debugger);
        bool is_news = error.mark && error.mark != known && (i > 0 || !error.is_told);
        rewinds = is_news && count > 1 && error.line == line;
        stops = at_breakpoint(debugger, &why) || is_news || *debugger->setup.interrupted;
        if (is_news && error.is_told)
            text_puts(debugger->out, "an error that was shown before is found here\n");
    }
    tell_new_findings(debugger);
    text_puts(debugger->out, rewinds ? "" : text_string(&why));
    text_free(&why);
    tcemu_status status = rewinds ? rerun_to(debugger, debugger->stop - 1) : TCEMU_OK;
    return status == TCEMU_OK ? show_place(debugger, "") : status;
}

tcemu_status step_forward(struct debugger *debugger, const char *words)
{
    uint64_t count;
    tcemu_status status = take_count(debugger, words, &count);
    return status == TCEMU_OK ? advance(debugger, count) : status;
}

tcemu_status run_on(struct debugger *debugger, const char *words)
{
    (void)words;
    return advance(debugger, UINT64_MAX);
}

tcemu_status run_again(struct debugger *debugger, const char *words)
{
    findings_free(&debugger->told);
    tcemu_status status = rerun_to(debugger, 0);
    if (status != TCEMU_OK)
        return status;
    return (at_breakpoint(debugger, debugger->out) ? show_place : run_on)(debugger, words);
}

tcemu_status step_back(struct debugger *debugger, const char *words)
{
    uint64_t count;
    tcemu_status status = take_count(debugger, words, &count);
    if (status != TCEMU_OK)
        return status;
    text_puts(debugger->out, count > debugger->stop ? "the start of the trace\n" : "");
    status = rerun_to(debugger, debugger->stop - MIN(count, debugger->stop));
    return status == TCEMU_OK ? show_place(debugger, "") : status;
}

tcemu_status run_back(struct debugger *debugger, const char *words)
{
    uint64_t hit;
    struct text why = {0};
    tcemu_status status = rerun(debugger, debugger->stop, &hit, &why);
    text_puts(debugger->out, why.length ? text_string(&why) : "the start of the trace\n");
    text_free(&why);
    if (status == TCEMU_OK)
        status = rerun_to(debugger, hit);
    return status == TCEMU_OK ? show_place(debugger, words) : status;
}

tcemu_status save_recording(struct debugger *debugger, const char *words)
{
    if (!*words)
        return complain(debugger, "save needs the name of a file");
    if (file_is_same(words, debugger->trace->name))
        return complain(debugger, "that would overwrite the trace %s", words);
    struct replay *replay;
    tcemu_status status = replay_create(debugger->trace, debugger->complaints, &replay);
    if (status != TCEMU_OK)
        return status;
    struct recorder *recorder = recorder_attach(replay->cluster, debugger->trace->name);
    for (replay_start(replay, debugger->setup.options); replay->upcoming;)
        replay_move(replay);
    status = recorder ? replay_finish_recording(replay, recorder, words, debugger->complaints)
                      : report_out_of_memory(debugger->complaints);
    replay_destroy(replay);
    return status;
}
