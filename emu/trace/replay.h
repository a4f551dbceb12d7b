/* Runs a trace on the machine. Of the warps that can move, the one whose next step is earliest in the file
 * goes next, so a recording keeps its order. */
#pragma once

#include <tcemu/trace.h>

#include "base/random.h"
#include "check/check.h"
#include "trace/bind.h"
#include "trace/site.h"

/* A warp and how far it has got. */
struct player {
    struct warp *warp;
    size_t next; /* its next step; the number of steps when only its exit is left */
    enum { PLAYER_READY, PLAYER_POLLING, PLAYER_SPINNING, PLAYER_DONE } state;
    struct binding binding;
};

struct replay {
    const struct trace *trace;
    struct global_memory global;
    struct cluster_shape shape;
    struct region *regions;
    struct cluster *cluster;
    struct player *players; /* CTA after CTA */
    unsigned player_count;
    struct row *registers;
    tcemu_replay_summary summary;
    uint64_t wrong_values; /* a hash of those that the first mismatch saw, or 0 */
    bool finished;         /* every warp exited, whatever the expect lines said */

    const struct run_options *options;
    struct random random;
    struct checker *checker;
    struct publications publications;
    struct player *upcoming; /* who moves next; NULL once the replay is over */
    uint64_t moves;
    tcemu_status stop; /* why it is over, but for the checker's errors */

    /* If set, sees the registers at each `expect` for them. */
    void (*on_registers)(void *user, size_t step_number, const struct site *site, const uint8_t *bytes);
    void *user;
};

/* Sets up memory as the trace declares it. The trace must outlive the replay. */
tcemu_status replay_create(const struct trace *trace, struct findings *findings, struct replay **replay);

/* Call it once. An expect line that does not hold is a fault, but the replay goes on to its end. */
tcemu_status replay_run(struct replay *replay, const struct run_options *options, struct findings *findings);

/* The same, one warp's statement at a time and with no recording. The options must last to the last move. */
void replay_start(struct replay *replay, const struct run_options *options);
void replay_move(struct replay *replay);

/* Adds what has been found so far, and returns its status. */
tcemu_status replay_findings(const struct replay *replay, struct findings *findings);

bool player_can_move(const struct player *player);

/* NULL if only its exit is left. */
static inline const struct step *player_step(const struct replay *replay, const struct player *player)
{
    return player->next < replay->trace->steps.count ? replay->trace->steps.items[player->next] : NULL;
}

/* Takes NULL too. */
void replay_destroy(struct replay *replay);

uint8_t *replay_buffer(const struct replay *replay, const struct buffer *buffer, unsigned cta);

static inline size_t site_register_bytes(const struct site *site)
{
    return (size_t)WARP_LANES * site->count * type_bytes(site->array->type);
}

void replay_read_registers(const struct replay *replay, const struct site *site, uint8_t *bytes);

/* The values of a buffer, registers or TMEM, for a person. An accumulator comes as its matrix. */
tcemu_status replay_print(const struct replay *replay, const char *name, struct text *text,
                          struct findings *findings);

/* Appends "ok: 4 expected results match bit for bit" or the like. */
void replay_put_verdict(struct text *text, const tcemu_replay_summary *summary, tcemu_status status);

/* For a recorder that was attached before the replay started. */
struct recorder;
tcemu_status replay_finish_recording(const struct replay *replay, struct recorder *recorder, const char *path,
                                     struct findings *findings);
