// Waits that cannot hang a GPU. After its deadline a thread waits no more but still runs to the end, so the
// warps that it shares a wgmma or a bar.sync with are not left behind.
#pragma once

#include "tests/check/sm90_ptx.cuh"

// With 0, as under tcemu, a wait is the plain loop that real kernels have.
__constant__ uint64_t patience_ns;
__device__ int timed_out;

class Watchdog
{
  public:
    // A producer gives up first, so that it never acts on the signals of consumers that have given up.
    enum Role { producer = 1, consumer = 2 };

    __device__ explicit Watchdog(Role role = consumer)
        : deadline(patience_ns ? now() + role * patience_ns / 2 : 0)
    {
    }

    __device__ bool wait(const Mbarrier &barrier, uint32_t parity) const
    {
        uint32_t done;
        do {
            asm volatile("{ .reg .pred done;\n\t"
                         "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%1], %2;\n\t"
                         "selp.u32 %0, 1, 0, done; }"
                         : "=r"(done)
                         : "r"(barrier.address()), "r"(parity)
                         : "memory");
        } while (!done && !gives_up());
        return done;
    }

    __device__ void wait(const int *flag) const
    {
        int raised;
        do {
            asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(raised) : "l"(flag) : "memory");
        } while (!raised && !gives_up());
    }

  private:
    uint64_t deadline;

    __device__ static uint64_t now()
    {
        uint64_t nanoseconds;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
        return nanoseconds;
    }

    __device__ bool gives_up() const
    {
        if (deadline == 0 || now() < deadline)
            return false;
        timed_out = 1;
        return true;
    }
};
