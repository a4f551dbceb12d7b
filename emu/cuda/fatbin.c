/* NVIDIA documents only the wrapper; the rest of the layout is as nvcc 13.0 was seen to write it. */
#include "cuda/fatbin.h"

#include <elf.h>
#include <zstd.h>
#ifdef HAVE_LZ4
#include <lz4.h>
#endif

#include "cuda/cubin.h"

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define CONTAINER_MAGIC "\x50\xed\x55\xba"

enum { LINKED_WRAPPER_VERSION = 2, KIND_PTX = 1, LARGEST_ENTRY = 1 << 30 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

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
    struct entry code;        /* the machine code that the GPU would choose */
    struct code_target other; /* what says most about another chip that it is for */
    enum aim aims[ARCH_COUNT];
};

static bool starts_with(const void *image, size_t size, const char magic[4])
{
    return size >= 4 && strncmp(image, magic, 4) == 0;
}

static struct code_target entry_target(const struct entry *entry)
{
    uint64_t flags = entry->header.flags;
    enum aim aim = flags & FLAG_SPECIFIC ? AIM_SPECIFIC : flags & FLAG_FAMILY ? AIM_FAMILY : AIM_GENERIC;
    return (struct code_target){entry->header.arch, aim};
}

static bool is_better(struct code_target a, struct code_target b)
{
    return a.number != b.number ? a.number > b.number : a.aim > b.aim;
}

static void raise_aim(enum aim aims[ARCH_COUNT], struct code_target target)
{
    for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
        if (target.number == arch_number(arch))
            aims[arch] = MAX(aims[arch], target.aim);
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
                "add `-lineinfo` or `-gencode arch=compute_%s,code=compute_%s` to the nvcc command, or to "
                "NVCC_APPEND_FLAGS",
                number, number);
    return status;
}

static void consider(struct survey *survey, const struct entry *entry, const tcemu_device *device)
{
    struct code_target target = entry_target(entry);
    unsigned number = device->major * 10 + device->minor;
    raise_aim(survey->aims, target);
    if (target.aim == AIM_GENERIC ? target.number > number : target.number != number) {
        if (is_better(target, survey->other))
            survey->other = target;
    } else if (entry->header.kind != KIND_PTX) {
        if (is_better(target, entry_target(&survey->code)))
            survey->code = *entry;
    } else if (is_better(target, entry_target(&survey->ptx))) {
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
               "the code in %s is compressed with LZ4, and tcemu was built without it", reader->origin);
        report_help(reader->findings, "give nvcc `-no-compress`, or install liblz4-dev and rebuild tcemu");
        return TCEMU_NOT_MODELLED;
#endif
    }
    return size == header->plain_size ? TCEMU_OK : report_damage(reader, "an entry does not decompress");
}

static void append_plain(const struct entry *entry, const char *bytes, size_t size, struct text *ptx)
{
    if (entry->header.kind == KIND_PTX)
        text_append(ptx, bytes, strnlen(bytes, size));
    else if (starts_with(bytes, size, ELFMAG))
        cubin_append_ptx(bytes, size, ptx);
}

/* Appends nothing for machine code that has no copy of its PTX. */
static tcemu_status append_entry(const struct reader *reader, const struct entry *entry, struct text *ptx)
{
    if (!(entry->header.flags & (FLAG_ZSTD | FLAG_LZ4))) {
        append_plain(entry, entry->payload, entry->header.padded_size, ptx);
        return TCEMU_OK;
    }
    if (entry->header.plain_size > LARGEST_ENTRY)
        return report_damage(reader, "an entry claims to be over a gigabyte");
    char *plain = malloc(entry->header.plain_size + 1);
    if (!plain)
        return report_out_of_memory(reader->findings);
    tcemu_status status = decompress(reader, entry, plain);
    if (status == TCEMU_OK)
        append_plain(entry, plain, entry->header.plain_size, ptx);
    free(plain);
    return status;
}

static tcemu_status report_other_chip(const struct reader *reader, struct code_target target)
{
    const char *letter = target.aim == AIM_SPECIFIC ? "a" : target.aim == AIM_FAMILY ? "f" : "";
    for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
        if (target.number == arch_number(arch))
            return report(reader->findings, FINDING_BAD_INPUT, NULL,
                          "%s is built for sm_%u%s, but the device is %s", reader->origin, target.number,
                          letter, reader->device->arch);
    return report(reader->findings, FINDING_NOT_MODELLED, NULL,
                  "%s is built for sm_%u%s, which is not modelled; sm_90a and sm_100a are", reader->origin,
                  target.number, letter);
}

