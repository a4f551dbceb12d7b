/* The operands of a recorded statement. Registers that tensor cores and ldmatrix use get names, so that
 * values flow through them in the replay as they did in the run; any other value is written out. */
#include <inttypes.h>
#include <stdio.h>

#include "desc/idesc.h"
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

static bool is_held_by(const struct recorded_warp *warp, size_t array)
{
    VEC_FOR_EACH (held, &warp->arrays)
        if (held->array == array)
            return true;
    return false;
}

/* Warps that run the same code meet their arrays in the same order, and so get the same names. */
static bool choose_name(struct recorder *recorder, const struct recorded_warp *warp,
                        struct recorded_array *wanted, size_t *index)
{
    const char *stem = wanted->type == TYPE_B32 ? "frag" : "acc";
    unsigned number = 1;
    for (*index = 0; *index < recorder->arrays.count; ++*index) {
        const struct recorded_array *array = &recorder->arrays.items[*index];
        if (array->type == wanted->type && array->count == wanted->count && !is_held_by(warp, *index))
            return true;
        number += array->name[0] == stem[0];
    }
    snprintf(wanted->name, sizeof wanted->name, "%s%u", stem, number);
    recorder->register_count += wanted->count;
    return VEC_PUSH(&recorder->arrays, *wanted);
}

static enum type array_type(const struct recorder *recorder, const struct op *op,
                            const struct operand *operand)
{
    if (operand->role == ROLE_ACCUMULATOR || op->kind == OP_WARP_MMA) {
        enum type d = op->kind == OP_WGMMA ? op->wgmma.form.arithmetic.d : op->warp_mma.form.arithmetic.d;
        return d == TYPE_F16 ? TYPE_F16X2 : d;
    }
    if (!operand->indirect || !recorder->tmem_type ||
        (recorder->tmem_type == TYPE_F16) != op->tmem_access.halves)
        return TYPE_B32;
    return op->tmem_access.halves ? TYPE_F16X2 : recorder->tmem_type;
}

/* The array that stood for these registers before. When a trace's registers run short, any of that shape. */
static struct held_array *find_held(const struct recorder *recorder, const struct recorded_warp *state,
                                    const struct recorded_array *wanted, const struct row *first)
{
    struct held_array *alike = NULL;
    VEC_FOR_EACH (held, &state->arrays) {
        const struct recorded_array *array = &recorder->arrays.items[held->array];
        if (array->type != wanted->type || array->count != wanted->count)
            continue;
        if (held->rows[0] == first)
            return held;
        alike = held;
    }
    return recorder->register_count > TRACE_MAX_REGISTERS / 2 ? alike : NULL;
}

/* The array that stands for an operand's registers. NULL when out of memory. */
static struct held_array *hold(struct recorder *recorder, const struct warp *warp,
                               const struct operand *operand, const struct op *op)
{
    struct recorded_warp *state = recorded_warp(recorder, warp);
    struct recorded_array wanted = {.type = array_type(recorder, op, operand),
                                    .count = operand_count(operand, op)};
    struct held_array added = {0};
    for (unsigned i = 0; i < wanted.count; i++)
        added.rows[i] = operand_row(operand, op, i);
    struct held_array *held = find_held(recorder, state, &wanted, added.rows[0]);
    if (held) {
        memcpy(held->rows, added.rows, sizeof added.rows);
        return held;
    }
    added.values = arena_alloc(&recorder->arena, wanted.count, sizeof *added.values);
    if (!added.values || !choose_name(recorder, state, &wanted, &added.array) ||
        !VEC_PUSH(&state->arrays, added)) {
        recorder->out_of_memory = true;
        return NULL;
    }
    memset(added.values, POISON_BYTE, wanted.count * sizeof *added.values);
    return VEC_LAST(&state->arrays);
}

/* Returns whether anything changed. */
static bool take_values(struct held_array *held, unsigned count)
{
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        for (unsigned lane = 0; held->rows[i] && lane < WARP_LANES; lane++) {
            changed |= held->values[i][lane] != (uint32_t)held->rows[i]->lane[lane];
            held->values[i][lane] = (uint32_t)held->rows[i]->lane[lane];
        }
    }
    return changed;
}

/* In the order of a trace's data. Returns the size. */
static size_t gather(const struct held_array *held, unsigned count, uint32_t *words)
{
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        for (unsigned i = 0; i < count; i++)
            words[lane * count + i] = held->values[i][lane];
    return sizeof *words * WARP_LANES * count;
}

static void record_set(struct recorder *recorder, const struct warp *warp, const struct held_array *held)
{
    const struct recorded_array *array = &recorder->arrays.items[held->array];
    uint32_t words[WARP_LANES * MAX_LIST_ROWS] = {0};
    size_t size = gather(held, array->count, words);
    bool uniform = memcmp(words, words + 1, size - sizeof *words) == 0;
    struct text text = {0};
    text_printf(&text, "set %s = ", array->name);
    uniform &= words[0] == 0 || words[0] == UINT32_MAX;
    if (uniform)
        text_puts(&text, words[0] ? "poison" : "zeros");
    else
        put_hex(&text, (const uint8_t *)words, size, "    ");
    record_line(recorder, warp, &text, uniform ? 0 : LISTS_VALUES);
}

