#include "debug/origins.h"

#include "debug/table.h"

enum {
    MOST_RUNS = 4,    /* that are listed for one row */
    MOST_UNJOINED = 8 /* in a longer sum, MMAs that go on where the last one ended share a line */
};

/* Consecutive elements of a row that are neighbours in a buffer too, or that have one other origin. */
struct run {
    struct stretch stretch;
    const char *noun; /* if the stretch has no buffer */
    const struct place *place;
    unsigned elements;
};

struct runs {
    struct run items[MOST_RUNS];
    unsigned count;
    bool has_more;
};

static bool is_given(const struct trace *trace, struct spot spot)
{
    bool is_shared = spot.store == STORE_SHARED, given = false;
    uint64_t address = is_shared ? shared_offset((uint32_t)spot.address) : spot.address;
    VEC_FOR_EACH (contents, &trace->contents)
        if (memory_spot(contents->space, 0).store == spot.store &&
            address - contents->address < contents->data.size &&
            (!is_shared || contents->ctas >> shared_rank((uint32_t)spot.address) & 1))
            given = contents->data.bytes != NULL;
    return given;
}

static bool is_plain_copy(const struct event *event)
{
    return event && !event->product && event->from.store && !event->combines;
}

static struct run origin_of(const struct history *history, struct spot spot, enum type type,
                            const struct event *before)
{
    const struct trace *trace = history->replay->trace;
    struct run run = {.elements = 1};
    uint64_t bits;
    if (!spot_read(history->replay, spot, type, &bits)) {
        run.noun = spot.store ? "out of range" : "a constant";
        return run;
    }
    const struct event *event = history_find(history, spot, before);
    for (; is_plain_copy(event); event = history_find(history, spot, event))
        spot = event_source(event, spot);
    if (!event && (spot.store == STORE_GLOBAL || is_given(trace, spot)))
        run.stretch = stretch_at(trace, spot);
    if (run.stretch.buffer)
        run.stretch.count = MAX(type_bits(type) / type_bits(run.stretch.type), 1U);
    run.noun = event ? event->noun : "never written";
    run.place = event ? event->place : NULL;
    return run;
}

/* Elements narrower than those of the buffer repeat an index. */
static bool extend_stretch(struct stretch *stretch, const struct stretch *next, bool may_repeat)
{
    for (unsigned axis = stretch->rank; axis-- > 0;) {
        uint64_t distance = next->indices[axis] - stretch->indices[axis];
        bool fits = (stretch->count == 1 || stretch->axis == axis) &&
                    (next->count == 1 || next->axis == axis) &&
                    (distance == stretch->count || (may_repeat && distance + 1 == stretch->count));
        for (unsigned other = 0; other < stretch->rank; other++)
            fits &= other == axis || stretch->indices[other] == next->indices[other];
        if (fits) {
            stretch->axis = axis;
            stretch->count = distance + next->count;
            return true;
        }
    }
    return false;
}

static unsigned line_of(const struct place *place)
{
    return place ? place->line : 0;
}

static bool extend_run(struct run *run, const struct run *next, enum type type)
{
    struct stretch *stretch = &run->stretch;
    bool extends =
        stretch->buffer == next->stretch.buffer &&
        (stretch->buffer ? extend_stretch(stretch, &next->stretch, type_bits(type) < type_bits(stretch->type))
                         : run->noun == next->noun && line_of(run->place) == line_of(next->place));
    run->elements += extends ? next->elements : 0;
    return extends;
}

static void add_run(struct runs *runs, struct run run, enum type type)
{
    if (runs->has_more || (runs->count && extend_run(&runs->items[runs->count - 1], &run, type)))
        return;
    runs->has_more = runs->count == MOST_RUNS;
    if (!runs->has_more)
        runs->items[runs->count++] = run;
}

static void put_runs(struct text *text, const struct runs *runs)
{
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        text_puts(text, run > runs->items ? ", " : "");
        if (run->stretch.buffer)
            stretch_put(text, &run->stretch);
        else
            text_puts(text, run->noun);
        if (run->place)
            text_printf(text, " at line %u", run->place->line);
        if (!run->stretch.buffer && runs->count > 1)
            text_printf(text, " (%u)", run->elements);
    }
    text_puts(text, runs->has_more ? ", and more" : "");
}

