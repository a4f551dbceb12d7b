#include "ptx/backlog.h"

#include <stdlib.h>

#include "base/bits.h"

bool backlog_init(struct backlog *backlog, uint64_t total, size_t room)
{
    *backlog = (struct backlog){total, 0, room, calloc(room, sizeof *backlog->queues)};
    for (size_t i = 0; backlog->queues && i < room; i++)
        backlog->queues[i].next = i;
    return backlog->queues != NULL;
}

void backlog_free(struct backlog *backlog)
{
    free(backlog->queues);
}

bool backlog_start(struct backlog *backlog, uint64_t *index)
{
    while (backlog->next < backlog->total) {
        *index = backlog->next++;
        struct backlog_queue *queue = &backlog->queues[*index % backlog->queue_count];
        if (queue->next == *index) {
            *queue = (struct backlog_queue){*index, *index + backlog->queue_count};
            return true;
        }
    }
    return false;
}

bool backlog_cancel(struct backlog *backlog, uint64_t asker, uint64_t *index)
{
    struct backlog_queue *queue = &backlog->queues[asker % backlog->queue_count];
    if (queue->running != asker || queue->next >= backlog->total)
        return false;
    *index = queue->next;
    queue->next += backlog->queue_count;
    return true;
}

uint64_t backlog_length(const struct backlog *backlog)
{
    uint64_t length = 0;
    for (size_t i = 0; i < backlog->queue_count; i++)
        length +=
            divide_up(backlog->total - MIN(backlog->queues[i].next, backlog->total), backlog->queue_count);
    return length;
}
