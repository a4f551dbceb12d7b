#include "machine/tmem.h"

static bool cta_init(struct cta *cta, struct cluster *cluster, unsigned rank)
{
    const struct cluster_shape *shape = cluster->shape;
    unsigned warp_count = (unsigned)divide_up(shape->cta_threads, WARP_LANES);
    size_t shared_bytes = align_up(MAX(shape->shared_end, (uint32_t)SHARED_START), 64);
    *cta = (struct cta){.cluster = cluster,
                        .rank = rank,
                        .id = {rank, 0, 0},
                        .shared = aligned_alloc(64, shared_bytes),
                        .warps = calloc(warp_count, sizeof *cta->warps),
                        .warp_count = warp_count,
                        .live_warps = (uint32_t)low_mask(warp_count)};
    if (!cta->shared || !cta->warps)
        return false;
    memset(cta->shared, POISON_BYTE, shared_bytes);
    for (unsigned i = 0; i < warp_count; i++) {
        unsigned threads = MIN(shape->cta_threads - i * WARP_LANES, (unsigned)WARP_LANES);
        cta->warps[i] = (struct warp){.cta = cta, .index = i, .alive = (uint32_t)low_mask(threads)};
    }
    cluster->live_warps += warp_count;
    return true;
}

struct cluster *cluster_create(const struct cluster_shape *shape)
{
    struct cluster *cluster = calloc(1, sizeof *cluster);
    if (!cluster)
        return NULL;
    cluster->shape = shape;
    cluster->ctas = calloc(shape->cta_count, sizeof *cluster->ctas);
    bool built = cluster->ctas != NULL;
    for (unsigned rank = 0; built && rank < shape->cta_count; rank++)
        built = cta_init(&cluster->ctas[rank], cluster, rank);
    if (!built) {
        cluster_destroy(cluster);
        return NULL;
    }
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    for (unsigned rank = 0; cluster->ctas && rank < cluster->shape->cta_count; rank++) {
        struct cta *cta = &cluster->ctas[rank];
        for (unsigned i = 0; cta->warps && i < cta->warp_count; i++) {
            free(cta->warps[i].d_tile);
            free(cta->warps[i].registers.watched);
            free(cta->warps[i].registers.load_numbers);
        }
        free(cta->shared);
        free(cta->tmem);
        free(cta->warps);
        VEC_FREE(&cta->mbarriers);
    }
    findings_free(&cluster->findings);
    free(cluster->mma_buffers);
    free(cluster->ctas);
    free(cluster);
}

struct mma_buffers *cluster_mma_buffers(struct cluster *cluster)
{
    if (!cluster->mma_buffers)
        cluster->mma_buffers = aligned_alloc(alignof(struct mma_buffers), sizeof *cluster->mma_buffers);
    if (!cluster->mma_buffers)
        report_out_of_memory(&cluster->findings);
    return cluster->mma_buffers;
}

tcemu_status execute_exit(struct warp *warp, struct op *op)
{
    struct cta *cta = warp->cta;
    bool was_alive = warp->alive != 0;
    warp->alive &= ~op->lanes;
    cta->cluster->changes++;
    if (was_alive && !warp->alive) {
        cta->live_warps &= ~(1U << warp->index);
        cta->cluster->live_warps--;
        barriers_after_exit(warp);
    }
    return was_alive && !cta->live_warps ? tmem_check_freed(warp, op) : TCEMU_OK;
}
