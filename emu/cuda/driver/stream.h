/* Streams and events. Work is done when it is issued, which is one legal order, unless it is being captured.
 */
#pragma once

#include "cuda/driver/capture.h"

struct CUstream_st {
    unsigned flags;
    int priority;
    unsigned long long id;
    struct capture *capture; /* or NULL */
    struct frontier frontier;
};

/* Turns the name of a default stream into that stream, and checks any other handle. */
CUresult stream_open(CUstream *stream);
CUresult event_check(CUevent event);

/* Opens an API function that is given a stream. */
#define STREAM_CALL(stream)     \
    DRIVER_CALL(NEEDS_CONTEXT); \
    TRY(stream_open(&(stream)))

/* For an open stream that is about to be used. Fails if a capture forbids that. */
CUresult stream_admit(CUstream stream);

/* These open the stream themselves. The second is for what cannot be captured. */
CUresult stream_submit(CUstream stream, const struct work *work);
CUresult stream_refuse_capture(CUstream stream);

bool stream_is_legacy(CUstream stream);

void streams_reset(void);
void events_reset(void);
