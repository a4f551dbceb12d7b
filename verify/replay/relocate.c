#include "verify/replay/relocate.h"

struct substitute {
    uint8_t bytes[TENSOR_MAP_BYTES];
    bool is_map;
    size_t index;
};

struct use {
    const struct place *statement;
    uint64_t address;
    uint32_t cta, warp;
};

static struct substitute *share(struct relocation *self, struct substitute wanted)
{
    VEC_FOR_EACH (known, &self->substitutes)
        if ((*known)->is_map == wanted.is_map &&
            memcmp((*known)->bytes, wanted.bytes, sizeof wanted.bytes) == 0)
            return *known;
    wanted.index = self->substitutes.count;
    struct substitute *added = arena_copy(&self->arena, &wanted, 1, sizeof wanted);
    return added && VEC_PUSH(&self->substitutes, added) ? added : NULL;
}

static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct relocation *self = (struct relocation *)observer;
    struct substitute wanted = {.is_map = op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE};
    const uint8_t *map =
        wanted.is_map ? global_bytes(warp->cta->cluster->shape->global, op->tensor.map, TENSOR_MAP_BYTES)
                      : NULL;
    if (map) {
        memcpy(wanted.bytes, map, TENSOR_MAP_BYTES);
    } else if (op->kind == OP_TRY_CANCEL) {
        memcpy(wanted.bytes, op->cancel.first_block, sizeof op->cancel.first_block);
        wanted.bytes[sizeof op->cancel.first_block] = op->cancel.cancelled;
    } else {
        return;
    }
    struct use use = {op->place, map ? op->tensor.map : 0, warp->cta->rank, warp->index};
    const struct use *key = arena_copy(&self->arena, &use, 1, sizeof use);
    struct substitute *substitute = share(self, wanted);
    self->out_of_memory |=
        !key || !substitute || !map_put(&self->substitute_for, key, sizeof use, substitute);
}

void relocation_watch(struct relocation *self, struct replay *replay)
{
    self->trace = replay->trace;
    self->observer = (struct observer){.issue = on_issue, .next = replay->cluster->observers};
    replay->cluster->observers = &self->observer;
}

uint64_t relocate(const struct relocation *self, uint64_t address)
{
    uint64_t moved = address, nearest = UINT64_MAX;
    for (size_t i = 0; self->addresses && i < self->trace->buffers.count; i++) {
        const struct buffer *buffer = self->trace->buffers.items[i];
        if (!buffer->is_allocation)
            continue;
        /* A tensor may start outside its buffer, if no box reaches that part of it. */
        uint64_t last = buffer->address + MAX(buffer->size, 1U) - 1;
        uint64_t distance =
            address < buffer->address ? buffer->address - address : address - MIN(address, last);
        if (distance < nearest) {
            nearest = distance;
            moved = address - buffer->address + self->addresses[i];
        }
    }
    return moved;
}

void relocation_put_substitutes(const struct relocation *self, struct text *bytes)
{
    VEC_FOR_EACH (item, &self->substitutes) {
        struct substitute moved = **item;
        if (moved.is_map)
            tensor_map_replace(moved.bytes, MAP_ADDRESS,
                               relocate(self, tensor_map_decode(moved.bytes).address));
        text_append(bytes, (const char *)moved.bytes, sizeof moved.bytes);
    }
}

uint64_t relocation_substitute(const struct relocation *self, const struct step *step, unsigned cta,
                               unsigned warp, uint64_t address)
{
    const struct use use = {&step->place, address, cta, warp};
    const struct substitute *substitute = map_get(&self->substitute_for, &use, sizeof use);
    /* There is none for a thread that has exited before the step. */
    return self->substitutes_address + (substitute ? substitute->index * TENSOR_MAP_BYTES : 0);
}

void relocation_free(struct relocation *self)
{
    free(self->addresses);
    VEC_FREE(&self->substitutes);
    map_free(&self->substitute_for);
    arena_free(&self->arena);
}