static tcemu_status read_container(const struct reader *reader, const void *container, size_t size,
                                   struct text *ptx)
{
    struct survey survey = {0};
    tcemu_status status = survey_container(reader, container, size, &survey);
    struct code_target code = entry_target(&survey.code), source = entry_target(&survey.ptx);
    size_t length = ptx->length;
    if (status == TCEMU_OK && is_better(code, source))
        status = append_entry(reader, &survey.code, ptx);
    if (status != TCEMU_OK || ptx->length > length)
        return status;
    /* Generic PTX beside sm_90a machine code is another program than the GPU runs: it has no wgmma. */
    if (survey.ptx.payload && source.aim >= code.aim)
        return append_entry(reader, &survey.ptx, ptx);
    return code.number || !survey.other.number ? report_no_ptx(reader)
                                               : report_other_chip(reader, survey.other);
}

/* The parser links modules that follow each other. */
static tcemu_status read_wrapper(const struct reader *reader, const struct wrapper *wrapper, struct text *ptx)
{
    if (wrapper->version != LINKED_WRAPPER_VERSION || !wrapper->linked || !wrapper->linked[0])
        return read_container(reader, wrapper->container, UNKNOWN_SIZE, ptx);
    tcemu_status status = TCEMU_OK;
    for (const void *const *object = wrapper->linked; *object && status == TCEMU_OK; object++) {
        status = read_container(reader, *object, UNKNOWN_SIZE, ptx);
        text_puts(ptx, "\n");
    }
    return status;
}

static tcemu_status read_cubin(const struct reader *reader, const void *cubin, size_t size, struct text *ptx)
{
    if (cubin_append_ptx(cubin, size, ptx))
        return TCEMU_OK;
    tcemu_status status = report(reader->findings, FINDING_NO_PTX, NULL,
                                 "%s is machine code, with no copy of its PTX", reader->origin);
    report_help(reader->findings, "compile it with `-lineinfo`, which keeps one; nvcc also takes that from "
                                  "NVCC_APPEND_FLAGS");
    return status;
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
        status = read_cubin(&reader, image, size, ptx);
    } else {
        text_append(ptx, image, size == UNKNOWN_SIZE ? strlen(image) : size);
    }
    return ptx->failed ? report_out_of_memory(findings) : status;
}

/* Comments may mention a target too. */
struct code_target ptx_target(const char *ptx)
{
    for (const char *at = ptx; *at; at++) {
        if (strncmp(at, "//", 2) == 0 || strncmp(at, "/*", 2) == 0) {
            at = strstr(at + 2, at[1] == '/' ? "\n" : "*/");
            if (!at)
                break;
            at += *at == '*';
        } else if (strncmp(at, ".target", strlen(".target")) == 0) {
            const char *digits = strchr(at, '_');
            char *letter = NULL;
            unsigned number = digits ? (unsigned)strtoul(digits + 1, &letter, 10) : 0;
            if (number == 0)
                break;
            return (struct code_target){number, *letter == 'a'   ? AIM_SPECIFIC
                                                : *letter == 'f' ? AIM_FAMILY
                                                                 : AIM_GENERIC};
        }
    }
    return (struct code_target){0};
}

void image_raise_aims(const void *image, size_t size, enum aim aims[ARCH_COUNT])
{
    if (size == UNKNOWN_SIZE && starts_with(image, size, WRAPPER_MAGIC))
        image = ((const struct wrapper *)image)->container;
    if (!image_is_binary(image)) {
        raise_aim(aims, ptx_target(image));
        return;
    }
    if (starts_with(image, size, ELFMAG)) {
        struct text ptx = {0};
        cubin_append_ptx(image, size, &ptx);
        raise_aim(aims, ptx_target(text_string(&ptx)));
        text_free(&ptx);
        return;
    }
    /* Damage is reported if the image is loaded. */
    struct findings ignored = {0};
    struct survey survey = {0};
    survey_container(&(struct reader){"", &arch_devices[0], &ignored}, image, size, &survey);
    findings_free(&ignored);
    for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
        aims[arch] = MAX(aims[arch], survey.aims[arch]);
}

bool image_is_binary(const void *image)
{
    return starts_with(image, UNKNOWN_SIZE, WRAPPER_MAGIC) ||
           starts_with(image, UNKNOWN_SIZE, CONTAINER_MAGIC) || starts_with(image, UNKNOWN_SIZE, ELFMAG);
}
