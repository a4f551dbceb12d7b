/* `set` and `undo`. A descriptor is changed by wrapping its expression, so the fields that differ from pass
 * to pass still do. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "debug/session.h"
#include "desc/idesc.h"

enum { MOST_CHANGES = 16 };

struct changes {
    enum matrix_role role; /* MATRIX_ROLES for the instruction descriptor */
    const struct format *format;
    uint64_t bits; /* of the current MMA, as they are changed */
    struct change {
        const struct field *field; /* NULL for the major order, which wgmma has in the instruction */
        bool adds;
        uint64_t value;
    } items[MOST_CHANGES];
    size_t count;
};

static bool can_transpose(const struct op *op)
{
    return op->kind == OP_WGMMA && wgmma_has_transposes(&op->wgmma.form);
}

static tcemu_status take_major(struct debugger *debugger, const char **words, const struct product *product,
                               struct change *change)
{
    if (!can_transpose(&product->op))
        return complain(debugger, product->op.kind == OP_TCGEN05_MMA
                                      ? "the major orders are a_major and b_major in the idesc"
                                      : "only a wgmma of f16 or bf16 has a choice of major order");
    change->value = take_word(words, "MN");
    return change->value || take_word(words, "K") ? TCEMU_OK : complain(debugger, "major is K or MN");
}

/* A name of a value, such as 128B, is left for the field to read. */
static tcemu_status take_value(struct debugger *debugger, const char **words, const struct field *field,
                               uint64_t base, int sign, char *value, size_t size)
{
    size_t length = expression_length(*words, ",");
    if (!field || field->names) {
        snprintf(value, size, "%.*s", (int)length, *words);
        *words += length + strspn(*words + length, " \t");
        return sign && field ? complain(debugger, "%s is not a number to add to", field->name) : TCEMU_OK;
    }
    uint64_t number;
    tcemu_status status = take_number(debugger, words, ",", &number);
    if (field->style == STYLE_ADDRESS && !sign && number <= UINT32_MAX)
        number = shared_offset((uint32_t)number);
    snprintf(value, size, "%" PRId64, (int64_t)(sign ? base + (uint64_t)sign * number : number));
    return status;
}

/* change = field ("=" | "+=" | "-=") value */
static tcemu_status take_change(struct debugger *debugger, const char **words, const struct product *product,
                                struct changes *changes)
{
    const struct format *format = changes->format;
    struct change *change = &changes->items[changes->count++];
    char name[32], value[64];
    snprintf(name, sizeof name, "%.*s", (int)name_length(*words), *words);
    take_mark(words, name);
    int sign = take_mark(words, "+=") ? 1 : take_mark(words, "-=") ? -1 : 0;
    if (!*name || (!sign && !take_mark(words, "=")))
        return complain(debugger, "expected FIELD=VALUE, such as sbo=1024 or start+=32");
    if (strcasecmp(name, "major") == 0 && changes->role < MATRIX_ROLES)
        return take_major(debugger, words, product, change);
    for (size_t i = 0; i < format->field_count; i++)
        change->field = strcasecmp(format->fields[i].name, name) == 0 ? &format->fields[i] : change->field;

