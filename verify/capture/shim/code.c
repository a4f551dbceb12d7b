#include "verify/capture/shim/code.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/file.h"
#include "base/map.h"
#include "cuda/fatbin.h"
#include "verify/capture/protocol.h"
#include "verify/capture/shim/hooks.h"

struct entry {
    const void *handle;
    struct code code;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena storage;
static struct map entries;

enum arch current_arch(CUdevice *device)
{
    int major = 0, minor = 0;
    if (cuCtxGetDevice(device) != CUDA_SUCCESS)
        cuDeviceGet(device, 0);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, *device);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, *device);
    enum arch arch = 0;
    while (arch < ARCH_COUNT && arch_number(arch) != (unsigned)(10 * major + minor))
        arch++;
    return arch;
}

static struct code find(const void *handle)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = map_get(&entries, &handle, sizeof handle);
    struct code code = entry ? entry->code : (struct code){0};
    pthread_mutex_unlock(&lock);
    return code;
}

/* If memory runs out, the handle stays unknown, and its launches say so. */
static void add(const void *handle, struct code code)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = map_get(&entries, &handle, sizeof handle);
    if (!entry)
        entry = arena_alloc(&storage, 1, sizeof *entry);
    if (entry) {
        bool same_name = code.name && entry->code.name && strcmp(code.name, entry->code.name) == 0;
        if (code.name)
            code.name = same_name ? entry->code.name : arena_string(&storage, code.name, strlen(code.name));
        *entry = (struct entry){handle, code};
        map_put(&entries, &entry->handle, sizeof handle, entry);
    }
    pthread_mutex_unlock(&lock);
}

static struct image *new_image(void *owner, bool is_library)
{
    pthread_mutex_lock(&lock);
    struct image *image =
        arena_copy(&storage, &(struct image){owner, .is_library = is_library}, 1, sizeof *image);
    pthread_mutex_unlock(&lock);
    return image;
}

/* At once, since the program may free the bytes when the driver has them. */
static void extract(struct image *image, const void *bytes, size_t size, const char *file, bool is_text)
{
    CUdevice device;
    enum arch arch = current_arch(&device);
    text_printf(&image->origin, is_text ? "%s" : "<PTX of %s>", file);
    if (arch < ARCH_COUNT)
        image_extract_ptx(bytes, size, file, &arch_devices[arch], &image->ptx, &image->trouble);
}

static struct image *read_image(void *owner, bool is_library, const char *path)
{
    struct image *image = new_image(owner, is_library);
    struct text file = {0};
    if (image && file_read(path, &file, &image->trouble) == TCEMU_OK)
        extract(image, text_string(&file), file.length, path, !image_is_binary(text_string(&file)));
    text_free(&file);
    return image;
}

void code_add_image(void *owner, bool is_library, const void *bytes)
{
    struct image *image = new_image(owner, is_library);
    Dl_info holder;
    bool in_file = dladdr(bytes, &holder) && holder.dli_fname && *holder.dli_fname;
    if (image)
        extract(image, bytes, UNKNOWN_SIZE, in_file ? basename(holder.dli_fname) : "a module", false);
    add(owner, (struct code){.image = image});
}

void code_add_file(void *owner, bool is_library, const char *path)
{
    add(owner, (struct code){.image = read_image(owner, is_library, path)});
}

void code_add_handle(const void *handle, bool is_kernel, const void *source, const char *name)
{
    struct code code = find(source);
    add(handle, (struct code){code.image, name ? name : code.name, is_kernel});
}

/* For the handles that the enumerating functions give out. These queries are younger than CUDA 12.0. */
static struct code ask_driver(CUfunction function)
{
    static const struct {
        const char *get_name, *get_owner;
        bool is_kernel;
    } kinds[] = {{"cuFuncGetName", "cuFuncGetModule", false},
                 {"cuKernelGetName", "cuKernelGetLibrary", true}};
    for (size_t i = 0; function && i < ARRAY_SIZE(kinds); i++) {
        CUresult (*get_name)(const char **, void *) = driver_function(kinds[i].get_name);
        CUresult (*get_owner)(void **, void *) = driver_function(kinds[i].get_owner);
        const char *name = NULL;
        void *owner = NULL;
        if (get_name && get_owner && get_name(&name, function) == CUDA_SUCCESS &&
            get_owner(&owner, function) == CUDA_SUCCESS)
            return (struct code){find(owner).image, name, kinds[i].is_kernel};
    }
    return (struct code){0};
}

struct code code_of(CUfunction function)
{
    struct code code = find(function);
    return code.name ? code : ask_driver(function);
}

static struct image *given;

static void read_given(void)
{
    const char *path = getenv(PTX_VARIABLE);
    given = path ? read_image(NULL, false, path) : NULL;
}

struct image *code_given_by_user(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_given);
    return given;
}
