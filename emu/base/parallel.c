#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/bits.h"
#include "base/clock.h"

enum { MAX_THREADS = 1024, MAX_WORKERS = 2 * MAX_THREADS };

enum { STACK_BYTES = 8 << 20 }; /* as glibc gives; musl's default is too small for a decoded tile */

/* Long beside the time that a processor takes to refill its caches. */
enum { SLICE_MILLISECONDS = 8 };

struct shared_loop {
    pthread_mutex_t lock;
    pthread_cond_t finished_one, admitted_one;
    parallel_body *body;
    void *user;
    size_t threads, count;
    _Atomic size_t next, most_extra;
    uint64_t tickets, admitted; /* a queue for the right to run, which `threads` workers have at a time */
    bool has_started_the_rest;
    unsigned workers, helper_count;
    size_t running[MAX_WORKERS]; /* each worker's index; SIZE_MAX once it has left */
    pthread_t helpers[MAX_WORKERS];
};

struct parallel_worker {
    struct shared_loop *shared;
    uint64_t slice_end; /* 0 until the iteration has found the loop near its end */
};

unsigned parallel_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void queue_to_run(struct shared_loop *loop)
{
    for (const uint64_t ticket = loop->tickets++; ticket >= loop->admitted;)
        pthread_cond_wait(&loop->admitted_one, &loop->lock);
}

static void let_another_run(struct shared_loop *loop)
{
    if (loop->admitted++ < loop->tickets)
        pthread_cond_broadcast(&loop->admitted_one);
}

static void *work(void *argument)
{
    struct shared_loop *loop = argument;
    pthread_mutex_lock(&loop->lock);
    queue_to_run(loop);
    size_t *running = &loop->running[loop->workers++];
    while (loop->next < loop->count) {
        size_t index = *running = loop->next++;
        pthread_mutex_unlock(&loop->lock);
        loop->body(loop->user, index, &(struct parallel_worker){.shared = loop});
        pthread_mutex_lock(&loop->lock);
        pthread_cond_broadcast(&loop->finished_one);
    }
    *running = SIZE_MAX;
    let_another_run(loop);
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

static void add_helpers(struct shared_loop *loop, size_t wanted)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (wanted-- > 0 && pthread_create(&loop->helpers[loop->helper_count], &attributes, work, loop) == 0)
        loop->helper_count++;
    pthread_attr_destroy(&attributes);
}

void parallel_for(unsigned threads, size_t count, parallel_body *body, void *user)
{
    const size_t at_once = MAX(MIN(MIN(threads, count), (size_t)MAX_THREADS), 1U);
    struct shared_loop loop = {.lock = PTHREAD_MUTEX_INITIALIZER,
                               .finished_one = PTHREAD_COND_INITIALIZER,
                               .admitted_one = PTHREAD_COND_INITIALIZER,
                               .body = body,
                               .user = user,
                               .threads = at_once,
                               .count = count,
                               .admitted = at_once};
    pthread_mutex_lock(&loop.lock);
    add_helpers(&loop, at_once - 1);
    pthread_mutex_unlock(&loop.lock);
    work(&loop);
    /* Every iteration has started, so no more helpers will be added. */
    while (loop.helper_count > 0)
        pthread_join(loop.helpers[--loop.helper_count], NULL);
}

static bool earlier_one_runs(const struct shared_loop *loop, size_t index)
{
    for (unsigned worker = 0; worker < loop->workers; worker++)
        if (loop->running[worker] < index)
            return true;
    return false;
}

void parallel_wait_turn(struct parallel_worker *worker, size_t index)
{
    struct shared_loop *loop = worker->shared;
    pthread_mutex_lock(&loop->lock);
    if (earlier_one_runs(loop, index)) {
        let_another_run(loop);
        while (earlier_one_runs(loop, index))
            pthread_cond_wait(&loop->finished_one, &loop->lock);
        queue_to_run(loop);
    }
    pthread_mutex_unlock(&loop->lock);
}

void parallel_allow_extra(struct parallel_worker *worker, size_t iterations)
{
    worker->shared->most_extra = MIN(iterations, worker->shared->threads - 1);
}

void parallel_share(struct parallel_worker *worker)
{
    struct shared_loop *loop = worker->shared;
    if (loop->threads == 1 || loop->count - loop->next > loop->most_extra ||
        clock_milliseconds() < worker->slice_end)
        return;
    if (worker->slice_end) {
        pthread_mutex_lock(&loop->lock);
        if (!loop->has_started_the_rest)
            add_helpers(loop, loop->count - loop->next);
        loop->has_started_the_rest = true;
        let_another_run(loop);
        queue_to_run(loop);
        pthread_mutex_unlock(&loop->lock);
    }
    worker->slice_end = clock_milliseconds() + SLICE_MILLISECONDS;
}