void explain_row(struct text *text, const struct history *history, const struct product *product,
                 enum matrix_role role, unsigned row, unsigned first_column, unsigned end_column)
{
    enum type type = product->matrices[role].type;
    struct runs runs = {0};
    for (unsigned column = first_column; column < end_column; column++)
        add_run(&runs, origin_of(history, product_element(product, role, row, column), type, NULL), type);
    put_runs(text, &runs);
}

/* What some MMAs in a row added to one element. */
struct term {
    const struct event *first, *last;
    struct runs inputs[MATRIX_D];
};

static struct term term_of(const struct history *history, const struct event *event, struct spot spot)
{
    struct term term = {.first = event, .last = event};
    unsigned m = 0, n = 0;
    product_writes(event->product, spot, &m, &n);
    for (enum matrix_role role = 0; role < MATRIX_D; role++) {
        const struct product_matrix *matrix = &event->product->matrices[role];
        for (unsigned k = 0; k < matrix->columns; k++)
            add_run(&term.inputs[role],
                    origin_of(history, product_spot(event->product, role, m, n, k), matrix->type, event),
                    matrix->type);
    }
    return term;
}

static bool extend_term(struct term *term, const struct term *next)
{
    struct term joined = *term;
    for (enum matrix_role role = 0; role < MATRIX_D; role++) {
        struct runs *runs = &joined.inputs[role];
        if (runs->count != next->inputs[role].count || runs->count > 1 ||
            (runs->count && !extend_run(runs->items, next->inputs[role].items, TYPE_B64)))
            return false;
    }
    *term = joined;
    term->last = next->last;
    return true;
}

static void put_term(struct text *cells, const struct term *term)
{
    text_printf(cells, "%u", term->first->place->line);
    if (term->last->place->line != term->first->place->line)
        text_printf(cells, "-%u", term->last->place->line);
    for (enum matrix_role role = 0; role < MATRIX_D && term->inputs[role].count; role++) {
        text_puts(cells, "\t");
        put_runs(cells, &term->inputs[role]);
    }
    text_puts(cells, "\n");
}

/* Returns the first MMA of the sum that ends with `last`. */
static const struct event *explain_sum(struct text *text, const struct history *history, struct spot spot,
                                       const struct event *last)
{
    VEC(const struct event *) mmas = {0};
    const struct event *first = last;
    for (const struct event *event = last; event && event->product && !text->failed;
         event = event->product->accumulates ? history_find(history, spot, event) : NULL)
        text->failed = !VEC_PUSH(&mmas, first = event);

    struct text cells = {0};
    unsigned m = 0, n = 0;
    product_writes(last->product, spot, &m, &n);
    text_printf(text, "  it is D[%u,%u] of", m, n);
    text_put_count(text, " ", mmas.count, "MMA");
    text_puts(text, mmas.count == 1 ? ", whose inputs came from:\n" : " in a row, whose inputs came from:\n");
    text_printf(&cells, "line\trow %u of A\tcolumn %u of B%s\n", m, n,
                last->product->matrices[MATRIX_A_SCALES].rows ? "\tscales of A\tscales of B" : "");
    struct term term = term_of(history, first, spot);
    for (size_t i = mmas.count; i-- > 1;) {
        struct term next = term_of(history, mmas.items[i - 1], spot);
        if (mmas.count <= MOST_UNJOINED || !extend_term(&term, &next)) {
            put_term(&cells, &term);
            term = next;
        }
    }
    put_term(&cells, &term);
    table_put(text, &cells, "    ", ALIGN_LEFT);
    VEC_FREE(&mmas);
    return first;
}

void explain_element(struct text *text, const struct history *history, struct spot spot)
{
    const struct event *event = NULL;
    while ((event = history_find(history, spot, event)) != NULL) {
        if (event->product) {
            event = explain_sum(text, history, spot, event);
            if (!event->product->accumulates)
                return;
            text_puts(text, "  the first added to what was there before:\n");
            continue;
        }
        text_printf(text, "  %s at line %u ", event->noun, event->place->line);
        if (!event->from.store) {
            text_puts(text, "wrote it\n");
            return;
        }
        spot = event_source(event, spot);
        text_puts(text, event->combines ? "combined what was there with " : "took it from ");
        spot_put_name(text, history->replay, spot);
        text_puts(text, "\n");
    }
    text_puts(text, is_given(history->replay->trace, spot) ? "  the trace starts with it there\n"
                                                           : "  nothing has written it\n");
}
