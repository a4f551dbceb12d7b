#include "check/clock.h"

static bool extend(struct clock *clock, size_t count)
{
    size_t had = clock->actors.count;
    if (count <= had)
        return true;
    if (!VEC_RESERVE(&clock->actors, count))
        return false;
    memset(clock->actors.items + had, 0, (count - had) * sizeof *clock->actors.items);
    clock->actors.count = count;
    return true;
}

bool clock_learn(struct clock *clock, unsigned actor, struct progress progress)
{
    if (!extend(clock, (size_t)actor + 1))
        return false;
    clock->actors.items[actor] = progress_join(clock->actors.items[actor], progress);
    return true;
}

bool clock_join(struct clock *clock, const struct clock *other)
{
    if (!extend(clock, other->actors.count))
        return false;
    struct progress *mine = clock->actors.items;
    const struct progress *theirs = other->actors.items;
    for (size_t i = 0; i < other->actors.count; i++) {
        if (mine[i].some | theirs[i].some)
            mine[i] = progress_join(mine[i], theirs[i]);
        else
            mine[i].all = MAX(mine[i].all, theirs[i].all);
    }
    return true;
}
