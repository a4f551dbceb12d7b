#include "verify/capture/inquiry.h"

static void give_account(struct inquiry *self, struct hearing *hearing, const struct view *view,
                         size_t first_finding)
{
    struct account account = {hearing, view, .keeps_trace = self->keeps_folder};
    struct cause cause = {.trace_test = {self->cli, .folder = self->folder}};
    if (view->difference.differing.count && !self->has_looked_for_cause) {
        self->has_looked_for_cause = true;
        cause_find(&cause, hearing, view, self->vote);
        account.cause = &cause;
    }
    account_report(&account, self->cli->findings);
    if (self->on_account)
        self->on_account(self->user, &account, first_finding);
    cause_free(&cause);
}

tcemu_status inquiry_hear(struct inquiry *self, const struct capture *capture)
{
    size_t first_finding = findings_count(self->cli->findings);
    struct hearing hearing;
    hearing_open(&hearing, capture, self->type, self->cli);
    size_t outputs = hearing.stopped == TCEMU_OK ? hearing.views.count : 0;
    for (size_t i = 0; i < outputs; i++) {
        give_account(self, &hearing, &hearing.views.items[i], first_finding);
        first_finding = findings_count(self->cli->findings);
    }
    if (outputs == 0 && self->on_account)
        self->on_account(self->user, &(struct account){.hearing = &hearing}, first_finding);
    tcemu_status status = hearing_status(&hearing, NULL);
    hearing_close(&hearing);
    return status;
}
