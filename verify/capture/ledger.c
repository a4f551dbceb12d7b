#include "verify/capture/ledger.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/progress.h"
#include "verify/common/command_line.h"

#define ROW_FORMAT "%-6s  %-20s  %-26s  "

static void put_verdict(struct text *text, const struct account *account)
{
    const struct hearing *hearing = account->hearing;
    const struct difference *difference = account->view ? &account->view->difference : NULL;
    if (hearing->capture->outcome == OUTCOME_NOT_CAPTURED)
        text_puts(text, "NOT CAPTURED");
    else if (hearing->stopped == TCEMU_NOT_MODELLED)
        text_puts(text, interrupt_is_caught() ? "INTERRUPTED" : "NOT MODELLED");
    else if (hearing->stopped != TCEMU_OK)
        text_puts(text, "STOPPED");
    else if (!difference)
        text_puts(text, "neither wrote anything");
    else if (difference->differing.count)
        text_printf(text, "%zu of %zu tiles DIFFER", difference->differing.count,
                    difference->compared.list.count);
    else if (view_fails(account->view))
        text_puts(text, account->view->gpu_varies ? "the GPU VARIES" : "the GPU WROTE elsewhere");
    else
        text_printf(text, "%zu tile%s %s", difference->compared.list.count,
                    plural(difference->compared.list.count),
                    difference->inexact ? "within bound" : "identical");
    if (hearing->stopped == TCEMU_OK && hearing->verdict != TCEMU_OK)
        text_puts(text, "; FAULTY");
}

static void print_heading(const char *gpu)
{
    struct text name = {0};
    text_puts_escaped(&name, gpu);
    printf("GPU: %s\n\n" ROW_FORMAT "kernel\n", text_string(&name), "launch", "output", "GPU vs emulator");
    text_free(&name);
}

static void print_row(struct ledger *self, const struct account *account)
{
    const struct capture *capture = account->hearing->capture;
    struct text line = {0}, shown = {0}, output = {0}, verdict = {0};
    progress_erase();
    if (!self->has_heading)
        print_heading(capture->gpu);
    self->has_heading = true;
    if (account->view)
        account_put_output(&output, account);
    put_verdict(&verdict, account);
    char number[sizeof "18446744073709551615"];
    snprintf(number, sizeof number, "%" PRIu64, capture->number);
    text_printf(&line, ROW_FORMAT "%s", number, text_string(&output), text_string(&verdict),
                account->hearing->kernel);
    const struct sample sample = account->hearing->sample;
    if (sample.total)
        text_printf(&line, " (%" PRIu64 " of %" PRIu64 " clusters)", sample.clusters, sample.total);
    text_puts_escaped(&shown, text_string(&line));
    puts(text_string(&shown));
    fflush(stdout);
    text_free(&line);
    text_free(&shown);
    text_free(&output);
    text_free(&verdict);
}

static json_t *command_json(const struct ledger *self)
{
    struct text command = {0};
    text_puts(&command, "tcemu verify --load");
    put_shell_word(&command, self->saved_path);
    put_given_options(&command, self->cli, " ptx type schedule sms" CHECKING_OPTIONS);
    return text_json(&command);
}

void ledger_add_account(void *ledger, const struct account *account, size_t first_finding)
{
    struct ledger *self = ledger;
    const struct view *view = account->view;
    bool passes = hearing_status(account->hearing, view) == TCEMU_OK;
    if (!passes || !cli_value(self->cli, "quiet"))
        print_row(self, account);
    if (view) {
        self->tiles += view->difference.compared.list.count;
        self->bytes += view->difference.elements * type_bytes(view->output.type);
        self->inexact += view->difference.inexact;
    }
    self->has_sample |= account->hearing->sample.total > 0;
    json_t *object = account_json(account);
    json_object_update_new(object,
                           json_pack("{sI so}", "index", (json_int_t)json_array_size(self->cases), "findings",
                                     indices_json(first_finding, findings_count(self->cli->findings))));
    if (!passes && self->saved_path)
        json_object_set_new(object, "command", command_json(self));
    json_array_append_new(self->cases, object);
}

void ledger_count_launch(struct ledger *self, tcemu_status status)
{
    self->passed += status == TCEMU_OK;
    self->failed += status == TCEMU_FAULT;
    self->undecided += status != TCEMU_OK && status != TCEMU_FAULT;
}

void ledger_sum_up(const struct ledger *self)
{
    uint64_t total = self->passed + self->failed + self->undecided;
    const char *launches = total == 1 ? "launch" : "launches";
    fputs(self->has_heading ? "\n" : "", stdout);
    if (self->skipped)
        printf("Skipped %" PRIu64 " launch%s with no PTX.\n", self->skipped, self->skipped == 1 ? "" : "es");
    if (self->passed == total) {
        printf("Passed %" PRIu64 " %s: %" PRIu64 " tile%s, %" PRIu64 " bytes.\n", total, launches,
               self->tiles, plural(self->tiles), self->bytes);
        puts(self->inexact ? "The GPU and the emulator agree, some elements only within a bound."
                           : "The GPU and the emulator agree bit for bit.");
        if (self->has_sample)
            puts("That is only a sample: the other clusters were not emulated. --json lists its tiles.");
        return;
    }
    printf("%s: %" PRIu64 " of %" PRIu64 " %s passed", self->failed ? "FAILED" : "NO VERDICT", self->passed,
           total, launches);
    if (self->failed)
        printf(", %" PRIu64 " failed", self->failed);
    if (self->undecided)
        printf(", %" PRIu64 " could not be judged", self->undecided);
    puts(".");
}
