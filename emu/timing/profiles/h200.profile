tcemu-profile 1
# Where `tcemu bench --calibrate tests/timing/h200.probes.json` differs from the H100.
base = h100
name = H200
standing = calibrated on an H200, not validated

chip.launch_gap = 2741                 # from a kernel's end to the start of one that was waiting
barrier.cluster_latency = 91           # a relaxed barrier.cluster
fence.chip = 240                       # a fence or a release for the cluster or more
tma.issue = 0.42                       # how long a copy keeps its warp
tma.map_latency = 19                   # at an SM's first use of a tensor map
tma.load_latency = -52                 # more than a load from L2 has
tma.multicast_latency = -13            # more than a plain copy has
cp_async.cycles_per_line = 0.92
cp_async.latency = 24                  # more than a load from L2 has
sm.bytes_in = 103                      # in a cycle, from L2 or another SM
l2.latency = 269
l2.read_bytes_per_cycle = 5264         # for all SMs
l2.write_bytes_per_cycle = 2918
dram.latency = 347                     # more than L2 has
dram.bytes_per_cycle = 2434
