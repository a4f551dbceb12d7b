/* Stream capture: streams whose work goes into a graph, and the calls that are errors meanwhile. */
#pragma once

#include "cuda/driver/work.h"

struct capture;

/* The nodes that a stream's next work will depend on, or that an event stands for. */
struct frontier {
    VEC(CUgraphNode) nodes;
};

/* Adds the nodes that it lacks. */
CUresult frontier_join(struct frontier *frontier, const CUgraphNode *nodes, size_t count);

uint64_t capture_id(const struct capture *capture);
struct capture *capture_with_id(uint64_t id); /* NULL once it has ended */

/* Fails once a capture is spoilt. */
CUresult capture_check(const struct capture *capture);

/* Returns `error`, with a warning that says why, and makes the capture fail. */
CUresult capture_spoil(struct capture *capture, CUresult error, const char *why);

/* Makes a stream part of a capture. The other two are for a stream that is. */
CUresult capture_enter(CUstream stream, struct capture *capture);
CUresult capture_add(CUstream stream, const struct work *work);
void capture_leave(CUstream stream);

/* Each fails, and spoils the captures that it offends. Unsafe calls are those that may wait for the device;
 * the modes of a capture and of a thread say whether they are allowed. */
CUresult captures_allow_unsafe_call(void);
CUresult captures_allow_device_wait(void);
CUresult captures_allow_legacy_stream(void);

void captures_reset(void);
