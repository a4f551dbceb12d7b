#include "cuda/runtime/registry.h"

#include <search.h>
#include <stdlib.h>

struct binary {
    const void *image;
    CUlibrary library; /* NULL until it is used */
    CUresult load_error;
    struct registered *entries;
};

struct registered {
    const void *host;
    const char *name;
    enum entry_kind { KERNEL, VARIABLE, MANAGED_VARIABLE } kind;
    CUfunction function; /* once it has been looked up */
    struct binary *binary;
    struct registered *next;
};

static void *entries_by_host;

/* These are declared only in headers that nvcc alone can read. */
void **__cudaRegisterFatBinary(void *image);
void __cudaRegisterFatBinaryEnd(void **binary);
void __cudaUnregisterFatBinary(void **binary);
void __cudaRegisterFunction(void **binary, const char *host, char *device, const char *name);
void __cudaRegisterVar(void **binary, char *host, char *device, const char *name);
void __cudaRegisterManagedVar(void **binary, void **host, char *device, const char *name);
char __cudaInitModule(void **binary);

static int compare_hosts(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct registered *)a)->host,
              right = (uintptr_t)((const struct registered *)b)->host;
    return (left > right) - (left < right);
}

static struct registered *find_entry(const void *host)
{
    struct registered **found = tfind(&(struct registered){.host = host}, &entries_by_host, compare_hosts);
    return found ? *found : NULL;
}

/* A template's kernel is registered by each file that uses it; the first of them serves. */
static void add_entry(void **handle, enum entry_kind kind, const void *host, const char *name)
{
    struct binary *binary = (struct binary *)handle;
    struct registered *entry = binary ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return;
    services->begin(__func__);
    *entry = (struct registered){host, name, kind, .binary = binary, .next = binary->entries};
    binary->entries = entry;
    tsearch(entry, &entries_by_host, compare_hosts);
    services->end();
}

static CUresult load(struct binary *binary)
{
    if (!binary->library && binary->load_error == CUDA_SUCCESS)
        binary->load_error = cuLibraryLoadData(&binary->library, binary->image, NULL, NULL, 0, NULL, NULL, 0);
    return binary->load_error;
}

CUresult registry_function(const void *kernel, CUfunction *function)
{
    struct registered *entry = find_entry(kernel);
    if (!entry || entry->kind != KERNEL) {
        *function = (CUfunction)kernel;
        return CUDA_SUCCESS;
    }
    TRY(load(entry->binary));
    if (!entry->function)
        TRY(cuLibraryGetKernel((CUkernel *)&entry->function, entry->binary->library, entry->name));
    *function = entry->function;
    return CUDA_SUCCESS;
}

/* Turns `*kernel` from a handle into the address that the host knows it by. */
static void match_function(const void *node, VISIT visit UNUSED, void *kernel)
{
    const struct registered *entry = *(struct registered *const *)node;
    if (entry->function && entry->function == *(const void **)kernel)
        *(const void **)kernel = entry->host;
}

const void *registry_kernel(CUfunction function)
{
    const void *kernel = function;
    twalk_r(entries_by_host, match_function, &kernel);
    return kernel;
}

CUresult registry_variable(const void *variable, CUdeviceptr *address, size_t *size)
{
    const struct registered *entry = find_entry(variable);
    if (entry && entry->kind != KERNEL) {
        TRY(load(entry->binary));
        return cuLibraryGetGlobal(address, size, entry->binary->library, entry->name);
    }
    /* The host's name for a managed variable stands for the variable itself. */
    unsigned managed = false;
    cuPointerGetAttribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, device_address(variable));
    if (managed)
        return cuMemGetAddressRange(address, size, device_address(variable));
    return services->refuse(runtime_error(cudaErrorInvalidSymbol),
                            "the symbol is not a __device__, __constant__ or __managed__ variable");
}

void **__cudaRegisterFatBinary(void *image)
{
    struct binary *binary = calloc(1, sizeof *binary);
    if (binary)
        binary->image = image;
    services->register_image(image);
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(void **binary UNUSED)
{
}

void __cudaUnregisterFatBinary(void **handle)
{
    struct binary *binary = (struct binary *)handle;
    if (!binary)
        return;
    services->begin(__func__);
    while (binary->entries) {
        struct registered *entry = binary->entries;
        binary->entries = entry->next;
        if (find_entry(entry->host) == entry)
            tdelete(entry, &entries_by_host, compare_hosts);
        free(entry);
    }
    if (binary->library)
        cuLibraryUnload(binary->library);
    free(binary);
    services->end();
}

/* The next three are passed further arguments, about sizes and limits, which the PTX also gives. */
void __cudaRegisterFunction(void **binary, const char *host, char *device UNUSED, const char *name)
{
    add_entry(binary, KERNEL, host, name);
}

void __cudaRegisterVar(void **binary, char *host, char *device UNUSED, const char *name)
{
    add_entry(binary, VARIABLE, host, name);
}

void __cudaRegisterManagedVar(void **binary, void **host, char *device UNUSED, const char *name)
{
    add_entry(binary, MANAGED_VARIABLE, host, name);
}

static CUresult point_at_managed_variables(struct binary *binary)
{
    for (const struct registered *entry = binary->entries; entry; entry = entry->next) {
        if (entry->kind == MANAGED_VARIABLE) {
            TRY(load(binary));
            TRY(cuLibraryGetManaged((CUdeviceptr *)entry->host, NULL, binary->library, entry->name));
        }
    }
    return CUDA_SUCCESS;
}

/* Called before the host first touches a managed variable, which it does through a pointer. */
char __cudaInitModule(void **binary)
{
    return (char)(binary && RUNTIME_CALL(point_at_managed_variables((struct binary *)binary)) == cudaSuccess);
}
