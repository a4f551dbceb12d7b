/* Instructions and their operands, as syntax_table.c lists them. */
#include <inttypes.h>

#include "trace/parser.h"

struct instruction {
    struct parser *parser;
    struct step *step;
    bool in_brackets; /* as in [map, {x, y}] */
};

static void add_item(struct parser *parser, struct argument *argument, unsigned room, const struct expr *item)
{
    if (!argument->items)
        argument->items = parser_alloc(parser, room, sizeof *argument->items);
    if (argument->count < room)
        argument->items[argument->count] = item;
    argument->count++;
}

static void add_registers(struct instruction *self, const struct operand *operand, struct argument *argument,
                          struct register_span span, struct cursor at)
{
    struct step *step = self->step;
    struct register_array *array = span.array;
    unsigned bits = MAX(operand_bits(operand, &step->op), 32U);
    if (type_bits(array->type) != bits)
        fail(self->parser, at, "`%s` has registers of %u bits; this needs %u", array->name,
             type_bits(array->type), bits);
    if (operand->role != ROLE_VALUES) {
        array->is_accumulator |=
            operand->role == ROLE_ACCUMULATOR && span.count == array->count &&
            span.count == operand_count(operand, &step->op) &&
            type_bits(type_table[array->type].element) == type_bits(step->op.wgmma.form.arithmetic.d);
        array->result_ctas |= step->ctas;
        array->result_warps |= step->warps;
    }
    for (unsigned i = 0; i < span.count; i++)
        add_item(self->parser, argument, operand_count(operand, &step->op),
                 new_expr(self->parser,
                          (struct expr){.kind = EXPR_REGISTER, .value = array->first + span.first + i}));
}

/* list = item | "{" item ("," item)* "}";  item = registers | expression | "_" */
static void parse_list(struct instruction *self, const struct operand *operand, struct argument *argument)
{
    struct parser *parser = self->parser;
    struct cursor start = here(parser);
    unsigned count = operand_count(operand, &self->step->op);
    bool braces = accept_mark(parser, "{");
    do {
        struct cursor at = here(parser);
        struct register_span span = {0};
        if (operand->role >= ROLE_VALUES)
            span = accept_registers(parser);
        if (span.array) {
            add_registers(self, operand, argument, span, at);
        } else if (operand->role == ROLE_RESULTS && accept_keyword(parser, "_")) {
            for (unsigned i = 0; i < (braces ? 1 : count); i++)
                add_item(parser, argument, count, new_expr(parser, (struct expr){.kind = EXPR_SINK}));
        } else {
            add_item(parser, argument, count, parse_expr(parser));
            if (operand->role == ROLE_RESULTS || operand->role == ROLE_ACCUMULATOR)
                fail(parser, at, "%s must be registers", operand->name);
        }
    } while (braces && accept_mark(parser, ","));
    if (braces)
        expect_mark(parser, "}");
    if (argument->count != count)
        fail(parser, start, "this instruction takes %u for %s, not %u", count, operand->name,
             argument->count);
}

static const struct expr *parse_address(struct instruction *self, const struct operand *operand)
{
    struct parser *parser = self->parser;
    self->in_brackets = accept_mark(parser, "[");
    struct cursor at = here(parser);
    const struct expr *address = parse_expr(parser);
    bool global = operand_space(operand, &self->step->op) == SPACE_GLOBAL;
    if (address->in_tmem)
        fail(parser, at, "this is a TMEM address, but %s must be in %s memory", operand->name,
             global ? "global" : "shared");
    if (address->buffer && (address->buffer->space == SPACE_GLOBAL) != global)
        fail(parser, at, "`%s` is in %s memory, but %s must be in %s memory", address->buffer->name,
             global ? "shared" : "global", operand->name, global ? "global" : "shared");
    return address;
}

