/* The PTX of one statement. */
#include <inttypes.h>
#include <stdio.h>

#include "verify/replay/emitter.h"

struct temporary {
    char name[16];
};

#define FOR_EACH_THREAD(self, cta, warp, lane) \
    FOR_EACH_WARP (cta, warp, (self)->step)    \
        FOR_EACH_LANE (lane, (self)->lanes[cta][warp])

static uint64_t *value_of(struct emitter *self, unsigned cta, unsigned warp, unsigned lane)
{
    return &self->values[thread_number(self->translation->trace, cta, warp, lane)];
}

static void evaluate(struct emitter *self, const struct expr *expr)
{
    FOR_EACH_THREAD (self, cta, warp, lane)
        *value_of(self, cta, warp, lane) =
            expr_evaluate(expr, &(struct evaluation){.cta = cta, .warp = warp, .lane = lane});
}

static bool threads_agree(struct emitter *self, uint64_t *value)
{
    bool first = true;
    *value = 0;
    FOR_EACH_THREAD (self, cta, warp, lane) {
        if (!first && *value_of(self, cta, warp, lane) != *value)
            return false;
        *value = *value_of(self, cta, warp, lane);
        first = false;
    }
    return true;
}

void emit_values(struct emitter *self, const char *target, unsigned bits)
{
    struct translation *translation = self->translation;
    uint64_t value;
    if (threads_agree(self, &value)) {
        emit_line(self, "mov.b%u %s, 0x%" PRIx64 ";", bits, target, value & low_mask(bits));
    } else {
        emit_line(self, "ld.global.b%u %s, [%%mine+%zu];", bits, target, translation->work.length);
        text_append(&translation->work, (const char *)self->values, translation->row_bytes);
    }
}

static struct temporary new_temporary(struct emitter *self, unsigned bits)
{
    struct temporary temporary;
    snprintf(temporary.name, sizeof temporary.name, "%%%c%u",
             bits == 1    ? 'p'
             : bits <= 16 ? 'h'
             : bits == 32 ? 'r'
                          : 'd',
             self->temporaries++);
    return temporary;
}

static struct temporary load_values(struct emitter *self, unsigned bits)
{
    struct temporary target = new_temporary(self, bits == 1 ? 32 : bits);
    emit_values(self, target.name, bits == 1 ? 32 : MAX(bits, 16U));
    if (bits > 1)
        return target;
    struct temporary predicate = new_temporary(self, 1);
    emit_line(self, "setp.ne.u32 %s, %s, 0;", predicate.name, target.name);
    return predicate;
}

void put_register(struct text *text, const struct register_array *array, unsigned index)
{
    text_printf(text, "%%_%s_%u", array->name, index);
}

/* A trace's registers have at least 32 bits, so a narrower operand goes through a temporary. */
static void put_register_item(struct emitter *self, const struct operand *operand, const struct expr *item)
{
    const struct register_array *array = trace_array_of(self->translation->trace, (unsigned)item->value);
    unsigned index = (unsigned)item->value - array->first;
    if (operand_bits(operand, &self->step->op) >= 32) {
        put_register(&self->statement, array, index);
        return;
    }
    struct temporary narrow = new_temporary(self, 16);
    text_puts(&self->statement, narrow.name);
    if (operand->role == ROLE_VALUES) {
        text_printf(self->ptx, "    cvt.u16.u32 %s, ", narrow.name);
        put_register(self->ptx, array, index);
        text_puts(self->ptx, ";\n");
    } else {
        text_puts(&self->afterwards,
                  type_is_signed(self->step->op.access.type) ? "    cvt.s32.s16 " : "    cvt.u32.u16 ");
        put_register(&self->afterwards, array, index);
        text_printf(&self->afterwards, ", %s;\n", narrow.name);
    }
}

static uint64_t device_address(const struct emitter *self, const struct operand *operand, unsigned cta,
                               unsigned warp, uint64_t address)
{
    const struct translation *translation = self->translation;
    const struct op *op = &self->step->op;
    enum space space = operand_space(operand, op);
    if (space != SPACE_GLOBAL)
        return shared_address(space == SPACE_SHARED ? cta : shared_rank((uint32_t)address),
                              translation_offset(translation, shared_offset((uint32_t)address)));
    if (op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE)
        return relocation_substitute(translation->relocation, self->step, cta, warp, address);
    return relocate(translation->relocation, address);
}

