#include "tests/trace/support.h"

#include <unistd.h>

const char *const good_traces[GOOD_TRACES] = {
    "traces/a-from-registers.trace",
    "traces/base-offset.trace",
    "traces/fp8.trace",
    "traces/gemm.trace",
    "traces/int8.trace",
    "traces/k-major-128B.trace",
    "traces/k-major-32B.trace",
    "traces/k-major-64B.trace",
    "traces/k-major-none.trace",
    "traces/mn-major-128B.trace",
    "traces/mn-major-32B.trace",
    "traces/mn-major-64B.trace",
    "traces/mn-major-none.trace",
    "traces/multicast.trace",
    "traces/sparse.trace",
    "traces/tma-store.trace",
    "tests/trace/every-statement.trace",
    "traces/blackwell/a-in-tmem.trace",
    "traces/blackwell/block-scaled.trace",
    "traces/blackwell/cta-pair.trace",
    "traces/blackwell/descriptor-halves.trace",
    "traces/blackwell/sparse.trace",
    "traces/blackwell/stage-multiply-add.trace",
    "traces/blackwell/stage-stride.trace",
    "traces/blackwell/three-quarter-wait.trace",
    "tests/trace/every-tcgen05.trace",
    "tests/trace/every-copy.trace",
    "tests/trace/try-cancel.trace",
};

struct outcome replay_text(const char *text, const char *option, const char *value)
{
    struct outcome outcome = {.context = tcemu_create()};
    keep_seed("trace", text);
    if (option)
        ck_assert_int_eq(tcemu_set_option(outcome.context, option, value), TCEMU_OK);
    outcome.status = tcemu_parse_trace(outcome.context, "t", NULL, text, strlen(text), &outcome.trace);
    if (outcome.status == TCEMU_OK)
        outcome.status = tcemu_replay(outcome.context, outcome.trace);
    for (size_t i = 0; i < tcemu_finding_count(outcome.context); i++) {
        char *shown = tcemu_finding_text(tcemu_get_finding(outcome.context, i), false);
        text_puts(&outcome.findings, shown);
        free(shown);
    }
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    text_free(&outcome->findings);
    tcemu_free_trace(outcome->trace);
    tcemu_destroy(outcome->context);
}

struct text read_source(const char *path)
{
    struct text full = {0}, contents = {0};
    struct findings findings = {0};
    const char *top = getenv("TCEMU_SOURCE");
    text_printf(&full, "%s/%s", top ? top : ".", path);
    ck_assert_msg(file_read(full.data, &contents, &findings) == TCEMU_OK, "cannot read %s", full.data);
    text_free(&full);
    return contents;
}

struct text take_file(const char *path)
{
    struct text contents = {0};
    struct findings findings = {0};
    ck_assert_int_eq(file_read(path, &contents, &findings), TCEMU_OK);
    unlink(path);
    return contents;
}
