/* NVIDIA's runtime reaches the driver through undocumented tables, and its closed libraries each have a copy
 * of that runtime inside. tcemu does not imitate the tables; it works out who asks for one, and says what to
 * do. */
#include <dlfcn.h>
#include <execinfo.h>

#include "cuda/driver/chip.h"
#include "cuda/fatbin.h"

enum { DEEPEST_CALL = 64 };

static void register_image(const void *image)
{
    call_begin(__func__);
    chip_consider(image, UNKNOWN_SIZE);
    call_end();
}

static const struct services services = {call_begin,   call_end,       refuse,
                                         not_modelled, register_image, call_set_per_thread};

static const char *const closed_libraries[] = {
    "libcublas", "libcudnn",    "libcudss",    "libcufft",    "libcufile", "libcupti",
    "libcurand", "libcusolver", "libcusparse", "libcutensor", "libnccl",   "libnpp",
    "libnvblas", "libnvinfer",  "libnvjpeg",   "libnvshmem",
};

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The name of the file that holds some code. */
static const char *file_of(const void *code, Dl_info *place)
{
    return dladdr(code, place) && place->dli_fname ? basename(place->dli_fname) : "the program";
}

static bool is_closed_library(const char *file)
{
    for (size_t i = 0; i < ARRAY_SIZE(closed_libraries); i++)
        if (has_prefix(file, closed_libraries[i]))
            return true;
    return false;
}

/* The outermost frame in a closed library is the function that the program called. */
static void report_closed_library(const char *file)
{
    const char *function = "a call";
    void *frames[DEEPEST_CALL];
    Dl_info place;
    for (int i = 0, count = backtrace(frames, DEEPEST_CALL); i < count; i++) {
        const char *holder = file_of(frames[i], &place);
        if (is_closed_library(holder) && place.dli_sname) {
            function = place.dli_sname;
            file = holder;
        }
    }
    report(gpu.findings, FINDING_NOT_MODELLED, NULL,
           "%s in %s is not modelled: closed libraries need a real GPU", function, file);
    report_help(gpu.findings,
                "leave the call out; a reference result can come from the host or a plain kernel");
}

CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    REQUIRE(table && id);
    if (memcmp(id, &SERVICES_ID, sizeof *id) == 0)
        return GIVE(table, &services);

    Dl_info place;
    const char *caller = file_of(__builtin_return_address(0), &place);
    /* The compilers want only the driver's cache, and do without. */
    if (has_prefix(caller, "libnvrtc") || has_prefix(caller, "libnvJitLink"))
        return CUDA_ERROR_NOT_SUPPORTED;
    call_begin(__func__);
    if (is_closed_library(caller)) {
        report_closed_library(caller);
    } else if (has_prefix(caller, "libcudart")) {
        report(gpu.findings, FINDING_BAD_INPUT, NULL, "the program uses %s, but tcemu stands in for %s",
               caller, RUNTIME_SONAME);
        report_help(gpu.findings,
                    "build both with one CUDA Toolkit; tcemu's configure takes --with-cuda=DIR");
    } else {
        report(gpu.findings, FINDING_STATIC_RUNTIME, NULL, "%s has the CUDA runtime linked statically",
               caller);
        report_help(gpu.findings,
                    "give nvcc `-cudart shared` when linking, and remove any `-lcudart_static`");
    }
    stop_program();
}