static void put_expression(struct emitter *self, const struct operand *operand, const struct expr *item)
{
    const struct op *op = &self->step->op;
    bool wide_size = op->kind == OP_BULK_CLEAR && operand->role == ROLE_NUMBER; /* before PTX ISA 9.0 */
    unsigned bits = wide_size ? 64 : operand_bits(operand, op);
    bool is_address = operand->role == ROLE_ADDRESS || operand->role == ROLE_LANE_ADDRESS;
    uint64_t value;
    evaluate(self, item);
    FOR_EACH_THREAD (self, cta, warp, lane) {
        uint64_t *own = value_of(self, cta, warp, lane);
        if (is_address)
            *own = device_address(self, operand, cta, warp, *own);
        else if (bits == 1)
            *own = *own != 0;
        else if (op->kind == OP_MBARRIER_WAIT)
            *own &= 1;
    }
    bool needs_register = op->kind == OP_TCGEN05_MMA; /* enable-input-d is a predicate */
    if (operand->role == ROLE_NUMBER && !needs_register && threads_agree(self, &value))
        text_printf(&self->statement, "%" PRIu64, value);
    else
        text_puts(&self->statement, load_values(self, bits).name);
}

/* bar.red takes a predicate where a trace has the mask of the lanes in which it is true. */
static void put_vote(struct emitter *self, const struct expr *ayes)
{
    evaluate(self, ayes);
    FOR_EACH_THREAD (self, cta, warp, lane)
        *value_of(self, cta, warp, lane) = *value_of(self, cta, warp, lane) >> lane & 1;
    text_puts(&self->statement, load_values(self, 1).name);
}

static void put_vote_result(struct emitter *self, const struct expr *result)
{
    struct temporary outcome = new_temporary(self, 1);
    text_puts(&self->statement, outcome.name);
    if (result->kind == EXPR_SINK)
        return;
    const struct register_array *array = trace_array_of(self->translation->trace, (unsigned)result->value);
    text_puts(&self->afterwards, "    selp.b32 ");
    put_register(&self->afterwards, array, (unsigned)result->value - array->first);
    text_printf(&self->afterwards, ", 1, 0, %s;\n", outcome.name);
}

static void put_item(struct emitter *self, const struct operand *operand, const struct expr *item)
{
    const struct op *op = &self->step->op;
    bool votes = op->kind == OP_BARRIER_SYNC && op->barrier.vote != VOTE_NONE;
    if (votes && operand->role == ROLE_MASK)
        put_vote(self, item);
    else if (votes && operand->role == ROLE_RESULTS && op->barrier.vote != VOTE_COUNT)
        put_vote_result(self, item);
    else if (item->kind == EXPR_REGISTER)
        put_register_item(self, operand, item);
    else if (item->kind != EXPR_SINK)
        put_expression(self, operand, item);
    else if (op->kind == OP_MBARRIER_ARRIVE)
        text_puts(&self->statement, "_");
    else
        text_puts(&self->statement, new_temporary(self, operand_bits(operand, op)).name);
}

static const struct argument *argument_for(const struct emitter *self, const struct operand *operand)
{
    return &self->step->arguments[operand - self->step->syntax->operands];
}

static void put_operand(struct printer *printer, const struct operand *operand)
{
    struct emitter *self = (struct emitter *)printer;
    const struct argument *argument = argument_for(self, operand);
    bool braces = argument->count > 1 || operand_is_vector(operand, &self->step->op);
    if (operand->role == ROLE_PREDICATE)
        text_puts(printer->text, "%passed");
    else if (!argument->count && operand->role == ROLE_RESULTS)
        text_puts(printer->text, "_");
    else if (!argument->count)
        text_printf(printer->text, "%u", operand->fallback);
    for (unsigned i = 0; i < argument->count; i++) {
        text_puts(printer->text, i ? ", " : braces ? "{" : "");
        put_item(self, operand, argument->items[i]);
    }
    text_puts(printer->text, braces ? "}" : "");
}

