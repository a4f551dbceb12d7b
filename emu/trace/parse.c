/* The outline of a trace: its version, sections, loops, and the statements that are not instructions. */
#include <inttypes.h>

#include "base/file.h"
#include "trace/parser.h"

#define FIRST_GLOBAL_ADDRESS UINT64_C(0x100000000000)

static const char *const witnesses[WITNESS_COUNT] = {"author", "emulator", "gpu"};

struct step *new_step(struct parser *parser, enum step_kind kind, struct cursor at)
{
    struct step *step = parser_alloc(parser, 1, sizeof *step);
    step->kind = kind;
    step->place = place_at(parser, at);
    step->place.instruction = (uint64_t)step->place.line << 32 | step->place.column;
    step->ctas = parser->ctas;
    step->warps = parser->warps;
    return step;
}

static void parse_register_data(struct parser *parser, struct step *step, struct register_span span)
{
    struct cursor at = here(parser);
    bool is_set = step->kind == STEP_SET;
    step->array = span.array;
    step->first = span.first;
    step->count = span.count;
    if (is_set && !at_data(parser)) {
        step->value = parse_expr(parser);
        if (type_is_float(span.array->type) && (step->value->uses || step->value->value))
            fail(parser, at, "an expression is an integer; for %s registers write fill(1.5) or values(...)",
                 type_name(span.array->type));
        return;
    }
    uint64_t size = (uint64_t)step_warp_count(step) * WARP_LANES * span.count * type_bytes(span.array->type);
    step->data = parse_data(parser, span.array->type, size, EXTENT_EXACT, !is_set);
    if (step->data.hash_count % step_warp_count(step) != 0)
        fail(parser, at, "each of the %u warps needs the same number of hashes", step_warp_count(step));
}

/* "set" registers "=" (data | expression) */
static void parse_set_statement(struct parser *parser, struct step *step)
{
    struct cursor at = here(parser);
    struct register_span span = accept_registers(parser);
    if (!span.array) {
        parse_primary(parser); /* for its message about a misspelt name */
        fail(parser, at, "`set` is for registers; `data` and `write` are for memory");
    }
    accept_mark(parser, "=");
    parse_register_data(parser, step, span);
}

/* "write" memory data */
static void parse_write(struct parser *parser, struct step *step)
{
    struct cursor at = here(parser);
    step->address = parse_memory_data(parser, &step->data, false);
    if (step->address->buffer->space != SPACE_GLOBAL)
        fail(parser, at, "only global memory can be written from outside the cluster");
}

/* "expect" (registers | memory) data ["from" "=" witness] */
static void parse_expect(struct parser *parser, struct step *step)
{
    struct cursor at = here(parser);
    struct register_span span = accept_registers(parser);
    if (span.array && parser->in_finally)
        fail(parser, at, "registers belong to warps; expect them in a section such as `warps 0-3:`");
    if (span.array) {
        parse_register_data(parser, step, span);
    } else {
        step->kind = STEP_EXPECT_MEMORY;
        step->address = parse_memory_data(parser, &step->data, true);
    }
    if (!accept_setting(parser, "from"))
        return;
    while (step->witness < WITNESS_COUNT && !accept_keyword(parser, witnesses[step->witness]))
        step->witness++;
    if (step->witness == WITNESS_COUNT)
        fail_expected(parser, "gpu, emulator or author");
}

static const struct statement {
    const char *keyword;
    enum step_kind kind;
    void (*parse)(struct parser *parser, struct step *step);
} statements[] = {
    {"set", STEP_SET, parse_set_statement},
    {"write", STEP_WRITE, parse_write},
    {"expect", STEP_EXPECT_REGISTERS, parse_expect},
    {"spin", STEP_SPIN, NULL},
    {"would_copy", STEP_WOULD_COPY, NULL},
    {"stop", STEP_STOP, parse_stop},
    {NULL, STEP_OP, parse_instruction},
};

/* guard = "@" ("all" | "lanes" "(" set ")" | primary) */
static const struct expr *parse_guard(struct parser *parser)
{
    uint32_t mask = ALL_LANES;
    if (accept_keyword(parser, "lanes")) {
        expect_mark(parser, "(");
        mask = parse_set(parser, "lane", WARP_LANES);
        expect_mark(parser, ")");
    } else if (!accept_keyword(parser, "all")) {
        return parse_primary(parser);
    }
    uint64_t *lanes = parser_alloc(parser, WARP_LANES, sizeof *lanes);
    FOR_EACH_LANE (lane, mask)
        lanes[lane] = 1;
    return new_expr(parser, (struct expr){.kind = EXPR_BY_LANE, .uses = USES_LANE, .lanes = lanes});
}

