#include "verify/capture/capture.h"

#include <inttypes.h>
#include <stdio.h>
#include <zstd.h>

#include "api/report.h"
#include "base/file.h"

#define HEADING "tcemu-capture "

enum { CAPTURE_VERSION = 1, COMPRESSION_LEVEL = 1, CHUNK = 1 << 16, LONGEST_HEADER = 64 << 20 };

static const char *const outcome_names[OUTCOMES] = {"not-captured", "started", "failed", "finished"};

/* The members of a buffer that say whether it has other bytes at a moment than at the one before. */
static const char *const change_names[MOMENTS] = {[AFTER] = "changed", [AFTER_ANOTHER_RUN] = "varied"};

void capture_put_path(struct text *path, const char *folder, uint64_t number)
{
    text_printf(path, "%s/launch-%" PRIu64 CAPTURE_SUFFIX, folder, number);
}

static bool has_own_bytes(const struct captured_buffer *buffer, enum moment moment)
{
    return moment == BEFORE || buffer->bytes[moment] != buffer->bytes[moment - 1];
}

static json_t *dim_json(tcemu_dim dim)
{
    return json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z);
}

static json_t *buffers_json(const struct capture *capture)
{
    json_t *buffers = json_array();
    VEC_FOR_EACH (buffer, &capture->buffers) {
        json_t *item = json_pack("{so sI ss? sb sb}", "address", json_sprintf("0x%" PRIx64, buffer->address),
                                 "bytes", (json_int_t)buffer->size, "variable", buffer->variable,
                                 change_names[AFTER], has_own_bytes(buffer, AFTER),
                                 change_names[AFTER_ANOTHER_RUN], has_own_bytes(buffer, AFTER_ANOTHER_RUN));
        if (json_array_append_new(buffers, item) != 0) {
            json_decref(buffers);
            return NULL;
        }
    }
    return buffers;
}

/* For the caller to free(). NULL when out of memory. */
static char *header_text(const struct capture *capture)
{
    const tcemu_launch_config *config = &capture->config;
    json_t *header = json_pack("{sI so so ss sO*}", "launch", (json_int_t)capture->number, "kernel",
                               json_any_string(capture->kernel), "gpu", json_any_string(capture->gpu),
                               "outcome", outcome_names[capture->outcome], "findings", capture->findings);
    bool complete =
        capture->outcome == OUTCOME_NOT_CAPTURED ||
        json_object_update_new(
            header,
            json_pack("{ss si so sI so so so sI sI so si si}", "arch", arch_devices[capture->arch].arch,
                      "sms", (int)capture->sms, "origin", json_any_string(capture->origin), "ptx_bytes",
                      (json_int_t)strlen(capture->ptx), "grid", dim_json(config->grid), "block",
                      dim_json(config->block), "cluster", dim_json(config->cluster), "dynamic_shared_bytes",
                      (json_int_t)config->dynamic_shared_bytes, "parameter_bytes",
                      (json_int_t)capture->parameter_bytes, "buffers", buffers_json(capture), "runs",
                      (int)capture->runs, "differing_runs", (int)capture->differing_runs)) == 0;
    char *text = complete ? json_dumps(header, 0) : NULL;
    json_decref(header);
    return text;
}

static void compress(ZSTD_CCtx *stream, const void *bytes, size_t size, ZSTD_EndDirective end,
                     struct text *file)
{
    ZSTD_inBuffer input = {bytes, size, 0};
    for (size_t left = 1; !file->failed && (input.pos < size || (end == ZSTD_e_end && left));) {
        char chunk[CHUNK];
        ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
        left = ZSTD_compressStream2(stream, &output, &input, end);
        file->failed |= ZSTD_isError(left);
        text_append(file, chunk, output.pos);
    }
}

tcemu_status capture_write(const struct capture *capture, const char *path, struct findings *findings)
{
    ZSTD_CCtx *stream = ZSTD_createCCtx();
    char *header = header_text(capture);
    struct text file = {0};
    text_printf(&file, HEADING "%d\n", CAPTURE_VERSION);
    if (stream && header) {
        ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(stream, ZSTD_c_checksumFlag, true);
        compress(stream, header, strlen(header), ZSTD_e_continue, &file);
        compress(stream, "\n", 1, ZSTD_e_continue, &file);
        if (capture->outcome != OUTCOME_NOT_CAPTURED) {
            compress(stream, capture->ptx, strlen(capture->ptx) + 1, ZSTD_e_continue, &file);
            compress(stream, capture->parameters, capture->parameter_bytes, ZSTD_e_continue, &file);
            VEC_FOR_EACH (buffer, &capture->buffers)
                for (enum moment moment = 0; moment < MOMENTS; moment++)
                    if (has_own_bytes(buffer, moment))
                        compress(stream, buffer->bytes[moment], buffer->size, ZSTD_e_continue, &file);
        }
        compress(stream, NULL, 0, ZSTD_e_end, &file);
    }
    tcemu_status status = stream && header && !file.failed
                              ? file_write(path, file.data, file.length, findings)
                              : report_out_of_memory(findings);
    text_free(&file);
    free(header);
    ZSTD_freeCCtx(stream);
    return status;
}

