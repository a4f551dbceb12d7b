/* Threads that fill a tile store what they have loaded. In a recording each such store follows a load of the
 * same bytes, so that the replay too knows where the tile's elements are from. */
#include "check/check.h"
#include "trace/recorder.h"

static const char *const arrays[] = {"staged32", "staged64"};

static bool is_wide(enum type type)
{
    return type_bytes(type) > sizeof(uint32_t);
}

const char *staging_array(enum type type)
{
    return arrays[is_wide(type)];
}

void put_staging_declarations(const struct recorder *recorder, struct text *text)
{
    for (unsigned wide = 0; wide < ARRAY_SIZE(arrays); wide++)
        if (recorder->uses_staging[wide])
            text_printf(text, "registers %s b%u[%u]\n", arrays[wide], 32U << wide, (unsigned)MAX_VECTOR);
}

/* Memory may have changed since. */
static struct loaded_lanes loaded_lanes_of(const struct warp *warp, const struct op *store, unsigned index)
{
    const struct row *row = store->access.values[index];
    const unsigned size = type_bytes(store->access.type);
    struct loaded_lanes loaded = checker_loaded_lanes(warp, row, size);
    loaded.lanes &= store->lanes;
    FOR_EACH_LANE (lane, loaded.lanes) {
        const uint8_t *bytes = global_bytes(warp->cta->cluster->shape->global, loaded.addresses[lane], size);
        if (!bytes || load_bytes(bytes, size) != (row->lane[lane] & low_mask(8 * size)))
            loaded.lanes &= ~(1U << lane);
    }
    return loaded;
}

static bool is_one_vector(const struct loaded_lanes *loaded, unsigned count, unsigned size)
{
    bool is_one = loaded[0].lanes != 0;
    for (unsigned i = 0; is_one && i < count; i++) {
        is_one = loaded[i].lanes == loaded[0].lanes;
        FOR_EACH_LANE (lane, is_one ? loaded[0].lanes : 0)
            is_one &= loaded[0].addresses[lane] % ((uint64_t)count * size) == 0 &&
                      loaded[i].addresses[lane] == loaded[0].addresses[lane] + (uint64_t)i * size;
    }
    return is_one;
}

static void record_load(struct recorder *recorder, const struct warp *warp, enum type type, unsigned first,
                        unsigned count, struct loaded_lanes loaded)
{
    struct text text = {0};
    put_guard(&text, loaded.lanes, warp->alive);
    if (count > 1)
        text_printf(&text, "ld.global.v%u.b%u %s[%u:%u], [", count, type_bits(type), staging_array(type),
                    first, first + count);
    else
        text_printf(&text, "ld.global.b%u %s[%u], [", type_bits(type), staging_array(type), first);
    put_lane_addresses(recorder, &text, warp, SPACE_GLOBAL, loaded.addresses, loaded.lanes);
    text_puts(&text, "]");
    record_line(recorder, warp, &text, EFFECT_READS);
}

static void record_unloaded_lanes(struct recorder *recorder, const struct warp *warp, const struct op *store,
                                  unsigned index, uint32_t lanes)
{
    struct text text = {0};
    put_guard(&text, lanes, warp->alive);
    text_printf(&text, "set %s[%u] = ", staging_array(store->access.type), index);
    put_lane_values(&text, store->access.values[index]->lane, lanes, type_bits(store->access.type));
    record_line(recorder, warp, &text, LISTS_VALUES);
}

unsigned record_staging(struct recorder *recorder, const struct warp *warp, const struct op *op)
{
    if (op->kind != OP_STORE || op->access.space == SPACE_GLOBAL)
        return 0;
    const struct access_op *store = &op->access;
    struct loaded_lanes loaded[MAX_VECTOR] = {0};
    unsigned staged = 0;
    for (unsigned i = 0; i < store->count; i++) {
        loaded[i] = loaded_lanes_of(warp, op, i);
        staged |= (unsigned)(loaded[i].lanes != 0) << i;
        if (loaded[i].lanes && loaded[i].lanes != op->lanes)
            record_unloaded_lanes(recorder, warp, op, i, op->lanes & ~loaded[i].lanes);
    }
    if (is_one_vector(loaded, store->count, type_bytes(store->type)))
        record_load(recorder, warp, store->type, 0, store->count, loaded[0]);
    else
        FOR_EACH_BIT (i, staged)
            record_load(recorder, warp, store->type, i, 1, loaded[i]);
    recorder->uses_staging[is_wide(store->type)] |= staged != 0;
    return staged;
}
