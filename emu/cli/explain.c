/* tcemu explain */
#include <ctype.h>
#include <stdio.h>

#include "base/suggest.h"
#include "cli/commands.h"

enum { COLUMNS = 80 };

static void print_list(void)
{
    const tcemu_finding_kind *kind;
    int width = 0;
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++)
        width = MAX(width, (int)strlen(kind->id));
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++)
        printf("%-*s  %-8s  %s\n", width, kind->id, kind->severity, kind->summary);
}

static void print_section(const char *heading, const char *words)
{
    if (!words)
        return;
    printf("\n%s", heading);
    for (int column = COLUMNS, length; *(words += strspn(words, " ")); words += length) {
        length = (int)strcspn(words, " ");
        if (column + 1 + length > COLUMNS)
            column = printf("\n ") - 1;
        column += printf(" %.*s", length, words);
    }
    putchar('\n');
}

static void print_kind(const tcemu_finding_kind *kind)
{
    printf("%s (%s): %s\n", kind->id, kind->severity, kind->summary);
    print_section("What it means", kind->meaning);
    print_section("On a GPU", kind->on_gpu);
    print_section("The usual fix", kind->fix);
    putchar('\n');
    if (strcmp(kind->severity, "pedantic") == 0)
        puts("It is shown only with --pedantic.");
    if (kind->status != TCEMU_OK)
        printf("The exit status is %d.\n", (int)kind->status);
    if (kind->suppressible)
        printf("To leave it out: --suppress %s[@FILE[:LINE]]\n", kind->id);
}

/* Takes an id in any case, and with the brackets that it has in a finding. */
static tcemu_status explain_id(struct cli *cli, char *typed)
{
    char *id = typed + (*typed == '[');
    id[strcspn(id, "]")] = '\0';
    for (char *at = id; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    const tcemu_finding_kind *kind = tcemu_find_finding_kind(id);
    if (kind) {
        print_kind(kind);
        return TCEMU_OK;
    }
    struct suggestion suggestion = suggestion_for(id, strlen(id));
    report(cli->findings, FINDING_BAD_INPUT, NULL, "no finding has the id `%s`", id);
    report_help(cli->findings, "`tcemu explain` lists the ids");
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++) {
        suggestion_offer(&suggestion, kind->id, strlen(kind->id));
        if (strlen(id) > 2 && strstr(kind->id, id))
            report_note(cli->findings, NULL, "there is `%s`: %s", kind->id, kind->summary);
    }
    suggestion_help(&suggestion, cli->findings);
    return TCEMU_BAD_INPUT;
}

static int explain(struct cli *cli)
{
    if (cli->operand_count > 1)
        return cli_usage_error(cli, "explain takes one id");
    if (cli->operand_count == 1)
        return explain_id(cli, cli->operands[0]);
    print_list();
    return TCEMU_OK;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "[ID]",
    .summary = "say what a finding means and how it is usually fixed",
    .details = "ID is what a finding ends with, such as missing-proxy-fence. With none, all are listed.\n",
    .run = explain,
};
