#include "cuda/driver/module.h"

#include <dlfcn.h>
#include <stdio.h>

#include "api/context.h"
#include "base/file.h"
#include "cuda/driver/chip.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/memory.h"
#include "cuda/fatbin.h"
#include "ptx/module.h"

static VEC(CUmodule) modules;

static CUresult bind_functions(CUmodule module)
{
    const tcemu_kernel *kernel;
    for (size_t i = 0; (kernel = tcemu_get_kernel(module->code, i)) != NULL; i++) {
        if (i == module->functions.count &&
            !VEC_PUSH(&module->functions, handle_create(HANDLE_FUNCTION, sizeof(struct CUfunc_st))))
            return CUDA_ERROR_OUT_OF_MEMORY;
        CUfunction function = module->functions.items[i];
        if (!function)
            return CUDA_ERROR_OUT_OF_MEMORY;
        *function = (struct CUfunc_st){.module = module, .kernel = kernel};
    }
    return CUDA_SUCCESS;
}

/* Checks a handle and parses its PTX if that is still to do. */
static CUresult module_open(CUmodule module)
{
    if (!handle_exists(HANDLE_MODULE, module))
        return refuse(CUDA_ERROR_INVALID_HANDLE, "the module is unloaded or never existed");
    if (module->code)
        return CUDA_SUCCESS;
    const struct ptx_input input = {module->name, text_string(&module->ptx), module->ptx.length,
                                    .defers_kernels = module->is_compiled};
    tcemu_status status = context_load_ptx(gpu.emulator, &input, &module->code);
    if (status == TCEMU_NOT_MODELLED)
        stop_program();
    if (status != TCEMU_OK) {
        module->code = NULL;
        chip_explain_mismatch(text_string(&module->ptx), module->ptx.length);
        /* The driver does not take just any text for PTX (measured). */
        return strstr(text_string(&module->ptx), ".version") ? CUDA_ERROR_INVALID_PTX
                                                             : CUDA_ERROR_INVALID_IMAGE;
    }
    module->target = ptx_target(text_string(&module->ptx)).number;
    return bind_functions(module);
}

CUresult function_open(CUfunction function)
{
    if (!handle_exists(HANDLE_FUNCTION, function))
        return refuse(CUDA_ERROR_INVALID_HANDLE, "what it is given is no kernel, or one that is unloaded");
    TRY(module_open(function->module));
    if (function->is_open)
        return CUDA_SUCCESS;
    if (!kernel_finish((struct kernel *)function->kernel))
        stop_program();
    function_reset_attributes(function);
    function->is_open = true;
    return CUDA_SUCCESS;
}

static void destroy_module(CUmodule module)
{
    VEC_FOR_EACH (listed, &modules)
        if (*listed == module)
            *listed = modules.items[--modules.count];
    VEC_FOR_EACH (function, &module->functions)
        handle_destroy(HANDLE_FUNCTION, *function);
    VEC_FOR_EACH (variable, &module->managed_variables)
        memory_unshare_variable(*variable);
    if (module->code)
        tcemu_unload(gpu.emulator, module->code);
    VEC_FREE(&module->functions);
    VEC_FREE(&module->managed_variables);
    text_free(&module->ptx);
    free(module->name);
    handle_destroy(HANDLE_MODULE, module);
}

/* A library's variables start afresh, unless the host holds pointers to managed ones. */
void modules_reset(void)
{
    for (size_t i = modules.count; i-- > 0;) {
        CUmodule module = modules.items[i];
        if (!module->is_library) {
            destroy_module(module);
        } else if (module->code && module->managed_variables.count == 0) {
            tcemu_unload(gpu.emulator, module->code);
            module->code = NULL;
        }
    }
}

CUresult append_image_ptx(struct text *ptx, const void *image, size_t size, const char *origin)
{
    chip_consider(image, size);
    chip_settle();
    tcemu_status status = image_extract_ptx(image, size, origin, gpu.device, ptx, gpu.findings);
    if (status == TCEMU_OK)
        return CUDA_SUCCESS;
    if (chip_explain_mismatch(image, size))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    /* The driver too would refuse a damaged image, but it would run a sound one that has no PTX. */
    if (strcmp(findings_get(gpu.findings, findings_count(gpu.findings) - 1)->id, "bad-input") != 0)
        stop_program();
    return CUDA_ERROR_INVALID_IMAGE;
}

/* `origin` is the file that the image came from. It also names the PTX if `is_text`. */
static CUresult load_image(CUmodule *loaded, const void *image, size_t size, const char *origin, bool is_text)
{
    CUmodule module =
        VEC_RESERVE(&modules, modules.count + 1) ? handle_create(HANDLE_MODULE, sizeof *module) : NULL;
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    modules.items[modules.count++] = module;
    struct text name = {0};
    text_printf(&name, is_text ? "%s" : "<PTX of %s>", origin);
    module->name = text_take(&name);
    module->is_compiled = image_is_binary(image);
    CUresult result =
        module->name ? append_image_ptx(&module->ptx, image, size, origin) : CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        result = module_open(module);
    if (result == CUDA_SUCCESS)
        *loaded = module;
    else
        destroy_module(module);
    return result;
}

static CUresult load_data(CUmodule *module, const void *image)
{
    static unsigned loads;
    REQUIRE(module && image);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "module %u", ++loads);
    Dl_info holder;
    bool in_file = dladdr(image, &holder) && holder.dli_fname && *holder.dli_fname;
    return load_image(module, image, UNKNOWN_SIZE, in_file ? basename(holder.dli_fname) : numbered, false);
}

