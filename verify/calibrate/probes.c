#include "verify/calibrate/probes.h"

#define X4(text) text text text text

#define FMA(register) "fma.rn.f32 " register ", " register ", fzero, fzero;"
#define MAXIMUM "max.f32 f#, f#, f^;"
#define STORE "st.volatile.shared.b32 [own], zero;"

/* Most pass at the first try. The count keeps a mistake from hanging the GPU. */
#define WAIT(mbarrier, parity)                                                                         \
    "{ mbarrier.try_wait.parity.shared::cta.b64 p, [" mbarrier "], " parity "; @p bra.uni passed;"     \
    "mov.b32 tries, 0; again: mbarrier.try_wait.parity.shared::cta.b64 p, [" mbarrier "], " parity ";" \
    "add.u32 tries, tries, 1; setp.lt.and.u32 p, tries, 100000, !p; @p bra again; passed: }"
#define ARRIVE(mbarrier) "@leader mbarrier.arrive.shared::cta.b64 _, [" mbarrier "];"
#define ARRIVE_AT_PEER(guard) "@" guard " mbarrier.arrive.shared::cluster.b64 _, [peers];"
#define EXPECT(mbarrier, bytes) \
    "@leader mbarrier.arrive.expect_tx.shared::cta.b64 _, [" mbarrier "], " bytes ";"
#define CLUSTER_BARRIER "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"

#define WGMMA(n, registers, a, last)                                                 \
    "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {~" #registers "}, " a \
    ", descriptor, 1, 1, 1, 0" last ";"
#define FROM_SHARED(n, registers) WGMMA(n, registers, "descriptor", ", 0")
#define FROM_REGISTERS(n, registers) WGMMA(n, registers, "{r0, r1, r2, r3}", "")
#define WGMMA_FENCE "wgmma.fence.sync.aligned;"
#define WGMMA_COMMIT "wgmma.commit_group.sync.aligned;"
#define WGMMA_WAIT(pending) "wgmma.wait_group.sync.aligned " #pending ";"
#define PIPELINED WGMMA_FENCE, WGMMA_COMMIT WGMMA_WAIT(1)
#define ONE_BY_ONE WGMMA_FENCE, WGMMA_COMMIT WGMMA_WAIT(0)
#define A_DELAY X4(X4(X4("bar.sync 1, 128;")))
#define THEN_A_DELAY WGMMA_FENCE, WGMMA_COMMIT A_DELAY WGMMA_WAIT(0)

#define LOAD_BY(guard, mbarrier, extra, mask)                                                      \
    "@" guard " cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" extra \
    " [tile], "                                                                                    \
    "[map, {column, row}], [" mbarrier "]" mask ";"
#define LOAD(mbarrier, extra, mask) LOAD_BY("leader", mbarrier, extra, mask)
#define COLUMN "mov.b32 column, #; mul.lo.u32 column, column, 64;"
#define STAGE "bars + 8 * #"
#define LOAD_RING(bytes)               \
    COLUMN WAIT(STAGE, "other_parity") \
        EXPECT(STAGE, bytes) "mad.lo.u32 tile, #, 16384, tiles;" LOAD(STAGE, "", "")
#define LAST_LOADS                                                                                          \
    "{ setp.lt.u32 p, next, rounds; @p bra.uni more;" WAIT("bars + 0", "parity") WAIT("bars + 8", "parity") \
        WAIT("bars + 16", "parity") WAIT("bars + 24", "parity") WAIT("bars + 32", "parity")                 \
            WAIT("bars + 40", "parity") WAIT("bars + 48", "parity") WAIT("bars + 56", "parity") "more: }"
#define ONE_LOAD EXPECT("bars", "128") LOAD("bars", "", "") WAIT("bars", "parity")
#define TMA_STORE \
    "@leader cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {column, row}], [tile];"
#define STORES_READ "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
#define CHASE \
    "ld.relaxed.gpu.global.u64 wide, [address]; add.u64 address, address, wide; add.u64 address, address, 4224;"
#define CP_ASYNC(offset) "cp.async.cg.shared.global [own + " offset "], [address + " offset "], 16;"
#define COPIES_DONE "cp.async.commit_group; cp.async.wait_group 0; add.u64 address, address, 32768;"

