#pragma once

#include "cuda/driver/call.h"

CUresult stream_check(CUstream stream);

/* Opens an API function that puts work in a stream. The work is done at once, which is one legal order. */
#define STREAM_CALL(stream)     \
    DRIVER_CALL(NEEDS_CONTEXT); \
    TRY(stream_check(stream))
