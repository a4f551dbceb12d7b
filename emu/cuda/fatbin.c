/* NVIDIA documents only the wrapper; the rest of the layout is as nvcc 13.0 was seen to write it. */
#include "cuda/fatbin.h"

#include <elf.h>
#include <zstd.h>
#ifdef HAVE_LZ4
#include <lz4.h>
#endif

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define CONTAINER_MAGIC "\x50\xed\x55\xba"

enum { LINKED_WRAPPER_VERSION = 2, KIND_PTX = 1, LARGEST_PTX = 1 << 30 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_ARCH_SPECIFIC = 0x100000 };

struct wrapper {
    uint32_t magic, version;
    const void *container;
    const void *const *linked; /* after device linking: each object's container, then NULL */
};

struct container_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, unknown_20;
    uint16_t minor, major;
    uint32_t arch;
    uint64_t unknown_32, flags, unknown_48, plain_size;
};

struct entry {
    struct entry_header header;
    const char *payload; /* NULL if there is no such entry */
};

struct reader {
    const char *origin;
    const tcemu_device *device;
    struct findings *findings;
};

/* What a container offers the device. */
struct survey {
    struct entry ptx;
    bool has_usable_code, has_arch_specific_code; /* machine code */
    struct entry newer;                           /* something for a later chip */
};

static bool starts_with(const void *image, size_t size, const char magic[4])
{
    return size >= 4 && strncmp(image, magic, 4) == 0;
}

static bool is_arch_specific(const struct entry *entry)
{
    return entry->header.flags & FLAG_ARCH_SPECIFIC;
}

static tcemu_status report_damage(const struct reader *reader, const char *what)
{
    return report(reader->findings, FINDING_BAD_INPUT, NULL, "the fat binary in %s is damaged: %s",
                  reader->origin, what);
}

static tcemu_status report_no_ptx(const struct reader *reader)
{
    const char *arch = reader->device->arch, *number = arch + strlen("sm_");
    tcemu_status status = report(reader->findings, FINDING_NO_PTX, NULL,
                                 "%s has machine code but no PTX for %s", reader->origin, arch);
    report_help(reader->findings,
                "add `-gencode arch=compute_%s,code=compute_%s` to the nvcc command, or to NVCC_APPEND_FLAGS",
                number, number);
    return status;
}

static void consider(struct survey *survey, const struct entry *entry, const tcemu_device *device)
{
    unsigned arch = entry->header.arch, device_arch = device->major * 10 + device->minor;
    if (arch > device_arch) {
        if (!survey->newer.payload || is_arch_specific(entry))
            survey->newer = *entry;
    } else if (entry->header.kind != KIND_PTX) {
        survey->has_usable_code = true;
        survey->has_arch_specific_code |= arch == device_arch && is_arch_specific(entry);
    } else if (is_arch_specific(entry) ? arch == device_arch : arch > survey->ptx.header.arch) {
        survey->ptx = *entry;
    }
}

static tcemu_status survey_container(const struct reader *reader, const char *bytes, size_t size,
                                     struct survey *survey)
{
    struct container_header container;
    if (!starts_with(bytes, size, CONTAINER_MAGIC) || size < sizeof container)
        return report_damage(reader, "it has no header");
    memcpy(&container, bytes, sizeof container);
    if (container.header_size < sizeof container || container.header_size > size ||
        container.entries_size > size - container.header_size)
        return report_damage(reader, "it is shorter than its header says");

    const char *at = bytes + container.header_size;
    for (uint64_t left = container.entries_size; left > 0;) {
        struct entry entry = {0};
        struct entry_header *header = &entry.header;
        memcpy(header, at, MIN(sizeof *header, left));
        if (header->header_size < sizeof *header || header->header_size > left ||
            header->padded_size > left - header->header_size || header->compressed_size > header->padded_size)
            return report_damage(reader, "an entry runs past its end");
        entry.payload = at + header->header_size;
        consider(survey, &entry, reader->device);
        at = entry.payload + header->padded_size;
        left -= header->header_size + header->padded_size;
    }
    return TCEMU_OK;
}