    uint64_t before = changes->bits, base = change->field ? field_get(change->field, &before) : 0;
    if (take_value(debugger, words, change->field, base, sign, value, sizeof value) != TCEMU_OK ||
        format_assign(format, &changes->bits, name, value, debugger->complaints, NULL) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (!change->field)
        return complain(debugger, "name one field, not the list `%s`", name);
    change->adds = sign != 0;
    change->value = sign ? changes->bits - before : field_get(change->field, &changes->bits);
    return TCEMU_OK;
}

static tcemu_status read_changes(struct debugger *debugger, const char *words, const struct product *product,
                                 enum matrix_role role, struct changes *changes)
{
    bool is_idesc = role == MATRIX_ROLES;
    *changes = (struct changes){.role = role};
    if (is_idesc ? product->op.kind != OP_TCGEN05_MMA : !product->matrices[role].has_descriptor)
        return is_idesc ? complain(debugger, "only tcgen05.mma has an instruction descriptor")
                        : complain(debugger, "%s is not in shared memory, so it has no descriptor",
                                   matrix_role_names[role]);
    changes->format =
        is_idesc ? &idesc_formats[product->op.tcgen05.form.kind] : &matrix_formats[product->arch];
    changes->bits = is_idesc ? product->op.tcgen05.idesc : product->matrices[role].descriptor;
    do {
        if (changes->count == MOST_CHANGES)
            return complain(debugger, "one command changes at most %d fields", MOST_CHANGES);
        if (take_change(debugger, &words, product, changes) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
        take_mark(&words, ",");
    } while (*words);
    return TCEMU_OK;
}

tcemu_status try_fields(struct debugger *debugger, const char *words, struct product *product,
                        enum matrix_role role)
{
    struct changes changes;
    tcemu_status status = read_changes(debugger, words, product, role, &changes);
    product->matrices[role].descriptor = changes.bits;
    for (size_t i = 0; i < changes.count; i++)
        if (!changes.items[i].field)
            product->matrices[role].transposed = changes.items[i].value;
    return status;
}

/* NULL if the statement lacks it. B's descriptor is an MMA's last, and tcgen05.cp has only an A. */
static struct argument *argument_for(struct step *step, const struct changes *changes)
{
    struct argument *found[2] = {NULL, NULL}, *argument = step->arguments;
    size_t count = 0;
    bool is_idesc = changes->role == MATRIX_ROLES;
    if (is_idesc && changes->format != &idesc_formats[step->op.tcgen05.form.kind])
        return NULL;
    for (const struct operand *operand = step->syntax->operands; operand->role; operand++, argument++)
        if (operand->role == (is_idesc ? ROLE_IDESC : ROLE_DESCRIPTOR) && argument->count && count < 2)
            found[count++] = argument;
    if (changes->role == MATRIX_B)
        return count ? found[count - 1] : NULL;
    return is_idesc || count == 2 || step->op.kind == OP_TMEM_COPY ? found[0] : NULL;
}

static bool change_step(struct debugger *debugger, struct step *step, const struct changes *changes,
                        unsigned number)
{
    struct argument *argument = argument_for(step, changes);
    struct arena *arena = &debugger->trace->arena;
    for (const struct change *change = changes->items; change < changes->items + changes->count; change++) {
        if (!change->field) {
            struct wgmma_form *form = &step->op.wgmma.form;
            bool *flag = changes->role == MATRIX_A ? &form->transpose_a : &form->transpose_b;
            if (!can_transpose(&step->op) || *flag == change->value)
                continue;
            if (!VEC_PUSH(&debugger->edits, (struct edit){number, .flag = flag}))
                return false;
            *flag = !*flag;
            continue;
        }
        struct expr *nodes = arena_alloc(arena, 2, sizeof *nodes);
        const struct expr **items = arena_alloc(arena, 1, sizeof(const struct expr *));
        if (!nodes || !items ||
            !VEC_PUSH(&debugger->edits, (struct edit){number, argument, .items = argument->items}))
            return false;
        nodes[1] = (struct expr){EXPR_NUMBER, .value = change->value};
        nodes[0] = (struct expr){change->adds ? EXPR_ADD : EXPR_FIELD, argument->items[0]->uses,
                                 .left = argument->items[0], .right = &nodes[1], .field = change->field};
        items[0] = nodes;
        argument->items = items;
    }
    return true;
}

/* A recording has a line for each pass of the kernel's loop, so its source lines count. */
static bool on_same_line(const struct place *a, const struct place *b)
{
    if (a->source_file && b->source_file)
        return a->source_line == b->source_line && strcmp(a->source_file, b->source_file) == 0;
    return a->line == b->line;
}

static tcemu_status replay_changed(struct debugger *debugger)
{
    debugger->trace->is_edited = debugger->edits.count > 0;
    findings_free(&debugger->told);
    /* A replay that ended may now go further. */
    tcemu_status status = rerun_to(debugger, debugger->replay->upcoming ? debugger->stop : UINT64_MAX);
    if (status != TCEMU_OK)
        return status;
    tell_new_findings(debugger);
    return debugger->replay->upcoming ? TCEMU_OK : show_place(debugger, "");
}

tcemu_status set_fields(struct debugger *debugger, const char *words)
{
    struct turn turn;
    struct product product;
    struct changes changes;
    enum matrix_role role = MATRIX_ROLES;
    bool everywhere = take_word(&words, "all"), once = !everywhere && take_word(&words, "once");
    if (current_mma(debugger, &turn, &product) != TCEMU_OK ||
        (!take_word(&words, "idesc") && take_role(debugger, &words, &product, &role) != TCEMU_OK) ||
        read_changes(debugger, words, &product, role, &changes) != TCEMU_OK)
        return TCEMU_BAD_INPUT;

    unsigned number = debugger->edits.count ? VEC_LAST(&debugger->edits)->number + 1 : 1;
    size_t changed = 0;
    VEC_FOR_EACH (item, &debugger->trace->steps) {
        struct step *step = *item;
        bool is_meant =
            once ? step == turn.step : everywhere || on_same_line(&step->place, &turn.step->place);
        if (!is_meant || step->kind != STEP_OP || step->op.kind != product.op.kind ||
            !argument_for(step, &changes))
            continue;
        if (!change_step(debugger, step, &changes, number))
            return report_out_of_memory(debugger->complaints);
        changed++;
    }
    text_printf(debugger->out, "changed %s", role == MATRIX_ROLES ? "idesc" : matrix_role_names[role]);
    text_put_count(debugger->out, " in ", changed, "statement");
    text_puts(debugger->out, "\n");
    return replay_changed(debugger);
}

tcemu_status undo_edit(struct debugger *debugger, const char *words)
{
    (void)words;
    if (!debugger->edits.count)
        return complain(debugger, "nothing has been changed");
    unsigned number = VEC_LAST(&debugger->edits)->number;
    for (; debugger->edits.count && VEC_LAST(&debugger->edits)->number == number; debugger->edits.count--) {
        const struct edit *edit = VEC_LAST(&debugger->edits);
        if (edit->flag)
            *edit->flag = !*edit->flag;
        else
            edit->argument->items = edit->items;
    }
    text_puts(debugger->out,
              debugger->edits.count ? "took back one change\n" : "the trace is as it was read\n");
    return replay_changed(debugger);
}