/* A trace may say "every warp" with a thread count of 0; PTX leaves the count out. */
static bool omits(struct printer *printer, const struct operand *operand)
{
    const struct argument *argument = argument_for((struct emitter *)printer, operand);
    return argument->count == 0 ||
           (operand->role == ROLE_NUMBER && !argument->items[0]->uses && argument->items[0]->value == 0);
}

/* The GPU would give answers of its own, so a bulk copy delivers the trace's, in the same way. */
static void put_cancel(struct emitter *self)
{
    const struct step *step = self->step;
    const struct operand *response = &step->syntax->operands[0], *mbarrier = response + 1;
    struct text *text = &self->statement;
    text_printf(text, "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes%s [",
                step->op.cancel.multicast ? ".multicast::cluster" : "");
    put_expression(self, response, argument_for(self, response)->items[0]);
    FOR_EACH_THREAD (self, cta, warp, lane)
        *value_of(self, cta, warp, lane) =
            relocation_substitute(self->translation->relocation, step, cta, warp, 0);
    text_printf(text, "], [%s], 16, [", load_values(self, 64).name);
    put_expression(self, mbarrier, argument_for(self, mbarrier)->items[0]);
    text_puts(text, "]");
    if (step->op.cancel.multicast)
        text_printf(text, ", %" PRIu64, low_mask(self->translation->trace->cta_count));
}

static void emit_digest(struct emitter *self)
{
    const struct argument *accumulator = &self->step->arguments[0];
    emit_line(self, "wgmma.commit_group.sync.aligned;");
    emit_line(self, "wgmma.wait_group.sync.aligned 0;");
    emit_line(self, "mov.b32 %%r0, 0;");
    for (unsigned i = 0; i < accumulator->count; i++) {
        unsigned number = (unsigned)accumulator->items[i]->value;
        const struct register_array *array = trace_array_of(self->translation->trace, number);
        text_printf(self->ptx, "    mad.lo.u32 %%r0, %%r0, %d, ", DIGEST_FACTOR);
        put_register(self->ptx, array, number - array->first);
        text_puts(self->ptx, ";\n");
    }
    size_t row = self->translation->step_rows[self->step_number] = add_rows(self->translation, 1);
    emit_line(self, "st.global.b32 [%%mine+%zu], %%r0;", row);
    emit_line(self, "wgmma.fence.sync.aligned;");
}

static void emit_wait_for_turn(struct emitter *self)
{
    FOR_EACH_THREAD (self, cta, warp, lane)
        *value_of(self, cta, warp, lane) = turns_before(self->translation->turns, self->step, cta, warp);
    emit_values(self, "%r0", 32);
    text_printf(self->ptx, "turn%zu:\n", self->step_number);
    emit_line(self, "ld.acquire.gpu.global.u32 %%r1, [%%work+%d];", WORK_TURNS);
    emit_line(self, "setp.lt.u32 %%p0, %%r1, %%r0;");
    emit_line(self, "@%%p0 bra turn%zu;", self->step_number);
}

