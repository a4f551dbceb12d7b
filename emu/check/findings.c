/* One cause gives one finding. The first error ends checking, since what follows it is mostly its
 * consequences, unless it is a hazard. */
#include <stdio.h>

#include "check/checker.h"

static struct phrase phrase_from(struct text *text)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", text_string(text));
    text_free(text);
    return phrase;
}

struct phrase name_lanes(const struct checker *checker, unsigned warp, uint32_t lanes)
{
    const struct warp *named = machine_warp(checker, warp);
    struct text text = {0};
    if (lanes != ALL_LANES) {
        describe_set(&text, "lane", lanes);
        text_puts(&text, " of ");
    }
    text_printf(&text, "warp %u", named->index);
    if (checker->cluster->shape->cta_count > 1)
        text_printf(&text, " of rank %u", named->cta->rank);
    return phrase_from(&text);
}

struct phrase name_shared(const struct checker *checker, uint32_t address)
{
    struct text text = {0};
    describe_shared(&text, checker->cluster, shared_offset(address));
    if (checker->cluster->shape->cta_count > 1)
        text_printf(&text, " of rank %u", shared_rank(address));
    return phrase_from(&text);
}

bool is_hazard(const tcemu_finding *finding)
{
    static const char *const ids[] = {"missing-proxy-fence", "tensor-map-fence", "exited-peer",
                                      "mbarrier-lapped"};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
        if (strcmp(finding->id, ids[i]) == 0)
            return true;
    return false;
}

bool would_report(const struct checker *checker, enum finding_id id, const struct place *place)
{
    return !findings_count(&checker->error) && !checker->order.failed &&
           (id < FIRST_PEDANTIC_FINDING ? !checker->has_hazard[id] : checker->options->pedantic) &&
           !findings_have(&checker->warnings, id, place) && !findings_have(&checker->ignored, id, place);
}

bool draft(struct checker *checker, enum finding_id id, const struct place *place, const char *format, ...)
{
    if (!would_report(checker, id, place))
        return false;
    checker->drafted = id;
    findings_free(&checker->draft);
    va_list arguments;
    va_start(arguments, format);
    vreport(&checker->draft, id, place, format, arguments);
    va_end(arguments);
    if (!have_memory(checker, !checker->draft.out_of_memory))
        return false;
    if (!is_suppressed(checker->options, findings_last(&checker->draft)))
        return true;
    findings_merge(&checker->ignored, &checker->draft);
    return false;
}

static void sign(struct checker *checker)
{
    struct text block = {0};
    describe_block(&block, own_cta(checker));
    note(checker, NULL, "found in %s, at operation %u of warp %u", text_string(&block),
         checker->self->order->now, checker->self->order->warp->index);
    text_free(&block);
}

void hold_back(struct checker *checker, struct findings *in)
{
    sign(checker);
    if (findings_count(in) == 0)
        findings_merge(in, &checker->draft);
}

/* What was held back and explains an error or a hang better than that does itself; or NULL. */
static const struct findings *earlier_cause(const struct checker *checker, bool concerns_barriers)
{
    if (concerns_barriers && findings_count(&checker->blind_read))
        return &checker->blind_read;
    if (concerns_barriers && findings_count(&checker->drift))
        return &checker->drift;
    VEC_FOR_EACH (barrier, &checker->barriers)
        if (findings_count(&(*barrier)->overrun) && (*barrier)->waiters.count)
            return &(*barrier)->overrun;
    return NULL;
}

static bool concerns_barriers(const tcemu_finding *finding)
{
    return strncmp(finding->id, "mbarrier-", 9) == 0 || strcmp(finding->id, "deadlock") == 0;
}

static bool is_on_same_line(const tcemu_finding *a, const tcemu_finding *b)
{
    return a->source.file ? a->source.line == b->source.line : a->where.line == b->where.line;
}

/* A hazard has come true if an mbarrier then goes wrong on its line. */
static const tcemu_finding *hazard_behind(const struct checker *checker, const tcemu_finding *finding)
{
    VEC_FOR_EACH (hazard, &checker->hazards.list)
        if (concerns_barriers(finding) && is_on_same_line(hazard, finding))
            return hazard;
    return NULL;
}