static tcemu_status decompress(const struct reader *reader, const struct entry *entry, char *plain)
{
    const struct entry_header *header = &entry->header;
    size_t size;
    if (header->flags & FLAG_ZSTD) {
        size = ZSTD_decompress(plain, header->plain_size, entry->payload, header->compressed_size);
    } else {
#ifdef HAVE_LZ4
        size = (size_t)LZ4_decompress_safe(entry->payload, plain, (int)header->compressed_size,
                                           (int)header->plain_size);
#else
        report(reader->findings, FINDING_NOT_MODELLED, NULL,
               "the PTX in %s is compressed with LZ4, and tcemu was built without it", reader->origin);
        report_help(reader->findings, "give nvcc `-no-compress`, or install liblz4-dev and rebuild tcemu");
        return TCEMU_NOT_MODELLED;
#endif
    }
    return size == header->plain_size ? TCEMU_OK : report_damage(reader, "its PTX does not decompress");
}

static tcemu_status append_entry(const struct reader *reader, const struct entry *entry, struct text *ptx)
{
    if (!(entry->header.flags & (FLAG_ZSTD | FLAG_LZ4))) {
        text_append(ptx, entry->payload, strnlen(entry->payload, entry->header.padded_size));
        return TCEMU_OK;
    }
    if (entry->header.plain_size > LARGEST_PTX)
        return report_damage(reader, "its PTX claims to be over a gigabyte");
    char *plain = calloc(entry->header.plain_size + 1, 1);
    if (!plain)
        return report_out_of_memory(reader->findings);
    tcemu_status status = decompress(reader, entry, plain);
    text_puts(ptx, plain);
    free(plain);
    return status;
}

static tcemu_status read_container(const struct reader *reader, const void *container, size_t size,
                                   struct text *ptx)
{
    struct survey survey = {0};
    tcemu_status status = survey_container(reader, container, size, &survey);
    if (status != TCEMU_OK)
        return status;
    /* Generic PTX beside sm_90a machine code is another program than the GPU runs: it has no wgmma. */
    if (survey.ptx.payload && (is_arch_specific(&survey.ptx) || !survey.has_arch_specific_code))
        return append_entry(reader, &survey.ptx, ptx);
    if (survey.has_usable_code || !survey.newer.payload)
        return report_no_ptx(reader);
    return report(reader->findings, FINDING_NOT_MODELLED, NULL,
                  "%s is built for sm_%u%s, which is not modelled; %s is", reader->origin,
                  survey.newer.header.arch, is_arch_specific(&survey.newer) ? "a" : "", reader->device->arch);
}

static tcemu_status read_wrapper(const struct reader *reader, const struct wrapper *wrapper, struct text *ptx)
{
    if (wrapper->version != LINKED_WRAPPER_VERSION || !wrapper->linked || !wrapper->linked[0])
        return read_container(reader, wrapper->container, UNKNOWN_SIZE, ptx);
    if (!wrapper->linked[1])
        return read_container(reader, wrapper->linked[0], UNKNOWN_SIZE, ptx);
    report(reader->findings, FINDING_NOT_MODELLED, NULL,
           "%s links the device code of several files, which is not modelled", reader->origin);
    report_help(reader->findings, "build it without `-rdc=true` or `-dc`");
    return TCEMU_NOT_MODELLED;
}

tcemu_status image_extract_ptx(const void *image, size_t size, const char *origin, const tcemu_device *device,
                               struct text *ptx, struct findings *findings)
{
    const struct reader reader = {origin, device, findings};
    tcemu_status status = TCEMU_OK;
    if (size == UNKNOWN_SIZE && starts_with(image, size, WRAPPER_MAGIC)) {
        status = read_wrapper(&reader, image, ptx);
    } else if (starts_with(image, size, CONTAINER_MAGIC)) {
        status = read_container(&reader, image, size, ptx);
    } else if (starts_with(image, size, ELFMAG)) {
        status = report(findings, FINDING_NO_PTX, NULL, "%s is machine code, not PTX", origin);
        report_help(findings, "load what nvcc writes with `-ptx` or `-fatbin`, not `-cubin`");
    } else {
        text_append(ptx, image, size == UNKNOWN_SIZE ? strlen(image) : size);
    }
    return ptx->failed ? report_out_of_memory(findings) : status;
}

bool image_is_binary(const void *image)
{
    return starts_with(image, UNKNOWN_SIZE, CONTAINER_MAGIC) || starts_with(image, UNKNOWN_SIZE, ELFMAG);
}
