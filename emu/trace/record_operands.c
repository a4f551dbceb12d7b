/* The operands of a recorded statement. A value that is in no named register is written out. */
#include <inttypes.h>
#include <stdio.h>

#include "trace/recorder.h"

struct statement {
    struct printer printer;
    struct recorder *recorder;
    const struct warp *warp;
    const struct op *op;
    unsigned staged; /* a bit for each value that is in a staging array */
};

void put_guard(struct text *text, uint32_t lanes, uint32_t usual_lanes)
{
    if (lanes == usual_lanes)
        return;
    text_puts(text, lanes == ALL_LANES ? "@all" : lanes ? "@lanes(" : "@0");
    if (lanes && lanes != ALL_LANES) {
        text_put_ranges(text, lanes);
        text_puts(text, ")");
    }
    text_puts(text, " ");
}

static void put_term(struct text *text, int64_t factor, const char *term)
{
    if (factor)
        text_printf(text, " %c %" PRIu64 " * %s", factor < 0 ? '-' : '+',
                    factor < 0 ? -(uint64_t)factor : (uint64_t)factor, term);
}

/* Appends what to add to the first lane's value to get each lane's: a formula if one of the usual fits. */
static void put_differences(struct text *text, const uint64_t *differences, uint32_t lanes)
{
    for (unsigned period = WARP_LANES; period > 1 && lanes & 1; period /= 2) {
        uint64_t inner = differences[1], outer = differences[period % WARP_LANES];
        bool fits = true;
        FOR_EACH_LANE (lane, lanes)
            fits &= differences[lane] == lane % period * inner + lane / period * outer;
        if (fits) {
            char remainder[24], quotient[24];
            snprintf(remainder, sizeof remainder, "(lane %% %u)", period);
            snprintf(quotient, sizeof quotient, "(lane / %u)", period);
            put_term(text, (int64_t)inner, period == WARP_LANES ? "lane" : remainder);
            put_term(text, (int64_t)outer, quotient);
            return;
        }
    }
    for (unsigned lane = 0; lane < WARP_LANES && lanes >> lane; lane++)
        text_printf(text, "%s%" PRId64, lane ? ", " : " + by_lane(", (int64_t)differences[lane]);
    text_puts(text, ")");
}

void put_lane_addresses(struct recorder *recorder, struct text *text, const struct warp *warp,
                        enum space space, const uint64_t *addresses, uint32_t lanes)
{
    lanes = lanes ? lanes : 1;
    uint64_t base = addresses[lowest_bit(lanes)], differences[WARP_LANES] = {0}, any = 0;
    FOR_EACH_LANE (lane, lanes) {
        any |= differences[lane] = addresses[lane] - base;
        if (space == SPACE_GLOBAL)
            record_allocation(recorder, addresses[lane]);
    }
    put_address(recorder, text, warp, space, base);
    if (any)
        put_differences(text, differences, lanes);
}

void put_lane_values(struct text *text, const uint64_t *values, uint32_t lanes, unsigned bits)
{
    lanes = lanes ? lanes : 1;
    uint64_t width = low_mask(bits), first = values[lowest_bit(lanes)] & width;
    bool uniform = true;
    FOR_EACH_LANE (lane, lanes)
        uniform &= (values[lane] & width) == first;
    if (uniform) {
        text_printf(text, first < 10 ? "%" PRIu64 : "0x%" PRIx64, first);
        return;
    }
    for (unsigned lane = 0; lane < WARP_LANES && lanes >> lane; lane++)
        text_printf(text, "%s%#" PRIx64, lane ? ", " : "by_lane(",
                    lanes >> lane & 1 ? values[lane] & width : 0);
    text_puts(text, ")");
}

static void put_item(struct statement *self, const struct operand *operand, unsigned index)
{
    struct text *text = self->printer.text;
    const struct op *op = self->op;
    uint64_t value = member_get(op, operand->member, index);
    unsigned bits = operand_bits(operand, op);
    switch (operand->role) {
    case ROLE_COORDINATES:
        text_printf(text, "%" PRId64, sign_extend(value, bits));
        break;
    case ROLE_DESCRIPTOR:
    case ROLE_IDESC:
    case ROLE_ZERO_COLUMNS:
    case ROLE_TMEM:
        put_fields(self->recorder, text, op, operand->role, value);
        break;
    case ROLE_COMPLEMENT:
        text_printf(text, "0x%" PRIx64, ~value & low_mask(bits));
        break;
    case ROLE_ADDRESS:
        put_address(self->recorder, text, self->warp, operand_space(operand, op), value);
        break;
    case ROLE_LANE_ADDRESS:
        put_lane_addresses(self->recorder, text, self->warp, operand_space(operand, op),
                           operand_row(operand, op, 0)->lane, addressing_lanes(op));
        break;
    case ROLE_VALUES:
        if (self->staged >> index & 1)
            text_printf(text, "%s[%u]", staging_array(op->access.type), index);
        else if (!put_named_register(self->recorder, text, self->warp, op->lanes,
                                     operand_row(operand, op, index), bits))
            put_lane_values(text, operand_row(operand, op, index)->lane, op->lanes, bits);
        break;
    default:
        if (op->kind == OP_TENSORMAP_REPLACE && op->map_edit.field == MAP_ADDRESS)
            put_address(self->recorder, text, self->warp, SPACE_GLOBAL, value);
        else
            text_printf(text, operand->role == ROLE_MASK ? "0x%" PRIx64 : "%" PRIu64, value & low_mask(bits));
    }
}

static void put_operand(struct printer *printer, const struct operand *operand)
{
    struct statement *self = (struct statement *)printer;
    unsigned count = operand_count(operand, self->op);
    bool braces =
        count > 1 || operand->role == ROLE_COORDINATES || (operand->role == ROLE_NUMBER && operand->count);
    if (has_array(operand, self->op)) {
        put_array(self->recorder, printer->text, self->warp, self->op, operand);
    } else if (operand->role == ROLE_RESULTS) {
        text_puts(printer->text, "_");
    } else {
        for (unsigned i = 0; i < count; i++) {
            text_puts(printer->text, i ? ", " : braces ? "{" : "");
            put_item(self, operand, i);
        }
        text_puts(printer->text, braces ? "}" : "");
    }
}

static bool omits(struct printer *printer, const struct operand *operand)
{
    const struct op *op = ((struct statement *)printer)->op;
    bool is_default = true;
    for (unsigned i = 0; i < operand_count(operand, op); i++)
        is_default &= member_get(op, operand->member, i) == operand->fallback;
    return operand->role == ROLE_RESULTS || is_default;
}

void put_statement(struct recorder *recorder, struct text *text, const struct warp *warp, const struct op *op)
{
    const struct syntax *syntax = syntax_of(op);
    struct statement self = {
        {text, DIALECT_TRACE, omits, put_operand}, recorder, warp, op, record_staging(recorder, warp, op)};
    put_guard(text, op->lanes, syntax->elected ? 1 : warp->alive);
    syntax_print(&self.printer, syntax, op);
}
