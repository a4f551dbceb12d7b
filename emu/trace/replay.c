#include "trace/replay.h"

#include <inttypes.h>

#include "trace/record.h"

static bool set_up_global(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    VEC_FOR_EACH (item, &trace->buffers) {
        const struct buffer *buffer = *item;
        if (buffer->space != SPACE_GLOBAL)
            replay->regions[replay->shape.region_count++] =
                (struct region){buffer->name, (uint32_t)buffer->address, (uint32_t)buffer->size};
        else if (buffer->is_allocation && !global_alloc_at(&replay->global, buffer->address, buffer->size))
            return false;
    }
    VEC_FOR_EACH (range, &trace->freed)
        global_note_freed(&replay->global, range->start, range->end - range->start);
    return true;
}

static void load_contents(struct replay *replay)
{
    VEC_FOR_EACH (contents, &replay->trace->contents) {
        const struct data *data = &contents->data;
        if (contents->space == SPACE_GLOBAL && data->bytes)
            global_note_filled(&replay->global, contents->address, data->size);
        if (contents->space == SPACE_GLOBAL)
            data_copy(data, 0, global_bytes(&replay->global, contents->address, data->size), data->size);
        else
            FOR_EACH_BIT (rank, contents->ctas & (uint32_t)low_mask(replay->shape.cta_count))
                data_copy(data, 0, replay->cluster->ctas[rank].shared + contents->address, data->size);
    }
}

static void find_next_step(const struct trace *trace, struct player *player)
{
    while (player->next < trace->steps.count &&
           !step_includes(trace->steps.items[player->next], player->warp->cta->rank, player->warp->index))
        player->next++;
}

static bool set_up(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    unsigned warps = trace_warps(trace);
    replay->player_count = trace->cta_count * warps;
    size_t rows = (size_t)replay->player_count * trace->register_count + 1;
    replay->regions = calloc(trace->buffers.count + 1, sizeof *replay->regions);
    replay->players = calloc(replay->player_count, sizeof *replay->players);
    replay->registers = malloc(rows * sizeof *replay->registers);
    replay->shape = (struct cluster_shape){.arch = trace->arch,
                                           .global = &replay->global,
                                           .cta_count = trace->cta_count,
                                           .cta_threads = trace->cta_threads,
                                           .shared_end = trace->shared_end,
                                           .regions = replay->regions,
                                           .uses_reserved_shared = trace->uses_reserved_shared,
                                           .has_mma = true,
                                           .thread_registers = trace->thread_registers};
    replay->cluster = cluster_create(&replay->shape);
    if (!replay->regions || !replay->players || !replay->registers || !replay->cluster ||
        !set_up_global(replay))
        return false;
    load_contents(replay);
    memset(replay->registers, POISON_BYTE, rows * sizeof *replay->registers);
    for (unsigned i = 0; i < replay->player_count; i++) {
        struct player *player = &replay->players[i];
        struct cta *cta = &replay->cluster->ctas[i / warps];
        cta->id = trace->blocks[cta->rank];
        player->warp = &cta->warps[i % warps];
        player->binding.registers = &replay->registers[(size_t)i * trace->register_count];
        find_next_step(trace, player);
    }
    replay->summary = (tcemu_replay_summary){.ctas = trace->cta_count, .threads = trace->cta_threads};
    return true;
}

tcemu_status replay_create(const struct trace *trace, struct findings *findings, struct replay **replay)
{
    *replay = calloc(1, sizeof **replay);
    if (*replay) {
        (*replay)->trace = trace;
        if (set_up(*replay))
            return TCEMU_OK;
    }
    replay_destroy(*replay);
    *replay = NULL;
    report_out_of_memory(findings);
    return TCEMU_BAD_INPUT;
}

void replay_destroy(struct replay *replay)
{
    if (!replay)
        return;
    checker_free(replay->checker);
    VEC_FREE(&replay->publications.list);
    cluster_destroy(replay->cluster);
    global_free_all(&replay->global);
    free(replay->regions);
    free(replay->players);
    free(replay->registers);
    free(replay);
}

uint8_t *replay_buffer(const struct replay *replay, const struct buffer *buffer, unsigned cta)
{
    if (buffer->space == SPACE_GLOBAL)
        return global_bytes(&replay->global, buffer->address, buffer->size);
    return replay->cluster->ctas[cta].shared + buffer->address;
}

void replay_read_registers(const struct replay *replay, const struct site *site, uint8_t *bytes)
{
    const struct player *player = &replay->players[site->cta * trace_warps(replay->trace) + site->warp];
    const struct row *rows = &player->binding.registers[site->array->first + site->first];
    unsigned size = type_bytes(site->array->type);
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        for (unsigned i = 0; i < site->count; i++, bytes += size)
            store_bytes(bytes, rows[i].lane[lane], size);
}

