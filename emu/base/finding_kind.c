/* The catalogue of findings, as users see it. */
#include "base/finding.h"

static const tcemu_finding_kind kinds[] = {
#define FINDING(name, id_text, severity_text, exit_status)                    \
    [FINDING_##name].id = id_text, [FINDING_##name].severity = severity_text, \
    [FINDING_##name].status = exit_status,                                    \
    [FINDING_##name].suppressible = FINDING_##name >= FIRST_SUPPRESSIBLE_FINDING,
#include "base/findings.def"
#undef FINDING
#define GUIDE(name, summary_text, meaning_text, gpu_text, fix_text)                   \
    [FINDING_##name].summary = summary_text, [FINDING_##name].meaning = meaning_text, \
    [FINDING_##name].on_gpu = gpu_text, [FINDING_##name].fix = fix_text,
#include "base/finding_guide.def"
#undef GUIDE
};

const tcemu_finding_kind *tcemu_get_finding_kind(size_t index)
{
    return index < ARRAY_SIZE(kinds) ? &kinds[index] : NULL;
}

const tcemu_finding_kind *tcemu_find_finding_kind(const char *id)
{
    for (const tcemu_finding_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
        if (strcmp(kind->id, id) == 0)
            return kind;
    return NULL;
}
