/* What the device says about itself. */
#include "cuda/driver/device.h"

#include <stdio.h>

#include "cuda/driver/chip.h"

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    DEVICE_CALL(device);
    REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    return GIVE(value, chip_attribute(attribute));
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
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s (emulated by tcemu)", chip_settle()->name);
    return give_string(name, size, full_name);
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
    return GIVE(bytes, chip_settle()->memory_bytes);
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    DEVICE_CALL(device);
    TRY(GIVE(major, chip_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)));
    return GIVE(minor, chip_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer)
{
    DEVICE_CALL(device | peer);
    return GIVE(can_access, false);
}
