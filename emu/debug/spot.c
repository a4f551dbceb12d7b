#include "debug/spot.h"

#include <inttypes.h>

#include "machine/describe.h"

enum { TMEM_BYTES = sizeof(uint32_t[TMEM_LANES][TMEM_COLUMNS]) };

static uint64_t register_bytes(const struct replay *replay)
{
    return (uint64_t)replay->player_count * replay->trace->register_count * sizeof(struct row);
}

struct spot register_spot(const struct replay *replay, const struct row *row, unsigned lane)
{
    uint64_t offset = (uintptr_t)row - (uintptr_t)replay->registers;
    if (!row || offset >= register_bytes(replay))
        return (struct spot){0};
    return (struct spot){STORE_REGISTERS, .address = offset + lane * sizeof *row->lane};
}

static const uint8_t *find_bytes(const struct replay *replay, struct spot spot, size_t size)
{
    static const uint64_t unused_tmem = UINT64_MAX;
    const struct cta *ctas = replay->cluster->ctas;
    uint64_t rank = spot.store == STORE_TMEM ? spot.address / TMEM_BYTES : spot.address >> RANK_SHIFT;
    uint32_t offset = shared_offset((uint32_t)spot.address);
    switch (spot.store) {
    case STORE_GLOBAL:
        return global_bytes(&replay->global, spot.address, size);
    case STORE_SHARED:
        return rank < replay->shape.cta_count && owns_shared(&replay->shape, offset, size)
                   ? ctas[rank].shared + offset
                   : NULL;
    case STORE_REGISTERS:
        return spot.address + size <= register_bytes(replay)
                   ? (const uint8_t *)replay->registers + spot.address
                   : NULL;
    case STORE_TMEM:
        if (rank >= replay->shape.cta_count || spot.address % TMEM_BYTES + size > TMEM_BYTES)
            return NULL;
        return ctas[rank].tmem ? (const uint8_t *)ctas[rank].tmem + spot.address % TMEM_BYTES
                               : (const uint8_t *)&unused_tmem;
    default:
        return NULL;
    }
}

bool spot_read(const struct replay *replay, struct spot spot, enum type type, uint64_t *bits)
{
    size_t size = MIN(divide_up(spot.bit + type_bits(type), 8), sizeof *bits);
    const uint8_t *bytes = find_bytes(replay, spot, size);
    *bits = bytes ? load_bytes(bytes, size) >> spot.bit & low_mask(type_bits(type)) : 0;
    return bytes != NULL;
}

void spot_put_value(struct text *text, const struct replay *replay, struct spot spot, enum type type)
{
    uint64_t bits;
    if (!spot_read(replay, spot, type, &bits))
        text_puts(text, "-");
    else if (!type_is_float(type) || real_unpack(type, bits).class != REAL_NAN)
        put_number(text, type, bits);
    else
        text_puts(text, bits == low_mask(type_bits(type)) ? "poison" : "NaN");
}

/* The bytes that a tensor map starts with. */
static const uint8_t *declared_tensor_map(const struct trace *trace, const struct buffer *map)
{
    const uint8_t *latest = NULL;
    VEC_FOR_EACH (contents, &trace->contents)
        if (contents->space == SPACE_GLOBAL && contents->address == map->address && contents->data.bytes &&
            contents->data.size == TENSOR_MAP_BYTES)
            latest = contents->data.bytes;
    return latest;
}

/* Dimensions of one element are left out. False unless each other steps over all those inside it. */
static bool shape_from_map(const struct tensor_map *map, struct shape *shape)
{
    if (map->type == TYPE_NONE || tensor_map_is_sub_byte(map) || map->interleave_bytes ||
        map->rank > MAX_RANK)
        return false;
    *shape = (struct shape){.type = map->type};
    for (unsigned i = map->rank; i-- > 0;) {
        if (map->dims[i] == 1 && i > 0)
            continue;
        if (!map->strides[i] ||
            (shape->rank && shape->strides[shape->rank - 1] < 8 * map->dims[i] * map->strides[i]))
            return false;
        shape->dims[shape->rank] = map->dims[i];
        shape->strides[shape->rank++] = 8 * map->strides[i];
    }
    return true;
}

