#include "verify/catalogue/baseline.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>

struct baseline *no_baseline(const char *variant, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "no baseline for %s: ", variant);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return NULL;
}

static bool find_functions(const struct vendor_library *library)
{
    void *handle = dlopen(library->soname, RTLD_LAZY);
    for (const struct vendor_function *function = library->functions; handle && function->name; function++) {
        void *address = dlsym(handle, function->name);
        if (!address)
            return false;
        memcpy(function->pointer, &address, sizeof address);
    }
    return handle != NULL;
}

static bool load(const struct vendor_library *library)
{
    if (!find_functions(library)) {
        fprintf(stderr, "no baseline: %s\n", dlerror());
        return false;
    }
    const char *failure = library->start();
    if (failure)
        fprintf(stderr, "no baseline: %s does not start: %s\n", library->soname, failure);
    return !failure;
}

bool vendor_library_is_ready(struct vendor_library *library)
{
    if (!library->was_tried)
        library->is_ready = load(library);
    library->was_tried = true;
    return library->is_ready;
}
