#include "cli/prompt.h"

#include <locale.h>

#include "base/file.h"
#include "base/terminal.h"
#include "debug/debugger.h"

#ifdef HAVE_LIBEDIT
#include <editline/readline.h>
#endif

#define PROMPT "(tcemu) "

struct console {
    struct debugger *debugger;
    struct findings complaints;
    bool repeats, quits;
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

#ifdef HAVE_LIBEDIT
static const struct debugger *completed; /* libedit's callback takes no argument for it */

static char *complete(const char *start, int calls)
{
    static size_t next;
    const char *word;
    for (next = calls ? next : 0; (word = debugger_word(completed, next++)) != NULL;)
        if (strncmp(word, start, strlen(start)) == 0)
            return strdup(word);
    return NULL;
}

static char *read_line(const struct debugger *debugger)
{
    completed = debugger;
    rl_readline_name = "tcemu";
    rl_completion_entry_function = complete;
    char *line = readline(PROMPT);
    if (line && *line)
        add_history(line);
    return line;
}
#else
static char *read_line(const struct debugger *debugger)
{
    char *line = NULL;
    size_t size = 0;
    (void)debugger;
    fputs(PROMPT, stdout);
    fflush(stdout);
    if (getline(&line, &size, stdin) >= 0)
        return line;
    clearerr(stdin);
    free(line);
    return NULL;
}
#endif

static tcemu_status execute(struct console *console, const char *line)
{
    struct answer answer = {0};
    interrupted = 0;
    tcemu_status status = debugger_execute(console->debugger, line, &answer);
    fputs(text_string(&answer.text), stdout);
    fflush(stdout);
    text_free(&answer.text);
    console->repeats = answer.repeats;
    console->quits = answer.quits;
    return status;
}

static void converse(struct console *console)
{
    char *previous = NULL;
    setlocale(LC_CTYPE, "");
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    while (!console->quits) {
        interrupted = 0;
        char *line = read_line(console->debugger);
        if (!line) {
            putchar('\n');
            console->quits = !interrupted;
        } else if (line[strspn(line, " \t\n")]) {
            free(previous);
            execute(console, previous = line);
        } else {
            free(line);
            if (previous && console->repeats)
                execute(console, previous);
        }
        for (size_t i = 0; i < findings_count(&console->complaints); i++)
            terminal_show(stderr, findings_get(&console->complaints, i));
        findings_free(&console->complaints);
    }
    free(previous);
}

/* Commands are echoed, so that the output reads like a session. The first bad one ends the script. */
static tcemu_status run_script(struct console *console)
{
    struct text script = {0};
    tcemu_status status = file_read("-", &script, &console->complaints);
    text_normalise(&script);
    char *rest = script.data;
    for (unsigned number = 1; rest && status == TCEMU_OK && !console->quits; number++) {
        const char *line = strsep(&rest, "\n");
        if (!line[strspn(line, " \t")])
            continue;
        struct text echo = {0};
        text_puts_escaped(&echo, line);
        printf(PROMPT "%s\n", text_string(&echo));
        text_free(&echo);
        status = execute(console, line);
        if (status != TCEMU_OK)
            report_note(&console->complaints, NULL, "in line %u of the commands", number);
    }
    text_free(&script);
    return status;
}

static tcemu_status take_commands(struct cli *cli, struct console *console)
{
    tcemu_status status = TCEMU_OK;
    VEC_FOR_EACH (option, &cli->given)
        if (status == TCEMU_OK && !console->quits && strcmp(option->name, "command") == 0)
            status = execute(console, option->value);
    if (status != TCEMU_OK || console->quits || !cli_value(cli, "step"))
        return status;
    bool has_person = isatty(STDIN_FILENO);
    if (has_person)
        puts("`help` lists the commands.");
    if (!cli_value(cli, "command"))
        execute(console, "where");
    if (!has_person)
        return run_script(console);
    converse(console);
    return TCEMU_OK;
}

static tcemu_status check_usage(struct cli *cli)
{
    static const char *const clashing[] = {"gpu", "write-expect", "ptx", "record", "print"};
    const char *option = cli_value(cli, "step") ? "step" : "command";
    for (size_t i = 0; i < ARRAY_SIZE(clashing); i++)
        if (cli_value(cli, clashing[i]))
            return cli_usage_error(cli, "--%s does not go with --%s", clashing[i], option);
    if (cli->operand_count > 1)
        return cli_usage_error(cli, "--%s takes one trace", option);
    if (cli_value(cli, "step") && strcmp(cli->operands[0], "-") == 0)
        return cli_usage_error(cli, "--step reads commands from standard input, so the trace must be a file");
    return TCEMU_OK;
}

int debug_at_prompt(struct cli *cli)
{
    struct console console = {0};
    struct debugger_setup setup = {.options = &cli->context->options,
                                   .complaints = &console.complaints,
                                   .in_colour = terminal_has_colour(stdout),
                                   .interrupted = &interrupted};
    tcemu_status status = check_usage(cli);
    if (status == TCEMU_OK)
        status = context_load_trace(cli->context, cli->operands[0], &setup.trace);
    if (status != TCEMU_OK)
        return status;
    console.debugger = debugger_open(&setup);
    status = console.debugger ? take_commands(cli, &console) : TCEMU_BAD_INPUT;
    if (console.debugger) {
        tcemu_status verdict = debugger_findings(console.debugger, cli->findings);
        status = status == TCEMU_OK ? verdict : status;
        debugger_close(console.debugger);
    }
    cli->told = findings_count(cli->findings);
    cli->sums_up = false;
    findings_merge(cli->findings, &console.complaints);
    findings_free(&console.complaints);
    trace_free(setup.trace);
    return status;
}
