#include "timing/timeline.h"

#include "timing/words.h"

enum { MOST_SLICES = 20000, SHORTEST_WAIT = 16 };

enum track_kind { TRACK_TENSOR_CORE, TRACK_LOADS, TRACK_STORES, TRACK_WARP, TRACK_BLOCKS };

/* The slices of a track never overlap, so copies have as many tracks as are under way at once. */
struct track {
    enum track_kind kind;
    unsigned sm, layer, number;
    double end;
    size_t last_slice;
};

struct slice {
    size_t track;
    double start, end;
    const char *name;
    const struct place *place;
};

struct timeline {
    VEC(struct track) tracks;
    VEC(struct slice) slices;
    size_t counts[2]; /* by whether they are blocks, so that neither sort crowds the other out */
    bool is_cut;
};

struct timeline *timeline_create(void)
{
    return calloc(1, sizeof(struct timeline));
}

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    VEC_FREE(&timeline->tracks);
    VEC_FREE(&timeline->slices);
    free(timeline);
}

static struct track *find_track(struct timeline *self, struct track wanted, double start)
{
    const bool has_lanes = wanted.kind == TRACK_LOADS || wanted.kind == TRACK_STORES;
    VEC_FOR_EACH (track, &self->tracks) {
        if (track->kind != wanted.kind || track->sm != wanted.sm || track->layer != wanted.layer ||
            track->number != wanted.number)
            continue;
        if (!has_lanes || track->end <= start)
            return track;
        wanted.number++;
    }
    wanted.last_slice = SIZE_MAX;
    return VEC_PUSH(&self->tracks, wanted) ? VEC_LAST(&self->tracks) : NULL;
}

static void add(struct chip *chip, struct track wanted, struct slice slice)
{
    struct timeline *self = chip->timeline;
    size_t *count = &self->counts[wanted.kind == TRACK_BLOCKS];
    self->is_cut |= *count == MOST_SLICES;
    if (*count == MOST_SLICES)
        return;
    struct track *track = find_track(self, wanted, slice.start);
    if (!track || !VEC_RESERVE(&self->slices, self->slices.count + 1) || !self->slices.items) {
        chip->failed = true;
        return;
    }
    slice.track = (size_t)(track - self->tracks.items);
    struct slice *last = track->last_slice == SIZE_MAX ? NULL : &self->slices.items[track->last_slice];
    if (last && slice.start - last->end < 1 && last->name == slice.name &&
        (wanted.kind == TRACK_TENSOR_CORE || (wanted.kind == TRACK_WARP && last->place == slice.place))) {
        last->end = slice.end;
    } else {
        track->last_slice = self->slices.count;
        self->slices.items[self->slices.count++] = slice;
        ++*count;
    }
    track->end = slice.end;
}

static bool is_shown(const struct chip *chip, const struct runner *runner)
{
    return chip->timeline && runner->resident->berth.first_sm == 0;
}

static struct track warp_track(const struct runner *runner)
{
    return (struct track){TRACK_WARP, runner->rank, runner->resident->berth.layer, .number = runner->index};
}

/* What a warp did since its last wait was work. */
static void add_work_until(struct chip *chip, const struct runner *runner, double end)
{
    const struct track *track = find_track(chip->timeline, warp_track(runner), end);
    const double start = fmax(track ? track->end : 0, runner->resident->start);
    if (end - start >= SHORTEST_WAIT)
        add(chip, warp_track(runner), (struct slice){0, start, end, "work", NULL});
}

void timeline_add_block(struct chip *chip, const struct runner *first, double end)
{
    if (!chip->timeline)
        return;
    add(chip,
        (struct track){TRACK_BLOCKS, (unsigned)(first->sm - chip->sms),
                       .layer = first->resident->berth.layer},
        (struct slice){0, first->resident->start, end, "block", NULL});
    for (unsigned i = 0; is_shown(chip, first) && i < chip->block_warps; i++)
        add_work_until(chip, &first[i], first[i].now);
}

