#include "verify/capture/writes.h"

#include <math.h>

#include "verify/compare/output.h"
#include "verify/compare/value.h"

static void raise_to(_Atomic uint64_t *variable, uint64_t value)
{
    uint64_t seen = atomic_load(variable);
    while (value > seen && !atomic_compare_exchange_weak(variable, &seen, value))
        ;
}

/* The same one, whichever thread comes first. */
static void keep_earliest(const struct place *_Atomic *kept, const struct place *place)
{
    const struct place *seen = atomic_load(kept);
    while ((!seen || place->line < seen->line) && !atomic_compare_exchange_weak(kept, &seen, place))
        ;
}

static struct buffer_writes *writes_at(struct writes *self, uint64_t address)
{
    size_t index;
    uint64_t offset;
    return rerun_locate(self->rerun, address, &index, &offset) ? &self->buffers[index] : NULL;
}

/* TYPE_NONE unless the operation adds floating-point numbers to memory. */
static enum type summed_type(const struct op *op, enum type map_type)
{
    enum type type = TYPE_NONE;
    if (op->kind == OP_ATOMIC && op->access.reduction == REDUCE_ADD)
        type = op->access.type;
    else if (op->kind == OP_BULK_COPY && op->bulk.reduction == REDUCE_ADD)
        type = op->bulk.type;
    else if (op->kind == OP_TENSOR_STORE && op->tensor.reduction == REDUCE_ADD)
        type = map_type;
    return type_is_float(type) ? type_table[type].element : TYPE_NONE;
}

/* Each term is the step from one value to the next. The machine runs global atomics one at a time. */
static void note_additions(struct writes *self, size_t index, uint64_t offset, uint64_t size,
                           const struct op *op)
{
    struct buffer_writes *writes = &self->buffers[index];
    enum type type = summed_type(op, (enum type)writes->type);
    if (type == TYPE_NONE)
        return;
    unsigned bytes = type_bytes(type);
    if (!writes->sums) {
        writes->sums =
            calloc(self->rerun->capture->buffers.items[index].size / bytes + 1, sizeof *writes->sums);
        writes->sum_type = type;
        writes->sum_place = op->place;
        self->out_of_memory |= !writes->sums;
    }
    for (uint64_t at = offset; writes->sums && type == writes->sum_type && at < offset + size; at += bytes) {
        struct atomic_sum *sum = &writes->sums[at / bytes];
        double value = value_at(type, self->rerun->buffers[index].bytes + at);
        *sum = (struct atomic_sum){value, sum->magnitudes + fabs(value - sum->latest), sum->additions + 1};
    }
}

static void note_read(struct writes *self, uint64_t address)
{
    const struct buffer_writes *writes = self->has_updates ? writes_at(self, address) : NULL;
    if (writes && writes->sum_place)
        keep_earliest(&self->read_sum, writes->sum_place);
}

static void on_touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                     const struct span *span)
{
    (void)lanes;
    struct writes *self = (struct writes *)observer;
    if (op->kind == OP_ATOMIC && op->access.results[0] && summed_type(op, TYPE_NONE) == TYPE_NONE)
        keep_earliest(&self->exchange, op->place);
    if (op->kind == OP_ATOMIC && span->space != SPACE_GLOBAL && summed_type(op, TYPE_NONE) != TYPE_NONE)
        keep_earliest(&self->shared_sum, op->place);
    if (span->space == SPACE_GLOBAL && span->access == ACCESS_READ)
        note_read(self, span->address);
    size_t index;
    uint64_t offset;
    if (span->space != SPACE_GLOBAL || span->access == ACCESS_READ ||
        !rerun_locate(self->rerun, span->address, &index, &offset))
        return;
    struct buffer_writes *writes = &self->buffers[index];
    uint64_t size = MIN(span->size, self->rerun->capture->buffers.items[index].size - offset);
    uint32_t writer =
        (uint32_t)(block_number(self->rerun->capture->config.grid, warp->cta->id) % UINT32_MAX) + 1;
    for (uint64_t at = offset; at < offset + size; at++)
        writes->writers[at] = writer;
    if (!writes->is_written)
        writes->is_written = true;
    if (span->access == ACCESS_UPDATE) {
        self->has_updates = true;
        note_additions(self, index, offset, size, op);
    }
}

