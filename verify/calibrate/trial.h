/* One probe, on the GPU or in the model. */
#pragma once

#include <jansson.h>

#include "api/context.h"
#include "verify/calibrate/probes.h"
#include "verify/device/device.h"

/* A string that changes when the probe does. */
json_t *probe_fingerprint(const struct probe *probe);

/* Returns what the stopwatch read, or NULL if the device failed. */
json_t *probe_measure(struct device *gpu, const struct probe *probe, unsigned sms);

/* Changes the probe's parameter in the context's profile until the model takes as long as the GPU did.
 * `excess` gets the share by which it is still too long. */
tcemu_status probe_fit(tcemu_context *context, const struct probe *probe, const json_t *measured,
                       double *excess);
