#include "verify/capture/recapture.h"

#include "verify/capture/collection.h"
#include "verify/capture/inquiry.h"

void recapture(const struct recapture *request, struct cli *cli)
{
    struct collection collection;
    struct paths paths = {0};
    uint64_t launches = 0;
    tcemu_status status = collection_open(&collection, NULL, cli);
    if (status == TCEMU_OK)
        status = request->run(request->user, collection.script);
    if (status == TCEMU_OK)
        status = collection_list(&collection, &paths, &launches, cli->findings);
    struct inquiry inquiry = {cli, request->type, collection_folder(&collection), .vote = request->vote};
    for (size_t i = 0; i < paths.list.count && status == TCEMU_OK; i++) {
        struct capture capture;
        status = capture_read(&capture, paths.list.items[i], cli->findings);
        if (status == TCEMU_OK)
            status = inquiry_hear(&inquiry, &capture);
        capture_free(&capture);
    }
    if (status == TCEMU_OK)
        report_note(cli->findings, NULL,
                    launches ? "run again and captured, the kernel agrees with the emulator"
                             : "it was run again to find the cause, but no launch could be captured");
    paths_free(&paths);
    collection_close(&collection);
}
