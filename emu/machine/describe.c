/* How findings name operations, threads, blocks and shared memory. */
#include "machine/describe.h"

const char *const access_verbs[] = {
    [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_UPDATE] = "updates"};

const char *op_noun(const struct op *op)
{
    static const char *const nouns[OP_KIND_COUNT] = {
        [OP_LOAD] = "a load",
        [OP_STORE] = "a store",
        [OP_ATOMIC] = "an atomic",
        [OP_STORE_ASYNC] = "an asynchronous store",
        [OP_CP_ASYNC] = "cp.async",
        [OP_LDMATRIX] = "ldmatrix",
        [OP_STMATRIX] = "stmatrix",
        [OP_MOVMATRIX] = "movmatrix",
        [OP_BULK_COPY] = "a bulk copy",
        [OP_BULK_CLEAR] = "st.bulk",
        [OP_TENSOR_LOAD] = "a TMA load",
        [OP_TENSOR_STORE] = "a TMA store",
        [OP_TENSORMAP_REPLACE] = "tensormap.replace",
        [OP_TENSORMAP_COPY] = "tensormap.cp_fenceproxy",
        [OP_WGMMA] = "wgmma",
        [OP_WARP_MMA] = "mma.sync",
        [OP_TMEM_ALLOC] = "tcgen05.alloc",
        [OP_TMEM_DEALLOC] = "tcgen05.dealloc",
        [OP_TMEM_RELINQUISH] = "tcgen05.relinquish_alloc_permit",
        [OP_TMEM_LOAD] = "tcgen05.ld",
        [OP_TMEM_STORE] = "tcgen05.st",
        [OP_TMEM_COPY] = "tcgen05.cp",
        [OP_TMEM_SHIFT] = "tcgen05.shift",
        [OP_TCGEN05_MMA] = "tcgen05.mma",
        [OP_TCGEN05_COMMIT] = "tcgen05.commit",
        [OP_TRY_CANCEL] = "try_cancel",
    };
    return nouns[op->kind] ? nouns[op->kind] : "an mbarrier operation";
}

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
    text_printf(text, "%s%s ", noun, plural(count_bits(mask)));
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

void warp_assume(struct warp *warp, const struct op *op, const char *assumption)
{
    if (!findings_have(&warp->cta->cluster->findings, FINDING_ASSUMED, op->place))
        warp_report(warp, op->lanes, FINDING_ASSUMED, op->place,
                    "tcemu assumes that %s; no source establishes it", assumption);
}
