#include "desc/warp_mma_form.h"

enum { LANES = 32, MOST_SHAPES = 4 };
enum instruction { MMA, SPARSE_MMA, WMMA };

/* clang-format off */
#define WMMA_SHAPES {{16, 16, 16}, {8, 32, 16}, {32, 8, 16}}

/* What ptxas takes for sm_90a and for sm_100a. A and B may each have either of the inputs. */
static const struct family {
    enum instruction instruction;
    enum type inputs[2], accumulators[2];
    struct shape { unsigned m, n, k; } shapes[MOST_SHAPES + 1]; /* a zeroed one ends them */
} families[] = {
    {MMA,        {TYPE_F16},             {TYPE_F32, TYPE_F16}, {{16, 8, 16}, {16, 8, 8}, {8, 8, 4}}},
    {MMA,        {TYPE_BF16},            {TYPE_F32},           {{16, 8, 16}, {16, 8, 8}}},
    {MMA,        {TYPE_TF32},            {TYPE_F32},           {{16, 8, 8}, {16, 8, 4}}},
    {MMA,        {TYPE_E4M3, TYPE_E5M2}, {TYPE_F32, TYPE_F16}, {{16, 8, 32}, {16, 8, 16}}},
    {MMA,        {TYPE_S8, TYPE_U8},     {TYPE_S32},           {{16, 8, 32}, {16, 8, 16}, {8, 8, 16}}},
    {MMA,        {TYPE_S4, TYPE_U4},     {TYPE_S32},           {{16, 8, 64}, {16, 8, 32}, {8, 8, 32}}},
    {MMA,        {TYPE_B1},              {TYPE_S32},           {{16, 8, 256}, {16, 8, 128}, {8, 8, 128}}},
    {MMA,        {TYPE_F64},             {TYPE_F64},           {{16, 8, 16}, {16, 8, 8}, {16, 8, 4}, {8, 8, 4}}},
    {SPARSE_MMA, {TYPE_F16},             {TYPE_F32, TYPE_F16}, {{16, 8, 32}, {16, 8, 16}}},
    {SPARSE_MMA, {TYPE_BF16},            {TYPE_F32},           {{16, 8, 32}, {16, 8, 16}}},
    {SPARSE_MMA, {TYPE_TF32},            {TYPE_F32},           {{16, 8, 16}, {16, 8, 8}}},
    {SPARSE_MMA, {TYPE_E4M3, TYPE_E5M2}, {TYPE_F32},           {{16, 8, 64}}},
    {SPARSE_MMA, {TYPE_S8, TYPE_U8},     {TYPE_S32},           {{16, 8, 64}, {16, 8, 32}}},
    {SPARSE_MMA, {TYPE_S4, TYPE_U4},     {TYPE_S32},           {{16, 8, 128}, {16, 8, 64}}},
    {WMMA,       {TYPE_F16},             {TYPE_F32, TYPE_F16}, WMMA_SHAPES},
    {WMMA,       {TYPE_BF16},            {TYPE_F32},           WMMA_SHAPES},
    {WMMA,       {TYPE_TF32},            {TYPE_F32},           {{16, 16, 8}}},
    {WMMA,       {TYPE_S8, TYPE_U8},     {TYPE_S32},           WMMA_SHAPES},
    {WMMA,       {TYPE_S4, TYPE_U4},     {TYPE_S32},           {{8, 8, 32}}},
    {WMMA,       {TYPE_B1},              {TYPE_S32},           {{8, 8, 128}}},
    {WMMA,       {TYPE_F64},             {TYPE_F64},           {{8, 8, 4}}},
    {0},
};
/* clang-format on */

static bool is_either(enum type type, const enum type types[2])
{
    return type != TYPE_NONE && (type == types[0] || type == types[1]);
}

static bool has_shape(const struct family *family, unsigned m, unsigned n, unsigned k)
{
    for (const struct shape *shape = family->shapes; shape->m; shape++)
        if (shape->m == m && shape->n == n && shape->k == k)
            return true;
    return false;
}

