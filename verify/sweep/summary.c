#include "verify/sweep/summary.h"

#include <inttypes.h>
#include <stdio.h>

static void print_tally(const char *name, const struct tally *tally, bool shows_assumed, bool rehearsal)
{
    printf("%-9s %7" PRIu64 " %9" PRIu64 " %13" PRIu64, name, tally->forms, tally->cases, tally->outputs);
    if (shows_assumed)
        printf(" %9" PRIu64, tally->assumed);
    fputs("  ", stdout);
    if (tally->different)
        printf("%" PRIu64 " DIFFER", tally->different);
    if (tally->different_assumed)
        printf(" (%" PRIu64 " of them assumed)", tally->different_assumed);
    if (tally->unjudged)
        printf("%s%" PRIu64 " NOT %s", tally->different ? ", " : "", tally->unjudged,
               rehearsal ? "RUN" : "COMPARED");
    puts(tally->different || tally->unjudged ? "" : rehearsal ? "rehearsed" : "identical");
}

static void print_assumptions(const struct summary *summary, bool rehearsal)
{
    puts(rehearsal ? "\nA GPU would settle these assumptions:\n    cases"
                   : "\nCases that agree support an assumption, and those that differ speak against it:\n"
                     "    agree    differ");
    VEC_FOR_EACH (assumption, &summary->assumptions) {
        printf("%9" PRIu64, assumption->cases - assumption->different);
        if (!rehearsal)
            printf(" %9" PRIu64, assumption->different);
        printf("  %s\n", assumption->text);
    }
}

void summary_print(const struct summary *summary, const struct agenda *agenda,
                   const struct selection *selection)
{
    bool shows_assumed = summary->total.assumed > 0;
    if (agenda->rehearsal)
        printf("emulator alone as %s, compared with nothing", arch_devices[agenda->arch].arch);
    else
        printf("emulator against %s%s", agenda->device, agenda->record ? " (recorded)" : "");
    printf(", seed %" PRIu64 "\n", agenda->seed);
    printf("%-9s %7s %9s %13s%s\n", "part", "forms", "cases", "outputs", shows_assumed ? "   assumed" : "");
    for (size_t i = 0; i < selection->part_count; i++)
        if (summary->parts[i].cases > 0)
            print_tally(selection->parts[i]->name, &summary->parts[i], shows_assumed, agenda->rehearsal);
    if (selection->part_count > 1)
        print_tally("all", &summary->total, shows_assumed, agenda->rehearsal);
    if (shows_assumed)
        print_assumptions(summary, agenda->rehearsal);
}

void summary_free(struct summary *summary)
{
    VEC_FREE(&summary->assumptions);
    arena_free(&summary->arena);
}
