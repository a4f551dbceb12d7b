#include "tests/fuzz/target.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "api/report.h"

/* Enough for every seed, and few enough that an endless loop costs milliseconds. */
#define MAX_STEPS "20000"

static const struct {
    const char *name;
    target_fn *run;
} targets[] = {
    {"ptx", try_ptx},           {"trace", try_trace},     {"npy", try_npy},       {"image", try_image},
    {"capture", try_capture},   {"synclog", try_synclog}, {"report", try_report}, {"sweep", try_sweep},
    {"settings", try_settings}, {"profile", try_profile},
};

target_fn *find_target(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        if (name && strcmp(targets[i].name, name) == 0)
            return targets[i].run;
    fputs("the targets are:", stderr);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputs("\n", stderr);
    return NULL;
}

static void show_findings(const tcemu_context *context, struct text *shown)
{
    for (size_t i = 0; i < tcemu_finding_count(context); i++) {
        char *text = tcemu_finding_text(tcemu_get_finding(context, i), false);
        text_puts(shown, text ? text : "");
        free(text);
    }
}

void require_that(const tcemu_context *context, bool holds, const char *property)
{
    if (holds)
        return;
    struct text shown = {0};
    show_findings(context, &shown);
    fprintf(stderr, "%sIt should hold that %s.\n", text_string(&shown), property);
    abort();
}

static void check_reports(const tcemu_context *context)
{
    tcemu_context *reader = tcemu_create();
    char *json = tcemu_report_json(context), *sarif = tcemu_report_sarif(context);
    require_that(context, json && sarif, "any finding can be put in a report");
    require_that(context, tcemu_add_report(reader, json) == TCEMU_OK, "a report can be read back");
    free(json);
    free(sarif);
    tcemu_destroy(reader);
}

tcemu_status try_input(target_fn *target, struct input input, struct text *shown)
{
    tcemu_context *context = tcemu_create();
    tcemu_set_option(context, "max-steps", MAX_STEPS);
    tcemu_set_option(context, "threads", "1");
    tcemu_set_option(context, "pedantic", "yes");
    tcemu_set_option(context, "timing", one_in(3, input) ? "yes" : "no");
    char *exact = malloc(input.size + !input.size);
    require_that(context, exact, "there is memory for the input");
    if (input.size)
        memcpy(exact, input.bytes, input.size);
    const tcemu_status status = target(context, (struct input){exact, input.size});
    free(exact);

    require_that(context, status == TCEMU_OK || tcemu_verdict(context) != TCEMU_OK, "a failure says why");
    show_findings(context, shown);
    require_that(context, !strpbrk(text_string(shown), "\033\r\b"), "an input cannot steer a terminal");
    if (tcemu_finding_count(context) && one_in(32, input))
        check_reports(context);
    tcemu_destroy(context);
    return status;
}

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/tcemu-fuzz-XXXXXX",
                 getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
        if (!mkdtemp(folder) || atexit(remove_scratch) != 0)
            abort();
    }
    return folder;
}

static const char *scratch_path(const char *name)
{
    static char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    return path;
}

const char *scratch_file(const char *name, struct input contents)
{
    const char *path = scratch_path(name);
    unlink(path); /* some file systems go to the disk for one that is truncated */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(contents.bytes, 1, contents.size, file) != contents.size || fclose(file) != 0)
        abort();
    return path;
}

void start_recording(tcemu_context *context)
{
    tcemu_set_option(context, "record", scratch_path("recording"));
}

/* The fuzzer has less memory, and lower limits, than tcemu has. */
static bool is_too_large(const tcemu_finding *finding)
{
    return strcmp(finding->id, "out-of-memory") == 0 || strstr(finding->message, "statements");
}

void check_recording(void)
{
    const char *path = scratch_path("recording");
    if (access(path, F_OK) != 0)
        return;
    tcemu_context *context = tcemu_create();
    tcemu_trace *trace;
    require_that(context,
                 tcemu_load_trace(context, path, &trace) == TCEMU_OK ||
                     is_too_large(tcemu_get_finding(context, 0)),
                 "a recording can be read back");
    tcemu_free_trace(trace);
    tcemu_destroy(context);
    unlink(path);
}

struct text input_text(struct input input)
{
    struct text text = {0};
    text_append(&text, input.bytes, input.size);
    if (text.failed)
        abort();
    return text;
}