#define ON_ALL_SMS (PROBE_WHOLE_CHIP | PROBE_IN_TIME)

/* clang-format off */
const struct probe probes[] = {
    /* parameter                 threads rounds copies body */
    {"block.start",              32,  1,   1,  .body = STORE},
    {"branch.taken",             32,  256, 1,  .body = STORE},
    {"fma.latency",              32,  32,  64, .body = FMA("f0")},
    {"fma.interval",             256, 32,  64, .body = FMA("f#")},
    {"multiply.latency",         32,  32,  64, .body = "mad.lo.u32 r0, r0, r1, r2;"},
    {"multiply.interval",        256, 32,  64, .body = "mad.lo.u32 r#, r#, thread, zero;"},
    {"logic.latency",            32,  32,  64, .body = "prmt.b32 r0, r0, r1, r2;"},
    {"logic.interval",           256, 32,  64, .body = MAXIMUM},
    {"uniform.latency",          32,  32,  32, .body = "add.u32 tile, tile, zero; xor.b32 tile, tile, zero;", "", "@leader mbarrier.init.shared::cta.b64 [tile], 1;"},
    {"pipes.crossing",           32,  32,  32, .body = "mad.lo.u32 r0, r0, r1, r2; prmt.b32 r0, r0, r1, r2;"},
    {"special.latency",          32,  32,  32, .body = "ex2.approx.ftz.f32 f0, f0;"},
    {"special.interval",         256, 16,  64, .body = "ex2.approx.ftz.f32 f#, f#;"},
    {"f64.latency",              32,  32,  64, .body = "fma.rn.f64 d0, d0, d1, d1;"},
    {"f64.interval",             256, 32,  64, .body = "fma.rn.f64 d#, d#, d#, d#;"},
    {"shuffle.latency",          32,  32,  32, .body = "shfl.sync.bfly.b32 r0, r0, 1, 31, -1;"},
    {"shuffle.interval",         256, 16,  64, .body = "shfl.sync.bfly.b32 r#, r#, 1, 31, -1;"},
    {"access.latency",           32,  32,  32, .body = "ld.volatile.shared.b32 r0, [r0];", "mad.lo.u32 r0, thread, 4, tiles; st.volatile.shared.b32 [r0], r0;"},
    {"access.interval",          32,  32,  32, .body = "st.volatile.shared.b32 [r0 + 128 * #], zero;", "mad.lo.u32 r0, thread, 4, tiles;"},
    {"branch.not_taken",         32,  32,  16, .body = "add.u32 r0, r0, zero; setp.gt.u32 p, r0, 99999#; @p bra stop;" STORE},
    {"block.constant_miss",      32,  1,   8,  .body = "ld.param.b32 tries, [spare + 64 * #]; setp.eq.u32 p, tries, 7#; @p bra stop;" STORE},

    {"mbarrier.init",            32,  32,  8,  .body = "@leader mbarrier.init.shared::cta.b64 [bars + 128 + 8 * #], 1;"},
    {"mbarrier.arrive",          32,  32,  16, .body = ARRIVE("bars")},
    {"mbarrier.wait",            32,  32,  16, .body = WAIT("bars", "1")},
    {"mbarrier.latency",         160, 128, 1,  .body = "setp.eq.u32 p, thread, 0; @p mbarrier.arrive.shared::cta.b64 _, [bars];" WAIT("bars + 8", "parity"),
     .after = "bar.sync 1, 128;", .other = WAIT("bars", "parity") ARRIVE("bars + 8")},
    {"mbarrier.remote_latency",  32,  128, 1,  .body = ARRIVE_AT_PEER("leads_first") WAIT("bars", "parity") ARRIVE_AT_PEER("leads_second"), .flags = PROBE_PAIRED},
    {"branch.divergent",         32,  32,  8,  .body = "{ @!leader bra joined; cp.async.bulk.commit_group; mbarrier.arrive.shared::cta.b64 _, [bars]; joined: bar.warp.sync -1; }"},
    {"barrier.latency",          32,  32,  16, .body = "bar.sync 0;"},
    {"barrier.per_warp",         384, 32,  16, .body = "bar.sync 0;"},
    {"barrier.cluster_latency",  384, 16,  4,  .body = CLUSTER_BARRIER, .flags = PROBE_PAIRED},
    {"fence.block",              32,  32,  8,  .body = STORE "fence.proxy.async.shared::cta;"},
    {"block.setmaxnreg",         384, 16,  1,  .body = "setmaxnreg.dec.sync.aligned.u32 40; bar.sync 0; setmaxnreg.inc.sync.aligned.u32 168; bar.sync 0;"},

    {"mma.cycles_per_column",    128, 64,  8,  .body = FROM_SHARED(256, 128), PIPELINED},
    {"mma.least",                128, 64,  16, .body = FROM_REGISTERS(8, 4), PIPELINED},
    {"shared.bytes_per_cycle",   128, 128, 16, .body = FROM_SHARED(32, 16), PIPELINED},
    {"mma.latency",              128, 128, 1,  .body = FROM_REGISTERS(128, 64), ONE_BY_ONE},
    {"mma.latency_shared",       128, 128, 1,  .body = FROM_SHARED(128, 64), ONE_BY_ONE},
    {"mma.issue_per_column",     128, 16,  4,  .body = FROM_SHARED(256, 128), THEN_A_DELAY},
    {"mma.queue",                128, 16,  16, .body = FROM_SHARED(256, 128), THEN_A_DELAY},
    {"mma.issue_share",          256, 32,  256, .body = MAXIMUM, .other = WGMMA_FENCE X4(FROM_SHARED(128, 64) FROM_SHARED(128, 64)) WGMMA_COMMIT WGMMA_WAIT(1)},
    {"mma.access_delay",         256, 32,  16, .body = "shfl.sync.bfly.b32 r0, r0, 1, 31, -1;", .other = WGMMA_FENCE X4(FROM_SHARED(128, 64) FROM_SHARED(128, 64)) WGMMA_COMMIT WGMMA_WAIT(1)},

    {"l2.latency",               32,  64,  4,  .body = CHASE, "add.u64 address, data, offset; add.u64 offset, offset, 16896;", "cvt.u32.u64 r0, address;", .flags = PROBE_IN_TIME},
    {"dram.latency",             32,  64,  4,  .body = CHASE, "add.u64 address, data, offset; add.u64 offset, offset, 16896;", "cvt.u32.u64 r0, address;", .flags = PROBE_IN_TIME | PROBE_COLD},
    {"fence.chip",               32,  16,  1,  .body = "fence.acq_rel.cluster;", .flags = PROBE_IN_TIME},
    {"tma.load_latency",         32,  64,  1,  .body = "add.u32 row, row, 1;" ONE_LOAD, .flags = PROBE_IN_TIME, 128, 1},
    {"tma.map_latency",          32,  16,  1,  .body = "cvt.u64.u32 wide, next; mov.b64 map, spare; mad.lo.u64 map, wide, 128, map; cvta.param.u64 map, map;" ONE_LOAD, .flags = PROBE_IN_TIME, 128, 1},
    {"tma.issue",                32,  16,  32, .body = COLUMN LOAD("bars", "", ""), EXPECT("bars", "4096"), WAIT("bars", "parity"), .box_bytes = 128, 1},
    {"tma.multicast_latency",    32,  64,  1,  .body = EXPECT("bars", "256") "mad.lo.u32 tile, rank, 1024, tiles; add.u32 row, row, 1;" LOAD("bars", ".multicast::cluster", ", both")
                                               WAIT("bars", "parity") CLUSTER_BARRIER, .flags = PROBE_PAIRED | PROBE_IN_TIME, 128, 1},
    {"block.cluster_start",      384, 1,   1,  .body = "setp.eq.u32 leader, thread, 0;" EXPECT("bars", "256") "mad.lo.u32 tile, rank, 1024, tiles;"
                                               LOAD("bars", ".multicast::cluster", ", both") WAIT("bars", "parity"), .flags = PROBE_PAIRED | PROBE_IN_TIME, 128, 1},
    {"tma.cycles_per_row",       32,  8,   8,  .body = LOAD_RING("8192"), "", LAST_LOADS, .box_bytes = 32, 256},
    {"sm.bytes_in",              32,  8,   8,  .body = LOAD_RING("16384"), "", LAST_LOADS, .box_bytes = 128, 128},
    {"sm.bytes_out",             32,  4,   8,  .body = COLUMN TMA_STORE, "", STORES_READ, .box_bytes = 128, 128},
    {"tma.queue",                128, 4,   8,  .body = COLUMN "setp.lt.and.u32 p, thread, 32, leader; mad.lo.u32 tile, #, 16384, tiles;" LOAD_BY("p", "bars", "", ""),
     "setp.eq.u32 p, thread, 0; @p mbarrier.arrive.expect_tx.shared::cta.b64 _, [bars], 131072;", A_DELAY A_DELAY WAIT("bars", "parity"), .box_bytes = 128, 128},
    {"tma.store_latency",        32,  64,  1,  .body = TMA_STORE STORES_READ, .box_bytes = 128, 8},
    {"tma.reads_per_line",       160, 16,  64, .body = "add.u32 own, own, zero; ld.volatile.shared.v4.b32 {r4, r5, r6, r7}, [own]; lop3.b32 r0, r0, r4, r5, 0x96; lop3.b32 r1, r1, r6, r7, 0x96;",
     .other = TMA_STORE STORES_READ, .box_bytes = 128, 128},
    {"cp_async.latency",         32,  64,  1,  .body = CP_ASYNC("0"), "", COPIES_DONE, .flags = PROBE_IN_TIME},
    {"cp_async.cycles_per_line", 256, 16,  8,  .body = CP_ASYNC("4096 * #"), "", COPIES_DONE},

    {"l2.read_bytes_per_cycle",  32,  3,   8,  .body = LOAD_RING("16384"), "", LAST_LOADS, .flags = ON_ALL_SMS, 128, 128},
    {"chip.first_sms",           32,  6,   8,  .body = LOAD_RING("16384"), "", LAST_LOADS, .flags = PROBE_SOME_SMS | PROBE_IN_TIME, 128, 128},
    {"l2.requests_per_cycle",    32,  8,   8,  .body = LOAD_RING("16384"), "mov.b32 row, zero;", LAST_LOADS, .flags = ON_ALL_SMS, 128, 128},
    {"l2.neighbours",            32,  4,   8,  .body = "mov.u32 row, %ctaid.x; and.b32 tries, #, 1; shl.b32 tries, tries, 2; shr.u32 row, row, tries; mul.lo.u32 row, row, height;"
                                               LOAD_RING("16384"), "", LAST_LOADS, .flags = ON_ALL_SMS, 128, 128},
    /* Blocks share boxes as in a GEMM, but wait for each pair. */
    {"l2.crowding",              32,  32,  1,  .body = "and.b32 column, next, 7; mul.lo.u32 column, column, 64;" EXPECT("bars", "32768")
                                               "mov.u32 tries, %ctaid.x; and.b32 row, tries, 7; mul.lo.u32 row, row, height; mov.u32 tile, tiles;" LOAD("bars", "", "")
                                               "shr.u32 row, tries, 3; add.u32 row, row, 8; mul.lo.u32 row, row, height; add.u32 tile, tiles, 16384;" LOAD("bars", "", "")
                                               WAIT("bars", "parity"), .flags = ON_ALL_SMS, 128, 128},
    {"l2.least_request",         32,  2,   8,  .body = LOAD_RING("8192"), "", LAST_LOADS, .flags = ON_ALL_SMS, 32, 256},
    {"l2.write_bytes_per_cycle", 32,  4,   8,  .body = COLUMN TMA_STORE, "", STORES_READ, .flags = ON_ALL_SMS, 128, 128},
    {"dram.bytes_per_cycle",     32,  3,   8,  .body = LOAD_RING("16384"), "", "add.u32 row, row, all_rows;" LAST_LOADS, .flags = ON_ALL_SMS | PROBE_COLD, 128, 128},
    {"block.gap",                384, 8,   16, .body = "bar.sync 0;", .flags = PROBE_WAVES},
    {"chip.launch_gap",          384, 8,   16, .body = "bar.sync 0;", .flags = PROBE_WHOLE_CHIP | PROBE_PERIOD | PROBE_IN_TIME},
};
/* clang-format on */
/* NOLINTEND(bugprone-suspicious-missing-comma) */

const size_t probe_count = ARRAY_SIZE(probes);
