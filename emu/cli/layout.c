/* tcemu layout. */
#include <limits.h>
#include <sys/ioctl.h>

#include "api/report.h"
#include "base/file.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "draw/draw.h"
#include "draw/instruction.h"

enum { DEFAULT_ROWS = 16, DEFAULT_WIDTH = 140 };

static unsigned terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

static tcemu_status draw_operands(struct cli *cli, struct picture *picture)
{
    struct text request = {0};
    if (cli->context->arch_is_fixed && !looks_like_instruction(cli->operands[0]))
        text_printf(&request, "arch=%s", arch_devices[cli->context->arch].arch);
    for (char **word = cli->operands; *word; word++)
        text_printf(&request, " %s", *word);
    tcemu_status status = request.failed ? report_out_of_memory(cli->findings)
                                         : draw_layout(picture, text_string(&request),
                                                       cli_value(cli, "elements"), cli->findings);
    text_free(&request);
    return status;
}

static tcemu_status draw_report(struct cli *cli, struct picture *picture, const char *path)
{
    json_t *document = report_load(path, cli->findings);
    if (!document)
        return TCEMU_BAD_INPUT;
    struct findings findings = {0};
    tcemu_status status = TCEMU_OK;
    report_read_findings(document, &findings);
    for (size_t i = 0; i < findings_count(&findings) && status != TCEMU_BAD_INPUT; i++) {
        const tcemu_finding *finding = findings_get(&findings, i);
        const tcemu_location *where = finding_location(finding);
        if (!finding->written_layout || !finding->read_layout)
            continue;
        if (picture->parts.count > 0)
            picture_say(picture, "%s", "");
        picture_say(picture, "%s:%u: %s [%s]", where->file ? where->file : "?", where->line, finding->message,
                    finding->id);
        tcemu_status drawn = draw_finding(picture, finding, cli_value(cli, "elements"), cli->findings);
        status = MAX(status, drawn);
    }
    if (picture->parts.count == 0)
        picture_say(picture, "No finding in %s has layouts to draw.", path);
    findings_free(&findings);
    json_decref(document);
    return status;
}

static tcemu_status show(struct cli *cli, const struct picture *picture)
{
    const struct picture_limits whole = {UINT_MAX, UINT_MAX, ""},
                                screen = {DEFAULT_ROWS, terminal_width(), "--all shows the rest"};
    const char *svg = cli_value(cli, "svg");
    struct text text = {0};
    if (svg)
        picture_put_svg(&text, picture, whole);
    else
        picture_put_text(&text, picture, cli_value(cli, "all") ? whole : screen, terminal_has_colour(stdout));
    tcemu_status status = text.failed ? report_out_of_memory(cli->findings) : TCEMU_OK;
    if (status == TCEMU_OK && svg && strcmp(svg, "-") != 0)
        status = file_write(svg, text.data, text.length, cli->findings);
    else if (status == TCEMU_OK)
        fputs(text_string(&text), stdout);
    text_free(&text);
    return status;
}

static int layout(struct cli *cli)
{
    const char *path = cli_value(cli, "report"), *svg = cli_value(cli, "svg");
    if (!path == !cli->operand_count)
        return cli_usage_error(cli, path ? "--report takes the layouts from the file, so give no others"
                                         : "give a descriptor, a box or an instruction to draw");
    if (path && svg && file_is_same(path, svg))
        return cli_usage_error(cli, "--svg would overwrite the report %s", path);
    struct picture picture = {0};
    tcemu_status status = path ? draw_report(cli, &picture, path) : draw_operands(cli, &picture);
    if (findings_count(cli->findings) == 0 && show(cli, &picture) != TCEMU_OK)
        status = TCEMU_BAD_INPUT;
    picture_free(&picture);
    return status;
}

const struct command layout_command = {
    .name = "layout",
    .operands = "LAYOUT [vs DESCRIPTOR]",
    .summary = "draw where a descriptor reads, what TMA writes, and fragments; derive a descriptor",
    .details =
        "A layout is a descriptor or its fields, or a TMA box with its innermost size first, or the name of an\n"
        "instruction. `vs` sets the written layout beside the one that is read; the exit status is 1 if they differ.\n\n"
        "  tcemu layout 0x4000004000010040 type=bf16\n"
        "  tcemu layout box=64,128 swizzle=128B type=bf16 major=K\n"
        "  tcemu layout box=64,128 swizzle=128B type=bf16 vs sbo=512 swizzle=64B\n"
        "  tcemu layout wgmma.m64n16k16.f32.bf16.bf16\n"
        "  tcemu layout ldmatrix.x4.trans\n"
        "  tcemu layout tcgen05.ld.16x256b.x2\n"
        "  tcemu layout tcgen05.mma.cta_group::2 m=128 n=256\n\n"
        "settings:\n"
        "  type= major=K|MN       the elements, and which way they are adjacent (default: K)\n"
        "  mn= k= operand=A|B     what one instruction reads; padded=yes gives e2m1 a byte each\n"
        "  start= swizzle=        of a descriptor or a box\n"
        "  lbo= sbo= base_offset= of a descriptor, in bytes\n"
        "  box=INNER,OUTER        boxes=N puts N of them side by side\n",
    .shared_options = OPTION_ARCH,
    .options =
        (const struct cli_option[]){
            {"all", NULL, "print every row and column, not just the first"},
            {"elements", NULL, "give the address of each element, not of each 16-byte chunk"},
            {"svg", "FILE", "write the whole picture as SVG; - is standard output"},
            {"report", "FILE", "draw the layouts of the findings in a JSON report"},
            {0},
        },
    .run = layout,
};