static const struct family *family_of(const struct warp_mma_arithmetic *types)
{
    enum instruction instruction = types->is_wmma ? WMMA : types->sparse ? SPARSE_MMA : MMA;
    for (const struct family *family = families; family->inputs[0]; family++)
        if (family->instruction == instruction && is_either(types->a, family->inputs) &&
            is_either(types->b, family->inputs) && is_either(types->c, family->accumulators) &&
            is_either(types->d, family->accumulators))
            return family;
    return NULL;
}

/* A group of four lanes has 128 bits of metadata, and a selector picks the part that is used. */
static unsigned selectors(const struct warp_mma_arithmetic *types)
{
    return types->sparse ? (type_bits(types->a) > 8 ? 64 : 32) / warp_mma_line_bytes(types, false) : 1;
}

const char *warp_mma_problem(const struct warp_mma_form *form)
{
    const struct warp_mma_arithmetic *types = &form->arithmetic;
    const struct family *family = family_of(types);
    bool is_volta = warp_mma_products(types) > 1;
    if (!family || (types->is_wmma && (types->a != types->b || types->sparse)))
        return "it does not multiply these types into that accumulator";
    if (!has_shape(family, types->m, types->n, types->k))
        return "these types do not have that shape";
    if (types->c != types->d && !types->is_wmma && !(is_volta && types->d == TYPE_F32))
        return "C and D must have one type";
    if ((form->a_by_columns || form->b_by_rows) && !is_volta && !(types->is_wmma && type_bits(types->a) >= 8))
        return "with these types and this shape, the layouts are .row.col";
    if (types->saturate && (types->d != TYPE_S32 || types->a == TYPE_B1))
        return "only 8-bit and 4-bit integers have .satfinite";
    if ((types->rounding && types->a != TYPE_F64) || (types->xor_bits && types->a != TYPE_B1))
        return "only f64 has a rounding, and only b1 an operation";
    if (form->selector >= selectors(types) || (form->ordered && !types->sparse))
        return "the sparsity selector is too large for this shape";
    return NULL;
}

/* Takes the next digit of a number in mixed bases. */
static unsigned next_choice(unsigned *choices, unsigned count)
{
    unsigned choice = *choices % count;
    *choices /= count;
    return choice;
}

static enum type next_type(unsigned *choices, const enum type types[2])
{
    return types[next_choice(choices, types[1] ? 2 : 1)];
}

/* False when the choices have run out. Not every form that it makes is legal. */
static bool choose_form(const struct family *family, const struct shape *shape, unsigned choices,
                        struct warp_mma_form *form)
{
    struct warp_mma_arithmetic *types = &form->arithmetic;
    *form = (struct warp_mma_form){.arithmetic = {.m = shape->m,
                                                  shape->n,
                                                  shape->k,
                                                  family->instruction == WMMA,
                                                  family->instruction == SPARSE_MMA}};
    types->a = next_type(&choices, family->inputs);
    types->b = next_type(&choices, family->inputs);
    types->c = next_type(&choices, family->accumulators);
    types->d = next_type(&choices, family->accumulators);
    types->saturate = next_choice(&choices, types->d == TYPE_S32 ? 2 : 1);
    types->xor_bits = next_choice(&choices, types->a == TYPE_B1 ? 2 : 1);
    types->rounding = (enum rounding)next_choice(&choices, types->a == TYPE_F64 ? ROUND_UP + 1 : 1);
    form->selector = next_choice(&choices, selectors(types));
    form->ordered = next_choice(&choices, types->sparse ? 2 : 1);
    form->b_by_rows = next_choice(&choices, types->m == 16 && !types->is_wmma ? 1 : 2);
    form->a_by_columns = next_choice(&choices, types->m == 16 && !types->is_wmma ? 1 : 2);
    return choices == 0;
}

size_t warp_mma_find_form(size_t index, struct warp_mma_form *form)
{
    size_t before = 0;
    for (const struct family *family = families; family->inputs[0]; family++)
        for (const struct shape *shape = family->shapes; shape->m; shape++)
            for (unsigned choices = 0; choose_form(family, shape, choices, form); choices++)
                if (!warp_mma_problem(form) && before++ == index)
                    return index;
    return before;
}

