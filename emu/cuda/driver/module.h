/* A CUlibrary is a module and a CUkernel a function: with one device, little tells them apart. */
#pragma once

#include "cuda/driver/call.h"

struct CUmod_st {
    char *name; /* in findings */
    struct text ptx;
    unsigned target;    /* 90 for sm_90 and sm_90a */
    bool is_compiled;   /* it came in a binary, so only the kernels that are used need parsing */
    bool is_library;    /* it outlives a reset of the device */
    tcemu_module *code; /* NULL from a reset until its next use */
    VEC(CUfunction) functions;
    VEC(void *) managed_variables;
};

struct CUfunc_st {
    CUmodule module;
    const tcemu_kernel *kernel;
    bool is_open;
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

/* Checks a handle and makes its `kernel` usable. */
CUresult function_open(CUfunction function);

/* Opens an API function that is given a function. */
#define FUNCTION_CALL(function, needs) \
    DRIVER_CALL(needs);                \
    TRY(function_open(function))

/* Gives a function the attributes that its PTX implies. */
void function_reset_attributes(CUfunction function);

/* The steps of loading, for the linker. `origin` names the image in findings. */
CUresult read_image_file(struct text *image, const char *path);
CUresult append_image_ptx(struct text *ptx, const void *image, size_t size, const char *origin);
void write_jit_logs(unsigned count, const CUjit_option *options, void **values);

void modules_reset(void);
