/* What a recording calls its memory, and addresses by those names. */
#include <ctype.h>
#include <inttypes.h>

#include "trace/parser.h"
#include "trace/recorder.h"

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

/* Numbers allocations from 1, as the recording first meets them. An address just outside one counts as its
 * own, unless it has been freed. 0 if there is none. */
size_t record_allocation(struct recorder *recorder, uint64_t address)
{
    const struct global_memory *global = recorder->cluster->shape->global;
    const tcemu_allocation *found = global_nearest(global, address);
    if (!found || !found->size || (!allocation_holds(found, address, 1) && global_freed_at(global, address)))
        return 0;
    for (size_t i = 0; i < recorder->allocations.count; i++)
        if (recorder->allocations.items[i].address == found->address)
            return i + 1;
    bool added = VEC_PUSH(&recorder->allocations, *found);
    recorder->out_of_memory |= !added;
    return added ? recorder->allocations.count : 0;
}

void put_in_allocation(struct recorder *recorder, struct text *text, uint64_t address)
{
    size_t number = record_allocation(recorder, address);
    const uint64_t start = number ? recorder->allocations.items[number - 1].address : 0;
    if (!number) {
        text_printf(text, "0x%" PRIx64, address);
    } else if (address < start) {
        text_printf(text, "g%zu - %" PRIu64, number, start - address);
    } else {
        text_printf(text, "g%zu", number);
        put_offset(text, address - start);
    }
}

size_t map_number(const struct recorder *recorder, uint64_t address)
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
