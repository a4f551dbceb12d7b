/* Memory in a recording. The recorder keeps a copy of the global bytes that the replay will hold, and so
 * knows which it must provide at the start, and which someone else changed later. */
#include <inttypes.h>

#include "trace/recorder.h"

enum { HEX_LINE_BYTES = 48, HEX_GROUP_BYTES = 16 };

void put_hex(struct text *text, const uint8_t *bytes, size_t size, const char *indent)
{
    text_puts(text, "hex(");
    for (size_t i = 0; i < size; i++) {
        if (size > HEX_LINE_BYTES && i % HEX_LINE_BYTES == 0)
            text_printf(text, "\n%s    ", indent);
        else if (i && i % HEX_GROUP_BYTES == 0)
            text_puts(text, " ");
        text_append(text, (char[]){"0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15]}, 2);
    }
    text_puts(text, ")");
}

/* Only a replay starts with anything in shared memory, and only in its buffers. */
void record_shared_contents(struct recorder *recorder)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
    struct text *text = &recorder->shared_data;
    for (unsigned rank = 0; rank < shape->cta_count; rank++) {
        for (size_t i = 0; i < shape->region_count; i++) {
            const uint8_t *bytes = recorder->cluster->ctas[rank].shared + shape->regions[i].offset;
            size_t size = recorder->regions[i].used ? shape->regions[i].size : 0;
            while (size && bytes[size - 1] == POISON_BYTE)
                size--;
            if (!size)
                continue;
            text_printf(text, "data mapa(%s, %u) ", recorder->regions[i].used, rank);
            put_hex(text, bytes, size, "");
            text_puts(text, "\n");
        }
    }
}

static struct page *page_at(struct recorder *recorder, uint64_t address)
{
    address -= address % PAGE_BYTES;
    struct page *page = map_get(&recorder->page_at, &address, sizeof address);
    if (page)
        return page;
    page = arena_alloc(&recorder->arena, 1, sizeof *page);
    if (page) {
        page->address = address;
        if (map_put(&recorder->page_at, &page->address, sizeof address, page) &&
            VEC_PUSH(&recorder->pages, page))
            return page;
    }
    recorder->out_of_memory = true;
    return NULL;
}

enum sighting { SEEN_READ, SEEN_WRITTEN };

/* Brings the copy up to date. Returns whether bytes that were known have changed. */
static bool update_copy(struct recorder *recorder, uint64_t address, uint64_t size, enum sighting sighting)
{
    const uint8_t *bytes = global_bytes(recorder->cluster->shape->global, address, size);
    struct page *page = NULL;
    bool changed = false;
    for (uint64_t i = 0; bytes && i < size; i++) {
        size_t at = (address + i) % PAGE_BYTES;
        if (!page || at == 0)
            page = page_at(recorder, address + i);
        if (!page)
            break;
        changed |= page->is_known[at] && page->current[at] != bytes[i];
        if (!page->is_known[at] && sighting == SEEN_READ) {
            page->is_initial[at] = true;
            page->initial[at] = bytes[i];
        }
        page->is_known[at] = true;
        page->current[at] = bytes[i];
    }
    return changed;
}

void record_global_touch(struct recorder *recorder, const struct warp *warp, uint64_t address, uint64_t size,
                         enum access access)
{
    record_allocation(recorder, address);
    if (access != ACCESS_READ)
        recorder->out_of_memory |= !VEC_PUSH(&recorder->written, (struct extent_written){address, size});
    if (access == ACCESS_WRITE || !update_copy(recorder, address, size, SEEN_READ))
        return;
    /* Lanes of one atomic see each other's updates, which the replay will make too. */
    for (size_t i = 0; i + (access != ACCESS_READ) < recorder->written.count; i++) {
        const struct extent_written *written = &recorder->written.items[i];
        if (written->address < address + size && address < written->address + written->size)
            return;
    }
    struct text text = {0};
    text_puts(&text, "write ");
    put_in_allocation(recorder, &text, address);
    text_puts(&text, " ");
    put_hex(&text, global_bytes(recorder->cluster->shape->global, address, size), size, "    ");
    record_line(recorder, warp, &text, EFFECT_ANY);
}

void record_global_writes(struct recorder *recorder)
{
    VEC_FOR_EACH (written, &recorder->written)
        update_copy(recorder, written->address, written->size, SEEN_WRITTEN);
    recorder->written.count = 0;
}

/* A map that nothing has touched yet is declared by its fields, so its bytes are known without being data. */
void record_tensor_map(struct recorder *recorder, uint64_t address)
{
    const uint8_t *bytes = global_bytes(recorder->cluster->shape->global, address, TENSOR_MAP_BYTES);
    if (!bytes || map_number(recorder, address))
        return;
    for (uint64_t at = address; at < address + TENSOR_MAP_BYTES; at++) {
        const struct page *page = page_at(recorder, at);
        if (!page || page->is_known[at % PAGE_BYTES])
            return;
    }
    struct recorded_map map = {.address = address};
    memcpy(map.bytes, bytes, sizeof map.bytes);
    record_allocation(recorder, address);
    record_allocation(recorder, tensor_map_decode(bytes).address);
    update_copy(recorder, address, TENSOR_MAP_BYTES, SEEN_WRITTEN);
    recorder->out_of_memory |= !VEC_PUSH(&recorder->maps, map);
}

static void put_list(struct text *text, const uint8_t *bytes, const char *name, unsigned first,
                     unsigned count, unsigned used)
{
    const struct field *fields = &tensor_map_format.fields[first];
    while (count > used && field_stored(&fields[count - 1], bytes) == 0)
        count--;
    for (unsigned i = 0; i < count; i++)
        text_printf(text, "%s%s%s%" PRIu64 "%s", i ? "," : " ", i ? "" : name, i ? "" : "=[",
                    field_get(&fields[i], bytes), i + 1 == count ? "]" : "");
}

static void put_tensor_map(struct recorder *recorder, struct text *text, const struct recorded_map *map)
{
    struct tensor_map decoded = tensor_map_decode(map->bytes);
    size_t number = map_number(recorder, map->address);
    text_printf(text, "tensormap map%zu at=", number);
    put_in_allocation(recorder, text, map->address);
    text_puts(text, " address=");
    put_in_allocation(recorder, text, decoded.address);
    put_list(text, map->bytes, "dim", MAP_DIM, MAX_RANK, MIN(decoded.rank, (unsigned)MAX_RANK));
    put_list(text, map->bytes, "stride", MAP_STRIDE, MAX_RANK - 1, 0);
    const struct format *format = format_variant(&tensor_map_format, map->bytes);
    bool is_tiled = format == &tensor_map_format;
    if (is_tiled)
        put_list(text, map->bytes, "box", MAP_BOX, MAX_RANK, MIN(decoded.rank, (unsigned)MAX_RANK));
    put_list(text, map->bytes, "step", MAP_STEP, MAX_RANK, 0);
    for (unsigned i = MAP_ADDRESS + 1; i < format->field_count; i++) {
        const struct field *field = &format->fields[i];
        char value[32];
        field_print(field, map->bytes, value, sizeof value);
        if ((i < MAP_STRIDE || i >= (is_tiled ? MAP_BOX_BYTES : MAP_BOX)) &&
            (field_stored(field, map->bytes) || i == MAP_TYPE))
            text_printf(text, " %s=%s", field->name, value);
    }
    text_puts(text, "\n");

    uint8_t reserved[TENSOR_MAP_BYTES];
    memcpy(reserved, map->bytes, sizeof reserved);
    format_clear_fields(format, reserved);
    for (size_t at = 0; at < sizeof reserved; at++)
        if (reserved[at])
            text_printf(text, "data map%zu + %zu hex(%02x)  # has bits of no known field\n", number, at,
                        map->bytes[at]);
}

/* So that the replay explains it as the run did. No statement need name it: TMA works out its own. */
static void declare_around_stray_address(struct recorder *recorder, struct text *text)
{
    const uint64_t address = recorder->cluster->stray_address;
    if (!address)
        return;
    const struct address_range *freed = global_freed_at(recorder->cluster->shape->global, address);
    record_allocation(recorder, address);
    if (freed)
        text_printf(text, "freed at=0x%" PRIx64 " bytes=%" PRIu64 "\n", freed->start,
                    freed->end - freed->start);
}

void put_memory_declarations(struct recorder *recorder, struct text *text)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
    declare_around_stray_address(recorder, text);
    for (size_t i = 0; i < recorder->allocations.count; i++)
        text_printf(text, "global g%zu at=0x%" PRIx64 " bytes=%" PRIu64 "\n", i + 1,
                    recorder->allocations.items[i].address, recorder->allocations.items[i].size);
    VEC_FOR_EACH (map, &recorder->maps)
        put_tensor_map(recorder, text, map);
    for (size_t i = 0; i < shape->region_count; i++) {
        const struct region_names *names = &recorder->regions[i];
        if (names->declared)
            text_printf(text, "shared %s at=0x%x bytes=%u\n", names->declared, shape->regions[i].offset,
                        shape->regions[i].size);
        if (names->used != names->declared)
            text_printf(text, "let %s = %s\n", names->used, names->declared);
    }
    text_printf(text, "shared_end 0x%x\n", MAX(shape->shared_end, (uint32_t)SHARED_START));
    text_puts(text, shape->uses_reserved_shared ? "uses_reserved_shared\n" : "");
}