struct reader {
    struct capture *capture;
    const char *path;
    struct findings *findings;
    size_t at; /* in the contents */
};

static tcemu_status report_damage(const struct reader *reader, const char *how)
{
    return report(reader->findings, FINDING_BAD_INPUT, NULL, "the capture %s is damaged: %s", reader->path,
                  how);
}

static bool is_stored(const json_t *buffer, enum moment moment)
{
    return moment == BEFORE || json_is_true(json_object_get(buffer, change_names[moment]));
}

/* How long the contents say that they are, once their header is unpacked. A few bytes can unpack to
 * gigabytes. */
static double described_bytes(const struct text *contents)
{
    const size_t length = strcspn(contents->data, "\n");
    json_t *header = json_loadb(contents->data, length, 0, NULL), *buffer;
    double bytes = (double)length + 2 + (double)integer_at(header, "ptx_bytes") +
                   (double)integer_at(header, "parameter_bytes");
    size_t index;
    json_array_foreach (json_object_get(header, "buffers"), index, buffer)
        for (enum moment moment = 0; moment < MOMENTS; moment++)
            bytes += is_stored(buffer, moment) ? (double)integer_at(buffer, "bytes") : 0;
    json_decref(header);
    return bytes;
}

static tcemu_status decompress(const struct reader *reader, const char *bytes, size_t size)
{
    struct text *contents = &reader->capture->contents;
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t left = 1;
    double most = LONGEST_HEADER;
    bool has_header = false, fits = true;
    for (bool moves = stream != NULL; moves && fits && left && !ZSTD_isError(left) && !contents->failed;) {
        char chunk[CHUNK];
        ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
        left = ZSTD_decompressStream(stream, &output, &input);
        text_append(contents, chunk, output.pos);
        if (!has_header && !contents->failed && (has_header = memchr(chunk, '\n', output.pos)))
            most = described_bytes(contents);
        fits = (double)contents->length <= most + CHUNK && most <= (double)host_memory_bytes();
        moves = input.pos < size || output.pos == sizeof chunk;
    }
    bool has_memory = stream && !contents->failed;
    ZSTD_freeDCtx(stream);
    if (!has_memory)
        return report_out_of_memory(reader->findings);
    if (ZSTD_isError(left))
        return report_damage(reader, "its bytes are not those that were written");
    if (most > (double)host_memory_bytes())
        return report(reader->findings, FINDING_OUT_OF_MEMORY, NULL,
                      "the capture %s unpacks to %.0f GiB, which is more than this machine's memory",
                      reader->path, most / 0x1p30);
    if (!fits)
        return report_damage(reader, "its header does not describe its contents");
    if (left || input.pos < size)
        return report_damage(reader, left ? "it ends early" : "something follows its end");
    return TCEMU_OK;
}

/* NULL if there are not that many. */
static const uint8_t *take(struct reader *reader, json_int_t size)
{
    const struct text *contents = &reader->capture->contents;
    if (size < 0 || (uint64_t)size > contents->length - reader->at)
        return NULL;
    reader->at += (size_t)size;
    return (const uint8_t *)contents->data + reader->at - size;
}

static bool read_dim(json_t *array, tcemu_dim *dim)
{
    int x = 0, y = 0, z = 0;
    bool sound = json_unpack(array, "[iii!]", &x, &y, &z) == 0 && x >= 0 && y >= 0 && z >= 0;
    *dim = (tcemu_dim){(unsigned)x, (unsigned)y, (unsigned)z};
    return sound;
}

static bool read_buffer(struct reader *reader, json_t *item, struct captured_buffer *buffer)
{
    const char *address;
    json_int_t size;
    if (json_unpack(item, "{ss sI}", "address", &address, "bytes", &size) != 0 || size <= 0)
        return false;
    *buffer = (struct captured_buffer){strtoull(address, NULL, 16), (uint64_t)size,
                                       .variable = json_string_value(json_object_get(item, "variable"))};
    for (enum moment moment = 0; moment < MOMENTS; moment++) {
        buffer->bytes[moment] = is_stored(item, moment) ? take(reader, size) : buffer->bytes[moment - 1];
        if (!buffer->bytes[moment])
            return false;
    }
    return true;
}