static const struct expr *parse_tmem_operand(struct instruction *self, const struct operand *operand)
{
    struct parser *parser = self->parser;
    self->in_brackets = accept_mark(parser, "[");
    struct cursor at = here(parser);
    if (!self->in_brackets && operand->brackets == BRACKETS_ALWAYS)
        fail_expected(parser, "a TMEM address in [ ]");
    const struct expr *address = parse_expr(parser);
    if (address->buffer)
        fail(parser, at, "`%s` is in %s memory, but %s must be in TMEM, as tmem(0, 0) is",
             address->buffer->name, address->buffer->space == SPACE_GLOBAL ? "global" : "shared",
             operand->name);
    return address;
}

static const struct expr *parse_descriptor_operand(struct parser *parser, const struct operand *operand)
{
    struct cursor at = here(parser);
    const struct expr *descriptor = parse_expr(parser);
    if (descriptor->in_tmem)
        fail(parser, at, "this is a TMEM address, not %s; only A can be in TMEM, and is then written in [ ]",
             operand->name);
    return descriptor;
}

static void parse_immediate(struct parser *parser, const struct operand *operand, struct op *op)
{
    struct cursor at = here(parser);
    uint64_t value;
    if (operand->role == ROLE_LITERAL) {
        if (parse_constant(parser, operand->name, 0, UINT64_MAX) != operand->fallback)
            fail(parser, at, "%s is always %u", operand->name, operand->fallback);
        return;
    }
    if (operand->role == ROLE_SIGN) {
        value = parse_constant(parser, operand->name, 0, UINT64_MAX);
        if (value != 1 && value != UINT64_MAX)
            fail(parser, at, "%s is 1 or -1, not %" PRId64, operand->name, (int64_t)value);
        value = value != 1;
    } else if (operand->role == ROLE_ORDINAL) {
        enum map_field first = op->map_edit.field;
        value = first + parse_constant(parser, operand->name, 0, MAX_RANK - 1 - (first == MAP_STRIDE));
    } else {
        value = parse_constant(parser, operand->name, 0, low_mask(operand_bits(operand, op)));
    }
    member_set(op, operand->member, 0, value);
}

static bool is_warp_wide(const struct op *op)
{
    return op_blocks(op) || op->kind == OP_MBARRIER_WAIT || op->kind == OP_BARRIER_ARRIVE ||
           op->kind == OP_TMEM_LOAD || op->kind == OP_TMEM_STORE;
}

static void parse_operand(struct instruction *self, const struct operand *operand, struct argument *argument)
{
    struct parser *parser = self->parser;
    struct op *op = &self->step->op;
    struct cursor at = here(parser);
    switch (operand->role) {
    case ROLE_NUMBER:
    case ROLE_MASK:
    case ROLE_COMPLEMENT:
    case ROLE_IDESC:
    case ROLE_ZERO_COLUMNS:
        if (operand->count)
            parse_list(self, operand, argument);
        else
            add_item(parser, argument, 1, parse_expr(parser));
        break;
    case ROLE_DESCRIPTOR:
        add_item(parser, argument, 1, parse_descriptor_operand(parser, operand));
        break;
    case ROLE_TMEM:
        add_item(parser, argument, 1, parse_tmem_operand(self, operand));
        break;
    case ROLE_ADDRESS:
    case ROLE_LANE_ADDRESS:
        add_item(parser, argument, 1, parse_address(self, operand));
        break;
    case ROLE_COORDINATES:
    case ROLE_VALUES:
    case ROLE_RESULTS:
    case ROLE_ACCUMULATOR:
        parse_list(self, operand, argument);
        break;
    case ROLE_PREDICATE:
        read_word(parser, "%");
        break;
    case ROLE_IGNORED:
        parse_expr(parser);
        break;
    default:
        parse_immediate(parser, operand, op);
    }
    if (self->in_brackets && (operand[1].role != ROLE_COORDINATES || peek(parser) == ']')) {
        expect_mark(parser, "]");
        self->in_brackets = false;
    }
    if (is_warp_wide(op) && operand->role <= ROLE_ADDRESS && argument->items[0]->uses & USES_LANE)
        fail(parser, at, "%s is the same in all lanes of a warp", operand->name);
}

