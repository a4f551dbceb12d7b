#include "debug/facts.h"

#include <inttypes.h>

#include "desc/idesc.h"

struct fact_sheet {
    struct text *text;
    const struct replay *replay;
    const struct trace *namesake;
    const struct op *op;
};

/* The one of the same name, or else at the same address, or else itself. */
static const struct buffer *counterpart(const struct trace *namesake, const struct buffer *buffer)
{
    const struct buffer *named = trace_find_buffer(namesake, buffer->name);
    VEC_FOR_EACH (other, &namesake->buffers)
        if (!named && (*other)->is_allocation && (*other)->address == buffer->address)
            return *other;
    return buffer;
}

static void put_address(const struct fact_sheet *sheet, enum space space, uint64_t address)
{
    VEC_FOR_EACH (item, &sheet->replay->trace->buffers) {
        const struct buffer *buffer = *item;
        if (space == SPACE_GLOBAL && buffer->is_allocation && address - buffer->address < buffer->size) {
            text_printf(sheet->text, "%s + %" PRIu64, counterpart(sheet->namesake, buffer)->name,
                        address - buffer->address);
            return;
        }
    }
    text_printf(sheet->text, "0x%" PRIx64, space == SPACE_GLOBAL ? address : (uint32_t)address);
}

static void put_fields(const struct fact_sheet *sheet, const char *owner, const struct format *format,
                       const void *bytes)
{
    uint8_t rest[FORMAT_MAX_BYTES] = {0};
    bool is_map = format == &tensor_map_format;
    format = format_variant(format, bytes);
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        char value[32];
        field_print(field, bytes, value, sizeof value);
        text_printf(sheet->text, "%s of %s\t", field->name, owner);
        if (is_map && field == &format->fields[MAP_ADDRESS])
            put_address(sheet, SPACE_GLOBAL, field_get(field, bytes));
        else
            text_puts(sheet->text, value);
        text_puts(sheet->text, "\n");
    }
    memcpy(rest, bytes, format->bytes);
    format_clear_fields(format, rest);
    text_printf(sheet->text, "reserved bits of %s\t0x%" PRIx64 "\n", owner,
                load_bytes(rest, sizeof(uint64_t)));
}

/* "an mbarrier" and "the source" as labels. */
static const char *without_article(const char *name)
{
    static const char *const articles[] = {"a ", "an ", "the "};
    for (size_t i = 0; i < ARRAY_SIZE(articles); i++)
        if (strncmp(name, articles[i], strlen(articles[i])) == 0)
            return name + strlen(articles[i]);
    return name;
}

static void put_lane_addresses(const struct fact_sheet *sheet, const struct operand *operand)
{
    const struct row *row = operand_row(operand, sheet->op, 0);
    FOR_EACH_LANE (lane, row ? addressing_lanes(sheet->op) : 0) {
        text_printf(sheet->text, "%s in lane %u\t", without_article(operand->name), lane);
        put_address(sheet, operand_space(operand, sheet->op), row->lane[lane]);
        text_puts(sheet->text, "\n");
    }
}

static void put_numbers(const struct fact_sheet *sheet, const struct operand *operand)
{
    text_printf(sheet->text, "%s\t", without_article(operand->name));
    for (unsigned i = 0; i < operand_count(operand, sheet->op); i++) {
        uint64_t value = member_get(sheet->op, operand->member, i);
        text_puts(sheet->text, i ? ", " : "");
        if (operand->role == ROLE_ADDRESS)
            put_address(sheet, operand_space(operand, sheet->op), value);
        else if (operand->role == ROLE_TMEM)
            text_printf(sheet->text, "tmem(%u, %u)", tmem_decode((uint32_t)value).lane,
                        tmem_decode((uint32_t)value).column);
        else if (operand->role == ROLE_SIGN)
            text_puts(sheet->text, value ? "-1" : "1");
        else if (operand->role == ROLE_COORDINATES)
            text_printf(sheet->text, "%" PRId64, sign_extend(value, 8U * operand->member.size));
        else if (operand->role == ROLE_COMPLEMENT)
            text_printf(sheet->text, "0x%" PRIx64, ~value & low_mask(8U * operand->member.size));
        else
            text_printf(sheet->text, operand->role == ROLE_MASK ? "0x%" PRIx64 : "%" PRIu64, value);
    }
    text_puts(sheet->text, "\n");
}

/* A tensor map counts by what it holds, not by where it is. NULL for any other operand. */
static const uint8_t *tensor_map_in(const struct fact_sheet *sheet, const struct operand *operand)
{
    const struct op *op = sheet->op;
    if ((op->kind != OP_TENSOR_LOAD && op->kind != OP_TENSOR_STORE) ||
        operand->member.offset != offsetof(struct op, tensor.map))
        return NULL;
    return global_bytes(&sheet->replay->global, op->tensor.map, TENSOR_MAP_BYTES);
}

static void put_operand(const struct fact_sheet *sheet, const struct operand *operand)
{
    const struct op *op = sheet->op;
    const uint8_t *map = tensor_map_in(sheet, operand);
    const void *member = (const char *)op + operand->member.offset;
    bool has_rows = operand->role >= ROLE_LANE_ADDRESS && operand->role <= ROLE_ACCUMULATOR;
    if (map)
        put_fields(sheet, "the tensor map", &tensor_map_format, map);
    else if (operand->role == ROLE_DESCRIPTOR)
        put_fields(sheet, operand->name, &matrix_formats[sheet->replay->trace->arch], member);
    else if (operand->role == ROLE_IDESC)
        put_fields(sheet, "the idesc", &idesc_formats[op->tcgen05.form.kind], member);
    else if (operand->role == ROLE_LANE_ADDRESS)
        put_lane_addresses(sheet, operand);
    else if (!has_rows && operand->member.size)
        put_numbers(sheet, operand);
}

void put_facts(struct text *text, const struct replay *replay, const struct trace *namesake,
               const struct op *op)
{
    struct op plain = *op;
    if (op->kind == OP_ATOMIC) /* atom is red where its result is dropped, as in a recording */
        memset(plain.access.results, 0, sizeof plain.access.results);
    op = &plain;
    const struct fact_sheet sheet = {text, replay, namesake, op};
    const struct syntax *syntax = syntax_of(op);
    text_puts(text, "instruction\t");
    syntax_put_name(text, syntax, op, DIALECT_TRACE);
    text_puts(text, "\nlanes\t");
    text_put_ranges(text, op->lanes);
    text_puts(text, "\n");
    for (const struct operand *operand = syntax->operands; operand->role; operand++)
        if (operand_applies(operand, op))
            put_operand(&sheet, operand);
}