static tcemu_status read_launch(struct reader *reader)
{
    struct capture *capture = reader->capture;
    const char *arch;
    json_t *grid, *block, *cluster, *buffers, *item;
    json_int_t ptx_bytes, shared_bytes, parameter_bytes;
    int sms, runs, differing_runs;
    json_error_t error;
    if (json_unpack_ex(capture->header, &error, 0, "{ss si ss sI so so so sI sI so si si}", "arch", &arch,
                       "sms", &sms, "origin", &capture->origin, "ptx_bytes", &ptx_bytes, "grid", &grid,
                       "block", &block, "cluster", &cluster, "dynamic_shared_bytes", &shared_bytes,
                       "parameter_bytes", &parameter_bytes, "buffers", &buffers, "runs", &runs,
                       "differing_runs", &differing_runs) != 0)
        return report_damage(reader, error.text);
    tcemu_launch_config *config = &capture->config;
    if (!read_dim(grid, &config->grid) || !read_dim(block, &config->block) ||
        !read_dim(cluster, &config->cluster) || shared_bytes < 0 || sms <= 0 || differing_runs < 0 ||
        runs < differing_runs)
        return report_damage(reader, "its header has an impossible size");
    config->dynamic_shared_bytes = (size_t)shared_bytes;
    capture->sms = (unsigned)sms;
    capture->runs = (unsigned)runs;
    capture->differing_runs = (unsigned)differing_runs;
    capture->parameter_bytes = (size_t)parameter_bytes;

    if (!VEC_RESERVE(&capture->buffers, json_array_size(buffers)))
        return report_out_of_memory(reader->findings);
    capture->ptx = (const char *)take(reader, ptx_bytes);
    const uint8_t *terminator = take(reader, 1);
    capture->parameters = take(reader, parameter_bytes);
    bool fits = capture->ptx && terminator && !*terminator && capture->parameters;
    size_t index;
    json_array_foreach (buffers, index, item)
        fits = fits && read_buffer(reader, item, &capture->buffers.items[capture->buffers.count++]);
    if (!fits || reader->at != capture->contents.length)
        return report_damage(reader, "its header does not describe its contents");
    return arch_parse(arch, &capture->arch, reader->findings, NULL);
}

static tcemu_status read_contents(struct reader *reader)
{
    struct capture *capture = reader->capture;
    const char *text = text_string(&capture->contents), *outcome;
    size_t length = strcspn(text, "\n");
    json_int_t number;
    json_error_t error;
    capture->header = json_loadb(text, length, 0, &error);
    if (!capture->header || json_unpack_ex(capture->header, &error, 0, "{sI ss ss ss s?O}", "launch", &number,
                                           "kernel", &capture->kernel, "gpu", &capture->gpu, "outcome",
                                           &outcome, "findings", &capture->findings) != 0)
        return report_damage(reader, error.text);
    reader->at = MIN(length + 1, capture->contents.length);
    capture->number = (uint64_t)number;
    while (capture->outcome < OUTCOMES && strcmp(outcome_names[capture->outcome], outcome) != 0)
        capture->outcome++;
    if (capture->outcome == OUTCOMES)
        return report_damage(reader, "its header has an unknown outcome");
    return capture->outcome == OUTCOME_NOT_CAPTURED ? TCEMU_OK : read_launch(reader);
}

tcemu_status capture_read(struct capture *capture, const char *path, struct findings *findings)
{
    *capture = (struct capture){0};
    struct reader reader = {capture, path, .findings = findings};
    struct text file = {0};
    tcemu_status status = file_read(path, &file, findings);
    const char *text = text_string(&file);
    char *end = NULL;
    unsigned long version =
        strncmp(text, HEADING, strlen(HEADING)) == 0 ? strtoul(text + strlen(HEADING), &end, 10) : 0;
    if (status == TCEMU_OK && version == 0)
        status = report(findings, FINDING_BAD_INPUT, NULL,
                        "%s is no capture: it does not start with `" HEADING "%d`", path, CAPTURE_VERSION);
    else if (status == TCEMU_OK && version > CAPTURE_VERSION)
        status = report(findings, FINDING_BAD_INPUT, NULL,
                        "the capture %s has version %lu, so it needs a later tcemu than this, which reads %d",
                        path, version, CAPTURE_VERSION);
    else if (status == TCEMU_OK && *end != '\n')
        status = report_damage(&reader, *end == '\r' ? "its line ends were converted, as if it were text"
                                                     : "it ends early");
    else if (status == TCEMU_OK)
        status = decompress(&reader, end + 1, file.length - (size_t)(end + 1 - text));
    text_free(&file);
    return status == TCEMU_OK ? read_contents(&reader) : status;
}

void capture_free(struct capture *capture)
{
    VEC_FREE(&capture->buffers);
    text_free(&capture->contents);
    json_decref(capture->header);
    json_decref(capture->findings);
}