static bool has_array(const struct operand *operand, const struct op *op)
{
    if (operand->indirect)
        return true;
    if (op->kind == OP_WGMMA)
        return operand->role == ROLE_VALUES && operand->count;
    return operand->role == ROLE_RESULTS && operand_bits(operand, op) == 32 &&
           (op->kind == OP_LDMATRIX || op->kind == OP_MOVMATRIX || op->kind == OP_WARP_MMA);
}

/* A result that the run discards must leave its register alone in the replay too. */
static void put_held(struct text *text, const struct recorded_array *array, const struct held_array *held)
{
    bool whole = true;
    for (unsigned i = 0; i < array->count; i++)
        whole &= held->rows[i] != NULL;
    for (unsigned i = 0; i < array->count && !whole; i++) {
        text_puts(text, i ? ", " : "{");
        if (held->rows[i])
            text_printf(text, "%s[%u]", array->name, i);
        else
            text_puts(text, "_");
    }
    text_puts(text, whole ? array->name : "}");
}

static void put_array(struct statement *self, const struct operand *operand)
{
    struct held_array *held = hold(self->recorder, self->warp, operand, self->op);
    bool is_read =
        operand->role == ROLE_VALUES || (operand->role == ROLE_ACCUMULATOR && self->op->wgmma.accumulate);
    if (!held)
        return;
    if (is_read && take_values(held, operand_count(operand, self->op))) {
        held->unchecked_group = 0;
        record_set(self->recorder, self->warp, held);
    }
    put_held(self->printer.text, &self->recorder->arrays.items[held->array], held);
}

static bool put_named_register(struct statement *self, const struct row *row, unsigned bits)
{
    VEC_FOR_EACH (held, &recorded_warp(self->recorder, self->warp)->arrays) {
        const struct recorded_array *array = &self->recorder->arrays.items[held->array];
        for (unsigned i = 0; bits == 32 && i < array->count; i++) {
            bool same = held->rows[i] == row;
            FOR_EACH_LANE (lane, same ? self->op->lanes : 0)
                same &= held->values[i][lane] == (uint32_t)row->lane[lane];
            if (same) {
                text_printf(self->printer.text, "%s[%u]", array->name, i);
                return true;
            }
        }
    }
    return false;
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

/* Lanes that give no row may hold anything. */
static uint32_t addressing_lanes(const struct op *op)
{
    if (op->kind != OP_LDMATRIX && op->kind != OP_STMATRIX)
        return op->lanes;
    return op->lanes & (uint32_t)low_mask((op->matrix.shape == MATRIX_16X16 ? 16 : 8) * op->matrix.count);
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
        else if (!put_named_register(self, operand_row(operand, op, index), bits))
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
        put_array(self, operand);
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

static void record_expectation(struct recorder *recorder, const struct warp *warp, struct held_array *held)
{
    const struct recorded_array *array = &recorder->arrays.items[held->array];
    uint32_t words[WARP_LANES * MAX_LIST_ROWS];
    uint64_t hash = hash_bytes(HASH_START, words, gather(held, array->count, words));
    struct text text = {0};
    text_printf(&text, "expect %s hash(0x%016" PRIx64 ") from=emulator", array->name, hash);
    record_line(recorder, warp, &text, LISTS_VALUES);
    held->unchecked_group = 0;
}

/* A tcgen05.ld is checked at once: a kernel may use its results with no wait. */
void record_results(struct recorder *recorder, const struct warp *warp, const struct op *op)
{
    struct recorded_warp *state = recorded_warp(recorder, warp);
    if (op->kind == OP_COMMIT_GROUP && op->group.kind == GROUP_WGMMA)
        state->wgmma_groups++;
    if (op->kind == OP_WAIT_GROUP && op->group.kind == GROUP_WGMMA)
        VEC_FOR_EACH (held, &state->arrays)
            if (held->unchecked_group && held->unchecked_group + op->group.pending <= state->wgmma_groups)
                record_expectation(recorder, warp, held);
    if (op->kind == OP_TCGEN05_MMA)
        recorder->tmem_type = idesc_decode(&op->tcgen05.form, op->tcgen05.idesc).arithmetic.d;
    const struct operand *results = syntax_of(op)->operands;
    if ((results->role != ROLE_RESULTS && results->role != ROLE_ACCUMULATOR) || !has_array(results, op))
        return;
    struct held_array *held = hold(recorder, warp, results, op);
    if (!held)
        return;
    take_values(held, operand_count(results, op));
    held->unchecked_group = op->kind == OP_WGMMA ? state->wgmma_groups + 1 : 0;
    if (op->kind == OP_TMEM_LOAD || op->kind == OP_WARP_MMA)
        record_expectation(recorder, warp, held);
}
