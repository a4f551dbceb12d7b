/* Memory in a recording. The recorder keeps a copy of the global bytes that the replay will hold, and so
 * knows which it must provide at the start, and which someone else changed later. */
#include <ctype.h>
#include <inttypes.h>

#include "trace/parser.h"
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

/* The recording's own names are a stem and a number. */
static bool is_taken(const struct recorder *recorder, const char *name)
{
    static const char *const stems[] = {"f", "g", "map", "acc", "frag", "staged"};
    for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
        const char *rest = strncmp(name, stems[i], strlen(stems[i])) == 0 ? name + strlen(stems[i]) : "";
        if (*rest && strspn(rest, "0123456789") == strlen(rest))
            return true;
    }
    for (size_t i = 0; i < recorder->cluster->shape->region_count; i++) {
        const struct region_names *names = &recorder->regions[i];
        if ((names->declared && strcmp(names->declared, name) == 0) ||
            (names->used && strcmp(names->used, name) == 0))
            return true;
    }
    return is_reserved((struct word){.text = name, .length = strlen(name)});
}

static const char *usable_name(struct recorder *recorder, const char *wanted, size_t length)
{
    struct text name = {0};
    text_puts(&name, !length || isdigit((unsigned char)*wanted) ? "_" : "");
    for (size_t i = 0; i < length; i++)
        text_append(&name, is_name_character(wanted[i]) ? &wanted[i] : "_", 1);
    while (!name.failed && is_taken(recorder, text_string(&name)))
        text_puts(&name, "_");
    const char *kept = name.failed ? NULL : arena_string(&recorder->arena, name.data, name.length);
    text_free(&name);
    return kept;
}

/* A mangled C++ variable ends with its own name, after the name's length: _ZN3tck4sm904tileE. */
static const char *short_name(struct recorder *recorder, const char *mangled)
{
    const char *name = NULL;
    size_t name_length = 0;
    for (const char *at = mangled; strncmp(mangled, "_Z", 2) == 0 && *at;) {
        char *digits_end;
        size_t length = isdigit((unsigned char)*at) ? strtoul(at, &digits_end, 10) : 0;
        if (length && length <= strlen(digits_end)) {
            name = digits_end;
            name_length = length;
            at = name + length;
        } else {
            at++;
        }
    }
    return name ? usable_name(recorder, name, name_length) : NULL;
}

bool name_regions(struct recorder *recorder)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
    recorder->regions = arena_alloc(&recorder->arena, shape->region_count + 1, sizeof *recorder->regions);
    for (size_t i = 0; recorder->regions && i < shape->region_count; i++) {
        const struct region *region = &shape->regions[i];
        struct region_names *names = &recorder->regions[i];
        if (region->offset < SHARED_START || region->offset + region->size > shape->shared_end ||
            !region->size)
            continue;
        names->declared = usable_name(recorder, region->name, strlen(region->name));
        const char *alias = names->declared ? short_name(recorder, region->name) : NULL;
        names->used = alias ? alias : names->declared;
    }
    return recorder->regions != NULL;
}

/* The smallest named region that holds an offset; the number of regions if there is none. */
static size_t region_at(const struct recorder *recorder, uint32_t offset)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
    size_t best = shape->region_count;
    for (size_t i = 0; i < shape->region_count; i++)
        if (recorder->regions[i].used && offset - shape->regions[i].offset < shape->regions[i].size &&
            (best == shape->region_count || shape->regions[i].size < shape->regions[best].size))
            best = i;
    return best;
}

static void put_offset(struct text *text, uint64_t offset)
{
    if (offset)
        text_printf(text, offset < 256 ? " + %" PRIu64 : " + 0x%" PRIx64, offset);
}

static void put_shared(const struct recorder *recorder, struct text *text, uint32_t address, bool with_rank)
{
    size_t region = region_at(recorder, shared_offset(address));
    text_printf(text, "%s%s", with_rank ? "mapa(" : "", recorder->regions[region].used);
    put_offset(text, shared_offset(address) - recorder->cluster->shape->regions[region].offset);
    if (with_rank)
        text_printf(text, ", %u)", shared_rank(address));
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

/* Numbers allocations from 1, as the recording first meets them. An address just past one counts as its own,
 * so that an overrun is explained in the replay as it was in the run. 0 if there is none. */
size_t record_allocation(struct recorder *recorder, uint64_t address)
{
    enum { NEARBY_BYTES = 1 << 20 };
    const tcemu_allocation *found = global_at_or_below(recorder->cluster->shape->global, address);
    if (!found || !found->size || address - found->address >= found->size + NEARBY_BYTES)
        return 0;
    for (size_t i = 0; i < recorder->allocations.count; i++)
        if (recorder->allocations.items[i].address == found->address)
            return i + 1;
    bool added = VEC_PUSH(&recorder->allocations, *found);
    recorder->out_of_memory |= !added;
    return added ? recorder->allocations.count : 0;
}

static void put_in_allocation(struct recorder *recorder, struct text *text, uint64_t address)
{
    size_t number = record_allocation(recorder, address);
    if (number) {
        text_printf(text, "g%zu", number);
        put_offset(text, address - recorder->allocations.items[number - 1].address);
    } else {
        text_printf(text, "0x%" PRIx64, address);
    }
}

static size_t map_number(const struct recorder *recorder, uint64_t address)
{
    for (size_t i = 0; i < recorder->maps.count; i++)
        if (recorder->maps.items[i].address == address)
            return i + 1;
    return 0;
}

void put_address(struct recorder *recorder, struct text *text, const struct warp *warp, enum space space,
                 uint64_t address)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
    uint64_t rank = address >> RANK_SHIFT;
    if (space == SPACE_GLOBAL && map_number(recorder, address))
        text_printf(text, "map%zu", map_number(recorder, address));
    else if (space == SPACE_GLOBAL)
        put_in_allocation(recorder, text, address);
    else if (rank < shape->cta_count &&
             region_at(recorder, shared_offset((uint32_t)address)) < shape->region_count)
        put_shared(recorder, text, (uint32_t)address, rank != warp->cta->rank);
    else
        text_printf(text, "0x%" PRIx64, address);
}

void put_offset_in_cta(const struct recorder *recorder, struct text *text, uint32_t offset)
{
    if (region_at(recorder, offset) < recorder->cluster->shape->region_count)
        put_shared(recorder, text, offset, false);
    else
        text_printf(text, "0x%x", offset);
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

void put_memory_declarations(struct recorder *recorder, struct text *text)
{
    const struct cluster_shape *shape = recorder->cluster->shape;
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