static void emit_instruction(struct emitter *self)
{
    const struct step *step = self->step;
    if (step->op.kind == OP_SETMAXNREG ||
        (step->op.kind == OP_WAIT_GROUP && step->op.group.kind >= GROUP_USED_SHARED))
        return; /* this kernel's warps all have the same registers */
    if (step->op.kind == OP_EXIT) {
        emit_line(self, "bra finish;");
        return;
    }
    if (takes_turn(&step->op))
        emit_wait_for_turn(self);
    self->printer = (struct printer){&self->statement, DIALECT_PTX, omits, put_operand};
    if (step->op.kind == OP_TRY_CANCEL)
        put_cancel(self);
    else
        syntax_print(&self->printer, step->syntax, &step->op);
    if (step->op.kind == OP_WARP_SYNC) {
        FOR_EACH_THREAD (self, cta, warp, lane)
            *value_of(self, cta, warp, lane) = self->lanes[cta][warp];
        text_printf(&self->statement, " %s", load_values(self, 32).name);
    }
    if (step->op.kind == OP_MBARRIER_WAIT)
        text_printf(self->ptx, "poll%zu:\n", self->step_number);
    emit_line(self, "%s;", text_string(&self->statement));
    if (step->op.kind == OP_MBARRIER_WAIT)
        emit_line(self, "@!%%passed bra poll%zu;", self->step_number);
    if (takes_turn(&step->op))
        emit_line(self, "red.release.gpu.global.add.u32 [%%work+%d], 1;", WORK_TURNS);
    if (step->op.kind == OP_WGMMA && self->translation->probes_mmas)
        emit_digest(self);
    text_puts(self->ptx, text_string(&self->afterwards));
    self->ptx->failed |= self->statement.failed || self->afterwards.failed;
    text_free(&self->statement);
    text_free(&self->afterwards);
}

static void emit_set(struct emitter *self)
{
    const struct step *step = self->step;
    uint64_t size = type_bytes(step->array->type);
    for (unsigned i = 0; i < step->count; i++) {
        if (step->value) {
            evaluate(self, step->value);
        } else {
            FOR_EACH_THREAD (self, cta, warp, lane) {
                uint64_t thread = (uint64_t)step_position(step, cta, warp) * WARP_LANES + lane;
                *value_of(self, cta, warp, lane) = 0;
                data_copy(&step->data, (thread * step->count + i) * size, value_of(self, cta, warp, lane),
                          size);
            }
        }
        struct text name = {0};
        put_register(&name, step->array, step->first + i);
        emit_values(self, text_string(&name), type_bits(step->array->type));
        text_free(&name);
    }
}

static void emit_write(struct emitter *self)
{
    const struct data *data = &self->step->data;
    struct translation *translation = self->translation;
    size_t source = add_rows(translation, divide_up(data->size, translation->row_bytes));
    if (!translation->work.failed)
        data_copy(data, 0, translation->work.data + source, data->size);
    evaluate(self, self->step->address);
    FOR_EACH_THREAD (self, cta, warp, lane)
        *value_of(self, cta, warp, lane) =
            relocate(translation->relocation, *value_of(self, cta, warp, lane));
    emit_values(self, "%d0", 64);
    text_printf(self->ptx,
                "    add.u64 %%d1, %%work, %zu;\n"
                "    add.u64 %%d2, %%d1, %" PRIu64 ";\n"
                "write%zu:\n"
                "    ld.global.u8 %%h0, [%%d1];\n"
                "    st.global.u8 [%%d0], %%h0;\n"
                "    add.u64 %%d0, %%d0, 1;\n"
                "    add.u64 %%d1, %%d1, 1;\n"
                "    setp.lt.u64 %%p0, %%d1, %%d2;\n"
                "    @%%p0 bra write%zu;\n"
                "    fence.acq_rel.gpu;\n"
                "    fence.proxy.async;\n",
                source, data->size, self->step_number, self->step_number);
}

void emit_saves(struct emitter *self, const struct register_array *array, unsigned first, unsigned count,
                size_t rows)
{
    for (unsigned i = 0; i < count; i++) {
        text_printf(self->ptx, "    st.global.b%u [%%mine+%zu], ", type_bits(array->type),
                    rows + i * self->translation->row_bytes);
        put_register(self->ptx, array, first + i);
        text_puts(self->ptx, ";\n");
    }
}

void emit_step(struct emitter *self)
{
    const struct step *step = self->step;
    self->temporaries = 0;
    emit_line(self, "// line %u", step->place.line);
    if (step->kind == STEP_OP) {
        emit_instruction(self);
    } else if (step->kind == STEP_SET) {
        emit_set(self);
    } else if (step->kind == STEP_WRITE) {
        emit_write(self);
    } else if (step->kind == STEP_EXPECT_REGISTERS) {
        size_t rows = self->translation->step_rows[self->step_number] =
            add_rows(self->translation, step->count);
        emit_saves(self, step->array, step->first, step->count, rows);
    }
}