struct shape buffer_shape(const struct trace *trace, const struct buffer *buffer)
{
    struct shape shape;
    VEC_FOR_EACH (other, &trace->buffers) {
        if (buffer->type != TYPE_B8 || buffer->rank > 1 || (*other)->role != BUFFER_TENSOR_MAP)
            continue;
        struct tensor_map map = tensor_map_decode(declared_tensor_map(trace, *other));
        if (buffer->space == SPACE_GLOBAL && map.address == buffer->address && shape_from_map(&map, &shape))
            return shape;
    }
    shape = (struct shape){.type = type_table[buffer->type].element, .rank = buffer->rank};
    uint64_t stride = type_bits(shape.type);
    for (unsigned axis = buffer->rank; axis-- > 0; stride *= shape.dims[axis]) {
        shape.dims[axis] = buffer->dims[axis];
        if (axis + 1 == buffer->rank)
            shape.dims[axis] *= type_bits(buffer->type) / stride;
        shape.strides[axis] = stride;
    }
    return shape;
}

struct stretch stretch_at(const struct trace *trace, struct spot spot)
{
    struct stretch stretch = {.count = 1};
    uint64_t address = spot.store == STORE_SHARED ? shared_offset((uint32_t)spot.address) : spot.address;
    VEC_FOR_EACH (item, &trace->buffers) {
        const struct buffer *buffer = *item;
        if (memory_spot(buffer->space, 0).store == spot.store && address - buffer->address < buffer->size &&
            (!stretch.buffer || buffer->size < stretch.buffer->size))
            stretch.buffer = buffer;
    }
    if (!stretch.buffer)
        return stretch;
    struct shape shape = buffer_shape(trace, stretch.buffer);
    uint64_t bit = 8 * (address - stretch.buffer->address) + spot.bit;
    stretch.type = shape.type;
    for (stretch.rank = 0; stretch.rank < shape.rank && shape.strides[stretch.rank]; stretch.rank++) {
        stretch.indices[stretch.rank] = bit / shape.strides[stretch.rank];
        bit %= shape.strides[stretch.rank];
    }
    stretch.axis = stretch.rank - 1;
    return stretch;
}

void stretch_put(struct text *text, const struct stretch *stretch)
{
    text_puts(text, stretch->buffer->name);
    for (unsigned axis = 0; axis < stretch->rank; axis++) {
        text_printf(text, "%c%" PRIu64, axis ? ',' : '[', stretch->indices[axis]);
        if (axis == stretch->axis && stretch->count > 1)
            text_printf(text, ":%" PRIu64, stretch->indices[axis] + stretch->count);
    }
    text_puts(text, "]");
}

/* These two return the rank. */
static unsigned put_register(struct text *text, const struct trace *trace, uint64_t address)
{
    unsigned row = (unsigned)(address / sizeof(struct row)), player = row / trace->register_count;
    const struct register_array *array = trace_array_of(trace, row % trace->register_count);
    text_printf(text, "%s[%u] of warp %u, lane %zu", array->name, row % trace->register_count - array->first,
                player % trace_warps(trace), (size_t)(address % sizeof(struct row) / sizeof(uint64_t)));
    return player / trace_warps(trace);
}

static unsigned put_cell(struct text *text, uint64_t address)
{
    unsigned cell = (unsigned)(address % TMEM_BYTES / sizeof(uint32_t));
    text_printf(text, "TMEM lane %u, column %u", cell / TMEM_COLUMNS, cell % TMEM_COLUMNS);
    return (unsigned)(address / TMEM_BYTES);
}

void spot_put_name(struct text *text, const struct replay *replay, struct spot spot)
{
    unsigned rank = shared_rank((uint32_t)spot.address);
    struct stretch element = stretch_at(replay->trace, spot);
    if (spot.store == STORE_REGISTERS)
        rank = put_register(text, replay->trace, spot.address);
    else if (spot.store == STORE_TMEM)
        rank = put_cell(text, spot.address);
    else if (spot.store == STORE_SHARED)
        describe_shared(text, replay->cluster, shared_offset((uint32_t)spot.address));
    else if (element.buffer)
        stretch_put(text, &element);
    else
        text_printf(text, "global 0x%" PRIx64, spot.address);
    if (spot.store > STORE_GLOBAL && replay->trace->cta_count > 1)
        text_printf(text, " in CTA %u", rank);
}
