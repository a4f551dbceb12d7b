/* Two accesses that nothing orders: which mistake is that, and where is it mended? The answer should not
 * depend on which of the two happened to come first. */
#include <stdio.h>

#include "check/checker.h"

struct race {
    struct checker *checker;
    const struct viewer *viewer;
    const char *where;
    const struct history *history;
    const struct record *earlier, *later;
};

static bool is_in_tmem(const struct race *race)
{
    return strncmp(race->where, "TMEM", 4) == 0;
}

static struct phrase name_accessor(const struct checker *checker, const struct record *record)
{
    struct phrase phrase =
        name_lanes(checker, record->warp, is_power_of_two(record->lanes) ? record->lanes : ALL_LANES);
    if (record->kind == OP_WGMMA) {
        unsigned first = machine_warp(checker, record->warp)->index / WARPGROUP_WARPS * WARPGROUP_WARPS;
        const char *rest = strstr(phrase.text, " of rank");
        struct phrase group;
        snprintf(group.text, sizeof group.text, "warps %u-%u%.20s", first, first + WARPGROUP_WARPS - 1,
                 rest ? rest : "");
        return group;
    }
    return phrase;
}

static const char *verb_of(const struct record *record)
{
    return record->kind == OP_TMEM_DEALLOC ? "frees" : record->writes ? "writes" : "reads";
}

static void note_access(const struct race *race, const struct record *record)
{
    note(race->checker, record->place, "%s by %s %s it here", noun_of(record->kind),
         name_accessor(race->checker, record).text, verb_of(record));
}

static void conclude(const struct race *race)
{
    note_access(race, race->earlier);
    note_access(race, race->later);
    publish(race->checker);
}

/* A warp's latest wait on that mbarrier, if it passed on an old phase. */
static bool blame_parity(const struct race *race, const struct watched_barrier *barrier,
                         const struct record *access)
{
    const struct waiter *waiter = barrier ? find_waiter(barrier, access->warp) : NULL;
    if (!waiter || !waiter->is_stale || !draft_stale_wait(race->checker, barrier, waiter))
        return false;
    note(race->checker, NULL, "so nothing orders two accesses to %s", race->where);
    conclude(race);
    return true;
}

static bool is_same_group(const struct checker *checker, unsigned warp, const struct record *access)
{
    unsigned members = access->kind == OP_WGMMA ? WARPGROUP_WARPS : 1;
    const struct warp *a = machine_warp(checker, warp), *b = machine_warp(checker, access->warp);
    return a->cta == b->cta && a->index / members == b->index / members;
}

/* The reader's arrival in the phase of one mbarrier that the writer waited for, or NULL. */
static const struct contribution *release_on(const struct race *race, const struct watched_barrier *barrier,
                                             const struct record *read, const struct record *write)
{
    const struct waiter *waiter = barrier ? find_waiter(barrier, write->warp) : NULL;
    if (!waiter || waiter->phases + 1 < barrier->phases)
        return NULL;
    const struct phase *phase = waiter->phases == barrier->phases ? &barrier->last : &barrier->before_last;
    VEC_FOR_EACH (entry, &phase->contributions)
        if (entry->arrivals && is_same_group(race->checker, entry->warp, read))
            return entry;
    return NULL;
}

/* The arrival that told the later access's warp that the earlier one had been issued; for a stage that is
 * refilled, also one that came before even that. */
static const struct contribution *find_release(const struct race *race)
{
    const struct checker *checker = race->checker;
    const struct contribution *first = NULL;
    VEC_FOR_EACH (barrier, &checker->barriers) {
        const struct contribution *entry =
            race->earlier->kind == OP_WGMMA ? NULL : release_on(race, *barrier, race->earlier, race->later);
        if (entry && entry->time >= race->earlier->time && (!first || entry->time < first->time))
            first = entry;
    }
    return first || is_in_tmem(race)
               ? first
               : release_on(race, checker->warps[race->later->warp].awaited, race->earlier, race->later);
}

static const char *how_to_finish(const struct record *access)
{
    switch (access->kind) {
    case OP_WGMMA:
        return "release it only after a wgmma.wait_group that covers the wgmma";
    case OP_TCGEN05_MMA:
    case OP_TMEM_COPY:
    case OP_TMEM_SHIFT:
        return "signal with tcgen05.commit, after the instruction and from the thread that issued it, and wait for that";
    case OP_TMEM_LOAD:
        return "execute tcgen05.wait::ld before signalling, and wait for that signal";
    case OP_TMEM_STORE:
        return "execute tcgen05.wait::st before signalling, and wait for that signal";
    default:
        return "release it only after the last read";
    }
}

