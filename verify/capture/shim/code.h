/* The code that the program has loaded, and the handles by which it launches kernels. Any thread may call. */
#pragma once

#include <cuda.h>

#include "api/context.h"
#include "base/text.h"

/* What one module or library was loaded from. It is never freed: the driver may reuse handles, but that is
 * all. */
struct image {
    void *owner; /* the CUmodule or CUlibrary; NULL for the file of --ptx */
    bool is_library;
    struct text origin, ptx;
    struct findings trouble; /* why there is no PTX */
    tcemu_module *module;    /* the PTX, once it has been parsed */
};

/* What a handle stands for. */
struct code {
    struct image *image; /* NULL if the shim did not see it loaded */
    const char *name;    /* NULL for a module or library */
    bool is_kernel;      /* a CUkernel, which belongs to no context, and not a CUfunction */
};

void code_add_image(void *owner, bool is_library, const void *bytes);
void code_add_file(void *owner, bool is_library, const char *path);

/* `handle` is in the same image as `source`. With no `name`, it has that of `source` too. */
void code_add_handle(const void *handle, bool is_kernel, const void *source, const char *name);

struct code code_of(CUfunction function);

/* The file of --ptx, or NULL. */
struct image *code_given_by_user(void);

/* The current context's device, or else the first. ARCH_COUNT if it is not modelled. */
enum arch current_arch(CUdevice *device);
