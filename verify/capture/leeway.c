#include "verify/capture/leeway.h"

#include <math.h>

#include "verify/compare/value.h"

/* Products go up, down, and then each its own way in two runs. A fused one is off by at most half a place. */
enum { RUN_UP, RUN_DOWN, RUNS = 4, MARGIN = 2 };

static bool is_named(const struct insn *insn, const char *prefix)
{
    return insn->spelling && strncmp(insn->spelling->text, prefix, strlen(prefix)) == 0;
}

static bool rounds_freely(const struct insn *insn)
{
    return type_is_float(insn_type(insn, 0)) && which_of(insn, MOD_RN, MOD_RP, -1) < 0;
}

/* The approximate division and reciprocal end with a multiplication. */
static bool is_free_product(const struct insn *insn)
{
    return (is_named(insn, "mul.") || is_named(insn, "div.") || is_named(insn, "rcp.")) &&
           rounds_freely(insn);
}

/* `products` has, for each register, the instruction whose product it holds. */
static struct insn *product_in(struct insn *const *products, const struct operand *operand)
{
    const struct operand *only =
        operand->kind == OPERAND_VECTOR && operand->count == 1 ? operand->items : operand;
    return only->kind == OPERAND_REGISTER ? products[only->row] : NULL;
}

static void set_product(struct insn **products, const struct operand *operand, struct insn *product)
{
    const struct operand *only =
        operand->kind == OPERAND_VECTOR && operand->count == 1 ? operand->items : operand;
    if (only->kind == OPERAND_REGISTER)
        products[only->row] = product;
}

static bool add_once(struct fusable *self, struct insn *product)
{
    VEC_FOR_EACH (known, &self->products)
        if (*known == product)
            return true;
    return VEC_PUSH(&self->products, product);
}

static bool find_in_function(struct fusable *self, const struct function *function)
{
    struct insn **products = calloc(function->register_count + 1, sizeof(struct insn *));
    bool has_memory = products != NULL;
    for (size_t i = 0; i < function->insn_count && has_memory; i++) {
        struct insn *insn = &function->insns[i];
        if (!insn->is_scalar && !is_named(insn, "mov."))
            continue;
        bool is_free_sum = (is_named(insn, "add.") || is_named(insn, "sub.")) && rounds_freely(insn);
        for (unsigned source = 1; is_free_sum && source < insn->operand_count; source++)
            if (product_in(products, &insn->operands[source]))
                has_memory &= add_once(self, product_in(products, &insn->operands[source]));
        if (is_named(insn, "mov.") || is_named(insn, "neg."))
            set_product(products, &insn->operands[0], product_in(products, &insn->operands[1]));
        else
            set_product(products, &insn->operands[0], is_free_product(insn) ? insn : NULL);
    }
    free(products);
    return has_memory;
}

bool fusable_find(struct fusable *self, const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->reachable_count; i++)
        if (!find_in_function(self, kernel->reachable[i]))
            return false;
    return true;
}

static uint64_t nudge(enum type type, uint64_t bits, uint64_t run)
{
    uint64_t magnitude = bits & ~float_sign_bit(type);
    if (magnitude == 0 || magnitude >= float_largest(type))
        return bits;
    bool grows = run <= RUN_DOWN ? run == RUN_UP : hash_bytes(HASH_START + run, &bits, sizeof bits) >> 32 & 1;
    return grows ? bits + 1 : bits - 1;
}

static void execute_nudged(struct exec *exec, const struct insn *insn)
{
    insn->form->execute(exec, insn);
    enum type type = insn_type(insn, 0), element = type_table[type].element;
    unsigned bytes = type_bytes(element);
    FOR_EACH_LANE (lane, exec->lanes) {
        uint8_t *result = (uint8_t *)&row_of(exec, &insn->operands[0])->lane[lane];
        for (unsigned at = 0; at < type_bytes(type); at += bytes)
            store_bytes(result + at, nudge(element, load_bytes(result + at, bytes), insn->prepared), bytes);
    }
}

/* Moves an element just before an atomic adds to it, as another order of the earlier additions might. */
struct sum_nudger {
    struct observer observer;
    const struct writes *writes;
    unsigned run;
};

static void nudge_sums(struct observer *observer, const struct warp *warp, const struct op *op,
                       uint32_t lanes, const struct span *span)
{
    (void)warp, (void)op, (void)lanes;
    const struct sum_nudger *self = (struct sum_nudger *)observer;
    const struct rerun *rerun = self->writes->rerun;
    size_t index;
    uint64_t offset;
    if (span->space != SPACE_GLOBAL || span->access != ACCESS_UPDATE ||
        !rerun_locate(rerun, span->address, &index, &offset) || !self->writes->buffers[index].sums)
        return;
    const struct buffer_writes *writes = &self->writes->buffers[index];
    const unsigned size = type_bytes(writes->sum_type);
    uint8_t *bytes = rerun->buffers[index].bytes;
    for (uint64_t at = offset; at + size <= offset + span->size; at += size)
        if (writes->sums[at / size].additions > 1)
            store_bytes(bytes + at, nudge(writes->sum_type, load_bytes(bytes + at, size), self->run), size);
}

static void widen(struct view *view)
{
    const struct output *output = &view->output;
    FOR_EACH_CELL (row, column, output_area(output)) {
        uint64_t offset = output_offset(output, row, column);
        uint32_t writer = output_writer(output, offset);
        if (!writer)
            continue;
        double distance = fabs(value_at(output->type, view->latest + offset) -
                               value_at(output->type, output->emulated + offset));
        if (isfinite(distance))
            view->leeway[writer - 1] = fmax(view->leeway[writer - 1], MARGIN * distance);
    }
}

bool leeway_measure(const struct fusable *fusable, const struct writes *writes, struct rerun *rerun,
                    struct view *views, size_t count)
{
    tcemu_dim grid = rerun->capture->config.grid;
    for (struct view *view = views; view < views + count; view++)
        if (type_is_float(view->output.type) &&
            !(view->leeway = arena_alloc(&rerun->arena, (size_t)grid.x * grid.y * grid.z, sizeof(double))))
            return false;
    struct run_options *options = &rerun->context->options;
    const uint64_t schedule = options->schedule;
    for (unsigned run = 0; run < RUNS; run++) {
        VEC_FOR_EACH (product, &fusable->products) {
            (*product)->execute = execute_nudged;
            (*product)->prepared = run;
        }
        struct sum_nudger nudger = {{.touch = nudge_sums}, writes, run};
        options->observer = writes->read_sum ? &nudger.observer : NULL;
        options->schedule = writes->shared_sum ? schedule + run + 1 : schedule;
        bool ended = rerun_launch(rerun) == TCEMU_OK;
        for (struct view *view = views; ended && view < views + count; view++)
            if (view->leeway)
                widen(view);
    }
    options->observer = NULL;
    options->schedule = schedule;
    VEC_FOR_EACH (product, &fusable->products)
        (*product)->execute = (*product)->form->execute;
    return true;
}
