tcemu-profile 1
# No B200 was at hand. These figures are other people's, and what nobody has published is the H100's.
base = h100
name = B200
arch = sm_100a
standing = from published figures, not validated

# FlashGPU-Sim, data/calibration/b200-tcgen05-recurrence.csv: cycles for each bf16 MMA with M = 128.
#     N                   8   16  32  64  96  128  256
#     A in shared memory  39  39  40  48  56  64   128
#     A in tensor memory  8   9   16  32  48  64   128
mma.cycles_per_column = 0.5
mma.least = 7
mma.least_per_column = 0.125
mma.least_shared = 39
shared.bytes_per_cycle = 128

# FlashGPU-Sim, blackwell-timing-gap-closure.md: an MMA of 32 cycles adds 198 to a commit and its wait.
# tcgen05.ld.32x32b takes 44, 47, 59 and 75 cycles for x1, x8, x32 and x64.
mbarrier.latency = 0                   # the next two include it
mma.latency = 172
mma.latency_shared = 172
tmem.latency = 43
tmem.bytes_per_cycle = 256

# FlashGPU-Sim, blackwell-timing-qualification.md
block.cancel_latency = 290

# Chips and Cheese, "Nvidia's B200": 150 ns to L2, and 16.8 TB/s from both of its halves.
chip.megahertz = 1965
l2.latency = 295
l2.read_bytes_per_cycle = 8550

# NVIDIA's 126 MB and 8 TB/s, times the shares that an H100 reaches of its own.
l2.megabytes = 105
dram.bytes_per_cycle = 3700

# Assumed. The accumulator is in tensor memory, so an MMA leaves the schedulers alone.
chip.first_sms = 0
mma.issue = 2
mma.issue_per_column = 0
mma.queue = 16
mma.issue_share = 0
mma.access_delay = 0
tmem.allocation = 100
l2.write_bytes_per_cycle = 5000
l2.requests_per_cycle = 180            # in proportion to its reads, as on the H100