/* How many times what has just been read counts towards the limits. If it used a name of a loop's, the next
 * pass may read it otherwise, so it counts for itself alone. */
static uint64_t weight_since(const struct parser *parser, uint64_t loop_names_read)
{
    return parser->loop_names_read == loop_names_read ? parser->weight : 1;
}

/* statement = [guard] (instruction | set | write | expect | spin | would_copy | stop) [source line] */
static void parse_statement(struct parser *parser)
{
    const uint64_t loop_names_read = parser->loop_names_read;
    const struct expr *guard = accept_mark(parser, "@") ? parse_guard(parser) : NULL;
    const uint64_t weight = weight_since(parser, loop_names_read);
    struct cursor at = here(parser);
    const struct statement *statement = statements;
    while (statement->keyword && !accept_keyword(parser, statement->keyword))
        statement++;
    bool lacks_section = !parser->warps && !(parser->in_finally && statement->parse == parse_expect);
    struct step *step = new_step(parser, statement->kind, at);
    if (statement->parse && (!lacks_section || !statement->keyword))
        statement->parse(parser, step);
    if (lacks_section)
        fail(parser, at,
             parser->in_finally ? "`finally:` holds only expect lines"
                                : "a statement needs a section, such as `warp 0:`, above it");
    if (guard && guard->uses & USES_LANE && step->kind != STEP_OP && step->kind != STEP_SET &&
        step->kind != STEP_SPIN)
        fail(parser, at, "the guard of `%s` cannot pick lanes", statement->keyword);
    step->guard = guard;
    accept_source_line(parser, &step->place);

    if (guard && !guard->uses && !guard->value)
        return;
    parser->statements += weight;
    if (parser->statements > MAX_STEPS)
        reject_trace(parser, FINDING_BAD_INPUT, at,
                     "with its loops unrolled the trace has more than %d statements", MAX_STEPS);
    struct trace *trace = parser->trace;
    require_memory(parser,
                   parser->in_finally ? VEC_PUSH(&trace->final_checks, step) : VEC_PUSH(&trace->steps, step));
}

/* section = [("cta" | "ctas") set] ("warp" | "warps") set ":" | "finally" ":" */
static bool accept_section(struct parser *parser)
{
    const struct trace *trace = parser->trace;
    uint32_t ctas = (uint32_t)low_mask(trace->cta_count), warps = 0;
    bool has_ctas = accept_keyword(parser, "cta") || accept_keyword(parser, "ctas");
    if (has_ctas)
        ctas = parse_set(parser, "CTA", trace->cta_count);
    if (accept_keyword(parser, "warp") || accept_keyword(parser, "warps"))
        warps = parse_set(parser, "warp", trace->cta_threads ? trace_warps(trace) : MAX_CTA_WARPS);
    else if (has_ctas)
        fail_expected(parser, "`warp` or `warps`");
    else if (!accept_keyword(parser, "finally"))
        return false;
    expect_mark(parser, ":");
    parser->ctas = ctas;
    parser->warps = warps;
    parser->warps_named |= warps;
    parser->in_finally = !warps;
    return true;
}

/* "let" name "=" expression */
static void parse_let(struct parser *parser)
{
    struct word name = expect_name(parser, "a name");
    expect_mark(parser, "=");
    const struct expr *value = parse_expr(parser);
    declare_symbol(parser, name)->value = value;
}

static bool parse_lines(struct parser *parser);

/* Passes over a loop's body unread: if it runs no times, its indices need not make sense. */
static bool skip_lines(struct parser *parser)
{
    for (unsigned open = 1; peek(parser); finish_line(parser)) {
        if (accept_keyword(parser, "end") && --open == 0)
            return true;
        while (!at_line_end(parser))
            open += word_is(skip_token(parser), "for");
    }
    return false;
}

struct range {
    int64_t start, step;
    uint64_t passes;
};

