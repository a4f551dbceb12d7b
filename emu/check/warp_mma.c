/* Poison through mma.sync and wmma.mma: in a row of A it spoils that row of D, in a column of B that column,
 * and in C its own element. */
#include "check/checker.h"

/* A line is a row of A or a column of B, and its words count along K. */
struct lines {
    uint32_t poisoned[WARP_MMA_MAX_LINES]; /* words */
    uint32_t nonzero;                      /* the words that are in some line */
    uint32_t words;
    taint_id taint;
};

static struct lines read_lines(const struct checker *checker, enum fragment fragment)
{
    const struct warp_mma_op *mma = &checker->op->warp_mma;
    unsigned each = elements_per_register(mma->form.arithmetic.a);
    struct lines lines = {0};
    for (unsigned i = 0; i < fragment_distinct_registers(&mma->form, fragment); i++) {
        const struct row *row = warp_mma_rows(mma, fragment)[i];
        const struct register_shadow *shadow = peek_shadow(checker->self, row);
        lines.taint = shadow->poisoned ? shadow->taint : lines.taint;
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            struct fragment_cell cell = fragment_cell(&mma->form, fragment, lane, i * each);
            uint32_t word = 1U << (fragment == FRAGMENT_A ? cell.column : cell.row) / each;
            lines.words |= word;
            lines.nonzero |= (uint32_t)row->lane[lane] ? word : 0;
            lines.poisoned[fragment == FRAGMENT_A ? cell.row : cell.column] |=
                shadow->poisoned >> lane & 1 ? word : 0;
        }
    }
    return lines;
}

/* Garbage in an integer is harmless where the other operand is zero, and a sparse A takes only some of B. */
static uint32_t spoilt(const struct warp_mma_arithmetic *arithmetic, const struct lines *lines,
                       const struct lines *other, bool is_b)
{
    bool zero_hides = !type_is_float(arithmetic->a) && !arithmetic->xor_bits && !arithmetic->sparse;
    uint32_t found = 0;
    for (unsigned line = 0; line < WARP_MMA_MAX_LINES; line++) {
        uint32_t words = lines->poisoned[line] & (zero_hides ? other->nonzero : UINT32_MAX);
        found |= (uint32_t)(is_b && arithmetic->sparse ? words == lines->words : words != 0) << line;
    }
    return found;
}

static bool has_poison(const struct checker *checker)
{
    struct row_list values = op_values(checker->op);
    for (unsigned i = 0; i < values.count; i++)
        if (values.rows[i] && peek_shadow(checker->self, values.rows[i])->poisoned)
            return true;
    return false;
}

/* Returns, for each row, the columns of C that are poison. */
static void read_c(const struct checker *checker, uint32_t *columns, taint_id *taint)
{
    const struct warp_mma_op *mma = &checker->op->warp_mma;
    unsigned each = elements_per_register(mma->form.arithmetic.c);
    for (unsigned element = 0; element < each * fragment_registers(&mma->form, FRAGMENT_C); element++) {
        const struct register_shadow *shadow =
            peek_shadow(checker->self, warp_mma_rows(mma, FRAGMENT_C)[element / each]);
        FOR_EACH_LANE (lane, shadow->poisoned) {
            struct fragment_cell cell = fragment_cell(&mma->form, FRAGMENT_C, lane, element);
            columns[cell.row] |= 1U << cell.column;
            *taint = shadow->taint;
        }
    }
}

struct warp_mma_poison warp_mma_poison(struct checker *checker)
{
    const struct warp_mma_form *form = &checker->op->warp_mma.form;
    const struct warp_mma_arithmetic *shape = &form->arithmetic;
    struct warp_mma_poison poison = {0};
    if (!has_poison(checker))
        return poison;
    struct lines a = read_lines(checker, FRAGMENT_A), b = read_lines(checker, FRAGMENT_B);
    uint32_t rows = spoilt(shape, &a, &b, false), columns = spoilt(shape, &b, &a, true);
    uint32_t of_c[WARP_MMA_MAX_LINES] = {0};
    taint_id c_taint = 0;
    read_c(checker, of_c, &c_taint);
    if (c_taint == UNWRITTEN_REGISTER)
        c_taint = new_taint(checker, TAINT_FRAGMENT, 0, NULL);
    poison.taint =
        rows || columns ? used_taint(checker, rows ? a.taint : b.taint, checker->op->place) : c_taint;

    unsigned each = elements_per_register(shape->d);
    for (unsigned i = 0; i < fragment_registers(form, FRAGMENT_D); i++) {
        poison.lanes[i] = ALL_LANES;
        for (unsigned part = 0; part < each * WARP_LANES; part++) {
            struct fragment_cell cell = fragment_cell(form, FRAGMENT_D, part / each, i * each + part % each);
            uint32_t in_row = of_c[cell.row] | columns >> cell.row / shape->m * shape->n;
            if (!(rows >> cell.row & 1) && !(in_row >> cell.column & 1))
                poison.lanes[i] &= ~(1U << part / each);
        }
    }
    return poison;
}
