/* The targets for what a run leaves behind: a JSON report and the record of a sweep. */
#include "report/forms.h"
#include "report/join.h"
#include "tests/fuzz/target.h"
#include "verify/sweep/record.h"

tcemu_status try_report(tcemu_context *context, struct input input)
{
    struct text text = input_text(input);
    tcemu_status status = tcemu_add_report(context, text.data);
    text_free(&text);
    char *path = (char *)scratch_file("input.json", input);
    json_t *joined = reports_join(&path, 1, &context->findings);
    free(report_junit(joined));
    free(report_html(joined));
    json_decref(joined);
    return status;
}

tcemu_status try_sweep(tcemu_context *context, struct input input)
{
    struct agenda agenda = {0};
    tcemu_status status = record_read(&agenda, scratch_file("input.sweep", input), &context->findings);
    agenda_free(&agenda);
    return status;
}