static void count_operation(tcemu_replay_summary *summary, const struct op *op, const struct warp *warp)
{
    bool bulk = op->kind == OP_BULK_COPY;
    summary->operations++;
    summary->mmas += (op->kind == OP_WGMMA && !warp->blocked) || op->kind == OP_WARP_MMA;
    summary->mmas += op->kind == OP_TCGEN05_MMA ? count_bits(op->lanes) : 0;
    if (bulk || op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE) {
        bool stores = op->kind == OP_TENSOR_STORE || (bulk && op->bulk.to_space == SPACE_GLOBAL);
        *(stores ? &summary->tma_stores : &summary->tma_loads) += count_bits(op->lanes);
    }
}

static tcemu_status run_instruction(struct replay *replay, struct player *player, const struct step *step,
                                    uint32_t lanes)
{
    bool splits = step_splits(step);
    while (lanes) {
        struct op op;
        uint32_t together = splits ? lanes & -lanes : lanes;
        tcemu_status status = bind_step(step, player->warp, together, &player->binding, &op);
        op.lanes = together;
        if (status == TCEMU_OK)
            status = machine_execute(player->warp, &op);
        if (status != TCEMU_OK)
            return status;
        if (op.kind == OP_MBARRIER_WAIT && !op.mbarrier.passed)
            player->state = PLAYER_POLLING;
        else
            count_operation(&replay->summary, &op, player->warp);
        lanes &= ~together;
    }
    return TCEMU_OK;
}

static void set_registers(const struct player *player, const struct step *step, uint32_t lanes,
                          struct evaluation *thread)
{
    struct row *rows = &player->binding.registers[step->array->first + step->first];
    uint64_t size = type_bytes(step->array->type), position = step_position(step, thread->cta, thread->warp);
    for (unsigned i = 0; i < step->count; i++)
        machine_assign(player->warp, &step->place, lanes, DEPENDS_ON_NONE,
                       register_index(&player->warp->registers, &rows[i]), NO_ROW);
    FOR_EACH_LANE (lane, lanes) {
        thread->lane = lane;
        for (unsigned i = 0; i < step->count; i++) {
            if (step->value)
                rows[i].lane[lane] = expr_evaluate(step->value, thread);
            else
                data_copy(&step->data, ((position * WARP_LANES + lane) * step->count + i) * size,
                          &rows[i].lane[lane], size);
        }
    }
}

static struct site memory_site(const struct replay *replay, const struct step *step, unsigned cta)
{
    const struct buffer *buffer = step->address->buffer;
    uint64_t address = expr_evaluate(step->address, &(struct evaluation){.cta = cta});
    if (buffer->space == SPACE_GLOBAL)
        return (struct site){replay->trace, 0, buffer, .offset = address - buffer->address};
    return (struct site){replay->trace, shared_rank((uint32_t)address), buffer,
                         .offset = shared_offset((uint32_t)address) - buffer->address};
}

/* Later mismatches are mostly consequences of the first, so only that one is reported. */
static void check(struct replay *replay, const struct step *step, const struct site *site,
                  const uint8_t *bytes, uint64_t offset, uint64_t size)
{
    if (replay->trace->is_edited && step->witness == WITNESS_EMULATOR)
        return;
    tcemu_replay_summary *summary = &replay->summary;
    struct findings unheard = {0};
    struct findings *findings = summary->mismatches ? &unheard : &replay->cluster->findings;
    summary->mismatches += site_check(site, bytes, step, offset, size, findings) != TCEMU_OK;
    if (summary->mismatches && !replay->wrong_values)
        replay->wrong_values = hash_bytes(HASH_START, bytes, size);
    summary->checks++;
    summary->gpu_checks += step->witness == WITNESS_GPU;
    summary->emulator_checks += step->witness == WITNESS_EMULATOR;
    findings_free(&unheard);
}

static void expect_memory(struct replay *replay, const struct step *step, unsigned cta)
{
    struct site site = memory_site(replay, step, cta);
    check(replay, step, &site, replay_buffer(replay, site.buffer, site.cta) + site.offset, 0,
          step->data.size);
}

