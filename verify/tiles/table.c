#include "verify/tiles/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/terminal.h"

enum { DATA_WIDTH = 8, SCHEDULE_WIDTH = 8, VERDICT_WIDTH = 24 };

enum tone { PLAIN, GOOD, BAD, HEADING };

struct cell {
    enum tone tone;
    char text[sizeof(struct shape_name)];
};

PRINTF_LIKE(2) static struct cell cell(enum tone tone, const char *format, ...)
{
    struct cell made = {.tone = tone};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

/* A width of 0 pads nothing. */
static void print_cell(const struct table *table, struct cell content, int width)
{
    static const char *const styles[] = {[PLAIN] = "0", [GOOD] = "32", [BAD] = "1;31", [HEADING] = "1"};
    if (table->colour)
        printf("\033[%sm%s\033[0m", styles[content.tone], content.text);
    else
        fputs(content.text, stdout);
    if (width)
        printf("%*s  ", MAX(width - (int)strlen(content.text), 0), "");
}

enum column { SHAPE, DATA, SCHEDULE, KERNEL, ORACLE_VERDICT, GPU_VERDICT, COLUMNS };

static void print_line(const struct table *table, const struct cell *cells)
{
    const int widths[COLUMNS] = {table->shape_width, DATA_WIDTH, SCHEDULE_WIDTH, table->kernel_width,
                                 VERDICT_WIDTH};
    int last = table->has_gpu ? GPU_VERDICT : ORACLE_VERDICT;
    for (int column = 0; column <= last; column++)
        if (column != SCHEDULE || table->has_schedules)
            print_cell(table, cells[column], column < last ? widths[column] : 0);
    putchar('\n');
    fflush(stdout);
}

static struct cell shape_cell(struct shape shape)
{
    return cell(PLAIN, "%s", name_shape(shape).text);
}

static int kernel_width(const struct plan *plan)
{
    size_t width = strlen("kernel");
    VEC_FOR_EACH (kernel, &plan->kernels)
        width = MAX(width, strlen((*kernel)->name));
    return (int)width;
}

void print_kernels(const struct plan *plan)
{
    int width = kernel_width(plan);
    printf("%-*s  arch     input  output  tile         stages  cluster  operands\n", width, "kernel");
    VEC_FOR_EACH (item, &plan->kernels) {
        const struct kernel *kernel = *item;
        printf("%-*s  %-7s  %-5s  %-6s  %-11s  %-6zu  %zux%-5zu  ", width, kernel->name,
               arch_devices[kernel->arch].arch, kernel->input->name, kernel->output->name,
               shape_cell((struct shape){kernel->tile_m, kernel->tile_n, kernel->tile_k, .batch = 1}).text,
               kernel->stages, kernel->cluster_m, kernel->cluster_n);
        if (result_is_attention(kernel->result))
            puts("Q, K and V by rows");
        else
            printf("A by %s, B by %s%s%s\n", kernel->a_by_columns ? "columns" : "rows",
                   kernel->b_by_rows ? "rows" : "columns", kernel->scale ? ", scaled by " : "",
                   kernel->scale ? kernel->scale->name : "");
    }
}

void table_begin(struct table *table)
{
    const struct plan *plan = table->plan;
    table->colour = terminal_has_colour(stdout);
    table->is_quiet = cli_value(table->catalogue->cli, "quiet") != NULL;
    table->kernel_width = kernel_width(plan);
    table->shape_width = (int)strlen("shape");
    VEC_FOR_EACH (which, &table->suite->cases) {
        table->shape_width = MAX(table->shape_width, (int)strlen(name_shape(which->shape).text));
        table->has_schedules |= which->emulation.schedule != table->suite->cases.items[0].emulation.schedule;
    }

    printf(table->has_gpu ? "GPU: %s\n" : "No GPU (%s): checking the emulator against the oracle only.\n",
           table->catalogue->gpu);
    if (plan->left_out)
        printf(
            "Leaving out %zu kernel%s that it cannot run; --arch or --no-gpu takes such kernels to the emulator.\n",
            plan->left_out, plural(plan->left_out));
    if (plan->shards > 1)
        printf("Shard %" PRIu64 " of %" PRIu64 ": %zu of %zu case%s.\n", plan->shard, plan->shards,
               table->suite->cases.count, table->suite->total, plural(table->suite->total));
    fflush(stdout);
}

static void print_heading(struct table *table)
{
    putchar('\n');
    print_line(table, (struct cell[]){{HEADING, "shape"},
                                      {HEADING, "data"},
                                      {HEADING, "schedule"},
                                      {HEADING, "kernel"},
                                      {HEADING, "emulator vs oracle"},
                                      {HEADING, "GPU vs emulator"}});
    table->has_heading = true;
}

static struct cell verdict(const struct trial *trial, enum side side)
{
    const bool has_emulated = trial->judgements[EMULATOR].output;
    const size_t tiles = trial_tile_count(trial);
    const size_t bad =
        side == GPU ? trial->difference.differing.count : trial->judgements[side].bad_tiles.count;
    if (side == GPU && !has_emulated)
        return cell(PLAIN, "not run");
    if (side == GPU ? !trial->sides.real : !has_emulated)
        return cell(BAD, trial->stopped != TCEMU_NOT_MODELLED ? "STOPPED by an error"
                         : interrupt_is_caught()              ? "INTERRUPTED"
                                                              : "NOT MODELLED");
    if (bad)
        return cell(BAD, "%zu of %zu tiles %s", bad, tiles, side == EMULATOR ? "WRONG" : "DIFFER");
    if (trial->strays[side].count)
        return cell(BAD, "WROTE outside %s", result_names[trial->which->kernel->result]);
    if (side == EMULATOR && trial->objected)
        return cell(BAD, "right, but see FINDINGS");
    const char *agreement = side == GPU ? "identical" : trial_is_exact(trial) ? "exact" : "within bound";
    return cell(GOOD, "%zu tile%s %s", tiles, plural(tiles), agreement);
}

void table_add(struct table *table, const struct trial *trial)
{
    const struct verify_case *which = trial->which;
    const tcemu_status status = trial_status(trial);
    table->failed += status == TCEMU_FAULT;
    table->undecided += status != TCEMU_FAULT && status != TCEMU_OK;
    if (status == TCEMU_OK) {
        table->passed++;
        table->tiles += trial_tile_count(trial);
        table->all_tiles += tiling_count(trial_tiling(trial));
        VEC_FOR_EACH (tile, &trial->tiles.list)
            table->elements += tile->area.height * tile->area.width;
    } else if (!table->first_trouble) {
        table->first_trouble = which;
    }
    if (status == TCEMU_OK && table->is_quiet)
        return;
    if (!table->has_heading)
        print_heading(table);
    print_line(table, (struct cell[]){shape_cell(which->shape), cell(PLAIN, "%s", which->pattern->name),
                                      cell(PLAIN, "%" PRIu64, which->emulation.schedule),
                                      cell(PLAIN, "%s", which->kernel->name), verdict(trial, EMULATOR),
                                      verdict(trial, GPU)});
}

static void print_failure(const struct table *table)
{
    const size_t planned = table->suite->cases.count;
    const size_t skipped = planned - table->passed - table->failed - table->undecided;
    print_cell(table, cell(BAD, table->failed ? "FAILED" : "NO VERDICT"), 0);
    printf(": %zu of %zu case%s passed", table->passed, planned, plural(planned));
    if (table->failed)
        printf(", %zu failed", table->failed);
    if (table->undecided)
        printf(", %zu could not be judged", table->undecided);
    if (skipped)
        printf(", %zu skipped after %s", skipped, interrupt_is_caught() ? "the interrupt" : "an error");
    puts(".");
    if (!table->first_trouble || planned == 1)
        return;
    struct text command = {0}, shown = {0};
    case_put_command(&command, table->first_trouble, table->catalogue->cli);
    text_puts_escaped(&shown, text_string(&command));
    printf("To repeat the first: %s\n", text_string(&shown));
    text_free(&command);
    text_free(&shown);
}

void table_end(const struct table *table)
{
    putchar('\n');
    if (table->passed < table->suite->cases.count) {
        print_failure(table);
        return;
    }
    if (table->passed == 0) {
        puts("This shard has nothing to run.");
        return;
    }
    print_cell(table, cell(GOOD, "Passed"), 0);
    printf(" %zu case%s: %" PRIu64 " tile%s, %" PRIu64 " element%s.\n", table->passed, plural(table->passed),
           table->tiles, plural(table->tiles), table->elements, plural(table->elements));
    const char *which = table->tiles < table->all_tiles ? "Each tile of the sample" : "Every tile";
    if (table->tiles < table->all_tiles)
        printf("That is only a sample of the %" PRIu64 " tiles; --json lists it.\n", table->all_tiles);
    if (table->has_gpu)
        printf("%s agrees with the oracle, and is bit for bit the same on the %s.\n", which,
               table->catalogue->gpu);
    else
        printf("%s agrees with the oracle. Nothing ran on a GPU.\n", which);
}
