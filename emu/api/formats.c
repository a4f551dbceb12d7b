#include <strings.h>

#include "api/context.h"
#include "base/suggest.h"
#include "base/text.h"
#include "desc/idesc.h"
#include "desc/matrix.h"
#include "desc/mbarrier_word.h"
#include "desc/tensor_map.h"
#include "desc/tmem.h"
#include "desc/zero_columns.h"

static const struct format *const formats[] = {
    &matrix_formats[ARCH_SM90A],  &tensor_map_format,         &mbarrier_format,
    &tmem_address_format,         &zero_columns_format,       &idesc_formats[MMA_F16],
    &idesc_formats[MMA_TF32],     &idesc_formats[MMA_F8F6F4], &idesc_formats[MMA_I8],
    &idesc_formats[MMA_MXF8F6F4], &idesc_formats[MMA_MXF4],   &idesc_formats[MMA_MXF4NVF4],
};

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
    if (strncasecmp(name, "idesc", 5) == 0)
        return report(
            &context->findings, FINDING_BAD_INPUT, NULL,
            "an instruction descriptor is read by its MMA's kind: for `%s`, write idesc.f16, idesc.tf32, "
            "idesc.f8f6f4, idesc.i8, idesc.mxf8f6f4, idesc.mxf4 or idesc.mxf4nvf4",
            name);
    tcemu_status status = report(
        &context->findings, FINDING_BAD_INPUT, NULL,
        "`%s` is not a format: use descriptor, idesc.KIND, tmem, zero-columns, tensormap or mbarrier", name);
    suggestion_help(&suggestion, &context->findings);
    return status;
}

/* MMA_KIND_COUNT unless it is the format of an instruction descriptor. */
static enum mma_kind idesc_kind(const struct format *format)
{
    enum mma_kind kind = 0;
    while (kind < MMA_KIND_COUNT && format != &idesc_formats[kind])
        kind++;
    return kind;
}

/* With no `arch` option, a matrix descriptor's version tells which architecture it is for. */
static const struct format *for_arch(const tcemu_context *context, const struct format *format,
                                     const uint8_t *bytes)
{
    if (format != &matrix_formats[ARCH_SM90A])
        return format;
    if (context->arch_is_fixed)
        return &matrix_formats[context->arch];
    const struct format *sm100 = &matrix_formats[ARCH_SM100A];
    return field_get(&sm100->fields[MATRIX_VERSION], bytes) ? sm100 : format;
}

static tcemu_status check_legal(tcemu_context *context, const struct format *format, const uint8_t *bytes)
{
    uint64_t bits = load_bytes(bytes, MIN(format->bytes, sizeof bits));
    struct text problem = {0};
    bool is_legal = true;
    if (format == &matrix_formats[ARCH_SM100A])
        is_legal = matrix_is_legal(ARCH_SM100A, bits, &problem);
    else if (format == &tmem_address_format)
        is_legal = tmem_address_is_legal((uint32_t)bits, &problem);
    else if (format == &zero_columns_format)
        is_legal = zero_columns_are_legal(bits, TMEM_LANES, &problem);
    else if (idesc_kind(format) < MMA_KIND_COUNT)
        is_legal = idesc_is_ever_legal(idesc_kind(format), (uint32_t)bits, &problem);
    tcemu_status status =
        is_legal ? TCEMU_OK
                 : report(&context->findings, FINDING_INVALID_DESCRIPTOR, NULL, "%s", text_string(&problem));
    text_free(&problem);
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
    return tensor_map_encode_tiled(context->arch, map, bytes, &context->findings, NULL);
}

tcemu_status tcemu_encode_im2col_map(tcemu_context *context, const tcemu_im2col_map *map,
                                     uint8_t bytes[TCEMU_TENSOR_MAP_BYTES])
{
    return tensor_map_encode_im2col(context->arch, map, bytes, &context->findings, NULL);
}

static void report_reserved_bits(tcemu_context *context, const struct format *format, const uint8_t *bytes)
{
    uint8_t stray[FORMAT_MAX_BYTES];
    memcpy(stray, bytes, format->bytes);
    format_clear_fields(format, stray);
    struct text list = {0};
    for (size_t offset = 0; offset < format->bytes; offset += 8) {
        uint64_t word = load_bytes(stray + offset, MIN(format->bytes, sizeof word));
        if (!word)
            continue;
        text_puts(&list, list.length ? "; " : "");
        text_put_ranges(&list, word);
        if (format->bytes > 8)
            text_printf(&list, " of the word at byte %zu", offset);
    }
    if (list.length)
        report(&context->findings, FINDING_RESERVED_BITS, NULL, "bits that belong to no %s field are set: %s",
               format->name, text_string(&list));
    text_free(&list);
}

tcemu_status tcemu_decode(tcemu_context *context, const char *format, const uint8_t *bytes,
                          tcemu_field_fn *visit, void *user)
{
    const struct format *found = find_format(format);
    if (!found)
        return report_unknown_format(context, format);
    found = format_variant(for_arch(context, found, bytes), bytes);
    for (const struct field *field = found->fields; field < found->fields + found->field_count; field++) {
        tcemu_field shown = {.name = field->name,
                             .meaning = field->meaning,
                             .first_bit = field->first_bit,
                             .bits = field->bits,
                             .stored = field_stored(field, bytes)};
        field_print(field, bytes, shown.value, sizeof shown.value);
        visit(user, &shown);
    }
    if (idesc_kind(found) == MMA_KIND_COUNT)
        report_reserved_bits(context, found, bytes);
    return check_legal(context, found, bytes);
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

/* Fills in the fields that leave no choice, if nothing is set yet. */
static void start_blank(const struct format *format, uint8_t *bytes)
{
    if (format == &matrix_formats[ARCH_SM100A] && load_bytes(bytes, format->bytes) == 0)
        store_bytes(bytes, matrix_blank(ARCH_SM100A), format->bytes);
    if (idesc_kind(format) < MMA_KIND_COUNT && load_bytes(bytes, format->bytes) == 0)
        store_bytes(bytes, idesc_blank(idesc_kind(format)), format->bytes);
}

tcemu_status tcemu_encode(tcemu_context *context, const char *format, const char *const *settings,
                          size_t setting_count, uint8_t *bytes)
{
    const struct format *found = find_format(format);
    if (!found)
        return report_unknown_format(context, format);
    found = for_arch(context, found, bytes);
    for (size_t i = 0; i < setting_count && !context->arch_is_fixed; i++)
        if (found == &matrix_formats[ARCH_SM90A] && strncasecmp(settings[i], "version=", 8) == 0)
            found = &matrix_formats[ARCH_SM100A];
    start_blank(found, bytes);
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; i < setting_count && status == TCEMU_OK; i++)
        status = apply_setting(context, found, settings[i], bytes);
    return status == TCEMU_OK ? check_legal(context, found, bytes) : status;
}
