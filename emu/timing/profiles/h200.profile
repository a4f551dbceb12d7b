tcemu-profile 1
# An H200 has the H100's SMs and L2.
base = h100
name = H200
standing = derived from the H100's, not validated

dram.bytes_per_cycle = 2360            # times 4.8 / 3.35, as NVIDIA gives their TB/s
