/* Registers in a recording. Those that tensor cores and ldmatrix use get names, so that values flow through
 * them in the replay as they did in the run. */
#include <inttypes.h>
#include <stdio.h>

#include "desc/idesc.h"
#include "trace/recorder.h"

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

bool has_array(const struct operand *operand, const struct op *op)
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

void put_array(struct recorder *recorder, struct text *text, const struct warp *warp, const struct op *op,
               const struct operand *operand)
{
    struct held_array *held = hold(recorder, warp, operand, op);
    bool is_read =
        operand->role == ROLE_VALUES || (operand->role == ROLE_ACCUMULATOR && op->wgmma.accumulate);
    if (!held)
        return;
    if (is_read && take_values(held, operand_count(operand, op))) {
        held->unchecked_group = 0;
        record_set(recorder, warp, held);
    }
    put_held(text, &recorder->arrays.items[held->array], held);
}

bool put_named_register(const struct recorder *recorder, struct text *text, const struct warp *warp,
                        uint32_t lanes, const struct row *row, unsigned bits)
{
    VEC_FOR_EACH (held, &recorded_warp(recorder, warp)->arrays) {
        const struct recorded_array *array = &recorder->arrays.items[held->array];
        for (unsigned i = 0; bits == 32 && i < array->count; i++) {
            bool same = held->rows[i] == row;
            FOR_EACH_LANE (lane, same ? lanes : 0)
                same &= held->values[i][lane] == (uint32_t)row->lane[lane];
            if (same) {
                text_printf(text, "%s[%u]", array->name, i);
                return true;
            }
        }
    }
    return false;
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