/* "range" "(" [start ","] stop ["," step] ")" */
static struct range parse_range(struct parser *parser)
{
    int64_t numbers[3] = {0, 0, 1};
    size_t count = 0;
    struct cursor at = here(parser);
    if (!accept_keyword(parser, "in") || !accept_keyword(parser, "range"))
        fail_expected(parser, "`in range(N):`");
    expect_mark(parser, "(");
    do
        numbers[count++] =
            (int64_t)parse_constant(parser, "a bound of the loop", (uint64_t)INT32_MIN, INT32_MAX);
    while (count < ARRAY_SIZE(numbers) && accept_mark(parser, ","));
    expect_mark(parser, ")");
    if (numbers[2] == 0)
        fail(parser, at, "a loop's step cannot be 0");
    const int64_t start = count == 1 ? 0 : numbers[0], stop = numbers[count > 1], step = numbers[2];
    const int64_t distance = step > 0 ? stop - start : start - stop;
    return (struct range){start, step, divide_up((uint64_t)MAX(distance, 0), (uint64_t)imaxabs(step))};
}

static void count_passes(struct parser *parser, struct cursor at, uint64_t passes, uint64_t body_bytes)
{
    parser->passes += passes;
    parser->bytes_reread += passes * body_bytes;
    if (parser->passes > MAX_STEPS || parser->bytes_reread > MAX_PARSER_BYTES)
        reject_trace(
            parser, FINDING_BAD_INPUT, at,
            "this loop makes the trace too long to unroll: loops may make %d passes, over %u GiB of text",
            MAX_STEPS, (unsigned)(MAX_PARSER_BYTES >> 30));
}

/* loop = "for" name "in" range ":" line* "end". Every pass starts in the section that the loop is in. */
static void parse_loop(struct parser *parser)
{
    struct word name = expect_name(parser, "the loop's variable");
    const uint64_t loop_names_read = parser->loop_names_read;
    const struct range range = parse_range(parser);
    const uint64_t passes = range.passes * weight_since(parser, loop_names_read);
    expect_mark(parser, ":");
    if (++parser->loops > MAX_NESTING)
        fail(parser, name.start, "loops are nested more than %d deep", MAX_NESTING);
    const struct parser outside = *parser;
    bool ended = skip_lines(parser);
    if (ended)
        count_passes(parser, name.start, passes, (uint64_t)(parser->cursor.at - outside.cursor.at));
    for (uint64_t pass = 0; ended && pass < range.passes; pass++) {
        parser->cursor = outside.cursor;
        parser->weight = pass == 0 ? passes : 0;
        declare_symbol(parser, name)->value =
            new_number(parser, (uint64_t)(range.start + (int64_t)pass * range.step));
        ended = parse_lines(parser);
        forget_symbols(parser, outside.symbols.count);
        parser->ctas = outside.ctas;
        parser->warps = outside.warps;
        parser->in_finally = outside.in_finally;
    }
    parser->weight = outside.weight;
    if (!ended)
        fail(parser, name.start, "this loop has no `end`");
    parser->loops--;
}

/* True if it stopped after an `end`, false at the end of the text. */
static bool parse_lines(struct parser *parser)
{
    for (; peek(parser); finish_line(parser)) {
        accept_section(parser);
        struct cursor at = here(parser);
        if (accept_keyword(parser, "end")) {
            if (!parser->loops)
                fail(parser, at, "this `end` has no loop");
            return true;
        }
        if (accept_keyword(parser, "for"))
            parse_loop(parser);
        else if (accept_keyword(parser, "let"))
            parse_let(parser);
        else if (!at_line_end(parser) && !accept_declaration(parser))
            parse_statement(parser);
    }
    return false;
}

void offer_keywords(struct suggestion *suggestion)
{
    static const char *const outline[] = {"cta", "ctas", "warp", "warps", "finally", "for", "end", "let"};
    for (size_t i = 0; i < ARRAY_SIZE(outline); i++)
        suggestion_offer(suggestion, outline[i], strlen(outline[i]));
    for (const struct statement *statement = statements; statement->keyword; statement++)
        suggestion_offer(suggestion, statement->keyword, strlen(statement->keyword));
    offer_declarations(suggestion);
}

static void parse_version(struct parser *parser)
{
    while (peek(parser) == '\n')
        finish_line(parser);
    struct word word = read_word(parser, "-");
    if (!word_is(word, "tcemu-trace"))
        reject_trace(parser, FINDING_BAD_INPUT, word.start,
                     "this is not a trace: a trace starts with `tcemu-trace %d`", TRACE_VERSION);
    struct cursor at = here(parser);
    uint64_t version = parse_constant(parser, "the format's version", 1, INT32_MAX);
    if (version > TRACE_VERSION)
        reject_trace(parser, FINDING_BAD_INPUT, at,
                     "this trace has format version %" PRIu64
                     ", which needs a newer tcemu; this one reads version %d",
                     version, TRACE_VERSION);
    finish_line(parser);
}