void publish_held(struct checker *checker, struct findings *held)
{
    const tcemu_finding *finding = findings_get(held, 0);
    if (finding->status == TCEMU_OK) {
        findings_merge(&checker->warnings, held);
    } else if (findings_count(&checker->error) == 0) {
        const struct findings *cause = earlier_cause(checker, concerns_barriers(finding));
        const tcemu_finding *hazard = hazard_behind(checker, finding);
        findings_copy(&checker->error, hazard ? hazard : cause ? findings_get(cause, 0) : finding);
        checker->observer = (struct observer){.next = checker->observer.next};
    }
}

void publish(struct checker *checker)
{
    sign(checker);
    const tcemu_finding *finding = findings_get(&checker->draft, 0);
    if (!is_hazard(finding) || earlier_cause(checker, concerns_barriers(finding))) {
        publish_held(checker, &checker->draft);
        return;
    }
    checker->has_hazard[checker->drafted] = true;
    findings_merge(&checker->hazards, &checker->draft);
}

/* A warp may wait twice for one phase on purpose, but then it does not miss a later one. */
static bool drifter_fell_behind(const struct checker *checker)
{
    const struct waiter *waiter = checker->drifted ? find_waiter(checker->drifted, checker->drifter) : NULL;
    return waiter && waiter->phases < checker->drifted->phases;
}

/* The checker's one error besides hazards, or the hazard that led to a stop; or NULL. */
static const tcemu_finding *find_cause(const struct checker *checker, const tcemu_finding *stop,
                                       bool has_ended)
{
    const struct findings *cause = findings_count(&checker->error) ? &checker->error : NULL;
    if (!cause && stop && hazard_behind(checker, stop))
        return hazard_behind(checker, stop);
    if (!cause && stop && stop->status == TCEMU_FAULT)
        cause = earlier_cause(checker, concerns_barriers(stop));
    bool ran_to_end = !stop || strcmp(stop->id, "mismatch") == 0;
    if (!cause && ran_to_end && has_ended && drifter_fell_behind(checker))
        cause = &checker->drift;
    if (!cause && findings_count(&checker->lanes_race))
        cause = &checker->lanes_race;
    if (!cause && ran_to_end)
        cause = &checker->poisoned;
    return cause ? findings_get(cause, 0) : NULL;
}

/* An error says more than a warning on the same line. */
static void copy_warnings(struct findings *to, const struct findings *from, const tcemu_finding *error)
{
    for (size_t i = 0; i < findings_count(from); i++) {
        const tcemu_finding *warning = findings_get(from, i);
        if (warning->status == TCEMU_OK && !(error && is_on_same_line(error, warning)))
            findings_copy(to, warning);
    }
}

static void copy_error(struct findings *to, const tcemu_finding *error, bool went_on)
{
    findings_copy(to, error);
    if (findings_last(to))
        findings_last(to)->went_on = went_on;
}

static void copy_hazards(struct findings *to, const struct checker *checker, const tcemu_finding *cause)
{
    VEC_FOR_EACH (hazard, &checker->hazards.list)
        if (!cause || strcmp(hazard->id, cause->id) != 0)
            copy_error(to, hazard, true);
}

void checker_conclude(struct checker *checker, struct cluster *cluster, struct findings *to)
{
    const tcemu_finding *stop = NULL;
    for (size_t i = findings_count(&cluster->findings); i-- > 0;)
        if (findings_get(&cluster->findings, i)->status != TCEMU_OK)
            stop = findings_get(&cluster->findings, i);
    const tcemu_finding *cause = checker ? find_cause(checker, stop, !cluster->live_warps) : NULL;
    const tcemu_finding *error =
        !cause && checker && findings_count(&checker->hazards) ? findings_get(&checker->hazards, 0) : cause;
    copy_warnings(to, &cluster->findings, error);
    if (checker) {
        copy_warnings(to, &checker->warnings, error);
        copy_hazards(to, checker, cause);
    }
    if (checker && checker->order.failed)
        report(to, FINDING_CHECK_INCOMPLETE, NULL,
               "checking stopped early: the host is out of memory, or the kernel has too many mbarriers");
    if (cause) {
        bool is_consequence = stop && stop->status == TCEMU_FAULT;
        copy_error(to, cause, !is_consequence);
        if (is_consequence) {
            report_note(to, NULL, "what follows from it: %s [%s]", stop->message, stop->id);
            return;
        }
    }
    if (stop)
        findings_copy(to, stop);
    if (stop && checker && !cause && !checker->order.failed && strcmp(stop->id, "deadlock") == 0)
        explain_deadlock(checker, to);
}
