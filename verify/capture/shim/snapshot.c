#include "verify/capture/shim/snapshot.h"

#include "ptx/module.h"

/* Device addresses have more than 32 bits, and like the host's at most 48. */
#define LEAST_ADDRESS (UINT64_C(1) << 32)
#define ADDRESS_LIMIT (UINT64_C(1) << 48)

tcemu_status check_call(CUresult result, const char *action, struct findings *findings)
{
    const char *name = "unknown", *text = "an unknown error";
    if (result == CUDA_SUCCESS)
        return TCEMU_OK;
    if (cuGetErrorName(result, &name) != CUDA_SUCCESS || cuGetErrorString(result, &text) != CUDA_SUCCESS)
        return report(findings, FINDING_GPU_ERROR, NULL, "cannot %s: CUDA error %d", action, result);
    return report(findings, FINDING_GPU_ERROR, NULL, "cannot %s: %s (%s)", action, text, name);
}

static tcemu_status download(const struct snapshot *self, const struct captured_buffer *buffer, uint8_t *to)
{
    if (!to)
        return report_out_of_memory(self->findings);
    return check_call(cuMemcpy((uintptr_t)to, buffer->address, buffer->size), "copy from the GPU",
                      self->findings);
}

static bool overlaps_known(const struct capture *capture, uint64_t address, uint64_t size)
{
    VEC_FOR_EACH (buffer, &capture->buffers)
        if (buffer->address < address + size && address < buffer->address + buffer->size)
            return true;
    return false;
}

static tcemu_status add_buffer(const struct snapshot *self, uint64_t address, uint64_t size,
                               const char *variable)
{
    if (size == 0 || overlaps_known(self->capture, address, size))
        return TCEMU_OK;
    uint8_t *bytes = arena_alloc(self->bytes, size, 1);
    struct captured_buffer buffer = {address, size, variable, {bytes, bytes, bytes}};
    if (!VEC_PUSH(&self->capture->buffers, buffer))
        return report_out_of_memory(self->findings);
    return download(self, &buffer, bytes);
}

/* A number that only looks like a pointer costs a copy, and does no harm. */
static tcemu_status follow(const struct snapshot *self, uint64_t word)
{
    if (word < LEAST_ADDRESS || word >= ADDRESS_LIMIT || overlaps_known(self->capture, word, 1))
        return TCEMU_OK;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    CUdeviceptr start = 0, exact_start;
    size_t size = 0, exact_size;
    if (cuPointerGetAttributes(ARRAY_SIZE(attributes), attributes, (void *[]){&type, &start, &size}, word) !=
            CUDA_SUCCESS ||
        type == 0)
        return TCEMU_OK;
    /* The attributes may give all of a reserved range, of which only some is mapped. */
    if (cuMemGetAddressRange(&exact_start, &exact_size, word) == CUDA_SUCCESS)
        return add_buffer(self, exact_start, exact_size, NULL);
    return type == CU_MEMORYTYPE_DEVICE ? TCEMU_OK : add_buffer(self, start, size, NULL);
}

/* The first word of a tensor map is its tensor's address, so maps need no care of their own. */
static tcemu_status follow_all(const struct snapshot *self, const uint8_t *bytes, uint64_t address,
                               uint64_t size)
{
    tcemu_status status = TCEMU_OK;
    uint64_t previous = 0;
    for (uint64_t at = -address % sizeof(uint64_t); at + sizeof(uint64_t) <= size && status == TCEMU_OK;
         at += sizeof(uint64_t)) {
        uint64_t word = load_bytes(bytes + at, sizeof word);
        if (word != previous)
            status = follow(self, word);
        previous = word;
    }
    return status;
}

/* One that the driver does not know, such as a string's, keeps the value that the PTX gives it. */
static tcemu_status add_variable(const struct snapshot *self, const struct image *image,
                                 const struct variable *variable)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = image->is_library ? cuLibraryGetGlobal(&address, &size, image->owner, variable->name)
                                        : cuModuleGetGlobal(&address, &size, image->owner, variable->name);
    if (result != CUDA_SUCCESS && image->is_library)
        result = cuLibraryGetManaged(&address, &size, image->owner, variable->name);
    return result == CUDA_SUCCESS ? add_buffer(self, address, MIN(size, variable->size), variable->name)
                                  : TCEMU_OK;
}

tcemu_status snapshot_take(const struct snapshot *self, const struct image *image, const tcemu_module *module)
{
    struct capture *capture = self->capture;
    tcemu_status status = TCEMU_OK;
    VEC_FOR_EACH (variable, &module->variables)
        if (status == TCEMU_OK && image)
            status = add_variable(self, image, *variable);
    if (status == TCEMU_OK)
        status = follow_all(self, capture->parameters, 0, capture->parameter_bytes);
    for (size_t i = 0; i < capture->buffers.count && status == TCEMU_OK; i++) {
        struct captured_buffer buffer = capture->buffers.items[i];
        status = follow_all(self, buffer.bytes[BEFORE], buffer.address, buffer.size);
    }
    return status;
}

tcemu_status snapshot_update(const struct snapshot *self, enum moment moment, bool *differs)
{
    tcemu_status status = TCEMU_OK;
    bool keeps = moment == AFTER || self->capture->differing_runs == 0;
    *differs = false;
    VEC_FOR_EACH (buffer, &self->capture->buffers) {
        uint8_t *now = malloc(buffer->size);
        status = status == TCEMU_OK ? download(self, buffer, now) : status;
        bool changed = status == TCEMU_OK && memcmp(now, buffer->bytes[moment - 1], buffer->size) != 0;
        const uint8_t *kept = changed && keeps ? arena_copy(self->bytes, now, buffer->size, 1) : NULL;
        if (changed && keeps && !kept)
            status = report_out_of_memory(self->findings);
        for (enum moment later = moment; kept && later < MOMENTS; later++)
            buffer->bytes[later] = kept;
        *differs |= changed;
        free(now);
    }
    return status;
}

tcemu_status snapshot_restore(const struct snapshot *self, enum moment moment, bool everywhere)
{
    CUresult result = CUDA_SUCCESS;
    VEC_FOR_EACH (buffer, &self->capture->buffers)
        if (result == CUDA_SUCCESS && (everywhere || buffer->bytes[AFTER] != buffer->bytes[BEFORE]))
            result = cuMemcpy(buffer->address, (uintptr_t)buffer->bytes[moment], buffer->size);
    /* A copy from pageable memory returns before it has arrived. */
    return check_call(result == CUDA_SUCCESS ? cuCtxSynchronize() : result, "copy to the GPU",
                      self->findings);
}
