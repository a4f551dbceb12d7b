/* What the device says about itself. */
#include "cuda/driver/device.h"

#include <stdio.h>

#define IS(name) [CU_DEVICE_ATTRIBUTE_##name]

/* Those that the emulator's own description of the chip does not give. */
static const int fixed_attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
#include "cuda/driver/h100.inc"
};

static int attribute_value(CUdevice_attribute attribute)
{
    const tcemu_device *device = gpu.device;
    const unsigned emulated[CU_DEVICE_ATTRIBUTE_MAX] = {
        IS(COMPUTE_CAPABILITY_MAJOR) = device->major,
        IS(COMPUTE_CAPABILITY_MINOR) = device->minor,
        IS(MULTIPROCESSOR_COUNT) = device->sms,
        IS(MAX_THREADS_PER_BLOCK) = device->max_threads_per_block,
        IS(MAX_THREADS_PER_MULTIPROCESSOR) = device->max_threads_per_sm,
        IS(MAX_BLOCKS_PER_MULTIPROCESSOR) = device->max_blocks_per_sm,
        IS(MAX_REGISTERS_PER_BLOCK) = device->registers_per_sm,
        IS(MAX_REGISTERS_PER_MULTIPROCESSOR) = device->registers_per_sm,
        IS(MAX_SHARED_MEMORY_PER_BLOCK) = DEFAULT_SHARED_BYTES,
        IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = device->max_shared_per_block,
        IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = device->shared_per_sm,
        IS(RESERVED_SHARED_MEMORY_PER_BLOCK) = device->reserved_shared_per_block,
        IS(WARP_SIZE) = WARP_THREADS,
    };
    return emulated[attribute] ? (int)emulated[attribute] : fixed_attributes[attribute];
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    DEVICE_CALL(device);
    REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    return GIVE(value, attribute_value(attribute));
}

CUresult cuDeviceGetCount(int *count)
{
    DRIVER_CALL(NEEDS_INIT);
    return GIVE(count, 1);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DEVICE_CALL(ordinal);
    return GIVE(device, ordinal);
}

static CUresult give_string(char *buffer, int size, const char *string)
{
    REQUIRE(buffer && size > 0);
    snprintf(buffer, (size_t)size, "%s", string);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    DEVICE_CALL(device);
    return give_string(name, size, "NVIDIA H100 (emulated by tcemu)");
}

CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device)
{
    DEVICE_CALL(device);
    return give_string(id, size, "0000:00:00.0");
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    DEVICE_CALL(device);
    return GIVE(uuid, (CUuuid){"tcemu device 0"});
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    DEVICE_CALL(device);
    return GIVE(bytes, DEVICE_MEMORY_BYTES);
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    DEVICE_CALL(device);
    TRY(GIVE(major, (int)gpu.device->major));
    return GIVE(minor, (int)gpu.device->minor);
}

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer)
{
    DEVICE_CALL(device | peer);
    return GIVE(can_access, false);
}
