#include <strings.h>

#include "api/context.h"
#include "base/suggest.h"
#include "base/text.h"
#include "desc/matrix.h"
#include "desc/mbarrier_word.h"
#include "desc/tensor_map.h"

static const struct format *const formats[] = {&matrix_formats[ARCH_SM90A], &tensor_map_format,
                                               &mbarrier_format};

static const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (strcasecmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

static tcemu_status report_unknown_format(tcemu_context *context, const char *name)
{
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        suggestion_offer(&suggestion, formats[i]->name, strlen(formats[i]->name));
    tcemu_status status = report(&context->findings, FINDING_BAD_INPUT, NULL,
                                 "`%s` is not a format: use descriptor, tensormap or mbarrier", name);
    suggestion_help(&suggestion, &context->findings);
    return status;
}

size_t tcemu_format_bytes(const char *format)
{
    const struct format *found = find_format(format);
    return found ? found->bytes : 0;
}

tcemu_status tcemu_encode_tiled_map(tcemu_context *context, const tcemu_tiled_map *map,
                                    uint8_t bytes[TCEMU_TENSOR_MAP_BYTES])
{
    return tensor_map_encode_tiled(map, bytes, &context->findings, NULL);
}

static void report_reserved_bits(tcemu_context *context, const struct format *format, const uint8_t *bytes)
{
    uint8_t stray[FORMAT_MAX_BYTES];
    memcpy(stray, bytes, format->bytes);
    format_clear_fields(format, stray);
    struct text list = {0};
    for (size_t offset = 0; offset < format->bytes; offset += 8) {
        uint64_t word = load_bytes(stray + offset, 8);
        if (!word)
            continue;
        text_puts(&list, list.length ? "; " : "");
        text_put_ranges(&list, word);
        if (format->bytes > 8)
            text_printf(&list, " of the word at byte %zu", offset);
    }
    if (list.length)
        report(&context->findings, FINDING_RESERVED_BITS, NULL,
               "bits that belong to no %s field on %s are set: %s", format->name, context->device.arch,
               text_string(&list));
    text_free(&list);
}

tcemu_status tcemu_decode(tcemu_context *context, const char *format, const uint8_t *bytes,
                          tcemu_field_fn *visit, void *user)
{
    const struct format *found = find_format(format);
    if (!found)
        return report_unknown_format(context, format);
    for (const struct field *field = found->fields; field < found->fields + found->field_count; field++) {
        tcemu_field shown = {.name = field->name,
                             .meaning = field->meaning,
                             .first_bit = field->first_bit,
                             .bits = field->bits,
                             .stored = field_stored(field, bytes)};
        field_print(field, bytes, shown.value, sizeof shown.value);
        visit(user, &shown);
    }
    report_reserved_bits(context, found, bytes);
    return TCEMU_OK;
}

static tcemu_status apply_setting(tcemu_context *context, const struct format *format, const char *setting,
                                  uint8_t *bytes)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "expected FIELD=VALUE, not `%s`", setting);
    char *name = strndup(setting, (size_t)(equals - setting));
    if (!name)
        return report_out_of_memory(&context->findings);
    tcemu_status status = format_assign(format, bytes, name, equals + 1, &context->findings, NULL);
    free(name);
    return status;
}

tcemu_status tcemu_encode(tcemu_context *context, const char *format, const char *const *settings,
                          size_t setting_count, uint8_t *bytes)
{
    const struct format *found = find_format(format);
    if (!found)
        return report_unknown_format(context, format);
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; i < setting_count && status == TCEMU_OK; i++)
        status = apply_setting(context, found, settings[i], bytes);
    return status;
}