static const struct family *family_of_move(enum fragment fragment, enum type type, struct shape shape)
{
    for (const struct family *family = families; family->inputs[0]; family++)
        if (family->instruction == WMMA && has_shape(family, shape.m, shape.n, shape.k) &&
            is_either(type, fragment < FRAGMENT_C ? family->inputs : family->accumulators))
            return family;
    return NULL;
}

const char *wmma_move_of(enum fragment fragment, enum type type, unsigned m, unsigned n, unsigned k,
                         bool by_columns, struct wmma_move *move)
{
    const struct family *family = family_of_move(fragment, type, (struct shape){m, n, k});
    if (!family)
        return "no wmma has such a matrix in that shape";
    enum type input = fragment < FRAGMENT_C ? type : family->inputs[0];
    enum type accumulator = fragment < FRAGMENT_C ? family->accumulators[0] : type;
    *move =
        (struct wmma_move){{.arithmetic = {input, input, accumulator, accumulator, m, n, k, .is_wmma = true}},
                           fragment,
                           by_columns};
    return type_bits(type) < 8 && by_columns != (fragment == FRAGMENT_B)
               ? "with fewer than 8 bits, A is .row and B is .col"
               : NULL;
}

size_t wmma_find_move(size_t index, struct wmma_move *move)
{
    size_t before = 0;
    for (const struct family *family = families; family->inputs[0]; family++) {
        for (const struct shape *shape = family->shapes; shape->m; shape++) {
            for (unsigned i = 0; i < FRAGMENT_KINDS * 2 * 2; i++) {
                enum fragment fragment = (enum fragment)(i / 4);
                enum type type = (fragment < FRAGMENT_C ? family->inputs : family->accumulators)[i / 2 % 2];
                if (family_of_move(fragment, type, *shape) == family &&
                    !wmma_move_of(fragment, type, shape->m, shape->n, shape->k, i % 2, move) &&
                    before++ == index)
                    return index;
            }
        }
    }
    return before;
}

static const char *layout_name(bool by_columns)
{
    return by_columns ? "col" : "row";
}

void warp_mma_put_name(struct text *text, const struct warp_mma_form *form)
{
    static const char *const roundings[] = {"", ".rz", ".rm", ".rp"};
    const struct warp_mma_arithmetic *types = &form->arithmetic;
    const char *operation = types->a != TYPE_B1 ? "" : types->xor_bits ? ".xor.popc" : ".and.popc";
    const char *sparsity = form->ordered ? ".sp::ordered_metadata" : types->sparse ? ".sp" : "";
    text_printf(text, "%smma%s.sync.aligned.m%un%uk%u.%s.%s%s%s.%s", types->is_wmma ? "wmma." : "",
                types->is_wmma ? operation : sparsity, types->m, types->n, types->k,
                layout_name(form->a_by_columns), layout_name(!form->b_by_rows), roundings[types->rounding],
                types->saturate ? ".satfinite" : "", type_name(types->d));
    if (!types->is_wmma || types->a != TYPE_F16)
        text_printf(text, ".%s.%s", type_name(types->a), type_name(types->b));
    text_printf(text, ".%s%s", type_name(types->c), types->is_wmma ? "" : operation);
}

void wmma_put_move_name(struct text *text, const struct wmma_move *move, const char *space)
{
    const struct warp_mma_arithmetic *shape = &move->form.arithmetic;
    text_printf(text, "wmma.%s.%c.sync.aligned.m%un%uk%u.%s%s.%s",
                move->fragment == FRAGMENT_D ? "store" : "load", 'a' + move->fragment, shape->m, shape->n,
                shape->k, layout_name(move->by_columns), space,
                type_name(fragment_type(&move->form, move->fragment)));
}

