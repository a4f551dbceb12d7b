#include "desc/field.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/number.h"
#include "base/suggest.h"

/* No run of bits crosses a 64-bit word, and no byte beyond it is touched. */
static size_t bytes_spanned(unsigned first, unsigned bits)
{
    return divide_up(first % 8 + bits, 8);
}

static uint64_t get_bits(const void *bytes, unsigned first, unsigned bits)
{
    uint64_t word = 0;
    for (size_t i = bytes_spanned(first, bits); i-- > 0;)
        word = word << 8 | ((const uint8_t *)bytes)[first / 8 + i];
    return word >> first % 8 & low_mask(bits);
}

static void put_bits(void *bytes, unsigned first, unsigned bits, uint64_t value)
{
    uint8_t *start = (uint8_t *)bytes + first / 8;
    size_t size = bytes_spanned(first, bits);
    uint64_t mask = low_mask(bits) << first % 8;
    store_bytes(start, (load_bytes(start, size) & ~mask) | (value << first % 8 & mask), size);
}

static uint64_t largest_stored(const struct field *field)
{
    return low_mask(field->bits + field->top_bits);
}

static uint64_t value_of(const struct field *field, uint64_t stored)
{
    if (field->style == STYLE_NEGATED)
        return -stored & largest_stored(field);
    if (field->style == STYLE_SIGNED)
        return (uint64_t)sign_extend(stored, field->bits);
    return (stored + field->bias) * field->unit;
}

static uint64_t stored_for(const struct field *field, uint64_t value)
{
    return (field->style == STYLE_NEGATED ? -value : value / field->unit - field->bias) &
           largest_stored(field);
}

static void put_stored(const struct field *field, void *bytes, uint64_t stored)
{
    put_bits(bytes, field->first_bit, field->bits, stored);
    if (field->top_bits)
        put_bits(bytes, field->top_first_bit, field->top_bits, stored >> field->bits);
}

uint64_t field_stored(const struct field *field, const void *bytes)
{
    uint64_t stored = get_bits(bytes, field->first_bit, field->bits);
    if (field->top_bits)
        stored |= get_bits(bytes, field->top_first_bit, field->top_bits) << field->bits;
    return stored;
}

uint64_t field_get(const struct field *field, const void *bytes)
{
    return value_of(field, field_stored(field, bytes));
}

void field_put_truncated(const struct field *field, void *bytes, uint64_t value)
{
    put_stored(field, bytes, stored_for(field, value));
}

bool field_put(const struct field *field, void *bytes, uint64_t value)
{
    if (value_of(field, stored_for(field, value)) != value)
        return false;
    field_put_truncated(field, bytes, value);
    return true;
}

const char *field_value_name(const struct field *field, uint64_t value)
{
    for (size_t i = 0; field->names && field->names[i]; i++)
        if (i == value && *field->names[i])
            return field->names[i];
    return NULL;
}

void field_print(const struct field *field, const void *bytes, char *text, size_t size)
{
    uint64_t value = field_get(field, bytes);
    const char *name = field_value_name(field, value);
    if (name)
        snprintf(text, size, "%s", name);
    else if (field->style == STYLE_SIGNED)
        snprintf(text, size, "%" PRId64, (int64_t)value);
    else
        snprintf(text, size, field->style == STYLE_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, value);
}

void field_put_names(struct text *text, const struct field *field, bool with_codes)
{
    size_t left = 0, start = text->length;
    for (size_t i = 0; field->names[i]; i++)
        left += *field->names[i] != '\0';
    for (size_t i = 0; field->names[i]; i++) {
        if (!*field->names[i])
            continue;
        text_puts(text, text->length == start ? "" : left > 1 ? ", " : " or ");
        left--;
        if (with_codes)
            text_printf(text, "%zu (%s)", i, field->names[i]);
        else
            text_puts(text, field->names[i]);
    }
}

void field_put_title(struct text *text, const struct field *field)
{
    text_printf(text, field->bits > 1 ? "`%s` (bits %u-%u)" : "`%s` (bit %u)", field->name, field->first_bit,
                field->first_bit + field->bits - 1);
}