static int compare_pages(const void *a, const void *b)
{
    uint64_t first = (*(struct page *const *)a)->address, second = (*(struct page *const *)b)->address;
    return (first > second) - (first < second);
}

static void flush_run(struct recorder *recorder, struct text *text, struct text *run, uint64_t address)
{
    if (!run->length)
        return;
    text_puts(text, "data ");
    put_in_allocation(recorder, text, address);
    text_puts(text, " ");
    put_hex(text, (const uint8_t *)run->data, run->length, "");
    text_puts(text, "\n");
    text->failed |= run->failed;
    run->length = 0;
}

/* As data, poison would count as written. A lone byte is far likelier to be part of a number. */
static bool is_unwritten(const struct recorder *recorder, const struct page *page, size_t at)
{
    return page->initial[at] == POISON_BYTE && page->initial[at ^ 1] == POISON_BYTE &&
           global_may_be_unwritten(recorder->cluster->shape->global, page->address + at);
}

void put_memory_contents(struct recorder *recorder, struct text *text)
{
    if (recorder->pages.count || recorder->shared_data.length)
        text_puts(text, "\n# What memory held at the start, as far as it was read. The rest is poison.\n");
    text_puts(text, text_string(&recorder->shared_data));
    if (recorder->pages.count)
        qsort(recorder->pages.items, recorder->pages.count, sizeof *recorder->pages.items, compare_pages);
    struct text run = {0};
    uint64_t start = 0, limit = 0;
    VEC_FOR_EACH (item, &recorder->pages) {
        for (size_t at = 0; at < PAGE_BYTES; at++) {
            uint64_t address = (*item)->address + at;
            if (!(*item)->is_initial[at] || is_unwritten(recorder, *item, at))
                continue;
            if (address != start + run.length || address >= limit) {
                flush_run(recorder, text, &run, start);
                const tcemu_allocation *home = global_at_or_below(recorder->cluster->shape->global, address);
                start = address;
                limit = home->address + home->size;
            }
            text_append(&run, (const char *)&(*item)->initial[at], 1);
        }
    }
    flush_run(recorder, text, &run, start);
    text_free(&run);
}
