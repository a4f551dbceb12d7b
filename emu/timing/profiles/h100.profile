tcemu-profile 1
base = h100
name = H100
arch = sm_90a
standing = calibrated on an H100 SXM

# Down to the last two paragraphs, this is from `tcemu bench --calibrate`. Its measurements are in
# tests/timing/h100.probes.json. The fit moves shared.bytes_per_cycle a little from what the banks allow, and
# mma.latency_shared by 3; these two are left alone, since the mean errors on kernels are the same either way.

chip.megahertz = 1811                  # the SMs' clock while tensor cores work; it only turns cycles into time
chip.first_sms = 8                     # of one group, that get blocks before any other; chips of one model differ
chip.launch_gap = 3034                 # from a kernel's end to the start of one that was waiting

block.start = 213                      # before the first block of an SM gets under way
block.cluster_start = 181              # is added to that in a cluster
block.gap = 651                        # from a block's end to the start of the next in its place
block.constant_miss = 66               # for 64 bytes of parameters or constants that a cache lacks
block.setmaxnreg = 62

fma.interval = 1                       # between two of one scheduler; f32 fma, add and mul, and integer add
fma.latency = 4                        # until the result can be used

multiply.interval = 2                  # integer multiplication
multiply.latency = 4

logic.interval = 2                     # logic, shifts, comparisons, max and narrowing cvt
logic.latency = 4

uniform.latency = 4

special.interval = 8                   # ex2, rcp and the like
special.latency = 17

f64.interval = 2
f64.latency = 8

shuffle.interval = 4
shuffle.latency = 24

access.interval = 4                    # loads and stores
access.latency = 22                    # from shared memory or L1

pipes.crossing = 1                     # more latency for a result that goes to another pipe

branch.not_taken = 8
branch.taken = 9
branch.divergent = 35                  # a branch that splits a warp, and its joining

mma.cycles_per_column = 0.5            # of N, for 32 bytes of K and a full M
mma.least = 12                         # the shortest MMA, with A in registers or tensor memory
mma.latency = 36                       # from an MMA's last cycle until a wait sees it
mma.latency_shared = 50                # the same with A in shared memory
mma.issue_per_column = 0.16            # is added to that
mma.queue = 7                          # MMAs that an SM takes before a warp has to wait
mma.issue_share = 0.73                 # of each scheduler's cycles, that a running MMA takes for its registers
mma.access_delay = 37                  # more latency for a shared load, shuffle, wait or fence beside it

shared.bytes_per_cycle = 128

mbarrier.init = 18
mbarrier.arrive = 5.89                 # how long it keeps its warp
mbarrier.wait = 39                     # one that passes
mbarrier.latency = -15                 # from an arrival until a wait can pass; one that is under way has less left to do
mbarrier.remote_latency = 63           # the same from another block

barrier.latency = 10                   # bar.sync
barrier.per_warp = 1.85                # is added to that
barrier.cluster_latency = 92           # a relaxed barrier.cluster

fence.block = 11                       # a fence within the block, or for its async proxy
fence.chip = 594                       # a fence or a release for the cluster or more

tma.issue = 0                          # how long a copy keeps its warp
tma.queue = 3                          # copies that an SM takes before a warp has to wait
tma.cycles_per_row = 1.02              # for up to 128 bytes
tma.map_latency = 23                   # at an SM's first use of a tensor map
tma.load_latency = -45                 # more than a load from L2 has
tma.store_latency = 27                 # from its last byte until a wait sees that
tma.reads_per_line = 2.03              # cycles of shared memory that a store takes for 128 bytes
tma.multicast_latency = -26            # more than a plain copy has

cp_async.cycles_per_line = 1.59
cp_async.latency = 13                  # more than a load from L2 has

sm.bytes_in = 105                      # in a cycle, from L2 or another SM
sm.bytes_out = 32

l2.latency = 267
l2.crowding = 55                       # more, on average, when the way from L2 is always busy
l2.read_bytes_per_cycle = 4619         # for all SMs
l2.write_bytes_per_cycle = 2364
l2.least_request = 59                  # bytes that a smaller request counts as
l2.requests_per_cycle = 99             # to read a line, even one that another SM has just asked for
l2.neighbours = 2.87                   # the most SMs of a group that one answer serves

dram.latency = 369                     # more than L2 has
dram.bytes_per_cycle = 1695

# These were read off other microbenchmarks on the same chip, or are assumed.
chip.gpcs = 8
chip.share_for_large_clusters = 0.91   # 120 SMs took clusters of 4 or 8 at once
l2.megabytes = 41                      # reading the same data in each launch, misses began at 37 MiB
l2.spread = 0.1                        # and were complete at 45
l2.second_copy = 0.45                  # they began at 29 if both halves read everything
l2.written_room = 0.2                  # and at 31 with writes
dram.mixing = 0.1                      # as many reads as writes took that much longer than either alone
mma.dense_interval = 2                 # independent fmas beside a wgmma
shared.least_share = 0.11              # stmatrix beside wgmmas that use every cycle
uniform.interval = 2                   # assumed
mma.issue = 0
mma.least_per_column = 0
mma.least_shared = 12
tmem.latency = 0                       # Hopper has no tensor memory, and no try_cancel
tmem.bytes_per_cycle = 1
tmem.allocation = 0
block.cancel_latency = 0

# The cycles that ptxas 13.0 leaves between such instructions, which it writes into its code for sm_90a.
pipes.from_uniform = 2                 # 6 in all
pipes.uniform_to_operation = 5         # 9 in all
pipes.guard_latency = 13
branch.joining = 10                    # 5 for each of BSSY and BSYNC
