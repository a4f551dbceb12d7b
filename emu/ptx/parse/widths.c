/* The width that each register of a scalar instruction must have. */
#include "ptx/parse/parser.h"

/* A letter for each operand: T the first type, U the last, W the first but doubled by .wide, 4 four bytes,
 * p a predicate, - anything. Every operand of an instruction that is not listed is a T. */
static const struct {
    const char *prefix, *widths;
} signatures[] = {
    {"mul.", "WTT"},     {"mad.", "WTTW"},  {"shl.", "TT4"},   {"shr.", "TT4"},  {"bfe.", "TT44"},
    {"bfi.", "TTT44"},   {"popc.", "4T"},   {"clz.", "4T"},    {"bfind.", "4T"}, {"setp.", "pTTp"},
    {"set.", "TUUp"},    {"selp.", "TTTp"}, {"slct.", "TTTU"}, {"testp.", "pT"}, {"cvt.", "----"},
    {"lop3.", "TTTT-p"}, {"add.", "TUT"},   {"sub.", "TUT"},   {"fma.", "TUUT"},
};

static unsigned width_for(const struct insn *insn, unsigned index)
{
    if (insn->form->operands[0] == 'p' && index > 0 && --index == 0) /* the p of d|p has no letter */
        return 1;
    const char *widths = "";
    for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
        if (strncmp(insn->spelling->text, signatures[i].prefix, strlen(signatures[i].prefix)) == 0)
            widths = signatures[i].widths;
    unsigned bits = type_bits(insn_type(insn, 0));
    switch (index < strlen(widths) ? widths[index] : 'T') {
    case 'T':
        return bits;
    case 'U':
        return insn_type(insn, 1) == TYPE_NONE ? bits : type_bits(insn_type(insn, 1));
    case 'W':
        return has(insn, MOD_WIDE) ? 2 * bits : bits;
    case '4':
        return 32;
    case 'p':
        return 1;
    default:
        return 0;
    }
}

void check_register_widths(struct parser *parser, const struct insn *insn, const struct token *mnemonic)
{
    for (unsigned i = 0; i < insn->operand_count; i++) {
        const struct operand *operand = &insn->operands[i];
        bool is_declared = operand->kind == OPERAND_REGISTER && operand->bits && !operand->is_sink;
        unsigned wanted = is_declared ? width_for(insn, i) : 0;
        if (wanted == 1 && operand->bits != 1)
            fail(parser, mnemonic, "`%s` has a %u-bit register where it needs a predicate",
                 insn->spelling->text, operand->bits);
        if (wanted && operand->bits != wanted)
            fail(parser, mnemonic, "`%s` has a %u-bit register where it needs one of %u bits",
                 insn->spelling->text, operand->bits, wanted);
    }
}
