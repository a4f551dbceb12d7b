/* Breakpoints: before a statement, or after the one that completes an mbarrier's phase. */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "debug/session.h"

static bool is_from_source(const struct breakpoint *breakpoint, const struct place *place)
{
    size_t wanted = breakpoint->name_length, length = place->source_file ? strlen(place->source_file) : 0;
    if (place->source_line != breakpoint->line || !place->source_file || length < wanted)
        return false;
    const char *tail = place->source_file + length - wanted;
    return strncmp(tail, breakpoint->words, wanted) == 0 && (length == wanted || tail[-1] == '/');
}

static bool is_instruction(const struct breakpoint *breakpoint, const struct step *step)
{
    if (step->kind != STEP_OP)
        return false;
    if (strcasecmp(breakpoint->words, "mma") == 0)
        return step->op.kind == OP_WGMMA || step->op.kind == OP_TCGEN05_MMA || step->op.kind == OP_WARP_MMA;
    struct text name = {0};
    syntax_put_name(&name, step->syntax, &step->op, DIALECT_TRACE);
    bool fits = strncasecmp(text_string(&name), breakpoint->words, strlen(breakpoint->words)) == 0;
    text_free(&name);
    return fits;
}

static bool is_for_step(const struct breakpoint *breakpoint, const struct step *step)
{
    if (breakpoint->kind == BREAK_LINE)
        return step->place.line == breakpoint->line;
    return breakpoint->kind == BREAK_SOURCE ? is_from_source(breakpoint, &step->place)
                                            : is_instruction(breakpoint, step);
}

static bool phase_has_ended(const struct debugger *debugger, struct breakpoint *breakpoint, struct text *why)
{
    bool has_ended = false;
    for (unsigned rank = 0; rank < debugger->trace->cta_count; rank++) {
        const struct cta *cta = &debugger->replay->cluster->ctas[rank];
        uint32_t address = (uint32_t)expr_evaluate(breakpoint->mbarrier, &(struct evaluation){.cta = rank});
        uint64_t now = shared_rank(address) == rank ? mbarrier_phase(cta, shared_offset(address)) : 0;
        uint64_t ended = MAX(breakpoint->phases[rank], breakpoint->first_phase);
        breakpoint->phases[rank] = now;
        if (ended >= now || ended > breakpoint->last_phase)
            continue;
        text_printf(why, "breakpoint %u: phase %" PRIu64 " of ", breakpoint->number, ended);
        put_mbarrier_name(why, debugger, cta, shared_offset(address));
        text_puts(why, " has completed\n");
        has_ended = true;
    }
    return has_ended;
}

bool at_breakpoint(struct debugger *debugger, struct text *why)
{
    const struct replay *replay = debugger->replay;
    bool is_hit = false;
    VEC_FOR_EACH (breakpoint, &debugger->breakpoints) {
        if (breakpoint->kind == BREAK_PHASE) {
            is_hit |= phase_has_ended(debugger, breakpoint, why);
        } else if (replay->upcoming && is_for_step(breakpoint, player_step(replay, replay->upcoming))) {
            text_printf(why, "breakpoint %u\n", breakpoint->number);
            is_hit = true;
        }
    }
    return is_hit;
}

static bool is_initialised(const struct trace *trace, uint32_t offset)
{
    VEC_FOR_EACH (item, &trace->steps) {
        const struct step *step = *item;
        if (step->kind != STEP_OP || step->op.kind != OP_MBARRIER_INIT)
            continue;
        const struct expr *address = step->arguments[0].items[0];
        if (address->uses & ~(unsigned)USES_RANK ||
            shared_offset((uint32_t)expr_evaluate(address, &(struct evaluation){0})) == offset)
            return true;
    }
    return false;
}

