/* The targets that have a trace in them: the trace itself, with commands for the debugger, its timing profile
 * and its .npy file.
 */
#include "debug/debugger.h"
#include "tests/fuzz/target.h"

#define COMMAND_COMMENT "#> "

enum { MOST_COMMANDS = 24, MOST_PRINTED_BYTES = 4096 };

/* Each line "#> COMMAND" goes to the debugger, unless it might be `save`. */
static void debug(tcemu_context *context, struct input input)
{
    static const volatile sig_atomic_t never;
    struct text text = input_text(input);
    struct debugger_setup setup = {
        .options = &context->options, .complaints = &context->findings, .interrupted = &never};
    const struct trace_source source = {"input.trace", .text = input.bytes, .size = input.size};
    bool has_commands = strstr(text.data, COMMAND_COMMENT);
    struct debugger *debugger =
        has_commands && trace_parse(&source, &context->findings, &setup.trace) == TCEMU_OK
            ? debugger_open(&setup)
            : NULL;
    char *rest = text.data;
    for (unsigned i = 0; debugger && i < MOST_COMMANDS && rest && (rest = strstr(rest, COMMAND_COMMENT));
         i++) {
        const char *command = strsep(&rest, "\n") + strlen(COMMAND_COMMENT);
        struct answer answer = {0};
        if (!strcasestr(command, "sa"))
            debugger_execute(debugger, command, &answer);
        require_that(context, !strchr(text_string(&answer.text), '\033'), "a trace cannot steer a terminal");
        text_free(&answer.text);
    }
    if (debugger)
        debugger_close(debugger);
    trace_free(setup.trace);
    text_free(&text);
}

static tcemu_status replay(tcemu_context *context, const char *folder, struct input input,
                           const char *printed)
{
    tcemu_trace *trace;
    tcemu_status status = tcemu_parse_trace(context, "input.trace", folder, input.bytes, input.size, &trace);
    if (status != TCEMU_OK)
        return status;
    status = tcemu_replay(context, trace);
    char *values = NULL;
    size_t size;
    if (tcemu_find_trace_buffer(trace, printed, 0, &size) && size <= MOST_PRINTED_BYTES)
        tcemu_print_trace_values(context, trace, printed, &values);
    free(values);
    tcemu_free_trace(trace);
    return status;
}

tcemu_status try_trace(tcemu_context *context, struct input input)
{
    if (one_in(4, input))
        start_recording(context);
    tcemu_status status = replay(context, NULL, input, "A");
    check_recording();
    if (status != TCEMU_BAD_INPUT)
        debug(context, input);
    return status;
}

/* The first line is the type and shape of the buffer, and the rest is the file. */
tcemu_status try_npy(tcemu_context *context, struct input input)
{
    const char *newline = memchr(input.bytes, '\n', input.size);
    const size_t skipped = newline ? (size_t)(newline + 1 - input.bytes) : 0;
    scratch_file("input.npy", (struct input){input.bytes + skipped, input.size - skipped});
    struct text trace = {0};
    text_printf(&trace, "tcemu-trace 1\nglobal x %.*s npy(\"input.npy\")\n", (int)skipped - (skipped > 0),
                input.bytes);
    tcemu_status status = replay(context, scratch_folder(), (struct input){trace.data, trace.length}, "x");
    text_free(&trace);
    return status;
}

/* A profile that is accepted must be one that the timing model can work with. */
tcemu_status try_profile(tcemu_context *context, struct input input)
{
    static const char trace[] =
        "tcemu-trace 1; global A bf16[64,64] zeros; tensormap map A box=[64,64] swizzle=128B\n"
        "shared tile bytes=8192; mbarrier full count=1; registers word u32[1]\n"
        "warp 0: mbarrier.arrive.expect_tx full, 8192; cp.async.bulk.tensor.2d tile, map, {0, 0}, full\n"
        "warps 0-3: mbarrier.try_wait.parity full, 0; ld.shared.u32 word, [tile + 4 * lane]; bar.sync 0\n"
        "warp 0: st.global.u32 [A + 4 * lane], word";
    tcemu_status status = tcemu_set_option(context, "profile", scratch_file("input.profile", input));
    return status == TCEMU_OK ? replay(context, NULL, (struct input){trace, strlen(trace)}, "A") : status;
}
