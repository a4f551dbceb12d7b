/* Descriptors and TMEM addresses in a recording, as parse_fields.c reads them. */
#include <inttypes.h>

#include "desc/idesc.h"
#include "desc/matrix.h"
#include "desc/zero_columns.h"
#include "trace/recorder.h"

/* Closes the call. A field that has its default is left out, unless it is a type. */
static void put_rest(struct text *text, const struct format *format, uint64_t bits, uint64_t blank,
                     const char *separator)
{
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        char value[32];
        if (field->style == STYLE_ADDRESS ||
            (field_stored(field, &bits) == field_stored(field, &blank) && !strstr(field->name, "_type")))
            continue;
        field_print(field, &bits, value, sizeof value);
        text_printf(text, "%s%s=%s", separator, field->name, value);
        separator = ", ";
    }
    text_puts(text, ")");
    format_clear_fields(format, &bits);
    if (bits)
        text_printf(text, " | 0x%" PRIx64, bits);
}

/* CUTLASS leaves an id in the top bits of a scale's address. */
static void put_tmem_address(struct text *text, uint32_t address)
{
    struct tmem_cell cell = tmem_decode(address);
    unsigned lane = cell.lane % TMEM_LANES;
    text_printf(text, "tmem(%u, %u)", lane, cell.column);
    if (lane != cell.lane)
        text_printf(text, " | 0x%x", tmem_address(cell.lane - lane, 0));
}

void put_fields(const struct recorder *recorder, struct text *text, const struct op *op, enum role role,
                uint64_t bits)
{
    enum arch arch = recorder->cluster->shape->arch;
    if (role == ROLE_DESCRIPTOR) {
        text_puts(text, "desc(start=");
        put_offset_in_cta(recorder, text, matrix_decode(arch, bits).start);
        put_rest(text, &matrix_formats[arch], bits, matrix_blank(arch), ", ");
    } else if (role == ROLE_IDESC) {
        enum mma_kind kind = op->tcgen05.form.kind;
        text_printf(text, "idesc(%s", mma_kind_names[kind]);
        put_rest(text, &idesc_formats[kind], bits, idesc_blank(kind), ", ");
    } else if (role == ROLE_ZERO_COLUMNS) {
        text_puts(text, "zero_columns(");
        put_rest(text, &zero_columns_format, bits, 0, "");
    } else {
        put_tmem_address(text, (uint32_t)bits);
    }
}