static tcemu_status expect_registers(struct replay *replay, const struct player *player,
                                     const struct step *step)
{
    unsigned cta = player->warp->cta->rank, warp = player->warp->index;
    struct site site = {replay->trace,       cta, .array = step->array, .warp = warp, .first = step->first,
                        .count = step->count};
    size_t size = site_register_bytes(&site);
    uint8_t *bytes = malloc(MAX(size, 1U));
    if (!bytes)
        return report_out_of_memory(&replay->cluster->findings);
    replay_read_registers(replay, &site, bytes);
    if (replay->on_registers)
        replay->on_registers(replay->user, player->next, &site, bytes);
    check(replay, step, &site, bytes, step_position(step, cta, warp) * size, size);
    free(bytes);
    return TCEMU_OK;
}

static tcemu_status run_step(struct replay *replay, struct player *player, const struct step *step)
{
    struct warp *warp = player->warp;
    struct findings *findings = &replay->cluster->findings;
    struct evaluation thread = {.cta = warp->cta->rank, .warp = warp->index};
    uint32_t chosen = step_lanes(step, &thread), lanes = chosen & warp->alive;
    if (step->kind == STEP_SET)
        set_registers(player, step, lanes, &thread);
    if (thread.failed)
        return expr_report(&thread, findings, &step->place);
    if (!chosen)
        return TCEMU_OK;
    struct site site;
    switch (step->kind) {
    case STEP_OP:
        return run_instruction(replay, player, step, lanes);
    case STEP_EXPECT_REGISTERS:
        return expect_registers(replay, player, step);
    case STEP_EXPECT_MEMORY:
        expect_memory(replay, step, thread.cta);
        break;
    case STEP_WRITE:
        site = memory_site(replay, step, thread.cta);
        data_copy(&step->data, 0, replay_buffer(replay, site.buffer, 0) + site.offset, step->data.size);
        break;
    case STEP_SPIN:
        warp->waits_on =
            (struct op){lanes == warp->alive ? OP_LOAD : OP_WARP_SYNC, .place = &step->place, .lanes = lanes};
        player->state = lanes ? PLAYER_SPINNING : PLAYER_READY;
        break;
    case STEP_STOP:
        return report(findings, step->finding, &step->place, "%s", step->message);
    case STEP_SET:
    case STEP_WOULD_COPY:
        break;
    }
    return TCEMU_OK;
}

static tcemu_status advance(struct replay *replay, struct player *player)
{
    const struct trace *trace = replay->trace;
    struct warp *warp = player->warp;
    if (player->next == trace->steps.count) {
        player->state = PLAYER_DONE;
        return warp->alive ? machine_execute(warp, &(struct op){.kind = OP_EXIT, .lanes = warp->alive})
                           : TCEMU_OK;
    }
    player->state = PLAYER_READY;
    tcemu_status status = run_step(replay, player, trace->steps.items[player->next]);
    if (player->state == PLAYER_READY) {
        player->next++;
        find_next_step(trace, player);
    }
    return status;
}

bool player_can_move(const struct player *player)
{
    const struct warp *warp = player->warp;
    if (player->state == PLAYER_POLLING)
        return warp->waits_since != warp->cta->cluster->changes;
    return player->state == PLAYER_READY && !warp->blocked;
}

/* NULL if no warp can move. */
static struct player *pick(struct replay *replay)
{
    struct random *random = replay->options->schedule ? &replay->random : NULL;
    struct player *picked = NULL;
    unsigned candidates = 0;
    for (struct player *player = replay->players; player < replay->players + replay->player_count; player++)
        if (player_can_move(player) && (candidates++ == 0 || (random ? random_below(random, candidates) == 0
                                                                     : player->next < picked->next)))
            picked = player;
    return picked;
}

static void run_final_checks(struct replay *replay)
{
    VEC_FOR_EACH (item, &replay->trace->final_checks) {
        const struct step *step = *item;
        uint32_t checked = 0;
        FOR_EACH_BIT (cta, step->ctas) {
            struct site site = memory_site(replay, step, cta);
            if (step_lanes(step, &(struct evaluation){.cta = cta}) && !(checked >> site.cta & 1)) {
                expect_memory(replay, step, cta);
                checked |= 1U << site.cta;
            }
        }
    }
}

/* Before it waits again. That tells a producer from a consumer. */
static bool copies_next(const struct trace *trace, struct player player)
{
    for (player.next++; find_next_step(trace, &player), player.next < trace->steps.count; player.next++) {
        const struct step *step = trace->steps.items[player.next];
        const struct op *op = step->kind == STEP_OP ? &step->op : NULL;
        if (step->kind == STEP_WOULD_COPY || (op && (op->kind == OP_TENSOR_LOAD || op->kind == OP_BULK_COPY)))
            return true;
        if (op && (op->kind == OP_MBARRIER_WAIT || op->kind == OP_WGMMA || op->kind == OP_TCGEN05_MMA))
            break;
    }
    return false;
}