static void report_early_release(const struct race *race, const struct record *read,
                                 const struct record *write, const struct place *release)
{
    struct checker *checker = race->checker;
    const struct watched_barrier *awaited = checker->warps[write->warp].awaited;
    bool drafted;
    if (release)
        drafted =
            draft(checker, FINDING_EARLY_RELEASE, release,
                  "this releases %s before %s has finished reading it", race->where, noun_of(read->kind));
    else if (read->writes)
        drafted = draft(checker, FINDING_EARLY_RELEASE, write->place,
                        "%s overwrites %s with no sign that anyone has read what the last copy put there",
                        noun_of(write->kind), race->where);
    else
        drafted =
            draft(checker, FINDING_EARLY_RELEASE, write->place,
                  "%s overwrites %s without waiting for %s by %s to finish reading it", noun_of(write->kind),
                  race->where, noun_of(read->kind), name_accessor(checker, read).text);
    if (!drafted)
        return;
    const struct waiter *waiter = awaited ? find_waiter(awaited, write->warp) : NULL;
    if (!release && waiter && waiter->phases && waiter->phases == awaited->phases) {
        note(checker, waiter->place, "the writer's last wait was here, for phase %u of %s",
             waiter->phases - 1, WHERE(checker, awaited->address));
        note_contributions(checker, &checker->draft, &awaited->last, waiter->phases - 1);
    }
    help(checker, "%s",
         release
             ? how_to_finish(read)
             : "wait until every reader has released the buffer, those of every block that is written to");
    conclude(race);
}

static void report_missing_wait(const struct race *race, const struct record *copy, const struct record *use)
{
    struct checker *checker = race->checker;
    if (!draft(checker, FINDING_MISSING_WAIT, use->place, "%s %s %s with no wait for %s that writes it",
               noun_of(use->kind), use->writes ? "writes" : "reads", race->where,
               copy->kind == OP_CP_ASYNC ? "the cp.async" : "the copy"))
        return;
    if (copy->channel == CHANNEL_COPIED) {
        help(
            checker,
            "let the thread that copies execute a cp.async.wait_group that covers it, and synchronise with it after that");
    } else if (copy == race->earlier) {
        const struct watched_barrier *barrier = checker->barriers.items[copy->barrier];
        help(checker, "wait for phase %u of the mbarrier at %s, which the copy signals",
             copy->time - barrier->base - 1, WHERE(checker, barrier->address));
    } else {
        help(checker, "wait on the mbarrier that the copy signals");
    }
    conclude(race);
}

static void report_store_in_flight(const struct race *race, const struct record *store,
                                   const struct record *write)
{
    struct checker *checker = race->checker;
    const struct watched_warp *owner = &checker->warps[store->warp];
    unsigned lane = lowest_bit(store->lanes);
    if (!draft(checker, FINDING_STORE_IN_FLIGHT, write->place,
               "%s overwrites %s, which %s may still be reading", noun_of(write->kind), race->where,
               noun_of(store->kind)))
        return;
    if (progress_covers(owner->order->own[CHANNEL_BULK_READ], store->time, store->lanes)) {
        note(checker, owner->bulk_wait, "%s waits for the store here, but nothing tells the writer",
             WHO(checker, store));
        help(checker, "put a barrier between that wait and the write");
    } else if (order_group_time(owner->order, lane, GROUP_BULK, 0) < store->time) {
        help(
            checker,
            "follow the store with cp.async.bulk.commit_group, and wait for it with cp.async.bulk.wait_group.read");
    } else {
        const unsigned needed = order_groups_since(owner->order, lane, GROUP_BULK, store->time);
        if (owner->bulk_wait && !(owner->bulk_wait_lanes & store->lanes))
            note(checker, owner->bulk_wait,
                 "other lanes wait here, but a group belongs to the thread that committed it");
        else if (owner->bulk_wait && owner->bulk_depth > needed)
            note(checker, owner->bulk_wait, "its latest wait, here, leaves %u group%s pending",
                 owner->bulk_depth, plural(owner->bulk_depth));
        help(
            checker,
            "let %s execute cp.async.bulk.wait_group.read %u, before this write, with a barrier between the two",
            WHO(checker, store), needed);
    }
    conclude(race);
}

/* Whether the access is known of for some lanes of its warp. */
static bool lacks_only_warp_sync(const struct race *race)
{
    const struct record *earlier = race->earlier;
    return earlier->channel <= CHANNEL_COPIED &&
           viewer_knows_of_any(race->viewer, &race->checker->order.warps[earlier->warp],
                               (enum channel)earlier->channel, earlier->time);
}