/* Lanes step evenly along a row and then go on to the next, or else each has a row of its own. */
static uint64_t pitch_of_lanes(const struct op *op)
{
    const uint64_t *addresses = op->access.address->lane, step = addresses[1] - addresses[0];
    unsigned lane = 2;
    while (lane < WARP_LANES && addresses[lane] - addresses[lane - 1] == step)
        lane++;
    uint64_t pitch = lane < WARP_LANES ? addresses[lane] - addresses[0] : step;
    return pitch <= UINT32_MAX ? pitch : 0;
}

static void on_lanes(struct observer *observer, const struct warp *warp, const struct op *op,
                     enum access access)
{
    if (op->access.space != SPACE_GLOBAL)
        return;
    const uint64_t first = op->access.address->lane[lowest_bit(op->lanes)];
    if (access == ACCESS_READ) {
        note_read((struct writes *)observer, first);
        return;
    }
    struct buffer_writes *writes = writes_at((struct writes *)observer, first);
    if (!writes)
        return;
    if (type_is_float(op->access.type))
        raise_to(&writes->type, op->access.type);
    if (op->lanes == ALL_LANES)
        raise_to(&writes->lane_pitch, pitch_of_lanes(op));
    FOR_EACH_LANE (lane, op->lanes) {
        struct span span = lane_span(&op->access, lane, access);
        on_touch(observer, warp, op, 1U << lane, &span);
    }
}

static void on_box(struct observer *observer, const struct warp *warp, const struct op *op,
                   const struct box_row *row)
{
    (void)warp;
    struct buffer_writes *writes =
        op->kind == OP_TENSOR_STORE ? writes_at((struct writes *)observer, row->start) : NULL;
    if (!writes || !box_bytes_inside(row, 0))
        return;
    if (type_is_float(row->map->type))
        raise_to(&writes->type, row->map->type);
    if (row->map->rank > 1)
        raise_to(&writes->map_pitch, row->map->strides[1]);
}

bool writes_init(struct writes *self, const struct rerun *rerun)
{
    const struct capture *capture = rerun->capture;
    *self = (struct writes){{.touch = on_touch, .touch_lanes = on_lanes, .touch_box = on_box},
                            rerun,
                            .buffers = calloc(capture->buffers.count + 1, sizeof *self->buffers)};
    /* Pages that stay zero cost nothing. */
    for (size_t i = 0; self->buffers && i < capture->buffers.count; i++)
        if (!(self->buffers[i].writers = calloc(capture->buffers.items[i].size, sizeof(uint32_t))))
            return false;
    return self->buffers != NULL;
}

void writes_free(struct writes *self)
{
    for (size_t i = 0; self->buffers && i < self->rerun->capture->buffers.count; i++) {
        free(self->buffers[i].writers);
        free(self->buffers[i].sums);
    }
    free(self->buffers);
}

bool writes_any(const struct writes *self)
{
    for (size_t i = 0; i < self->rerun->capture->buffers.count; i++)
        if (self->buffers[i].is_written)
            return true;
    return false;
}

/* In any order, n additions err by at most about n u times the sum of the terms' magnitudes (Higham, Accuracy
 * and Stability of Numerical Algorithms, 4.2), and each may flush a subnormal. */
double writes_sum_bound(const struct buffer_writes *writes, const uint8_t *emulated, uint64_t offset)
{
    enum type type = writes->sum_type;
    const struct atomic_sum *sum = writes->sums ? &writes->sums[offset / type_bytes(type)] : NULL;
    if (!sum || sum->additions < 2)
        return 0;
    double magnitudes = sum->magnitudes + fabs(value_at(type, emulated + offset) - sum->latest);
    double roundoff = ldexp(1, -1 - (int)type_table[type].fraction_bits),
           least_normal = ldexp(1, 1 - float_bias(type));
    return 2 * (double)sum->additions * (roundoff * magnitudes + least_normal);
}
