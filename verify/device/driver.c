#include "verify/device/driver.h"

#include <dlfcn.h>

static const struct {
    const char *name;
    size_t offset;
} calls[] = {
#define ROW(name, parameters) {#name, offsetof(struct driver, name)},
    DRIVER_CALLS(ROW)
#undef ROW
};

tcemu_status driver_load(struct driver *driver, struct findings *findings)
{
    /* The driver runs threads of its own, so it is never unloaded. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return report(findings, FINDING_NO_GPU, NULL, "there is no NVIDIA driver: %s", dlerror());
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
        void *function = dlsym(library, calls[i].name);
        if (!function && calls[i].offset != offsetof(struct driver, cuTensorMapEncodeIm2colWide))
            return report(findings, FINDING_NO_GPU, NULL,
                          "the NVIDIA driver has no %s; one for CUDA 12.0 or later is needed", calls[i].name);
        memcpy((char *)driver + calls[i].offset, &function, sizeof function);
    }
    return driver_check(driver, driver->cuInit(0), "start the NVIDIA driver", FINDING_NO_GPU, findings);
}

tcemu_status driver_check(const struct driver *driver, int result, const char *action, enum finding_id id,
                          struct findings *findings)
{
    if (result == DRIVER_SUCCESS)
        return TCEMU_OK;
    const char *name = NULL, *text = NULL;
    driver->cuGetErrorName(result, &name);
    driver->cuGetErrorString(result, &text);
    if (!name || !text)
        return report(findings, id, NULL, "cannot %s: CUDA error %d", action, result);
    return report(findings, id, NULL, "cannot %s: %s (%s)", action, text, name);
}
