#include "ptx/special.h"

#include "ptx/schedule.h"

/* clang-format off */
#define SPECIALS(X) \
    X(tid) X(ntid) X(ctaid) X(nctaid) X(clusterid) X(nclusterid) X(cluster_ctaid) X(cluster_nctaid) \
    X(laneid) X(lanemask_eq) X(lanemask_le) X(lanemask_lt) X(lanemask_ge) X(lanemask_gt) \
    X(warpid) X(nwarpid) X(smid) X(nsmid) X(gridid) X(is_explicit_cluster) X(cluster_ctarank) X(cluster_nctarank) \
    X(clock) X(clock_hi) X(clock64) X(globaltimer) X(globaltimer_lo) X(globaltimer_hi) \
    X(total_smem_size) X(aggr_smem_size) X(dynamic_smem_size) \
    X(reserved_smem_offset_begin) X(reserved_smem_offset_0) X(reserved_smem_offset_1) \
    X(reserved_smem_offset_end) X(reserved_smem_offset_cap) \
    X(envreg1) X(envreg2) X(envreg) X(pm) X(current_graph_exec)
/* clang-format on */

#define ENUMERATOR(name) SPECIAL_##name,
#define NAME(name) "%" #name,
enum special { SPECIALS(ENUMERATOR) SPECIAL_COUNT };
static const char *const names[SPECIAL_COUNT] = {SPECIALS(NAME)};

/* Those before laneid are vectors. Those from envreg on are not modelled, and stand for all names that begin
 * so. An id is four times the register's number, plus its axis. */
int64_t special_register_id(const char *name, size_t length, char component)
{
    for (enum special special = 0; special < SPECIAL_COUNT; special++) {
        size_t stem = strlen(names[special]);
        if (length < stem || (length > stem && special < SPECIAL_envreg) ||
            memcmp(name, names[special], stem) != 0)
            continue;
        if (special >= SPECIAL_laneid)
            return component ? -1 : 4 * (int64_t)special;
        const char *axes = "xyzw", *axis = component ? strchr(axes, component) : NULL;
        return axis ? 4 * (int64_t)special + (axis - axes) : -1;
    }
    return -1;
}

void put_unmodelled_special_registers(struct text *text)
{
    for (enum special special = SPECIAL_envreg; special < SPECIAL_COUNT; special++) {
        text_printf(text, "%s%s", special > SPECIAL_envreg ? ", " : "", names[special]);
        const char *joint = " but ";
        for (enum special other = 0; other < SPECIAL_envreg; other++) {
            if (strncmp(names[other], names[special], strlen(names[special])) == 0) {
                text_printf(text, "%s%s", joint, names[other]);
                joint = " and ";
            }
        }
    }
}

bool special_register_differs_by_lane(int64_t id)
{
    return id / 4 == SPECIAL_tid || (id / 4 >= SPECIAL_laneid && id / 4 <= SPECIAL_lanemask_gt);
}

enum driver_line special_register_line(int64_t id)
{
    static const enum driver_line lines[SPECIAL_COUNT] = {[SPECIAL_ntid] = LINE_OF_SIZES,
                                                          [SPECIAL_nctaid] = LINE_OF_SIZES,
                                                          [SPECIAL_clusterid] = LINE_OF_CLUSTER,
                                                          [SPECIAL_nclusterid] = LINE_OF_CLUSTER,
                                                          [SPECIAL_cluster_ctaid] = LINE_OF_CLUSTER,
                                                          [SPECIAL_cluster_nctaid] = LINE_OF_CLUSTER,
                                                          [SPECIAL_cluster_nctarank] = LINE_OF_CLUSTER};
    return lines[id / 4];
}

bool special_register_is_reserved_shared(int64_t id)
{
    return id / 4 >= SPECIAL_reserved_smem_offset_begin && id / 4 <= SPECIAL_reserved_smem_offset_cap;
}

bool special_register_is_grid_id(int64_t id)
{
    return id / 4 == SPECIAL_gridid;
}

static tcemu_dim vector_value(const struct ptx_warp *warp, enum special special)
{
    const struct grid *grid = warp->run->grid;
    switch (special) {
    case SPECIAL_ntid:
        return grid->config.block;
    case SPECIAL_ctaid:
        return warp->machine->cta->id;
    case SPECIAL_nctaid:
        return grid->config.grid;
    case SPECIAL_clusterid:
        return position_in(grid_clusters(grid), warp->run->index);
    case SPECIAL_nclusterid:
        return grid_clusters(grid);
    case SPECIAL_cluster_ctaid:
        return position_in(grid->config.cluster, warp->machine->cta->rank);
    default:
        return grid->config.cluster;
    }
}