struct fragment_cell fragment_extent(const struct warp_mma_form *form, enum fragment fragment)
{
    const struct warp_mma_arithmetic *shape = &form->arithmetic;
    unsigned products = warp_mma_products(shape);
    if (fragment == FRAGMENT_B)
        return (struct fragment_cell){shape->k, products * shape->n};
    return (struct fragment_cell){products * shape->m,
                                  fragment == FRAGMENT_A ? shape->k >> shape->sparse : shape->n};
}

unsigned fragment_distinct_registers(const struct warp_mma_form *form, enum fragment fragment)
{
    struct fragment_cell extent = fragment_extent(form, fragment);
    return extent.row * extent.column * MIN(type_bits(fragment_type(form, fragment)), 32) / 32 / LANES;
}

unsigned fragment_registers(const struct warp_mma_form *form, enum fragment fragment)
{
    bool repeats = form->arithmetic.is_wmma && fragment < FRAGMENT_C && form->arithmetic.a == TYPE_F16;
    return repeats ? FRAGMENT_MAX_REGISTERS : fragment_distinct_registers(form, fragment);
}

static struct fragment_cell transposed_if(bool condition, struct fragment_cell cell)
{
    return condition ? (struct fragment_cell){cell.column, cell.row} : cell;
}

/* ISA 9.7.14.5.1. Lanes 4p to 4p + 3 have the first four lines of product p, and those 16 higher the rest. */
static struct fragment_cell volta_cell(const struct warp_mma_form *form, enum fragment fragment,
                                       unsigned lane, unsigned element)
{
    unsigned first = 8 * (lane / 4 % 4) + 4 * (lane / 16);
    if (fragment >= FRAGMENT_C && fragment_type(form, fragment) == TYPE_F32)
        return (struct fragment_cell){first + (lane & 1) + (element & 2), (element & 5) + (lane & 2)};
    bool across = fragment == FRAGMENT_A ? form->a_by_columns : fragment == FRAGMENT_B && form->b_by_rows;
    struct fragment_cell cell = transposed_if(across, (struct fragment_cell){lane % 4, element});
    return transposed_if(fragment == FRAGMENT_B, (struct fragment_cell){first + cell.row, cell.column});
}

/* A register of A or B is a tile of 8 lines by 4 words. Those of the taller operand come in pairs, one above
 * the other. The ISA leaves wmma's layouts open; they are measured, and m8n32k16 is m32n8k16 transposed. */
struct fragment_cell fragment_cell(const struct warp_mma_form *form, enum fragment fragment, unsigned lane,
                                   unsigned element)
{
    const struct warp_mma_arithmetic *shape = &form->arithmetic;
    if (warp_mma_products(shape) > 1)
        return volta_cell(form, fragment, lane, element);
    bool is_wide = shape->n == 32, is_b = fragment == FRAGMENT_B;
    if (fragment >= FRAGMENT_C) {
        struct fragment_cell cell = d_fragment_cell(lane, element);
        if (is_wide || shape->m == 32)
            cell = (struct fragment_cell){cell.row + cell.column / 8 * FRAGMENT_ROWS, cell.column % 8};
        return transposed_if(is_wide, cell);
    }
    unsigned each = elements_per_register(shape->a), index = element / each;
    unsigned tiles_along = (shape->k >> (shape->sparse && !is_b)) / each / 4;
    unsigned pair = is_b == is_wide && (is_b ? shape->n : shape->m) > 8 ? 2 : 1;
    unsigned line = 8 * (index / (pair * tiles_along) * pair + index % pair) + lane / 4;
    unsigned word = 4 * (index / pair % tiles_along) + lane % 4;
    return transposed_if(is_b, (struct fragment_cell){line, each * word + element % each});
}

/* A short K needs half the lanes of wgmma's, and the selector counts in such halves. */
struct metadata_nibble warp_mma_metadata_nibble(const struct warp_mma_form *form, unsigned row,
                                                unsigned group)
{
    unsigned bits = MAX(type_bits(form->arithmetic.a), 8), groups_of_all_lanes = 16;
    return metadata_nibble(bits, 0, row,
                           group + form->selector * groups_of_all_lanes / selectors(&form->arithmetic));
}