/* mbarriers declared with a count are set up as a kernel would: by one thread of each CTA, and then
 * published. */
static void insert_prologue(struct parser *parser)
{
    static const struct op publication[] = {
        {.kind = OP_FENCE, .order = ORDER_RELEASE, .scope = SCOPE_CLUSTER, .fence.kind = FENCE_MBARRIER_INIT},
        {.kind = OP_CLUSTER_ARRIVE, .order = ORDER_RELEASE, .scope = SCOPE_CLUSTER},
        {.kind = OP_CLUSTER_WAIT, .order = ORDER_ACQUIRE, .scope = SCOPE_CLUSTER},
    };
    struct trace *trace = parser->trace;
    for (size_t i = 0; i < ARRAY_SIZE(publication); i++) {
        struct step *step = new_step(parser, STEP_OP, parser->cursor);
        step->place = parser->prologue.items[0]->place;
        step->op = publication[i];
        step->syntax = syntax_of(&step->op);
        require_memory(parser, VEC_PUSH(&parser->prologue, step));
    }
    VEC_FOR_EACH (item, &parser->prologue) {
        struct step *step = *item;
        step->ctas = (uint32_t)low_mask(trace->cta_count);
        step->warps = step->op.kind == OP_MBARRIER_INIT ? 1 : (uint32_t)low_mask(trace_warps(trace));
    }
    size_t added = parser->prologue.count;
    require_memory(parser, VEC_RESERVE(&trace->steps, trace->steps.count + added));
    memmove(trace->steps.items + added, trace->steps.items, trace->steps.count * sizeof *trace->steps.items);
    memcpy(trace->steps.items, parser->prologue.items, added * sizeof *trace->steps.items);
    trace->steps.count += added;
    trace->prologue_steps = added;
}

static void load_text(struct parser *parser)
{
    const struct trace_source *source = parser->source;
    struct text *text = &parser->scratch;
    parser->trace->name = arena_string(&parser->trace->arena, source->name, strlen(source->name));
    text_append(text, source->text, source->size);
    text_normalise(text);
    const char *kept = arena_string(&parser->trace->arena, text_string(text), text->length);
    require_memory(parser, kept && parser->trace->name && !text->failed);
    parser->trace->text = kept;
    parser->cursor = (struct cursor){.at = kept, .line_start = kept, .line = 1};
    if (strlen(kept) != text->length)
        require(parser, report(parser->findings, FINDING_BAD_INPUT, &(struct place){.file = source->name},
                               "this is not a trace: it is not text"));
}

static bool parse_all(struct parser *parser)
{
    struct trace *trace = parser->trace;
    jmp_buf on_error;
    parser->on_error = &on_error;
    if (setjmp(on_error) == 0) {
        load_text(parser);
        parse_version(parser);
        choose_arch(parser);
        parse_lines(parser);
        if (!trace->cta_threads)
            trace->cta_threads =
                WARP_LANES * (unsigned)(MAX_CTA_WARPS - __builtin_clz(parser->warps_named | 1));
        if (!trace->shared_end)
            trace->shared_end = parser->next_shared;
        else if (trace->shared_end < parser->next_shared)
            fail(parser, parser->cursor, "a shared buffer ends at 0x%x, after shared_end",
                 parser->next_shared);
        if (parser->prologue.count)
            insert_prologue(parser);
        VEC_FOR_EACH (symbol, &parser->symbols)
            require_memory(parser, VEC_PUSH(&trace->symbols, *symbol));
        parser->on_error = NULL;
        return true;
    }
    parser->on_error = NULL;
    return false;
}

tcemu_status trace_parse(const struct trace_source *source, struct findings *findings, struct trace **trace)
{
    *trace = calloc(1, sizeof **trace);
    if (!*trace)
        return report_out_of_memory(findings);
    (*trace)->cta_count = 1;
    for (unsigned rank = 0; rank < TRACE_MAX_CTAS; rank++)
        (*trace)->blocks[rank].x = rank;
    struct parser parser = {.trace = *trace,
                            .source = source,
                            .findings = findings,
                            .weight = 1,
                            .next_global = FIRST_GLOBAL_ADDRESS,
                            .next_shared = SHARED_START};
    bool parsed = parse_all(&parser);
    text_free(&parser.scratch);
    map_free(&parser.names);
    VEC_FREE(&parser.symbols);
    VEC_FREE(&parser.prologue);
    if (parsed)
        return TCEMU_OK;
    trace_free(*trace);
    *trace = NULL;
    return findings_get(findings, findings_count(findings) - 1)->status;
}
