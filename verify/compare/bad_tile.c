#include "verify/compare/bad_tile.h"

enum { MOST_LISTED_ELEMENTS = 32, DIGIT_BITS = 4 };

static json_t *details_json(struct area area, const struct witnesses *witnesses)
{
    json_t *elements = json_array();
    struct text mask = {0};
    const size_t count = area.height * area.width;
    unsigned digit = 0;
    for (size_t i = 0; i < align_up(count, DIGIT_BITS); i++) {
        const size_t row = area.top + i / area.width, column = area.left + i % area.width;
        const bool is_bad = i < count && !witnesses->agree(witnesses->user, row, column);
        if (is_bad && json_array_size(elements) < MOST_LISTED_ELEMENTS) {
            json_t *element = json_pack("{so}", "at", pair_json(row, column));
            json_object_update_new(element, witnesses->values(witnesses->user, row, column));
            json_array_append_new(elements, element);
        }
        digit = (digit << 1 | is_bad) & low_mask(DIGIT_BITS);
        if (i % DIGIT_BITS == DIGIT_BITS - 1)
            text_printf(&mask, "%x", digit);
    }
    return json_pack("{so so}", "mask", text_json(&mask), "elements", elements);
}

json_t *bad_tile_json(const struct bad_tile *bad, const struct witnesses *witnesses, bool is_detailed)
{
    const struct area area = bad->tile.area;
    json_t *object =
        json_pack("{so sI so so so}", "tile", pair_json(bad->tile.row, bad->tile.column), "count",
                  (json_int_t)bad->count, "first", pair_json(bad->row, bad->column), "origin",
                  pair_json(area.top, area.left), "size", pair_json(area.height, area.width));
    json_object_update_new(object, witnesses->values(witnesses->user, bad->row, bad->column));
    if (is_detailed)
        json_object_update_new(object, details_json(area, witnesses));
    return object;
}

json_t *coverage_json(struct tiling tiling, size_t count, const struct tiles *sample)
{
    json_t *listed = sample ? json_array() : NULL;
    for (size_t i = 0; sample && i < sample->list.count; i++)
        json_array_append_new(listed, pair_json(sample->list.items[i].row, sample->list.items[i].column));
    return json_pack("{sI so so*}", "tiles", (json_int_t)count, "tile_grid",
                     pair_json(tiling_down(tiling), tiling_across(tiling)), "sample", listed);
}
