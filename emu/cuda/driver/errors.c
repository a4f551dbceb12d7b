/* The names and descriptions of errors, which the build takes from the toolkit. */
#include "cuda/services.h"

static const char *const names[CUDA_ERROR_UNKNOWN + 1] = {
#define RESULT(name) [name] = #name,
#include "cuda/driver_results.def"
};

/* The runtime has the same number for each of the driver's errors. */
static const char *const descriptions[] = {
#define ERROR(code, name, description) [code] = description,
#include "cuda/runtime_errors.def"
};

CUresult cuGetErrorName(CUresult error, const char **name)
{
    TRY(GIVE(name, error < ARRAY_SIZE(names) ? names[error] : NULL));
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **description)
{
    TRY(cuGetErrorName(error, description));
    if (error < ARRAY_SIZE(descriptions) && descriptions[error])
        *description = descriptions[error];
    return CUDA_SUCCESS;
}