static void report_missing_warp_sync(const struct race *race)
{
    struct checker *checker = race->checker;
    bool same_warp = race->earlier->warp == race->later->warp;
    if (findings_count(&checker->lanes_race))
        return;
    const struct contribution *release = same_warp ? NULL : find_release(race);
    if (release ? !draft(checker, FINDING_MISSING_WARP_SYNC, release->place,
                         "a lane arrives for its warp, but other lanes may not have finished with %s",
                         race->where)
                : !draft(checker, FINDING_MISSING_WARP_SYNC, race->later->place,
                         "%s %s %s, which other lanes of %s may not have finished with",
                         noun_of(race->later->kind), race->later->writes ? "writes" : "reads", race->where,
                         same_warp ? "the warp" : name_lanes(checker, race->earlier->warp, ALL_LANES).text))
        return;
    help(checker, "put __syncwarp() %s: lanes need not run together",
         same_warp ? "between the two" : "before the arrival");
    note_access(race, race->earlier);
    note_access(race, race->later);
    hold_back(checker, &checker->lanes_race);
}

/* Whether the access's own warp has since waited for it, or committed it. */
static bool is_finished_at_home(const struct checker *checker, const struct record *access)
{
    if (access->channel == CHANNEL_MMA)
        return checker->warps[access->warp].committed >= access->time;
    return progress_covers(checker->order.warps[access->warp].own[access->channel], access->time, 0);
}

/* Whether the earlier access was meant to read what the later one writes: there was nothing else to read, or
 * an MMA took another's sums for an operand. */
static bool reads_too_soon(const struct race *race)
{
    FOR_EACH_RECORD (record, race->history)
        if (record->writes && !(record->kind == OP_TCGEN05_MMA && race->earlier->kind == OP_TCGEN05_MMA &&
                                race->later->kind == OP_TMEM_STORE))
            return false;
    return !race->earlier->writes;
}

static void report_tmem_race(const struct race *race)
{
    struct checker *checker = race->checker;
    const struct contribution *release = find_release(race);
    bool reads_nothing = reads_too_soon(race);
    const struct record *first = reads_nothing ? race->later : race->earlier,
                        *second = reads_nothing ? race->earlier : race->later;
    if (release && !reads_nothing
            ? !draft(checker, FINDING_TMEM_RACE, release->place,
                     "this hands over %s before %s has finished with them", race->where, noun_of(first->kind))
            : !draft(checker, FINDING_TMEM_RACE, second->place,
                     "%s %s %s, which %s may not have finished with", noun_of(second->kind), verb_of(second),
                     race->where, noun_of(first->kind)))
        return;
    if (second->kind == OP_TMEM_DEALLOC)
        help(checker,
             "free them only after a barrier with every warp that uses them, in both blocks of a pair");
    else if (reads_nothing || (!release && is_finished_at_home(checker, first)))
        help(checker, "first wait on an mbarrier that %s signals when %s is done",
             name_accessor(checker, first).text, noun_of(first->kind));
    else
        help(checker, "%s", how_to_finish(first));
    conclude(race);
}

/* The later access reads what an asynchronous copy wrote. Either it has not waited, or its stage was
 * refilled. */
static void report_unawaited_copy(const struct race *race)
{
    const struct record *copy = race->earlier, *use = race->later;
    const struct watched_warp *reader = race->checker->self;
    const struct watched_barrier *barrier =
        copy->channel == CHANNEL_PHASE ? race->checker->barriers.items[copy->barrier] : NULL;
    const struct waiter *waiter = barrier ? find_waiter(barrier, reader->index) : NULL;
    if (use->writes && use->channel == CHANNEL_PHASE)
        report_early_release(race, copy, use, NULL);
    else if (blame_parity(race, barrier, use))
        return;
    else if (waiter && !use->writes && barrier == reader->awaited &&
             barrier->base + waiter->phases + 1 == copy->time)
        report_early_release(race, use, copy,
                             reader->released.time > waiter->time ? reader->released.place : NULL);
    else
        report_missing_wait(race, copy, use);
}

/* `second` is the one that was meant to come second. */
static void report_unordered(const struct race *race, const struct record *first, const struct record *second)
{
    struct checker *checker = race->checker;
    bool is_remote = machine_warp(checker, first->warp)->cta != machine_warp(checker, second->warp)->cta;
    if (!draft(checker, FINDING_RACE, second->place, "%s %s %s, with nothing to order that after %s by %s",
               noun_of(second->kind), verb_of(second), race->where, noun_of(first->kind),
               name_accessor(checker, first).text))
        return;
    help(checker, "put a barrier between the two, such as %s",
         is_remote ? "the cluster's" : "__syncthreads()");
    conclude(race);
}

