/* The driver's linker. What it gives the program to load is the PTX of its inputs, which the parser links. */
#include "base/file.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/module.h"
#include "cuda/fatbin.h"

struct CUlinkState_st {
    struct text ptx;
};

/* Opens an API function that is given a link. */
#define LINK_CALL(link)         \
    DRIVER_CALL(NEEDS_CONTEXT); \
    TRY(handle_exists(HANDLE_LINK, link) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE)

CUresult cuLinkCreate(unsigned option_count, CUjit_option *options, void **values, CUlinkState *link)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(link);
    write_jit_logs(option_count, options, values);
    *link = handle_create(HANDLE_LINK, sizeof **link);
    return *link ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    LINK_CALL(link);
    text_free(&link->ptx);
    handle_destroy(HANDLE_LINK, link);
    return CUDA_SUCCESS;
}

static CUresult add_input(CUlinkState link, CUjitInputType type, const struct text *input, const char *name)
{
    if (type > CU_JIT_INPUT_FATBINARY)
        not_modelled("linking an object file, a library or NVVM code");
    const char *bytes = text_string(input);
    size_t size = image_is_binary(bytes) ? input->length : strlen(bytes);
    TRY(input->failed ? CUDA_ERROR_OUT_OF_MEMORY : append_image_ptx(&link->ptx, bytes, size, name));
    text_puts(&link->ptx, "\n");
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name,
                       unsigned option_count UNUSED, CUjit_option *options UNUSED, void **values UNUSED)
{
    LINK_CALL(link);
    REQUIRE(data && size > 0);
    struct text input = {0};
    text_append(&input, data, size);
    CUresult result = add_input(link, type, &input, name ? name : "an input of the linker");
    text_free(&input);
    return result;
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char *path, unsigned option_count UNUSED,
                       CUjit_option *options UNUSED, void **values UNUSED)
{
    LINK_CALL(link);
    struct text input = {0};
    CUresult result = read_image_file(&input, path);
    if (result == CUDA_SUCCESS)
        result = add_input(link, type, &input, path);
    text_free(&input);
    return result;
}

CUresult cuLinkComplete(CUlinkState link, void **image, size_t *size)
{
    LINK_CALL(link);
    REQUIRE(link->ptx.length > 0 && !link->ptx.failed);
    if (size)
        *size = link->ptx.length + 1;
    return GIVE(image, link->ptx.data);
}