/* A token or a predicate comes first, and only what follows it tells whether it is there. */
static bool has_leading_result(struct parser *parser, const struct operand *operand)
{
    struct word word = read_word(parser, "%");
    const struct symbol *symbol = find_symbol(parser, word);
    bool found = word_is(word, "_") || (symbol && symbol->array) ||
                 (operand->role == ROLE_PREDICATE && word.length && accept_mark(parser, ",") &&
                  accept_mark(parser, "["));
    parser->cursor = word.start;
    return found;
}

static bool at_source_line(struct parser *parser)
{
    struct cursor start = parser->cursor;
    bool found = accept_keyword(parser, "at") && is_name_character(peek(parser));
    parser->cursor = start;
    return found;
}

/* A list that may be left out is known by its brace. */
static bool accept_comma_before(struct parser *parser, const struct operand *operand)
{
    struct cursor start = parser->cursor;
    if (accept_mark(parser, ",") && (operand->presence != OPTIONAL || !operand->count || peek(parser) == '{'))
        return true;
    parser->cursor = start;
    return false;
}

static void parse_operands(struct parser *parser, struct step *step)
{
    struct instruction self = {parser, step, false};
    const struct operand *operands = step->syntax->operands;
    bool first = true;
    for (const struct operand *operand = operands; operand->role; operand++) {
        if (!operand_applies(operand, &step->op))
            continue;
        bool leading = operand == operands && operand->presence == OPTIONAL_IN_TRACES;
        bool present = leading ? has_leading_result(parser, operand)
                       : first ? !at_line_end(parser) && !at_source_line(parser)
                               : accept_comma_before(parser, operand);
        if (present) {
            parse_operand(&self, operand, &step->arguments[operand - operands]);
            first = false;
        } else if (operand->presence == ALWAYS || operand->presence == OPTIONAL_IN_PTX) {
            fail_expected(parser, at_line_end(parser) || first ? operand->name : "`,`");
        } else if (operand->role == ROLE_NUMBER) {
            member_set(&step->op, operand->member, 0, operand->fallback);
        }
    }
    if (peek(parser) == ',')
        fail(parser, here(parser), "this instruction takes no more operands");
}

static void check_tcgen05_form(struct parser *parser, struct tcgen05_form *form, struct cursor at)
{
    if (mma_is_scaled(form->kind) && (form->scale_count == 0 || form->scale_count >= 16))
        form->scale_count = tcgen05_scale_count(form->kind, form->scale_count);
    const char *problem = tcgen05_form_problem(form);
    if (problem)
        fail(parser, at, "%s", problem);
}

/* NULL if the instruction has this size. */
static const char *size_problem(const struct op *op)
{
    switch (op->kind) {
    case OP_CP_ASYNC:
        return op->cp_async.bytes == 4 || op->cp_async.bytes == 8 || op->cp_async.bytes == 16
                   ? NULL
                   : "cp.async copies 4, 8 or 16 bytes";
    case OP_LDMATRIX:
        return op->matrix.shape == MATRIX_16X16 && op->matrix.count > 2 ? ".m16n16 takes .x1 or .x2" : NULL;
    case OP_TENSOR_LOAD:
    case OP_TENSOR_STORE:
        if (op->tensor.mode != TENSOR_TILED && (op->tensor.rank < 3 || op->tensor.four_rows))
            return "im2col needs .3d, .4d or .5d";
        return op->tensor.four_rows && op->tensor.rank != 2 ? "gather4 and scatter4 need .2d" : NULL;
    case OP_TMEM_LOAD:
    case OP_TMEM_STORE:
        return op->tmem_access.repeats * tmem_shape_registers(op->tmem_access.shape) > TMEM_MAX_REGISTERS
                   ? "this would take more than 128 registers; .16x128b goes up to .x64, and .16x256b to .x32"
                   : NULL;
    default:
        return NULL;
    }
}

