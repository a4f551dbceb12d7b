/* tcemu support */
#include <stdio.h>

#include "cli/commands.h"
#include "ptx/insns/builtin.h"
#include "ptx/special.h"
#include "ptx/spelling.h"

static void print_line(const char *heading, const char *alternatives)
{
    printf("  %-18s ", heading);
    for (const char *at = alternatives; *at; at++)
        fputs(*at == '|' ? ", " : (char[]){*at, '\0'}, stdout);
    putchar('\n');
}

static void print_unmodelled(void)
{
    struct text registers = {0}, functions = {0};
    put_unmodelled_special_registers(&registers);
    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        text_printf(&functions, "%s%s", functions.length ? "|" : "all but ", builtin->name);
    puts("Not modelled:");
    for (const struct unmodelled *group = unmodelled_groups; group->mnemonics; group++)
        print_line(group->subject, group->mnemonics);
    print_line("special registers", text_string(&registers));
    print_line("driver functions", text_string(&functions));
    text_free(&registers);
    text_free(&functions);
}

static void print_row(void *user, const struct form *form)
{
    ++*(unsigned *)user;
    const char *target = form->flags & FORM_SM100       ? "sm_100a"
                         : form->flags & FORM_SM90_ONLY ? "sm_90a"
                                                        : "both";
    printf("%-7s  %s\n", target, form->syntax);
}

static tcemu_status look_up(struct cli *cli, const char *words)
{
    unsigned rows = 0;
    spelling_each_row(words, print_row, &rows);
    if (rows)
        return TCEMU_OK;
    struct spelling_match match = spelling_match(&(struct spelling){.text = words});
    if (match.verdict != SPELLING_UNKNOWN_WORD)
        return report(cli->findings, FINDING_NOT_MODELLED, NULL, "`%s` is not modelled", words);
    report(cli->findings, FINDING_BAD_INPUT, NULL, "no PTX instruction that tcemu knows has `%.*s`",
           (int)match.suggestion.typed_length, match.suggestion.typed);
    suggestion_help(&match.suggestion, cli->findings);
    return TCEMU_BAD_INPUT;
}

static int support(struct cli *cli)
{
    if (cli->operand_count > 1)
        return cli_usage_error(cli, "support takes one name; join its words with dots");
    if (cli->operand_count == 1)
        return look_up(cli, cli->operands[0]);
    print_unmodelled();
    return TCEMU_OK;
}

const struct command support_command = {
    .name = "support",
    .operands = "[INSTRUCTION]",
    .summary = "list the PTX that is not modelled, or look up an instruction",
    .details =
        "With an instruction, or some words of one, it prints the rows of the instruction table that have them\n"
        "all, and the chips that each is for. In a row, a|b is a choice and [a] is optional.\n\n"
        "  tcemu support im2col\n"
        "  tcemu support cvt.e2m1x2\n",
    .run = support,
};
