#include "trace/syntax.h"

#include <inttypes.h>

const struct row *operand_row(const struct operand *operand, const struct op *op, unsigned index)
{
    const void *list = (const char *)op + operand->member.offset;
    const struct row *row;
    if (operand->indirect)
        list = *(struct row *const *const *)list;
    memcpy(&row, (const char *)list + index * sizeof row, sizeof row);
    return row;
}

void operand_set_row(const struct operand *operand, struct op *op, unsigned index, const struct row *row)
{
    memcpy((char *)op + operand->member.offset + index * sizeof row, &row, sizeof row);
}

bool operand_applies(const struct operand *operand, const struct op *op)
{
    return !operand->applies || operand->applies(op);
}

unsigned operand_count(const struct operand *operand, const struct op *op)
{
    if (operand->count)
        return operand->count(op);
    return operand->count_member.size ? (unsigned)member_get(op, operand->count_member, 0) : 1;
}

unsigned operand_bits(const struct operand *operand, const struct op *op)
{
    if (operand->bits)
        return operand->bits;
    if (operand->role == ROLE_VALUES || operand->role == ROLE_RESULTS)
        return op->kind == OP_WARP_MMA ? MAX(type_bits(op->warp_mma.form.arithmetic.d), 32)
                                       : type_bits(op->access.type);
    if (operand->role == ROLE_ADDRESS || operand->role == ROLE_LANE_ADDRESS)
        return operand_space(operand, op) == SPACE_GLOBAL ? 64 : 32;
    return operand->member.size == sizeof(bool) ? 1 : 8U * operand->member.size;
}

enum space operand_space(const struct operand *operand, const struct op *op)
{
    return operand->space_member.size ? (enum space)member_get(op, operand->space_member, 0) : operand->space;
}

bool operand_is_vector(const struct operand *operand, const struct op *op)
{
    return operand->count || (operand->count_member.size && op->kind >= OP_LDMATRIX);
}

/* A tensor-map field with an ordinal lies between two choices; it belongs to the lower. */
static const struct choice *chosen(const struct part *part, const struct op *op)
{
    uint64_t value = member_get(op, part->member, 0);
    const struct choice *found = NULL;
    for (const struct choice *choice = part->choices; choice->words; choice++)
        if (choice->value == value || (op->kind == OP_TENSORMAP_REPLACE && choice->value < value))
            found = choice;
    return found;
}

static bool describes(const struct syntax *syntax, const struct op *op)
{
    for (const struct part *part = syntax->parts; part->kind; part++)
        if ((part->kind == PART_FIXED && member_get(op, part->member, 0) != part->value) ||
            (part->required && !chosen(part, op)))
            return false;
    return !syntax->applies || syntax->applies(op);
}

const struct syntax *syntax_of(const struct op *op)
{
    const struct syntax *last = NULL;
    for (const struct syntax *syntax = syntax_table; syntax->parts; syntax++) {
        if (syntax->kind != op->kind)
            continue;
        last = syntax;
        if (describes(syntax, op))
            break;
    }
    return last;
}

static bool is_default(const struct part *part, const struct op *op)
{
    return !part->required && member_get(op, part->member, 0) == part->value;
}

static bool is_member(const struct part *part, size_t offset)
{
    return part->kind == PART_CHOICE && part->member.offset == offset;
}

/* PTX wants an order and its scope together or not at all, and no scope for a weak or volatile access. */
static bool shows_choice(const struct part *part, const struct op *op, enum dialect dialect)
{
    if (is_member(part, offsetof(struct op, order)))
        return !is_default(part, op) || (is_member(part + 1, offsetof(struct op, scope)) &&
                                         op->order >= ORDER_RELAXED && !is_default(part + 1, op));
    if (is_member(part, offsetof(struct op, scope)))
        return part->required ||
               (op->order >= ORDER_RELAXED && !(is_default(part, op) && is_default(part - 1, op)));
    return dialect == DIALECT_PTX || !is_default(part, op);
}

