#include "trace/site.h"

#include <inttypes.h>
#include <stdio.h>

#include "num/float.h"

enum type site_type(const struct site *site)
{
    return type_table[site->array ? site->array->type : site->buffer->type].element;
}

static void put_register(struct text *text, const struct site *site, uint64_t at)
{
    const struct register_array *array = site->array;
    unsigned bytes = type_bytes(array->type), per_register = bytes / type_bytes(site_type(site));
    unsigned lane = (unsigned)(at / bytes / site->count),
             index = site->first + (unsigned)(at / bytes % site->count);
    text_printf(text, "%s[%u] of warp %u, lane %u", array->name, index, site->warp, lane);
    if (array->is_accumulator) {
        unsigned value = index * per_register + (unsigned)(at % bytes) / type_bytes(site_type(site));
        struct fragment_cell cell = d_fragment_cell(lane, value);
        text_printf(text, " (row %u, column %u)", site->warp % WARPGROUP_WARPS * FRAGMENT_ROWS + cell.row,
                    cell.column);
    }
}

static void put_indices(struct text *text, const struct buffer *buffer, uint64_t offset)
{
    uint64_t stride = buffer->size;
    text_puts(text, buffer->name);
    for (unsigned axis = 0; axis < buffer->rank; axis++) {
        stride /= buffer->dims[axis];
        text_printf(text, "%c%" PRIu64, axis ? ',' : '[', offset / stride % buffer->dims[axis]);
    }
    text_puts(text, "]");
}

void site_put_element(struct text *text, const struct site *site, uint64_t at)
{
    if (site->array)
        put_register(text, site, at);
    else
        put_indices(text, site->buffer, site->offset + at);
    if (site->trace->cta_count > 1 && (site->array || site->buffer->space != SPACE_GLOBAL))
        text_printf(text, " in CTA %u", site->cta);
}

static void put_float(struct text *text, enum type type, uint64_t bits)
{
    uint64_t wide = real_pack(TYPE_F64, ROUND_NEAREST_EVEN, real_unpack(type, bits));
    double value;
    memcpy(&value, &wide, sizeof value);
    char digits[32];
    for (int precision = 3; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        double read = strtod(digits, NULL);
        memcpy(&wide, &read, sizeof wide);
        if (real_pack(type, ROUND_NEAREST_EVEN, real_unpack(TYPE_F64, wide)) == bits)
            break;
    }
    char *comma = strchr(digits, ','); /* the locale's */
    if (comma)
        *comma = '.';
    text_puts(text, digits);
}

void put_number(struct text *text, enum type type, uint64_t bits)
{
    if (type_is_float(type) && !float_is_nan(type, bits) && !(bits & low_mask(float_padding(type))))
        put_float(text, type, bits);
    else if (type_is_signed(type))
        text_printf(text, "%" PRId64, sign_extend(bits, type_bits(type)));
    else if (type_table[type].kind == KIND_UNSIGNED)
        text_printf(text, "%" PRIu64, bits);
    else
        text_printf(text, "0x%0*" PRIx64, 2 * (int)type_bytes(type), bits);
}

static void put_value(struct text *text, enum type type, uint64_t bits)
{
    put_number(text, type, bits);
    if (!type_is_float(type))
        return;
    if (float_is_nan(type, bits))
        text_puts(text, bits == low_mask(type_bits(type)) ? " (poison: never written)" : " (NaN)");
    else
        text_printf(text, " (0x%0*" PRIx64 ")", 2 * (int)type_bytes(type), bits);
}

/* NULL stands for poison. */
static uint64_t element_at(const uint8_t *bytes, uint64_t at, size_t size)
{
    return bytes ? load_bytes(bytes + at, size) : low_mask(8 * (unsigned)size);
}

tcemu_status site_compare(const struct site *site, const uint8_t *actual, const uint8_t *wanted,
                          uint64_t size, const char *wanted_by, struct findings *findings,
                          const struct place *place)
{
    if (wanted && memcmp(actual, wanted, size) == 0)
        return TCEMU_OK;
    enum type type = size % type_bytes(site_type(site)) ? TYPE_B8 : site_type(site);
    uint64_t bytes = type_bytes(type), first = 0, differing = 0;
    for (uint64_t at = 0; at < size; at += bytes)
        if (element_at(actual, at, bytes) != element_at(wanted, at, bytes) && differing++ == 0)
            first = at;
    if (!differing)
        return TCEMU_OK;

    struct text message = {0};
    site_put_element(&message, site, first);
    text_puts(&message, " is ");
    put_value(&message, type, element_at(actual, first, bytes));
    text_printf(&message, ", but %s ", wanted_by);
    put_value(&message, type, element_at(wanted, first, bytes));
    tcemu_status status = report(findings, FINDING_MISMATCH, place, "%s", text_string(&message));
    report_note(findings, NULL, "%" PRIu64 " of %s %" PRIu64 " elements differ%s", differing,
                site->array ? "this warp's" : "these", size / bytes, differing == 1 ? "s" : "");
    text_free(&message);
    return status;
}

tcemu_status site_check(const struct site *site, const uint8_t *actual, const struct step *step,
                        uint64_t offset, uint64_t size, struct findings *findings)
{
    static const char *const phrases[WITNESS_COUNT] = {"the trace expects", "the recorded run had",
                                                       "the GPU gave"};
    const struct data *data = &step->data;
    if (!data->hashes)
        return site_compare(site, actual, data->bytes ? data->bytes + offset : NULL, size,
                            phrases[step->witness], findings, &step->place);
    uint64_t part = data->size / data->hash_count;
    for (uint64_t at = 0; at < size; at += part) {
        uint64_t hash = hash_bytes(HASH_START, actual + at, part),
                 wanted = data->hashes[(offset + at) / part];
        if (hash == wanted)
            continue;
        struct text first = {0};
        site_put_element(&first, site, at);
        tcemu_status status = report(
            findings, FINDING_MISMATCH, &step->place, "the %" PRIu64 " elements from %s on are not what %s",
            part / type_bytes(site_type(site)), text_string(&first), phrases[step->witness]);
        report_note(findings, NULL, "their hash is 0x%016" PRIx64 ", not 0x%016" PRIx64, hash, wanted);
        report_help(findings, "`--print %s` shows the values",
                    site->array ? site->array->name : site->buffer->name);
        text_free(&first);
        return status;
    }
    return TCEMU_OK;
}
