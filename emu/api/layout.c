#include <limits.h>

#include "api/context.h"
#include "draw/draw.h"
#include "draw/instruction.h"
#include "draw/placement.h"

struct tcemu_layout {
    tcemu_layout_summary summary;
    struct picture picture;
    struct placement placement; /* zeroed for an instruction */
};

static const struct grid *find_table(const tcemu_layout *layout, size_t index)
{
    VEC_FOR_EACH (part, &layout->picture.parts)
        if (part->grid && index-- == 0)
            return part->grid;
    return NULL;
}

static tcemu_status find_placement(tcemu_layout *layout, const char *request, struct findings *findings)
{
    char **words = layout_words(&layout->picture, request);
    struct placement placements[2];
    unsigned count;
    tcemu_status status =
        words ? placements_read(placements, &count, words, findings) : report_out_of_memory(findings);
    if (words && status == TCEMU_OK) {
        layout->placement = placements[count - 1];
        layout->summary.mn = layout->placement.size.mn;
        layout->summary.k = layout->placement.size.k;
    }
    return status;
}

static tcemu_status fill_in(tcemu_context *context, tcemu_layout *layout, const char *request,
                            bool by_element)
{
    struct findings *findings = &context->findings;
    char **words = layout_words(&layout->picture, request);
    if (!words)
        return report_out_of_memory(findings);
    const bool is_instruction = words[0] && looks_like_instruction(words[0]);
    if (context->arch_is_fixed && !is_instruction)
        request = picture_string(&layout->picture, "arch=%s %s", context->device.arch, request);

    const size_t earlier_findings = findings_count(findings);
    tcemu_status status = draw_layout(&layout->picture, request, by_element, findings);
    layout->summary.differs = status == TCEMU_FAULT && findings_count(findings) == earlier_findings;
    if (status != TCEMU_OK && !layout->summary.differs)
        return status;
    while (find_table(layout, layout->summary.tables))
        layout->summary.tables++;
    return is_instruction ? TCEMU_OK : find_placement(layout, request, findings);
}

tcemu_status tcemu_create_layout(tcemu_context *context, const char *request, bool by_element,
                                 tcemu_layout **layout)
{
    *layout = calloc(1, sizeof **layout);
    tcemu_status status =
        *layout ? fill_in(context, *layout, request, by_element) : report_out_of_memory(&context->findings);
    if (status != TCEMU_OK) {
        tcemu_free_layout(*layout);
        *layout = NULL;
    }
    return status;
}

void tcemu_free_layout(tcemu_layout *layout)
{
    if (layout)
        picture_free(&layout->picture);
    free(layout);
}

const tcemu_layout_summary *tcemu_get_layout_summary(const tcemu_layout *layout)
{
    return &layout->summary;
}

uint32_t tcemu_element_bit(const tcemu_layout *layout, unsigned mn, unsigned k)
{
    const struct element element = {mn, k};
    return placement_has(&layout->placement, element) ? element_bit(&layout->placement, element) : UINT32_MAX;
}

tcemu_status tcemu_derive_descriptor(tcemu_context *context, const tcemu_layout *layout, unsigned mn,
                                     unsigned k, uint64_t *descriptor)
{
    const struct placement *boxes = &layout->placement;
    const struct element first = {mn, k};
    if (!boxes->boxes)
        return report(&context->findings, FINDING_BAD_INPUT, NULL,
                      "a descriptor is derived from TMA boxes alone, such as box=64,128");
    const unsigned mn_unit = descriptor_mn_unit(boxes);
    if (!placement_has(boxes, first) || mn % mn_unit != 0 || k % boxes->step.k != 0)
        return report(
            &context->findings, FINDING_BAD_INPUT, NULL,
            "no descriptor starts at mn=%u, k=%u: mn is a multiple of %u below %u, and k a multiple "
            "of %u below %u",
            mn, k, mn_unit, boxes->size.mn, boxes->step.k, boxes->size.k);

    struct text problem = {0};
    struct placement reading;
    tcemu_status status = TCEMU_OK;
    if (derive_descriptor(boxes, first, &reading, &problem))
        *descriptor = reading.descriptor;
    else
        status = report(&context->findings, FINDING_BAD_INPUT, NULL, "no descriptor reads these boxes: %s",
                        text_string(&problem));
    text_free(&problem);
    return status;
}

const char *tcemu_get_layout_table(const tcemu_layout *layout, size_t table, unsigned *rows,
                                   unsigned *columns)
{
    const struct grid *grid = find_table(layout, table);
    if (!grid)
        return NULL;
    *rows = grid->rows;
    *columns = grid->columns;
    return grid->title ? grid->title : "";
}

const char *tcemu_get_layout_cell(const tcemu_layout *layout, size_t table, unsigned row, unsigned column)
{
    const struct grid *grid = find_table(layout, table);
    if (!grid || row >= grid->rows || column >= grid->columns)
        return NULL;
    const char *label = grid_cell(grid, row, column)->label;
    return label ? label : "";
}

static struct picture_limits limits_of(unsigned rows, unsigned width)
{
    return (struct picture_limits){rows ? rows : UINT_MAX, width ? width : UINT_MAX,
                                   "the whole text has the rest"};
}

char *tcemu_layout_text(const tcemu_layout *layout, unsigned rows, unsigned width, bool colour)
{
    struct text text = {0};
    picture_put_text(&text, &layout->picture, limits_of(rows, width), colour);
    return text_take(&text);
}

char *tcemu_layout_svg(const tcemu_layout *layout)
{
    struct text text = {0};
    picture_put_svg(&text, &layout->picture, limits_of(0, 0));
    return text_take(&text);
}
