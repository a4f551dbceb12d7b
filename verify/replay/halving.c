#include "verify/replay/halving.h"

/* TCEMU_FAULT if the sides differ with only the first `kept` additions. */
static tcemu_status try_first(const struct comparison *whole, size_t kept, struct device *device)
{
    struct findings unheard = {0};
    struct comparison part = {.source = whole->source,
                              .findings = &unheard,
                              .omitted = whole->additions.items + kept,
                              .omitted_count = whole->additions.count - kept};
    device_reset(device);
    bool has_run = comparison_rehearse(&part, &in_file_order) == TCEMU_OK &&
                   comparison_launch(&part, device) == TCEMU_OK;
    tcemu_status status = has_run ? comparison_judge(&part) : TCEMU_BAD_INPUT;
    comparison_free(&part);
    findings_free(&unheard);
    return status;
}

void find_first_addition(const struct comparison *whole, struct device *device)
{
    struct findings *findings = whole->findings;
    size_t agreeing = 0, differing = whole->additions.count;
    tcemu_status status = try_first(whole, agreeing, device);
    if (status == TCEMU_FAULT)
        report_note(findings, NULL, "the sides differ even if each tile has only its first MMA");
    if (status != TCEMU_OK)
        return;
    while (differing - agreeing > 1) {
        const size_t middle = (agreeing + differing) / 2;
        status = try_first(whole, middle, device);
        if (status != TCEMU_OK && status != TCEMU_FAULT)
            return;
        *(status == TCEMU_OK ? &agreeing : &differing) = middle;
    }
    const struct addition *first = &whole->additions.items[agreeing];
    findings_drop_last(findings);
    report_first_mma(findings, &whole->trace->steps.items[first->step]->place, first->position);
}
