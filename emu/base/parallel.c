#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/bits.h"

enum { MAX_THREADS = 1024 };

struct parallel {
    pthread_mutex_t lock;
    pthread_cond_t finished_one;
    parallel_body *body;
    void *user;
    size_t count, next;
    unsigned workers;
    size_t running[MAX_THREADS]; /* each worker's index; SIZE_MAX once it has left */
};

unsigned parallel_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void *work(void *argument)
{
    struct parallel *loop = argument;
    pthread_mutex_lock(&loop->lock);
    size_t *running = &loop->running[loop->workers++];
    while (loop->next < loop->count) {
        size_t index = *running = loop->next++;
        pthread_mutex_unlock(&loop->lock);
        loop->body(loop->user, index, loop);
        pthread_mutex_lock(&loop->lock);
        pthread_cond_broadcast(&loop->finished_one);
    }
    *running = SIZE_MAX;
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, parallel_body *body, void *user)
{
    struct parallel loop = {.lock = PTHREAD_MUTEX_INITIALIZER,
                            .finished_one = PTHREAD_COND_INITIALIZER,
                            .body = body,
                            .user = user,
                            .count = count};
    pthread_t helpers[MAX_THREADS];
    size_t wanted = MIN(MIN(threads, count), (size_t)MAX_THREADS), started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &loop) == 0)
        started++;
    work(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

static bool earlier_one_runs(const struct parallel *loop, size_t index)
{
    for (unsigned worker = 0; worker < loop->workers; worker++)
        if (loop->running[worker] < index)
            return true;
    return false;
}

void parallel_wait_turn(struct parallel *loop, size_t index)
{
    pthread_mutex_lock(&loop->lock);
    while (earlier_one_runs(loop, index))
        pthread_cond_wait(&loop->finished_one, &loop->lock);
    pthread_mutex_unlock(&loop->lock);
}
