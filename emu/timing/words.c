#include "timing/words.h"

const char *wait_name(enum op_kind op, enum queue queue)
{
    static const char *const groups[QUEUES] = {"wgmma.wait_group", "cp.async.bulk.wait_group",
                                               "cp.async.wait_group", "tcgen05.wait::ld", "tcgen05.wait::st"};
    static const char *const names[OP_KIND_COUNT] = {
        [OP_LOAD] = "the use of a load",
        [OP_STORE] = "an access to memory",
        [OP_MBARRIER_WAIT] = "mbarrier.try_wait",
        [OP_MBARRIER_ARRIVE] = "mbarrier.arrive.release",
        [OP_BARRIER_SYNC] = "bar.sync",
        [OP_CLUSTER_ARRIVE] = "barrier.cluster.arrive",
        [OP_CLUSTER_WAIT] = "barrier.cluster.wait",
        [OP_BULK_COPY] = "cp.async.bulk",
        [OP_TENSOR_LOAD] = "cp.async.bulk.tensor",
        [OP_TENSOR_STORE] = "cp.async.bulk.tensor",
        [OP_WGMMA] = "wgmma",
        [OP_TCGEN05_MMA] = "tcgen05.mma",
        [OP_FENCE] = "fence",
    };
    return op == OP_WAIT_GROUP ? groups[queue] : names[op] ? names[op] : "tcgen05.cp";
}

json_t *place_name(const struct place *place)
{
    const char *file = !place ? NULL : place->source_file ? place->source_file : place->file;
    json_t *name =
        file ? json_sprintf("%s:%u", basename(file), place->source_file ? place->source_line : place->line)
             : NULL;
    return name ? name : json_string("");
}