void timeline_add_wait(struct chip *chip, const struct runner *runner, double end)
{
    const struct deed *deed = &runner->action->deed;
    if (!is_shown(chip, runner) || end - runner->now < SHORTEST_WAIT)
        return;
    add_work_until(chip, runner, runner->now);
    add(chip, warp_track(runner),
        (struct slice){0, runner->now, end, wait_name(deed->op, deed->queue), deed->place});
}

void timeline_add_work(struct chip *chip, const struct runner *runner, const struct deed *deed, double start,
                       double end)
{
    static const char *const warpgroups[] = {
        "MMAs of warps 0-3",   "MMAs of warps 4-7",   "MMAs of warps 8-11",  "MMAs of warps 12-15",
        "MMAs of warps 16-19", "MMAs of warps 20-23", "MMAs of warps 24-27", "MMAs of warps 28-31"};
    if (!is_shown(chip, runner))
        return;
    const bool is_mma = deed->queue == QUEUE_MMA, is_load = deed->kind == DEED_TMA_LOAD;
    const char *name = deed->kind == DEED_WGMMA ? warpgroups[runner->index / WARPGROUP_WARPS]
                       : is_mma                 ? (deed->math > 0 ? "MMAs" : "tcgen05.cp")
                       : is_load                ? "load"
                                                : "store";
    FOR_EACH_BIT (rank, 1U << runner->rank | (is_mma ? deed->other_ranks : 0))
        add(chip,
            (struct track){is_mma    ? TRACK_TENSOR_CORE
                           : is_load ? TRACK_LOADS
                                     : TRACK_STORES,
                           .sm = rank},
            (struct slice){0, start, end, name, deed->place});
}

static json_t *track_json(const struct track *track)
{
    static const char *const names[] = {"tensor core", "TMA loads", "TMA stores", "warp", "blocks"};
    struct text name = {0};
    if (track->kind == TRACK_BLOCKS)
        text_printf(&name, "SM %u", track->sm);
    else
        text_printf(&name, track->kind == TRACK_TENSOR_CORE ? "%s" : "%s %u", names[track->kind],
                    track->number);
    if (track->layer)
        text_printf(&name, ", block %u", track->layer + 1);
    json_t *json =
        json_pack("{so ss s[]}", "group",
                  track->kind == TRACK_BLOCKS ? json_string("blocks") : json_sprintf("SM %u", track->sm),
                  "name", text_string(&name), "slices");
    text_free(&name);
    return json;
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;
    const long differences[] = {(a->kind == TRACK_BLOCKS) - (b->kind == TRACK_BLOCKS), (long)a->sm - b->sm,
                                (long)a->kind - b->kind, (long)a->layer - b->layer,
                                (long)a->number - b->number};
    for (size_t i = 0; i < ARRAY_SIZE(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

json_t *timeline_json(const struct timeline *self)
{
    json_t *unsorted = json_array(), *tracks = json_array();
    VEC_FOR_EACH (track, &self->tracks) {
        track->last_slice = json_array_size(unsorted); /* from here on, its number */
        json_array_append_new(unsorted, track_json(track));
    }
    VEC_FOR_EACH (slice, &self->slices) {
        json_t *entry = json_pack("[IIs]", llround(slice->start), llround(slice->end), slice->name);
        if (slice->place)
            json_array_append_new(entry, place_name(slice->place));
        json_array_append_new(json_object_get(json_array_get(unsorted, slice->track), "slices"), entry);
    }
    if (self->tracks.count)
        qsort(self->tracks.items, self->tracks.count, sizeof *self->tracks.items, compare_tracks);
    VEC_FOR_EACH (track, &self->tracks)
        json_array_append(tracks, json_array_get(unsorted, track->last_slice));
    json_decref(unsorted);
    return json_pack("{sb so}", "cut_short", self->is_cut, "tracks", tracks);
}
