/* The host's time, for pacing. No result depends on it. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Coarse, so that it is cheap enough to ask at every statement. A signal handler may call it. */
static inline uint64_t clock_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
