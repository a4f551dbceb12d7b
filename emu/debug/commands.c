/* The table of commands, and the debugger's life. */
#include <ctype.h>
#include <strings.h>

#include "base/suggest.h"
#include "debug/session.h"
#include "debug/table.h"

static command_fn show_help;

/* An abbreviation means the first that it fits. */
static const struct debug_command {
    const char *name, *operands, *summary;
    command_fn *run;
    bool repeats;
} commands[] = {
    {"step", "[N]", "run the next statement", step_forward, true},
    {"continue", "", "run to a breakpoint, the first error or the end", run_on, true},
    {"run", "", "the same, from the start", run_again, false},
    {"break", "[LINE | FILE:LINE | INSTRUCTION | MBARRIER [phase N]]", "add a breakpoint, or list them",
     add_breakpoint, false},
    {"back", "[N]", "take back a step", step_back, true},
    {"reverse", "", "go back to the previous breakpoint", run_back, true},
    {"desc", "[EXPRESSION | TENSOR_MAP]", "decode the descriptors of the MMA, or another", show_descriptors,
     false},
    {"delete", "[N]", "remove a breakpoint, or all", delete_breakpoint, false},
    {"tile", "A|B|D|SFA|SFB[ROWS, COLUMNS] [FIELD=VALUE...]", "print a matrix as the MMA sees it", show_tile,
     false},
    {"print", "NAME[RANGES] [as TYPE] [cta N] | EXPRESSION", "print a buffer, registers or `tmem`",
     print_values, false},
    {"origin", "NAME[INDICES] [as TYPE] [cta N]", "say where an element and its inputs came from",
     show_origin, false},
    {"barriers", "", "show the state of every barrier", show_barriers, false},
    {"where", "", "show the next statement", show_place, false},
    {"warps", "", "show where every warp is", show_warps, false},
    {"list", "[LINE]", "show the trace around a line", list_lines, false},
    {"findings", "", "show all that has been found so far", show_findings, false},
    {"set", "[all | once] A|B|idesc FIELD=VALUE...", "change a descriptor, and replay to here", set_fields,
     false},
    {"undo", "", "take back the latest `set`", undo_edit, false},
    {"save", "FILE", "write the changed trace as a recording", save_recording, false},
    {"help", "[COMMAND]", "show this list, or a command's operands", show_help, false},
    {"quit", "", "leave", NULL, false},
};

/* What those who know gdb will type. */
static const char *const synonyms[][2] = {
    {"n", "step"},
    {"next", "step"},
    {"si", "step"},
    {"ni", "step"},
    {"rs", "back"},
    {"reverse-step", "back"},
    {"rc", "reverse"},
    {"reverse-continue", "reverse"},
    {"bt", "where"},
    {"backtrace", "where"},
    {"exit", "quit"},
    {"i b", "break"},
    {"info break", "break"},
    {"info breakpoints", "break"},
    {"info threads", "warps"},
};

static const struct debug_command *find_command(struct debugger *debugger, const char *name, size_t length)
{
    struct suggestion suggestion = suggestion_for(name, length);
    for (const struct debug_command *command = commands; command < commands + ARRAY_SIZE(commands);
         command++) {
        if (strncasecmp(command->name, name, length) == 0)
            return command;
        suggestion_offer(&suggestion, command->name, strlen(command->name));
    }
    complain(debugger, "`%.*s` is not a command", (int)length, name);
    report_help(debugger->complaints, "`help` lists them");
    suggestion_help(&suggestion, debugger->complaints);
    return NULL;
}

static void put_usage(struct text *text, const struct debug_command *command)
{
    text_printf(text, "usage: %s%s%s", command->name, *command->operands ? " " : "", command->operands);
}

static tcemu_status show_help(struct debugger *debugger, const char *words)
{
    if (*words) {
        const struct debug_command *command = find_command(debugger, words, strlen(words));
        if (!command)
            return TCEMU_BAD_INPUT;
        put_usage(debugger->out, command);
        text_printf(debugger->out, "\n  %s\n", command->summary);
        return TCEMU_OK;
    }
    struct text cells = {0};
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        text_printf(&cells, "%s\t%s\n", commands[i].name, commands[i].summary);
    table_put(debugger->out, &cells, "  ", ALIGN_LEFT);
    text_puts(debugger->out,
              "Commands may be shortened. \"The MMA\" is the next statement, or else the latest "
              "MMA.\n`help COMMAND` gives the operands; docs/debugging.md has examples.\n");
    return TCEMU_OK;
}

static tcemu_status run_command(struct debugger *debugger, const char *line, struct answer *answer)
{
    size_t length = strcspn(line, " \t");
    const char *name = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(synonyms) && !name; i++) {
        const size_t typed = strlen(synonyms[i][0]);
        if (strncasecmp(line, synonyms[i][0], typed) == 0 && strchr(" \t", line[typed])) {
            name = synonyms[i][1];
            length = typed;
        }
    }
    const struct debug_command *command =
        find_command(debugger, name ? name : line, name ? strlen(name) : length);
    if (!command)
        return TCEMU_BAD_INPUT;
    const char *words = line + length + strspn(line + length, " \t");
    tcemu_status status = *command->operands ? TCEMU_OK : expect_no_more(debugger, words);
    if (status == TCEMU_OK && command->run)
        status = command->run(debugger, words);
    answer->quits = status == TCEMU_OK && !command->run;
    answer->repeats = status == TCEMU_OK && command->repeats;
    const tcemu_finding *complaint = status == TCEMU_OK ? NULL : findings_last(debugger->complaints);
    if (complaint && !complaint->help) {
        struct text usage = {0};
        put_usage(&usage, command);
        report_help(debugger->complaints, "%s", text_string(&usage));
        text_free(&usage);
    }
    return status;
}

tcemu_status debugger_execute(struct debugger *debugger, const char *line, struct answer *answer)
{
    line += strspn(line, " \t");
    size_t length = 0;
    while (line[length] &&
           !(line[length] == '#' && (length == 0 || isblank((unsigned char)line[length - 1]))))
        length++;
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    const char *kept = arena_string(&debugger->trace->arena, line, length);
    if (!kept)
        return report_out_of_memory(debugger->complaints);
    debugger->out = &answer->text;
    tcemu_status status = length ? run_command(debugger, kept, answer) : TCEMU_OK;
    return answer->text.failed ? report_out_of_memory(debugger->complaints) : status;
}

struct debugger *debugger_open(const struct debugger_setup *setup)
{
    struct debugger *debugger = calloc(1, sizeof *debugger);
    if (!debugger) {
        report_out_of_memory(setup->complaints);
        return NULL;
    }
    *debugger = (struct debugger){setup->trace, *setup, .complaints = setup->complaints};
    if (rerun_to(debugger, 0) == TCEMU_OK)
        return debugger;
    debugger_close(debugger);
    return NULL;
}

void debugger_close(struct debugger *debugger)
{
    replay_destroy(debugger->replay);
    findings_free(&debugger->told);
    VEC_FREE(&debugger->breakpoints);
    VEC_FREE(&debugger->edits);
    free(debugger);
}

const char *debugger_word(const struct debugger *debugger, size_t index)
{
    if (index < ARRAY_SIZE(commands))
        return commands[index].name;
    return trace_name(debugger->trace, index - ARRAY_SIZE(commands));
}
