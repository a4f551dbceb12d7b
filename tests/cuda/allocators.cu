// Memory pools and virtual memory. api.sh compares what it prints with an H100's answers.
#include <cuda.h>

#include "harness.cuh"

__global__ void number(int *values, size_t stride)
{
    values[threadIdx.x * stride] = int(threadIdx.x) + 1;
}

static int read_int(CUdeviceptr address)
{
    int value;
    OK(cuMemcpyDtoH(&value, address, sizeof value));
    return value;
}

static uint64_t attribute(cudaMemPool_t pool, cudaMemPoolAttr which)
{
    uint64_t value = 0;
    OK(cudaMemPoolGetAttribute(pool, which, &value));
    return value;
}

static void show_use(cudaMemPool_t pool)
{
    printf("used %llu (at most %llu), reserved %llu (at most %llu)\n",
           (unsigned long long)attribute(pool, cudaMemPoolAttrUsedMemCurrent),
           (unsigned long long)attribute(pool, cudaMemPoolAttrUsedMemHigh),
           (unsigned long long)attribute(pool, cudaMemPoolAttrReservedMemCurrent),
           (unsigned long long)attribute(pool, cudaMemPoolAttrReservedMemHigh));
}

static void pools()
{
    cudaMemPool_t usual, own, current;
    OK(cudaDeviceGetDefaultMemPool(&usual, 0));
    SHOW(cudaDeviceGetDefaultMemPool(&own, 99));
    SHOW(cudaMemPoolDestroy(usual));
    SHOW_VALUE(attribute(usual, cudaMemPoolAttrReleaseThreshold));
    SHOW_VALUE(attribute(usual, cudaMemPoolReuseFollowEventDependencies));
    SHOW_VALUE(attribute(usual, cudaMemPoolReuseAllowOpportunistic));
    SHOW_VALUE(attribute(usual, cudaMemPoolReuseAllowInternalDependencies));

    cudaMemPoolProps properties = {};
    SHOW(cudaMemPoolCreate(&own, &properties));
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPoolCreate(&own, &properties));
    uint64_t keep_all = UINT64_MAX, zero = 0;
    OK(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &keep_all));
    CHECK(attribute(own, cudaMemPoolAttrReleaseThreshold) == keep_all);
    SHOW(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &zero));
    SHOW(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemHigh, &keep_all));

    int *small, *large;
    OK(cudaMallocFromPoolAsync(&small, 100, own, nullptr));
    show_use(own);
    OK(cudaDeviceSetMemPool(0, own));
    OK(cudaDeviceGetMemPool(&current, 0));
    CHECK(current == own);
    OK(cudaMallocAsync(&large, 40 << 20, nullptr));
    show_use(own);
    show_use(usual);
    OK(cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CUdeviceptr(large)));
    CHECK(current == own);
    OK(cudaFreeAsync(large, nullptr));
    OK(cudaDeviceSynchronize());
    show_use(own);
    OK(cudaMemPoolTrimTo(own, 0));
    OK(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemHigh, &zero));
    show_use(own);

    // Memory outlives its pool.
    OK(cudaMemPoolDestroy(own));
    OK(cudaDeviceGetMemPool(&current, 0));
    CHECK(current == usual);
    number<<<1, 25>>>(small, 1);
    CHECK(read_int(CUdeviceptr(small + 24)) == 25);
    OK(cudaFree(small));
    OK(cudaMallocAsync(&small, 100, nullptr));
    OK(cudaFreeAsync(small, nullptr));
    OK(cudaDeviceSynchronize());
    show_use(usual);
    cudaGetLastError();
}

static const CUmemAllocationProp on_device = {
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, nullptr, {}};
static const CUmemAccessDesc read_write = {on_device.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

static void virtual_memory()
{
    OK(cudaFree(nullptr));
    int supported;
    size_t page;
    OK(cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
    SHOW_VALUE(supported);
    OK(cuMemGetAllocationGranularity(&page, &on_device, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    SHOW_VALUE(page);
    OK(cuMemGetAllocationGranularity(&page, &on_device, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    SHOW_VALUE(page);

    CUdeviceptr base;
    CUmemGenericAllocationHandle first, second;
    SHOW(cuMemAddressReserve(&base, 100, 0, 0, 0));
    SHOW(cuMemCreate(&first, page / 2, &on_device, 0));
    OK(cuMemAddressReserve(&base, 4 * page, 0, 0, 0));
    CHECK(base % page == 0);
    OK(cuMemCreate(&first, page, &on_device, 0));
    OK(cuMemCreate(&second, page, &on_device, 0));
    SHOW(cuMemMap(base + 4096, page, 0, first, 0));
    SHOW(cuMemMap(base, 2 * page, 0, first, 0));
    SHOW(cuMemSetAccess(base, page, &read_write, 1));

    // The third page is the first again.
    OK(cuMemMap(base, page, 0, first, 0));
    SHOW(cuMemMap(base, page, 0, second, 0));
    OK(cuMemMap(base + page, page, 0, second, 0));
    OK(cuMemMap(base + 2 * page, page, 0, first, 0));
    OK(cuMemRelease(first));
    unsigned long long access;
    OK(cuMemGetAccess(&access, &on_device.location, base));
    SHOW_VALUE(access);
    OK(cuMemSetAccess(base, 3 * page, &read_write, 1));
    OK(cuMemGetAccess(&access, &on_device.location, base));
    SHOW_VALUE(access);
    OK(cuMemsetD32(base + page - 4, 9, 2));
    CHECK(read_int(base + page) == 9 && read_int(base + 3 * page - 4) == 9);
    number<<<1, 2>>>(reinterpret_cast<int *>(base), page / sizeof(int));
    CHECK(read_int(base + page) == 2 && read_int(base + 2 * page) == 1);
    SHOW(cuMemFree(base));
    SHOW(cuMemAddressFree(base, 4 * page));
    SHOW(cuMemUnmap(base, page / 2));

    // The bytes belong to the handle, wherever it is mapped.
    OK(cuMemUnmap(base, 2 * page));
    OK(cuMemMap(base + 3 * page, page, 0, second, 0));
    OK(cuMemSetAccess(base + 3 * page, page, &read_write, 1));
    CHECK(read_int(base + 2 * page) == 1 && read_int(base + 3 * page) == 2);
    OK(cuMemUnmap(base + 2 * page, 2 * page));
    OK(cuMemRelease(second));
    SHOW(cuMemAddressFree(base, page));
    OK(cuMemAddressFree(base, 4 * page));
}

static void beyond_the_mapping()
{
    OK(cudaFree(nullptr));
    const size_t page = 2 << 20;
    CUdeviceptr base;
    CUmemGenericAllocationHandle memory;
    OK(cuMemAddressReserve(&base, 2 * page, 0, 0, 0));
    OK(cuMemCreate(&memory, page, &on_device, 0));
    OK(cuMemMap(base, page, 0, memory, 0));
    OK(cuMemSetAccess(base, page, &read_write, 1));
    number<<<1, 2>>>(reinterpret_cast<int *>(base), page / sizeof(int));
}

int main(int argc, char **argv)
{
    static const Case cases[] = {CASE(pools), CASE(virtual_memory), CASE(beyond_the_mapping)};
    return run_cases(cases, argc, argv);
}