CUresult read_image_file(struct text *image, const char *path)
{
    REQUIRE(path);
    struct findings trouble = {0};
    CUresult result = file_read(path, image, &trouble) == TCEMU_OK
                          ? CUDA_SUCCESS
                          : refuse(CUDA_ERROR_FILE_NOT_FOUND, "%s", findings_get(&trouble, 0)->message);
    findings_free(&trouble);
    return result;
}

static CUresult load_file(CUmodule *module, const char *path)
{
    REQUIRE(module);
    struct text file = {0};
    CUresult result = read_image_file(&file, path);
    if (result == CUDA_SUCCESS)
        result =
            load_image(module, text_string(&file), file.length, path, !image_is_binary(text_string(&file)));
    text_free(&file);
    return result;
}

/* The only options of the compiler that a program can tell from their absence are its logs. */
void write_jit_logs(unsigned count, const CUjit_option *options, void **values)
{
    static const CUjit_option logs[][2] = {
        {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES},
        {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
    };
    const tcemu_finding *error = findings_get(gpu.findings, 0);
    for (size_t log = 0; options && values && log < ARRAY_SIZE(logs); log++) {
        char *buffer = NULL;
        void **size = NULL;
        for (unsigned i = 0; i < count; i++) {
            buffer = options[i] == logs[log][0] ? values[i] : buffer;
            size = options[i] == logs[log][1] ? &values[i] : size;
        }
        if (!buffer || !size || (unsigned)(uintptr_t)*size == 0)
            continue;
        bool tells = error && logs[log][0] == CU_JIT_ERROR_LOG_BUFFER;
        snprintf(buffer, (unsigned)(uintptr_t)*size, "%s", tells ? error->message : "");
        *size = (void *)strlen(buffer);
    }
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return load_file(module, path);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return load_data(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return load_data(module, image);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned option_count, CUjit_option *options,
                            void **values)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    CUresult result = load_data(module, image);
    write_jit_logs(option_count, options, values);
    return result;
}

CUresult cuModuleUnload(CUmodule module)
{
    DRIVER_CALL(NEEDS_NOTHING);
    if (!gpu.initialised || gpu.is_forked) /* with no warning, since every child gets here as it exits */
        return CUDA_ERROR_NOT_INITIALIZED;
    if (!handle_exists(HANDLE_MODULE, module))
        return CUDA_ERROR_INVALID_HANDLE;
    destroy_module(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    return GIVE(mode, CU_MODULE_LAZY_LOADING);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(function && name);
    TRY(module_open(module));
    VEC_FOR_EACH (candidate, &module->functions)
        if (strcmp((*candidate)->kernel->name, name) == 0)
            return GIVE(function, *candidate);
    VEC_FOR_EACH (candidate, &module->functions)
        if (strncmp((*candidate)->kernel->name, "_Z", 2) == 0 && strstr((*candidate)->kernel->name, name))
            return refuse(CUDA_ERROR_NOT_FOUND,
                          "there is no kernel `%s`; without extern \"C\" it is called `%s`", name,
                          (*candidate)->kernel->name);
    return refuse(CUDA_ERROR_NOT_FOUND, "%s has no kernel `%s`", module->name, name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(name && (address || size));
    TRY(module_open(module));
    uint64_t found_address, found_size;
    if (!tcemu_find_variable(module->code, name, &found_address, &found_size))
        return refuse(CUDA_ERROR_NOT_FOUND, "%s has no variable `%s`", module->name, name);
    if (address)
        *address = found_address;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}

static CUresult finish_library(CUlibrary *library, CUmodule module)
{
    module->is_library = true;
    return GIVE(library, (CUlibrary)module);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *options, void **values,
                           unsigned option_count, CUlibraryOption *hints UNUSED, void **hint_values UNUSED,
                           unsigned hint_count UNUSED)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(library);
    CUmodule module = NULL;
    CUresult result = load_data(&module, image);
    write_jit_logs(option_count, options, values);
    return module ? finish_library(library, module) : result;
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *options, void **values,
                               unsigned option_count, CUlibraryOption *hints UNUSED,
                               void **hint_values UNUSED, unsigned hint_count UNUSED)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(library);
    CUmodule module = NULL;
    CUresult result = load_file(&module, path);
    write_jit_logs(option_count, options, values);
    return module ? finish_library(library, module) : result;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    DRIVER_CALL(NEEDS_NOTHING);
    return cuModuleUnload((CUmodule)library);
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(module_open((CUmodule)library));
    return GIVE(module, (CUmodule)library);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    DRIVER_CALL(NEEDS_INIT);
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuModuleGetGlobal(address, size, (CUmodule)library, name);
}

/* The host gets the address of the variable's bytes, and kernels reach them through that address too. */
CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    DRIVER_CALL(NEEDS_INIT);
    CUmodule module = (CUmodule)library;
    CUdeviceptr on_device = 0;
    size_t bytes = 0;
    TRY(cuModuleGetGlobal(&on_device, &bytes, module, name));
    void *host = tcemu_host_pointer(gpu.emulator, on_device, bytes);
    if (!VEC_PUSH(&module->managed_variables, host))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (address)
        *address = (uintptr_t)host;
    if (size)
        *size = bytes;
    return memory_share_variable(host, bytes);
}

#if CUDA_VERSION >= 12040
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(module_open(module));
    return GIVE(count, (unsigned)module->functions.count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(functions);
    TRY(module_open(module));
    for (size_t i = 0; i < MIN(count, module->functions.count); i++)
        functions[i] = module->functions.items[i];
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library)
{
    return cuModuleGetFunctionCount(count, (CUmodule)library);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary library)
{
    return cuModuleEnumerateFunctions((CUfunction *)kernels, count, (CUmodule)library);
}
#endif
