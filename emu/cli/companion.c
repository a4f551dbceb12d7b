#include "cli/companion.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "base/text.h"

/* Folders are relative to the running program's unless they start with a slash. */
static char *search(const char *const *folders, const char *name, struct findings *findings)
{
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *own_folder = self ? dirname(self) : ".";
    for (; *folders && !found; folders++) {
        struct text path = {0};
        text_printf(&path, "%s/%s/%s", **folders == '/' ? "" : own_folder, *folders, name);
        found = realpath(text_string(&path), NULL);
        text_free(&path);
    }
    if (!found) {
        report(findings, FINDING_FILE_ERROR, NULL, "cannot find %s, which is part of tcemu", name);
        report_help(findings, "run `make`, or `make install` again");
    }
    free(self);
    return found;
}

char *companion_program(const char *name, struct findings *findings)
{
    static const char *const folders[] = {".", "../libexec/tcemu", "../../bin", PKGLIBEXECDIR, BINDIR, NULL};
    return search(folders, name, findings);
}

char *companion_library(const char *name, struct findings *findings)
{
    static const char *const folders[] = {"emu/cuda", "../lib/tcemu", "../../lib/tcemu", PKGLIBDIR, NULL};
    return search(folders, name, findings);
}

int hand_over_to_verify(struct cli *cli)
{
    char *program = companion_program("tcemu-verify", cli->findings);
    if (program) {
        execv(program, cli->argv);
        report(cli->findings, FINDING_FILE_ERROR, NULL, "cannot run %s: %s", program, strerror(errno));
    }
    free(program);
    return TCEMU_BAD_INPUT;
}
