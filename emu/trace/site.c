#include "trace/site.h"

#include <inttypes.h>

enum type site_type(const struct site *site)
{
    return type_table[site->array ? site->array->type : site->buffer->type].element;
}

static void put_register(struct text *text, const struct site *site, uint64_t at)
{
    const struct register_array *array = site->array;
    unsigned bytes = type_bytes(array->type), per_register = (unsigned)elements_in(site_type(site), bytes);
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

static void put_indices(struct text *text, const struct buffer *buffer, uint64_t bit)
{
    uint64_t stride = 8 * buffer->size;
    text_puts(text, buffer->name);
    for (unsigned axis = 0; axis < buffer->rank; axis++) {
        stride /= buffer->dims[axis];
        text_printf(text, "%c%" PRIu64, axis ? ',' : '[', bit / stride % buffer->dims[axis]);
    }
    text_puts(text, "]");
}

/* Names the element that holds a bit of the site, as "C[3,5]". */
static void put_element(struct text *text, const struct site *site, uint64_t bit)
{
    if (site->array)
        put_register(text, site, bit / 8);
    else
        put_indices(text, site->buffer, 8 * site->offset + bit);
    if (site->trace->cta_count > 1 && (site->array || site->buffer->space != SPACE_GLOBAL))
        text_printf(text, " in CTA %u", site->cta);
}

static void put_value(struct text *text, enum type type, uint64_t bits)
{
    put_number(text, type, bits);
    if (!type_is_float(type))
        return;
    if (real_unpack(type, bits).class == REAL_NAN)
        text_puts(text, bits == low_mask(type_bits(type)) ? " (poison: never written)" : " (NaN)");
    else
        text_printf(text, " (0x%0*" PRIx64 ")", (int)divide_up(type_bits(type), 4), bits);
}

/* NULL stands for poison. */
static uint64_t element_at(enum type type, const uint8_t *bytes, uint64_t index)
{
    return bytes ? element_get(type, bytes, index) : low_mask(type_bits(type));
}

tcemu_status site_compare(const struct site *site, const uint8_t *actual, const uint8_t *wanted,
                          uint64_t size, const char *wanted_by, struct findings *findings,
                          const struct place *place)
{
    if (wanted && memcmp(actual, wanted, size) == 0)
        return TCEMU_OK;
    enum type type = 8 * size % type_bits(site_type(site)) ? TYPE_B8 : site_type(site);
    uint64_t count = elements_in(type, size), first = 0, differing = 0;
    for (uint64_t i = 0; i < count; i++)
        if (element_at(type, actual, i) != element_at(type, wanted, i) && differing++ == 0)
            first = i;
    if (!differing)
        return TCEMU_OK;

    struct text message = {0};
    put_element(&message, site, first * type_bits(type));
    text_puts(&message, " is ");
    put_value(&message, type, element_at(type, actual, first));
    text_printf(&message, ", but %s ", wanted_by);
    put_value(&message, type, element_at(type, wanted, first));
    tcemu_status status = report(findings, FINDING_MISMATCH, place, "%s", text_string(&message));
    report_note(findings, NULL, "%" PRIu64 " of %s %" PRIu64 " elements differ%s", differing,
                site->array ? "this warp's" : "these", count, differing == 1 ? "s" : "");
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
        put_element(&first, site, 8 * at);
        tcemu_status status = report(
            findings, FINDING_MISMATCH, &step->place, "the %" PRIu64 " elements from %s on are not what %s",
            elements_in(site_type(site), part), text_string(&first), phrases[step->witness]);
        report_note(findings, NULL, "their hash is 0x%016" PRIx64 ", not 0x%016" PRIx64, hash, wanted);
        report_help(findings, "`--print %s` shows the values",
                    site->array ? site->array->name : site->buffer->name);
        text_free(&first);
        return status;
    }
    return TCEMU_OK;
}