static tcemu_status read_phase(struct debugger *debugger, const char *words, struct breakpoint *breakpoint)
{
    uint64_t address = 0;
    tcemu_status status = take_expression(debugger, &words, "", &breakpoint->mbarrier);
    if (status == TCEMU_OK)
        status = evaluate(debugger, breakpoint->mbarrier, &address);
    if (status != TCEMU_OK)
        return status;
    if (address > UINT32_MAX || shared_rank((uint32_t)address) >= debugger->trace->cta_count ||
        !is_initialised(debugger->trace, shared_offset((uint32_t)address)))
        return complain(debugger, "the trace has no mbarrier at 0x%" PRIx64, address);
    breakpoint->last_phase = UINT64_MAX;
    if (take_word(&words, "phase")) {
        status = take_number(debugger, &words, "", &breakpoint->first_phase);
        breakpoint->last_phase = breakpoint->first_phase;
    }
    struct text past = {0};
    phase_has_ended(debugger, breakpoint, &past);
    text_free(&past);
    return status == TCEMU_OK ? expect_no_more(debugger, words) : status;
}

static size_t count_statements(const struct trace *trace, const struct breakpoint *breakpoint)
{
    size_t count = 0;
    for (size_t i = trace->prologue_steps; i < trace->steps.count; i++)
        count += is_for_step(breakpoint, trace->steps.items[i]);
    return count;
}

static tcemu_status read_breakpoint(struct debugger *debugger, const char *words,
                                    struct breakpoint *breakpoint)
{
    const char *colon = strrchr(words, ':'), *line = colon ? colon + 1 : words;
    size_t length = name_length(words);
    *breakpoint = (struct breakpoint){BREAK_INSTRUCTION, .words = words};
    if (!line[strspn(line, "0123456789")] && parse_integer(line, strlen(line), 10, &breakpoint->line)) {
        breakpoint->name_length = colon ? (size_t)(colon - words) : 0;
        struct place in_trace = {.source_file = debugger->trace->name,
                                 .source_line = (unsigned)breakpoint->line};
        breakpoint->kind =
            !breakpoint->name_length || is_from_source(breakpoint, &in_trace) ? BREAK_LINE : BREAK_SOURCE;
    } else if (words[length] != '.' && (isdigit((unsigned char)*words) || words[length] == '(' ||
                                        trace_declares(debugger->trace, words, length))) {
        breakpoint->kind = BREAK_PHASE;
        return read_phase(debugger, words, breakpoint);
    }
    if (count_statements(debugger->trace, breakpoint))
        return TCEMU_OK;
    return complain(debugger,
                    breakpoint->kind == BREAK_INSTRUCTION ? "the trace has no mbarrier or instruction `%s`"
                                                          : "no statement of a warp is at line %s",
                    words);
}

static void put_breakpoint(struct debugger *debugger, const struct breakpoint *breakpoint)
{
    text_printf(debugger->out, "breakpoint %u at %s", breakpoint->number,
                breakpoint->kind == BREAK_LINE && !breakpoint->name_length ? "line " : "");
    text_puts_escaped(debugger->out, breakpoint->words);
    if (breakpoint->kind != BREAK_PHASE)
        text_put_count(debugger->out, ": ", count_statements(debugger->trace, breakpoint), "statement");
    text_puts(debugger->out, "\n");
}

tcemu_status add_breakpoint(struct debugger *debugger, const char *words)
{
    if (!*words) {
        VEC_FOR_EACH (breakpoint, &debugger->breakpoints)
            put_breakpoint(debugger, breakpoint);
        text_puts(debugger->out, debugger->breakpoints.count ? "" : "there are no breakpoints\n");
        return TCEMU_OK;
    }
    struct breakpoint breakpoint;
    tcemu_status status = read_breakpoint(debugger, words, &breakpoint);
    if (status != TCEMU_OK)
        return status;
    breakpoint.number = ++debugger->breakpoints_made;
    put_breakpoint(debugger, &breakpoint);
    return VEC_PUSH(&debugger->breakpoints, breakpoint) ? TCEMU_OK
                                                        : report_out_of_memory(debugger->complaints);
}

tcemu_status delete_breakpoint(struct debugger *debugger, const char *words)
{
    uint64_t number = 0;
    bool is_number = parse_integer(words, strlen(words), 10, &number);
    size_t kept = 0;
    VEC_FOR_EACH (breakpoint, &debugger->breakpoints)
        if (*words && !(is_number && breakpoint->number == number))
            debugger->breakpoints.items[kept++] = *breakpoint;
    if (*words && kept == debugger->breakpoints.count)
        return complain(debugger, "there is no breakpoint `%s`", words);
    debugger->breakpoints.count = kept;
    return TCEMU_OK;
}
