/* The figures that describe one chip to the timing model, and the text that holds them. parameters.def says
 * what each means. */
#pragma once

#include "base/arch.h"
#include "base/finding.h"
#include "base/text.h"

enum { PROFILE_FORMAT = 1 };

struct speed {
    double interval, latency;
};

struct profile {
    char name[64];
    char standing[160]; /* where its figures come from */
    enum arch arch;

    struct {
        double megahertz, gpcs, first_sms, share_for_large_clusters, launch_gap;
    } chip;
    struct {
        double start, cluster_start, gap, constant_miss, setmaxnreg, cancel_latency;
    } block;
    struct speed fma, multiply, logic, uniform, special, f64, shuffle, access;
    struct {
        double crossing, from_uniform, uniform_to_operation, guard_latency;
    } pipes;
    struct {
        double not_taken, taken, joining, divergent;
    } branch;
    struct {
        double cycles_per_column, least, least_per_column, least_shared, latency, latency_shared;
        double issue, issue_per_column, queue, issue_share, dense_interval, access_delay;
    } mma;
    struct {
        double latency, bytes_per_cycle, allocation;
    } tmem;
    struct {
        double bytes_per_cycle, least_share;
    } shared;
    struct {
        double init, arrive, wait, latency, remote_latency;
    } mbarrier;
    struct {
        double latency, per_warp, cluster_latency;
    } barrier;
    struct {
        double block, chip;
    } fence;
    struct {
        double issue, cycles_per_row, map_latency, load_latency, store_latency, reads_per_line,
            multicast_latency, queue;
    } tma;
    struct {
        double cycles_per_line, latency;
    } cp_async;
    struct {
        double bytes_in, bytes_out;
    } sm;
    struct {
        double latency, megabytes, spread, second_copy, written_room, read_bytes_per_cycle,
            write_bytes_per_cycle, least_request, requests_per_cycle, neighbours, crowding;
    } l2;
    struct {
        double latency, bytes_per_cycle, mixing;
    } dram;
};

#define LARGEST_PARAMETER 1e6

enum parameter_kind {
    PARAMETER_COST,  /* more is slower */
    PARAMETER_WHOLE, /* likewise, and a whole number: a count, or cycles that are scheduled */
    PARAMETER_SHARE, /* below 1 */
    PARAMETER_ROOM,  /* more is quicker */
    PARAMETER_QUEUE, /* likewise, and a whole number */
    PARAMETER_RATE,  /* time goes with its inverse */
};

struct parameter {
    const char *name;
    size_t offset;
    enum parameter_kind kind;
    double least;
    const char *meaning;
};

extern const struct parameter profile_parameters[];
extern const size_t profile_parameter_count;

/* NULL if there is none of that name. */
const struct parameter *find_parameter(const char *name, size_t length);

static inline double *parameter_in(struct profile *profile, const struct parameter *parameter)
{
    return (double *)((char *)profile + parameter->offset);
}

/* The H100's or the B200's. */
const char *default_profile_name(enum arch arch);

bool profile_is_built_in(const char *name);

/* Reads a built-in profile, or else a file. */
tcemu_status profile_load(struct profile *profile, const char *name, struct findings *findings);