static tcemu_status conclude(struct replay *replay)
{
    for (struct player *player = replay->players; player < replay->players + replay->player_count; player++)
        player->warp->waits_to_copy = player->state == PLAYER_POLLING && copies_next(replay->trace, *player);
    if (replay->cluster->live_warps)
        return cluster_report_deadlock(replay->cluster);
    replay->finished = true;
    run_final_checks(replay);
    return replay->summary.mismatches ? TCEMU_FAULT : TCEMU_OK;
}

static void choose_upcoming(struct replay *replay)
{
    replay->upcoming = replay->stop == TCEMU_OK ? pick(replay) : NULL;
    if (!replay->upcoming && replay->stop == TCEMU_OK)
        replay->stop = conclude(replay);
}

void replay_start(struct replay *replay, const struct run_options *options)
{
    struct cluster *cluster = replay->cluster;
    replay->options = options;
    replay->random = (struct random){options->schedule};
    replay->checker = options->check ? checker_attach(cluster, options, &replay->publications) : NULL;
    bool is_ready = replay->checker || !options->check;
    for (struct player *player = replay->players; player < replay->players + replay->player_count; player++)
        is_ready &=
            warp_show_registers(player->warp, player->binding.registers, replay->trace->register_count);
    cluster->check = options->check;
    replay->stop = is_ready ? TCEMU_OK : report_out_of_memory(&cluster->findings);
    choose_upcoming(replay);
}

void replay_move(struct replay *replay)
{
    replay->moves++;
    replay->stop = advance(replay, replay->upcoming);
    if (replay->stop == TCEMU_OK && replay->summary.operations > replay->options->max_steps)
        replay->stop = report(&replay->cluster->findings, FINDING_STEP_LIMIT, NULL,
                              "%s has more than the %" PRIu64 " operations that --max-steps allows",
                              replay->trace->name, replay->options->max_steps);
    choose_upcoming(replay);
}

static void add_carried(const struct replay *replay, struct findings *findings)
{
    const struct run_options *options = replay->options;
    VEC_FOR_EACH (carried, &replay->trace->carried) {
        if (carried->id >= FIRST_PEDANTIC_FINDING && !options->pedantic)
            continue;
        report(findings, carried->id, &carried->place, "%s", carried->message);
        tcemu_finding *added = findings_last(findings);
        if (added && is_suppressed(options, added)) {
            findings_drop_last(findings);
        } else if (added) {
            added->went_on = added->status != TCEMU_OK;
            report_note(findings, NULL,
                        "the recorded run had this; it depends on what a trace leaves out, so it "
                        "was not checked again");
            if (carried->help)
                report_help(findings, "%s", carried->help);
        }
    }
}

tcemu_status replay_findings(const struct replay *replay, struct findings *findings)
{
    struct findings found = {0};
    if (replay->checker && !replay->upcoming && !replay->trace->is_edited)
        add_carried(replay, &found);
    checker_conclude(replay->checker, replay->cluster, &found);
    tcemu_status status = replay->stop == TCEMU_OK ? findings_status(&found) : replay->stop;
    findings_merge(findings, &found);
    findings_free(&found);
    return status;
}

static bool interrupts(struct replay *replay)
{
    const struct trace *trace = replay->trace;
    const struct step *step = player_step(replay, replay->upcoming);
    if (!step || !is_interrupted(replay->options, trace->name, replay->upcoming->next, trace->steps.count))
        return false;
    replay->stop = report(&replay->cluster->findings, FINDING_INTERRUPTED, &step->place,
                          "the replay was interrupted at statement %zu of %zu", replay->upcoming->next + 1,
                          trace->steps.count);
    replay->upcoming = NULL;
    return true;
}

tcemu_status replay_run(struct replay *replay, const struct run_options *options, struct findings *findings)
{
    struct recorder *recorder =
        options->record ? recorder_attach(replay->cluster, replay->trace->name) : NULL;
    if (options->record && !recorder)
        return report_out_of_memory(findings);
    for (replay_start(replay, options); replay->upcoming && !interrupts(replay);)
        replay_move(replay);
    tcemu_status status = replay_findings(replay, findings);
    tcemu_status recorded =
        recorder ? replay_finish_recording(replay, recorder, options->record, findings) : TCEMU_OK;
    return status != TCEMU_OK ? status : recorded;
}

tcemu_status replay_finish_recording(const struct replay *replay, struct recorder *recorder, const char *path,
                                     struct findings *findings)
{
    struct findings found = {0};
    replay_findings(replay, &found);
    tcemu_status status = recorder_finish(recorder, path, &found, replay->options, findings);
    findings_free(&found);
    return status;
}
