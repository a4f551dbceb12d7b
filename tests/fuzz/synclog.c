/* The target for CUTLASS's event log. */
#include "debug/synclog.h"

#include "base/file.h"
#include "tests/fuzz/target.h"

tcemu_status try_synclog(tcemu_context *context, struct input input)
{
    struct text text = input_text(input), summary = {0};
    text_normalise(&text);
    struct synclog_reader reader = {"input.log", .at = text_string(&text)};
    tcemu_status status = TCEMU_OK;
    for (bool has_more = true; has_more && status == TCEMU_OK;) {
        struct synclog log;
        status = synclog_read(&reader, &log, &context->findings);
        has_more = status == TCEMU_OK && log.first_line;
        if (has_more && synclog_check(&log, &summary, &context->findings) == TCEMU_FAULT)
            status = TCEMU_FAULT;
        VEC_FREE(&log.entries);
    }
    text_free(&summary);
    text_free(&text);
    return status;
}