void report_race(struct checker *checker, const struct viewer *viewer, const char *where,
                 const struct history *history, const struct record *earlier, const struct record *later)
{
    const struct race race = {checker, viewer, where, history, earlier, later};
    const struct watched_barrier *awaited = checker->self->awaited;
    const struct waiter *wait = awaited ? find_waiter(awaited, checker->self->index) : NULL;
    bool copies_in = later->writes && (later->channel == CHANNEL_PHASE || later->channel == CHANNEL_COPIED);
    if (wait && wait->is_repeat && blame_parity(&race, awaited, later))
        return;
    if (is_in_tmem(&race)) {
        if (later->writes || !blame_parity(&race, awaited, later))
            report_tmem_race(&race);
    } else if (lacks_only_warp_sync(&race)) {
        report_missing_warp_sync(&race);
    } else if (earlier->channel == CHANNEL_BULK_READ && history_has_write(history)) {
        report_store_in_flight(&race, earlier, later);
    } else if (earlier->writes && (earlier->channel == CHANNEL_PHASE || earlier->channel == CHANNEL_COPIED)) {
        report_unawaited_copy(&race);
    } else if (!earlier->writes && copies_in && !history_has_write(history) &&
               earlier->channel != CHANNEL_BULK_READ) {
        report_missing_wait(&race, later, earlier);
    } else if (!earlier->writes && history_has_write(history) &&
               (copies_in || earlier->channel == CHANNEL_MMA || find_release(&race))) {
        const struct contribution *release = find_release(&race);
        report_early_release(&race, earlier, later, release ? release->place : NULL);
    } else if (!earlier->writes && !history_has_write(history)) {
        report_unordered(&race, later, earlier);
    } else {
        report_unordered(&race, earlier, later);
    }
}

/* A load whose result has been used cannot be overtaken by an overwrite, and nor can a store that has been
 * read back: Triton keeps the result of tcgen05.alloc in the first stage. */
static bool has_been_performed(const struct checker *checker, const struct viewer *viewer, uint32_t address,
                               const struct record *earlier, const struct record *later)
{
    if (!earlier->writes)
        return knows(checker, viewer, earlier, CHANNEL_LOAD_USED);
    FOR_EACH_RECORD (read, chunk_at(checker, address)->history)
        if (later->writes && !read->writes && read->parts & earlier->parts)
            return true;
    return false;
}

/* For an access through the async proxy that is ordered after a generic one. */
void check_proxies(struct checker *checker, const struct viewer *viewer, uint32_t address,
                   const struct record *earlier, const struct record *later)
{
    bool is_copy = earlier->channel == CHANNEL_COPIED;
    if (is_ordered(checker, viewer, earlier, later, is_copy ? CHANNEL_COPY_FENCED : CHANNEL_FENCED))
        return;
    bool is_implied = is_copy || has_been_performed(checker, viewer, address, earlier, later);
    enum finding_id id = is_implied        ? FINDING_IMPLIED_PROXY_FENCE
                         : earlier->writes ? FINDING_MISSING_PROXY_FENCE
                                           : FINDING_UNFENCED_READ;
    if (!would_report(checker, id, later->place))
        return;
    struct phrase where = name_shared(checker, address + lowest_bit(earlier->parts & later->parts));
    if (!draft(checker, id, later->place,
               "%s %s %s after %s %s it, with no fence.proxy.async between the two", noun_of(later->kind),
               later->writes ? "overwrites" : "reads", where.text, noun_of(earlier->kind),
               earlier->writes ? "wrote" : "read"))
        return;
    const struct record *fence = &checker->warps[earlier->warp].proxy_fence;
    if (fence->time > earlier->time)
        note(checker, fence->place,
             "%s fences here, which is too late or covers other threads' accesses only after a barrier",
             WHO(checker, fence));
    if (!earlier->writes && !is_implied)
        note(checker, NULL,
             "what was loaded is still unused when the buffer is released, so the load may be under way");
    help(
        checker,
        "let every thread that %s it execute fence.proxy.async after that, and before it synchronises with %s",
        earlier->writes ? "writes" : "reads", name_accessor(checker, later).text);
    conclude(&(struct race){checker, viewer, where.text, NULL, earlier, later});
}
