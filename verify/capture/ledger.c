#include "verify/capture/ledger.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/report.h"
#include "verify/tiles/progress.h"

#define ROW_FORMAT "%-6s  %-20s  %-26s  "

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void put_verdict(struct text *text, const struct account *account)
{
    const struct hearing *hearing = account->hearing;
    const struct difference *difference = account->difference;
    if (hearing->capture->outcome == OUTCOME_NOT_CAPTURED)
        text_puts(text, "NOT CAPTURED");
    else if (hearing->stopped != TCEMU_OK)
        text_puts(text, hearing->stopped == TCEMU_NOT_MODELLED ? "NOT MODELLED" : "STOPPED");
    else if (!difference)
        text_puts(text, "neither wrote anything");
    else if (difference->differing.count)
        text_printf(text, "%zu of %zu tiles DIFFER", difference->differing.count, difference->tiles);
    else if (difference_fails(difference))
        text_puts(text, difference->gpu_varies ? "the GPU VARIES" : "the GPU WROTE elsewhere");
    else
        text_printf(text, "%zu tile%s %s", difference->tiles, plural(difference->tiles, "s"),
                    difference->inexact ? "within bound" : "identical");
    if (hearing->stopped == TCEMU_OK && hearing->verdict != TCEMU_OK)
        text_puts(text, "; FAULTY");
}

static void print_row(struct ledger *self, const struct account *account)
{
    const struct capture *capture = account->hearing->capture;
    struct text line = {0}, output = {0}, verdict = {0};
    progress_erase();
    if (!self->has_heading) {
        text_puts(&line, "GPU: ");
        text_puts_escaped(&line, capture->gpu);
        text_printf(&line, "\n\n" ROW_FORMAT "kernel\n", "launch", "output", "GPU vs emulator");
        self->has_heading = true;
    }
    fputs(text_string(&line), stdout);
    text_free(&line);
    if (account->output)
        account_put_output(&output, account);
    put_verdict(&verdict, account);
    char number[sizeof "18446744073709551615"];
    snprintf(number, sizeof number, "%" PRIu64, capture->number);
    text_printf(&line, ROW_FORMAT "%s", number, text_string(&output), text_string(&verdict),
                hearing_kernel(account->hearing));
    text_free(&output);
    text_puts_escaped(&output, text_string(&line));
    puts(text_string(&output));
    fflush(stdout);
    text_free(&line);
    text_free(&output);
    text_free(&verdict);
}

static json_t *command_json(const char *path)
{
    struct text command = {0};
    text_puts(&command, "tcemu verify --load '");
    for (; *path; path++)
        text_printf(&command, *path == '\'' ? "'\\%c'" : "%c", *path);
    text_puts(&command, "'");
    json_t *string = json_any_string(text_string(&command));
    text_free(&command);
    return string;
}

void ledger_add_account(void *ledger, const struct account *account, size_t first_finding)
{
    struct ledger *self = ledger;
    bool passes = hearing_status(account->hearing, account->difference) == TCEMU_OK;
    if (!passes || !cli_value(self->cli, "quiet"))
        print_row(self, account);
    if (account->difference) {
        self->tiles += account->difference->tiles;
        self->bytes += account->difference->elements * type_bytes(account->output->type);
        self->inexact += account->difference->inexact;
    }
    json_t *object = account_json(account), *findings = json_array();
    for (size_t i = first_finding; i < findings_count(self->cli->findings); i++)
        json_array_append_new(findings, json_integer((json_int_t)i));
    json_object_update_new(object, json_pack("{sI so}", "index", (json_int_t)json_array_size(self->cases),
                                             "findings", findings));
    if (!passes && self->saved_path)
        json_object_set_new(object, "command", command_json(self->saved_path));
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
    fputs(self->has_heading ? "\n" : "", stdout);
    if (self->passed == total) {
        printf("Passed %" PRIu64 " launch%s: %" PRIu64 " tile%s, %" PRIu64 " bytes.\n", total,
               plural(total, "es"), self->tiles, plural(self->tiles, "s"), self->bytes);
        puts(self->inexact ? "The GPU and the emulator agree, some elements only within a bound."
                           : "The GPU and the emulator agree bit for bit.");
        return;
    }
    printf("%s: %" PRIu64 " of %" PRIu64 " launch%s passed", self->failed ? "FAILED" : "NO VERDICT",
           self->passed, total, plural(total, "es"));
    if (self->failed)
        printf(", %" PRIu64 " failed", self->failed);
    if (self->undecided)
        printf(", %" PRIu64 " could not be judged", self->undecided);
    puts(".");
}
