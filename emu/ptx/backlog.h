/* The clusters of a grid that have not started. They start in order, unless a running one cancels them.
 *
 * With room on the chip for R at a time, cluster i is queued behind cluster i - R, and a cluster can cancel
 * only those behind it. So work is dealt evenly, and in the same way on any number of threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct backlog {
    uint64_t total, next;
    size_t queue_count;
    struct backlog_queue {
        uint64_t running, next;
    } * queues;
};

/* False when out of memory. */
bool backlog_init(struct backlog *backlog, uint64_t total, size_t room);
void backlog_free(struct backlog *backlog);

/* These return false if there is no cluster to give. Clusters may cancel at the same time. */
bool backlog_start(struct backlog *backlog, uint64_t *index);
bool backlog_cancel(struct backlog *backlog, uint64_t asker, uint64_t *index);

uint64_t backlog_length(const struct backlog *backlog);
