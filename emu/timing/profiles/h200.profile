tcemu-profile 1
# Where `tcemu bench --calibrate tests/timing/h200.probes.json` differs from the H100.
base = h100
name = H200
standing = calibrated on an H200

chip.megahertz = 1796                  # the SMs' clock while tensor cores work; it only turns cycles into time
chip.first_sms = 7                     # of one group, that get blocks before any other; chips of one model differ
chip.launch_gap = 2543                 # from a kernel's end to the start of one that was waiting
block.start = 170                      # before the first block of an SM gets under way
block.cluster_start = 198              # is added to that in a cluster
block.constant_miss = 69               # for 64 bytes of parameters or constants that a cache lacks
block.setmaxnreg = 63
branch.not_taken = 9
branch.divergent = 36                  # a branch that splits a warp, and its joining
mma.latency = 37                       # from an MMA's last cycle until a wait sees it
mma.access_delay = 38                  # more latency for a shared load, shuffle, wait or fence beside it
mbarrier.arrive = 5.95                 # how long it keeps its warp
mbarrier.latency = -16                 # from an arrival until a wait can pass; one that is under way has less left to do
mbarrier.remote_latency = 62           # the same from another block
barrier.cluster_latency = 93           # a relaxed barrier.cluster
fence.chip = 241                       # a fence or a release for the cluster or more
tma.map_latency = 30                   # at an SM's first use of a tensor map
tma.load_latency = -51                 # more than a load from L2 has
tma.multicast_latency = -31            # more than a plain copy has
cp_async.cycles_per_line = 1.6
cp_async.latency = 22                  # more than a load from L2 has
sm.bytes_in = 104                      # in a cycle, from L2 or another SM
l2.latency = 269
l2.crowding = 24                       # more, on average, when the way from L2 is always busy
l2.read_bytes_per_cycle = 5354         # for all SMs
l2.write_bytes_per_cycle = 2823
l2.neighbours = 3.43                   # the most SMs of a group that one answer serves
dram.latency = 343                     # more than L2 has
dram.bytes_per_cycle = 2450

# From another microbenchmark on that chip.
l2.megabytes = 45                      # misses began at 36 MiB
l2.spread = 0.2                        # and were complete at 55
l2.second_copy = 0.33                  # they began at 28 if both halves read everything
