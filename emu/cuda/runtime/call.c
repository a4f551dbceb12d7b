#include "cuda/runtime/call.h"

const struct services *services;

static _Thread_local cudaError_t last_error;

static const struct error {
    cudaError_t code;
    const char *name, *description;
} errors[] = {
#define ERROR(code, name, description) {code, name, description},
#include "cuda/runtime_errors.def"
};

__attribute__((constructor)) static void connect_to_driver(void)
{
    cuGetExportTable((const void **)&services, &SERVICES_ID);
}

/* A thread uses the context that the driver API gave it, or else the primary one. */
void runtime_begin(const char *name)
{
    static CUcontext primary;
    services->begin(name);
    CUcontext current = NULL;
    cuInit(0);
    cuCtxGetCurrent(&current);
    if (!current && !primary)
        cuDevicePrimaryCtxRetain(&primary, 0);
    if (!current)
        cuCtxSetCurrent(primary);
}

cudaError_t runtime_end(cudaError_t result)
{
    services->end();
    if (result != cudaSuccess)
        last_error = result;
    return result;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

static const struct error *find_error(cudaError_t code)
{
    static const struct error unknown = {.name = "unrecognized error code",
                                         .description = "unrecognized error code"};
    for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
        if (errors[i].code == code)
            return &errors[i];
    return &unknown;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return find_error(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return find_error(error)->description;
}

_Noreturn void runtime_not_modelled(const char *what);

void runtime_not_modelled(const char *what)
{
    services->not_modelled(what);
}

void call_set_per_thread(bool is_per_thread);

void call_set_per_thread(bool is_per_thread)
{
    services->set_per_thread(is_per_thread);
}
