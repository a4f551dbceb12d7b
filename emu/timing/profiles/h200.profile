tcemu-profile 1
# Where `tcemu bench --calibrate tests/timing/h200.probes.json` differs from the H100.
base = h100
name = H200
standing = calibrated on an H200, not validated

chip.launch_gap = 2727                 # from a kernel's end to the start of one that was waiting
fence.chip = 241                       # a fence or a release for the cluster or more
tma.load_latency = -50                 # more than a load from L2 has
tma.multicast_latency = -31            # more than a plain copy has
cp_async.cycles_per_line = 1.42
cp_async.latency = 23                  # more than a load from L2 has
l2.latency = 269
l2.read_bytes_per_cycle = 5308         # for all SMs
l2.write_bytes_per_cycle = 2956
dram.latency = 347                     # more than L2 has
dram.bytes_per_cycle = 2452

# From another microbenchmark on that chip.
l2.megabytes = 45                      # misses began at 36 MiB, and were complete at 55
