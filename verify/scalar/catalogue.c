#include "verify/scalar/catalogue.h"

#include <pthread.h>
#include <stdio.h>

#include "base/vec.h"

/* A letter for the destination and each source of the instructions that have a word in their spelling:
 *   T  the first type   U  the last type   W  twice the first   X  the first, or 64 bits if an integer
 *   w  a word           p  a predicate     n, b, i  an amount, a position, a table */
static const struct {
    const char *word, *letters;
} signatures[] = {
    {"wide", "WTTW"}, {"shl", "TTn"},  {"shr", "TTn"},   {"szext", "TTn"}, {"bmsk", "Tnn"},
    {"shf", "TTTn"},  {"bfe", "TTnn"}, {"bfi", "TTTnn"}, {"fns", "TTbn"},  {"popc", "wT"},
    {"clz", "wT"},    {"bfind", "wT"}, {"selp", "TTTp"}, {"slct", "TTTU"}, {"testp", "pT"},
    {"setp", "pTTp"}, {"set", "TUUp"}, {"pack", "wUUw"}, {"cvt", "XUUw"},  {"lop3", "TTTTip"},
    {"add", "TUT"},   {"sub", "TUT"},  {"fma", "TUUT"},
};

static VEC(struct scalar_form) catalogue;
static size_t sm90_count;

bool scalar_form_has(const struct scalar_form *form, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = form->spelling; (at = strstr(at, word)); at++)
        if ((at == form->spelling || at[-1] == '.') && (at[length] == '.' || at[length] == '\0'))
            return true;
    return false;
}

static void find_types(const char *spelling, enum type types[2])
{
    unsigned found = 0;
    for (const char *dot = strchr(spelling, '.'); dot && found < 2; dot = strchr(dot + 1, '.')) {
        types[found] = type_from_name(dot + 1, strcspn(dot + 1, "."));
        found += types[found] != TYPE_NONE;
    }
    if (found == 1)
        types[1] = types[0];
}

static struct scalar_operand operand_for(char letter, const enum type types[2])
{
    switch (letter) {
    case 'U':
        return (struct scalar_operand){types[1], ROLE_VALUE};
    case 'W':
        return (struct scalar_operand){type_bits(types[0]) == 16 ? TYPE_B32 : TYPE_B64, ROLE_VALUE};
    case 'X':
        /* Next to bf16, ptxas takes no register that is wider than its type. */
        return (struct scalar_operand){type_is_float(types[0]) || types[1] == TYPE_BF16 ? types[0] : TYPE_B64,
                                       ROLE_VALUE};
    case 'w':
        return (struct scalar_operand){TYPE_B32, ROLE_VALUE};
    case 'p':
        return (struct scalar_operand){TYPE_PRED, ROLE_VALUE};
    case 'n':
        return (struct scalar_operand){TYPE_U32, ROLE_AMOUNT};
    case 'b':
        return (struct scalar_operand){TYPE_U32, ROLE_POSITION};
    case 'i':
        return (struct scalar_operand){TYPE_U32, ROLE_TABLE};
    default:
        return (struct scalar_operand){types[0], ROLE_VALUE};
    }
}

static const char *signature_of(const struct scalar_form *form)
{
    if (form->has_vector)
        return "XUUUUw";
    for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
        if (scalar_form_has(form, signatures[i].word))
            return signatures[i].letters;
    return "TTTT";
}

static void choose_input_count(struct scalar_form *form)
{
    enum type first = form->sources[0].type;
    form->exhaustive = form->source_count == 1 && type_bits(type_table[first].element) <= 16;
    if (form->exhaustive)
        form->input_count = type_bits(first) == 8 ? 1 << 8 : 1 << 16;
    else
        form->input_count = scalar_form_has(form, "set") || scalar_form_has(form, "setp") ? 1 << 12 : 1 << 14;
}

struct listing {
    const struct form *row;
    bool failed;
};

static void add_spelling(void *user, const char *spelling)
{
    struct listing *listing = user;
    struct scalar_form form = {.row = listing->row, .has_predicate = listing->row->operands[0] == 'p'};
    snprintf(form.spelling, sizeof form.spelling, "%s", spelling);
    enum type types[2] = {TYPE_NONE, TYPE_NONE};
    find_types(spelling, types);

    const char *operands = form.row->operands;
    form.has_vector = strchr(operands, 'S');
    /* With its optional operand, an instruction is the next row's. */
    size_t operand_count = strlen(operands) + (form.has_vector ? 3 : 0) - (strchr(operands, '?') ? 2 : 0);
    const char *letters = signature_of(&form);
    form.result = operand_for(letters[0], types).type;
    form.sets_carry = scalar_form_has(&form, "cc");
    for (size_t i = 1; i < operand_count; i++)
        form.sources[form.source_count++] = operand_for(letters[i], types);
    if (scalar_form_has(&form, "addc") || scalar_form_has(&form, "subc") || scalar_form_has(&form, "madc"))
        form.sources[form.source_count++] = (struct scalar_operand){TYPE_PRED, ROLE_CARRY};
    choose_input_count(&form);
    listing->failed |= !VEC_PUSH(&catalogue, form);
}

static void add_rows(struct listing *listing, unsigned generation)
{
    const struct form *const lists[] = {integer_forms,     bit_forms,     float_forms,
                                        approximate_forms, convert_forms, compare_forms};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (listing->row = lists[i]; listing->row->syntax; listing->row++)
            if ((listing->row->flags & (FORM_SM100 | FORM_ISA_9_1)) == generation)
                form_each_spelling(listing->row, add_spelling, listing);
}

static void build_catalogue(void)
{
    struct listing listing = {0};
    add_rows(&listing, 0);
    sm90_count = catalogue.count;
    add_rows(&listing, FORM_SM100);
    if (listing.failed)
        VEC_FREE(&catalogue);
}

size_t scalar_form_count(enum arch arch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_catalogue);
    return arch == ARCH_SM90A ? MIN(sm90_count, catalogue.count) : catalogue.count;
}

const struct scalar_form *scalar_form_at(size_t index)
{
    return index < scalar_form_count(ARCH_SM100A) ? &catalogue.items[index] : NULL;
}