static const char *part_words(const struct part *part, const struct op *op, enum dialect dialect)
{
    const struct choice *choice;
    switch (part->kind) {
    case PART_WORD:
        return part->words;
    case PART_PTX:
        return dialect == DIALECT_PTX && (!part->applies || part->applies(op)) ? part->words : NULL;
    case PART_PREFIX:
        return dialect == DIALECT_PTX && chosen(part + 1, op) ? part->words : NULL;
    case PART_FLAG:
        return member_get(op, part->member, 0) ? part->words : NULL;
    case PART_CHOICE:
        choice = chosen(part, op);
        return choice && shows_choice(part, op, dialect) ? choice->words : NULL;
    case PART_TYPE:
        return type_name((enum type)member_get(op, part->member, 0));
    default:
        return NULL;
    }
}

void syntax_put_name(struct text *text, const struct syntax *syntax, const struct op *op,
                     enum dialect dialect)
{
    const struct warp_mma_arithmetic *shape = &op->warp_mma.form.arithmetic;
    for (const struct part *part = syntax->parts; part->kind; part++) {
        const char *words = part_words(part, op, dialect);
        if (words)
            text_printf(text, "%s%.*s", part == syntax->parts ? "" : ".", (int)strcspn(words, "|"), words);
        else if (part->kind == PART_SHAPE && op->kind == OP_WARP_MMA)
            text_printf(text, ".m%un%uk%u", shape->m, shape->n, shape->k);
        else if (part->kind == PART_SHAPE)
            text_printf(text, ".m%dn%uk%u", WGMMA_M, op->wgmma.form.n, wgmma_k(&op->wgmma.form));
    }
}

static bool is_constant(const struct operand *operand)
{
    return operand->role >= ROLE_IMMEDIATE && operand->role <= ROLE_LITERAL;
}

static int64_t constant_value(const struct syntax *syntax, const struct operand *operand, const struct op *op)
{
    if (operand->role == ROLE_LITERAL)
        return operand->fallback;
    int64_t value = (int64_t)member_get(op, operand->member, 0);
    if (operand->role == ROLE_SIGN)
        return value ? -1 : 1;
    for (const struct part *part = syntax->parts; part->kind && operand->role == ROLE_ORDINAL; part++)
        if (is_member(part, operand->member.offset))
            return value - chosen(part, op)->value;
    return value;
}

/* Constants can only be left out from the right. */
static bool is_omitted(struct printer *printer, const struct operand *operand, const struct op *op)
{
    if (!operand_applies(operand, op) || operand->role == ROLE_IGNORED)
        return true;
    if (operand->presence == ALWAYS ||
        operand->presence == (printer->dialect == DIALECT_PTX ? OPTIONAL_IN_TRACES : OPTIONAL_IN_PTX))
        return false;
    if (operand->role == ROLE_LITERAL || operand->role == ROLE_PREDICATE)
        return true;
    if (!is_constant(operand))
        return printer->omits(printer, operand);
    for (; operand->role; operand++)
        if (member_get(op, operand->member, 0) != operand->fallback)
            return false;
    return true;
}

void syntax_print(struct printer *printer, const struct syntax *syntax, const struct op *op)
{
    struct text *text = printer->text;
    const char *separator = " ";
    syntax_put_name(text, syntax, op, printer->dialect);
    for (const struct operand *operand = syntax->operands; operand->role; operand++) {
        if (is_omitted(printer, operand, op))
            continue;
        bool in_tmem = operand->role == ROLE_TMEM && operand->brackets != BRACKETS_NEVER;
        bool is_address = in_tmem || operand->role == ROLE_ADDRESS || operand->role == ROLE_LANE_ADDRESS;
        bool brackets = in_tmem || printer->dialect == DIALECT_PTX || op->kind <= OP_STORE_ASYNC;
        text_printf(text, "%s%s", separator, brackets && is_address ? "[" : "");
        if (is_constant(operand))
            text_printf(text, "%" PRId64, constant_value(syntax, operand, op));
        else
            printer->put_operand(printer, operand);
        if (brackets && (is_address || operand->role == ROLE_COORDINATES) &&
            operand[1].role != ROLE_COORDINATES)
            text_puts(text, "]");
        separator = ", ";
    }
}