static unsigned along(tcemu_dim dim, unsigned axis)
{
    return axis == 0 ? dim.x : axis == 1 ? dim.y : axis == 2 ? dim.z : 0;
}

/* The clock counts the cluster's instructions, and a nanosecond is a cycle. It is deterministic, not
 * accurate. */
static uint64_t read_clock(struct ptx_warp *warp)
{
    warp->poll = MAX(warp->poll, POLL_READ);
    return warp->run->steps + warp->run->skipped_cycles + ++warp->run->clock_reads;
}

static uint64_t uniform_value(struct ptx_warp *warp, enum special special, unsigned axis)
{
    const struct grid *grid = warp->run->grid;
    unsigned rank = warp->machine->cta->rank;
    switch (special) {
    case SPECIAL_warpid:
        return warp->machine->index;
    case SPECIAL_nwarpid:
        return grid->device->max_threads_per_sm / WARP_LANES;
    case SPECIAL_smid:
        return (warp->run->index * grid->shape.cta_count + rank) % grid->device->sms;
    case SPECIAL_nsmid:
        return grid->device->sms;
    case SPECIAL_gridid:
        return grid->number;
    case SPECIAL_is_explicit_cluster:
        return grid->has_clusters;
    case SPECIAL_cluster_ctarank:
        return rank;
    case SPECIAL_cluster_nctarank:
        return grid->shape.cta_count;
    case SPECIAL_clock:
    case SPECIAL_clock64:
    case SPECIAL_globaltimer:
    case SPECIAL_globaltimer_lo:
        return read_clock(warp);
    case SPECIAL_clock_hi:
    case SPECIAL_globaltimer_hi:
        return read_clock(warp) >> 32;
    case SPECIAL_total_smem_size:
        return align_up(grid->shape.shared_end - SHARED_START, 128);
    case SPECIAL_aggr_smem_size:
        return align_up(grid->shape.shared_end, 128);
    case SPECIAL_dynamic_smem_size:
        return grid->config.dynamic_shared_bytes;
    case SPECIAL_reserved_smem_offset_begin: /* assumed; cooperative groups keep 288 bytes at offset 1 */
    case SPECIAL_reserved_smem_offset_0:
        return 0x40;
    case SPECIAL_reserved_smem_offset_1:
        return 0x120;
    case SPECIAL_reserved_smem_offset_end:
    case SPECIAL_reserved_smem_offset_cap:
        return SHARED_START;
    case SPECIAL_envreg1: /* the toolkit's cooperative_groups/details/driver_abi.h */
    case SPECIAL_envreg2:
        warp->run->lacked_workspace = !grid->workspace;
        return special == SPECIAL_envreg1 ? grid->workspace >> 32 : (uint32_t)grid->workspace;
    default:
        return along(vector_value(warp, special), axis);
    }
}

static uint64_t lane_value(enum special special, unsigned lane)
{
    uint32_t below = (uint32_t)low_mask(lane), own = 1U << lane;
    const uint32_t values[] = {lane, own, below | own, below, ~below, ~(below | own)};
    return values[special - SPECIAL_laneid];
}

static struct row thread_ids(const struct ptx_warp *warp, unsigned axis)
{
    tcemu_dim block = warp->run->grid->config.block,
              id = position_in(block, warp->machine->index * WARP_LANES);
    struct row row;
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        row.lane[lane] = along(id, axis);
        if (++id.x == block.x)
            id = id.y + 1 == block.y ? (tcemu_dim){0, 0, id.z + 1} : (tcemu_dim){0, id.y + 1, id.z};
    }
    return row;
}

static void read_special_register(struct exec *exec, const struct insn *insn)
{
    enum special special = (enum special)(insn->operands[1].value / 4);
    unsigned axis = (unsigned)(insn->operands[1].value % 4);
    struct row value;
    if (special >= SPECIAL_envreg) {
        warp_fail(exec, insn, exec->lanes, FINDING_NOT_MODELLED, "the special register %s is not modelled",
                  names[special]);
        return;
    }
    if (special == SPECIAL_tid)
        value = thread_ids(exec->warp, axis);
    else if (special >= SPECIAL_laneid && special <= SPECIAL_lanemask_gt)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            value.lane[lane] = lane_value(special, lane);
    else
        value = row_filled(uniform_value(exec->warp, special, axis));
    write_result(exec, insn, 0, &value);
}

const struct form special_register_form = {"", "di", .execute = read_special_register};