static void check_form(struct parser *parser, struct op *op, const struct name_match *match, struct cursor at)
{
    if (op->kind == OP_WGMMA) {
        struct wgmma_form *form = &op->wgmma.form;
        form->arithmetic.arch = parser->trace->arch;
        const char *problem = wgmma_form_problem(form);
        if (problem)
            fail(parser, at, "%s", problem);
        if (match->m != WGMMA_M || match->k != wgmma_k(form))
            fail(parser, at, "the shape for these types is m%dn%uk%u", WGMMA_M, form->n, wgmma_k(form));
    } else if (op->kind == OP_WARP_MMA) {
        op->warp_mma.form.arithmetic.m = match->m;
        op->warp_mma.form.arithmetic.k = match->k;
        if (warp_mma_problem(&op->warp_mma.form))
            fail(parser, at, "%s", warp_mma_problem(&op->warp_mma.form));
    } else if (op->kind == OP_TCGEN05_MMA) {
        check_tcgen05_form(parser, &op->tcgen05.form, at);
    } else if (op->kind <= OP_STORE_ASYNC || (op->kind == OP_BULK_COPY && op->bulk.reduction)) {
        unsigned bits = type_bits(op->kind == OP_BULK_COPY ? op->bulk.type : op->access.type);
        if (bits < 8 || bits > 64)
            fail(parser, at, "an element has 8 to 64 bits; write .v2.b64 for .b128");
        if (op->kind == OP_ATOMIC && op->access.reduction == REDUCE_NONE && op->access.count > 2)
            fail(parser, at, "an exchange has at most two elements");
    } else if (size_problem(op)) {
        fail(parser, at, "%s", size_problem(op));
    }
}

/* False, with the error in `findings`, if the operands are not this row's. */
static bool try_row(struct parser *parser, struct step *step, const struct name_match *match,
                    struct word name, struct findings *findings)
{
    const struct parser before = *parser;
    jmp_buf on_error;
    parser->on_error = &on_error;
    parser->findings = findings;
    memset(step->arguments, 0, sizeof step->arguments);
    if (setjmp(on_error) == 0) {
        if (step->op.kind != OP_CP_ASYNC)
            check_form(parser, &step->op, match, name.start);
        parse_operands(parser, step);
        check_form(parser, &step->op, match, name.start);
    } else {
        if (parser->error_at.at == name.text)
            parser->error_at = parser->cursor; /* the form is wrong, but the operands got this far */
        parser->cursor = before.cursor;
        parser->nesting = before.nesting;
    }
    parser->on_error = before.on_error;
    parser->findings = before.findings;
    return findings_count(findings) == 0;
}

/* Of the rows that have this name, the one that got furthest explains what is wrong. */
void parse_instruction(struct parser *parser, struct step *step)
{
    struct word name = read_word(parser, ".:");
    if (!name.length)
        fail_expected(parser, "a statement");
    struct findings nearest = {0};
    const char *furthest = NULL;
    for (step->syntax = syntax_table; step->syntax->parts; step->syntax++) {
        struct name_match match = match_name(step->syntax, name, &step->op);
        struct findings findings = {0};
        if (!match.complete)
            continue;
        if (!furthest)
            require_arch(parser, &step->op, name);
        if (try_row(parser, step, &match, name, &findings)) {
            findings_free(&nearest);
            return;
        }
        bool further = !furthest || parser->error_at.at > furthest;
        findings_free(further ? &nearest : &findings);
        if (further) {
            furthest = parser->error_at.at;
            nearest = findings;
        }
    }
    if (!furthest)
        fail_name(parser, name);
    findings_copy(parser->findings, findings_get(&nearest, 0));
    findings_free(&nearest);
    abandon_parse(parser, parser->cursor);
}
