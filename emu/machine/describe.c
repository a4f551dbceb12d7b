/* How findings name threads, blocks and shared memory. */
#include "machine/units.h"

void describe_shared(struct text *text, const struct cluster *cluster, uint32_t offset)
{
    const struct cluster_shape *shape = cluster->shape;
    const struct region *smallest = NULL;
    for (size_t i = 0; i < shape->region_count; i++) {
        const struct region *region = &shape->regions[i];
        if (offset - region->offset < region->size && (!smallest || region->size < smallest->size))
            smallest = region;
    }
    if (!smallest)
        text_printf(text, "shared 0x%x", offset);
    else if (offset == smallest->offset)
        text_printf(text, "`%s` (shared 0x%x)", smallest->name, offset);
    else
        text_printf(text, "`%s`+%u (shared 0x%x)", smallest->name, offset - smallest->offset, offset);
}

void describe_block(struct text *text, const struct cta *cta)
{
    text_printf(text, "block (%u,%u,%u)", cta->id.x, cta->id.y, cta->id.z);
}

void describe_set(struct text *text, const char *noun, uint32_t mask)
{
    text_printf(text, "%s%s ", noun, count_bits(mask) == 1 ? "" : "s");
    text_put_ranges(text, mask);
}

tcemu_status warp_report(struct warp *warp, uint32_t lanes, enum finding_id id, const struct place *place,
                         const char *format, ...)
{
    struct findings *findings = &warp->cta->cluster->findings;
    va_list arguments;
    va_start(arguments, format);
    tcemu_status status = vreport(findings, id, place, format, arguments);
    va_end(arguments);

    struct text who = {0};
    describe_block(&who, warp->cta);
    text_printf(&who, ", warp %u", warp->index);
    if (lanes != ALL_LANES) {
        text_puts(&who, ", ");
        describe_set(&who, "lane", lanes);
    }
    report_note(findings, NULL, "in %s", text_string(&who));
    text_free(&who);
    return status;
}
