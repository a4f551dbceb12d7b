#include "base/vec.h"

#include "base/bits.h"

bool vec_reserve(void *items_pointer, size_t *capacity, size_t total, size_t item_size)
{
    if (total <= *capacity)
        return true;
    size_t grown = MAX(total, 2 * *capacity + 8);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}