void format_put_fields(struct text *text, const struct format *format, const void *bytes)
{
    for (size_t i = 0; i < format->field_count; i++) {
        char value[32];
        field_print(&format->fields[i], bytes, value, sizeof value);
        text_printf(text, "%s%s=%s", i ? " " : "", format->fields[i].name, value);
    }
}

static tcemu_status report_bad_value(const struct field *field, const char *value, size_t length,
                                     struct findings *findings, const struct place *place)
{
    struct text legal = {0};
    if (field->names) {
        field_put_names(&legal, field, false);
    } else if (field->style == STYLE_SIGNED) {
        text_printf(&legal, "from -%u to %u", 1U << (field->bits - 1), (1U << (field->bits - 1)) - 1);
    } else {
        uint64_t largest = (largest_stored(field) + field->bias) * field->unit;
        if (field->unit > 1)
            text_printf(&legal, "a multiple of %u ", field->unit);
        text_printf(&legal, field->style == STYLE_ADDRESS ? "from %u to 0x%" PRIx64 : "from %u to %" PRIu64,
                    field->bias * field->unit, largest);
    }
    tcemu_status status = report(findings, FINDING_BAD_INPUT, place, "%s cannot be `%.*s`: it is %s",
                                 field->name, (int)length, value, text_string(&legal));
    text_free(&legal);
    return status;
}

static tcemu_status assign_field(const struct field *field, void *bytes, const char *value, size_t length,
                                 struct findings *findings, const struct place *place)
{
    for (size_t i = 0; field->names && field->names[i]; i++) {
        if (length > 0 && strlen(field->names[i]) == length &&
            strncasecmp(field->names[i], value, length) == 0) {
            put_stored(field, bytes, i);
            return TCEMU_OK;
        }
    }
    uint64_t number;
    bool negative = field->style == STYLE_SIGNED && length > 0 && *value == '-';
    if (parse_integer(value + negative, length - negative, 10, &number) &&
        field_put(field, bytes, negative ? -number : number))
        return TCEMU_OK;
    return report_bad_value(field, value, length, findings, place);
}

static bool is_numbered(const struct field *field, const char *stem)
{
    size_t length = strlen(stem);
    return strncasecmp(field->name, stem, length) == 0 && field->name[length] >= '0' &&
           field->name[length] <= '9' && !field->name[length + 1];
}

static tcemu_status assign_list(const struct format *format, const struct field *field, void *bytes,
                                const char *stem, const char *values, struct findings *findings,
                                const struct place *place)
{
    for (; field < format->fields + format->field_count && is_numbered(field, stem); field++) {
        values += strspn(values, " [");
        tcemu_status status = assign_field(field, bytes, values, strcspn(values, ", ]"), findings, place);
        values = strchr(values, ',');
        if (status != TCEMU_OK || !values)
            return status;
        values++;
    }
    return report(findings, FINDING_BAD_INPUT, place, "%s has too many values", stem);
}

tcemu_status format_assign(const struct format *format, void *bytes, const char *name, const char *value,
                           struct findings *findings, const struct place *place)
{
    format = format_variant(format, bytes);
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        if (strcasecmp(field->name, name) == 0)
            return assign_field(field, bytes, value, strlen(value), findings, place);
        if (is_numbered(field, name))
            return assign_list(format, field, bytes, name, value, findings, place);
        suggestion_offer(&suggestion, field->name, strlen(field->name));
        suggestion_offer(&suggestion, field->name, strcspn(field->name, "0")); /* the name of a list */
    }
    tcemu_status status =
        report(findings, FINDING_BAD_INPUT, place, "`%s` is not a %s field", name, format->name);
    suggestion_help(&suggestion, findings);
    return status;
}

void format_clear_fields(const struct format *format, void *bytes)
{
    for (size_t i = 0; i < format->field_count; i++)
        put_stored(&format->fields[i], bytes, 0);
}
