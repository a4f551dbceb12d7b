/* What a replay leaves, for a person: its memory and registers as rows of numbers, and its verdict. */
#include <inttypes.h>
#include <strings.h>

#include "trace/replay.h"

/* Where the shape does not say: 32 bytes, or 32 elements if they are narrower. */
static uint64_t bytes_in_a_row(enum type type)
{
    return MIN(32, bytes_of_elements(type, 32));
}

static void put_row(struct text *text, enum type type, const uint8_t *bytes, uint64_t size)
{
    for (uint64_t i = 0; i < elements_in(type, size); i++) {
        text_puts(text, i ? " " : "");
        put_number(text, type, element_get(type, bytes, i));
    }
    text_puts(text, "\n");
}

static void put_heading(struct text *text, const struct site *site, const char *name, bool for_each_cta)
{
    text_printf(text, "# %s, %s", name, type_name(site_type(site)));
    if (for_each_cta && site->trace->cta_count > 1)
        text_printf(text, ", CTA %u", site->cta);
}

static void print_buffer(const struct replay *replay, const struct buffer *buffer, struct text *text)
{
    bool shared = buffer->space != SPACE_GLOBAL;
    uint64_t row = buffer->rank > 1 ? bytes_of_elements(buffer->type, buffer->dims[buffer->rank - 1])
                                    : bytes_in_a_row(buffer->type);
    for (unsigned cta = 0; cta < (shared ? replay->trace->cta_count : 1); cta++) {
        struct site site = {replay->trace, cta, .buffer = buffer};
        const uint8_t *bytes = replay_buffer(replay, buffer, cta);
        put_heading(text, &site, buffer->name, shared);
        text_puts(text, "\n");
        for (uint64_t at = 0; at < buffer->size; at += row)
            put_row(text, site_type(&site), bytes + at, MIN(row, buffer->size - at));
    }
}

/* `bytes` has room for the warp's registers twice. */
static void print_warp(const struct replay *replay, const struct site *site, uint8_t *bytes,
                       struct text *text)
{
    const struct register_array *array = site->array;
    size_t size = site_register_bytes(site), element = type_bytes(site_type(site));
    size_t row_bytes = size / (array->is_accumulator ? FRAGMENT_ROWS : WARP_LANES);
    unsigned first_row = site->warp % WARPGROUP_WARPS * FRAGMENT_ROWS;
    const uint8_t *rows = bytes;
    replay_read_registers(replay, site, bytes);
    put_heading(text, site, array->name, true);
    if (array->is_accumulator) {
        text_printf(text, ", warp %u: rows %u-%u\n", site->warp, first_row, first_row + FRAGMENT_ROWS - 1);
        size_t per_lane = size / WARP_LANES / element;
        for (size_t i = 0; i < size / element; i++) {
            struct fragment_cell cell = d_fragment_cell((unsigned)(i / per_lane), (unsigned)(i % per_lane));
            memcpy(bytes + size + cell.row * row_bytes + cell.column * element, bytes + i * element, element);
        }
        rows += size;
    } else {
        text_printf(text, ", warp %u: a line for each lane\n", site->warp);
    }
    for (size_t at = 0; at < size; at += row_bytes)
        put_row(text, site_type(site), rows + at, row_bytes);
}

static void print_array(const struct replay *replay, const struct register_array *array, struct text *text)
{
    const struct trace *trace = replay->trace;
    struct site site = {trace, .array = array, .count = array->count};
    uint8_t *bytes = calloc(2, site_register_bytes(&site));
    text->failed |= !bytes;
    for (site.cta = 0; bytes && site.cta < trace->cta_count; site.cta++)
        for (site.warp = 0; site.warp < trace_warps(trace); site.warp++)
            if (!array->result_warps ||
                (array->result_ctas >> site.cta & array->result_warps >> site.warp & 1))
                print_warp(replay, &site, bytes, text);
    free(bytes);
}

static void print_area(const struct replay *replay, const struct tmem_area *area, struct text *text)
{
    uint32_t unused[TMEM_COLUMNS];
    enum type type = type_table[area->type].element;
    memset(unused, POISON_BYTE, sizeof unused);
    for (unsigned cta = 0; cta < replay->trace->cta_count; cta++) {
        const uint32_t *cells = replay->cluster->ctas[cta].tmem;
        text_printf(text, "# %s, %s", area->name, type_name(type));
        if (replay->trace->cta_count > 1)
            text_printf(text, ", CTA %u", cta);
        text_printf(text, ", TMEM columns %u-%u: a line for each lane\n", area->first_column,
                    area->first_column + area->columns - 1);
        for (size_t lane = 0; lane < TMEM_LANES; lane++)
            put_row(text, type,
                    (const uint8_t *)(cells ? &cells[lane * TMEM_COLUMNS + area->first_column] : unused),
                    area->columns * sizeof *cells);
    }
}

/* Up to the last column that holds anything. */
static struct tmem_area whole_tmem(const struct cluster *cluster)
{
    struct tmem_area area = {"tmem", TYPE_B32, 0, 1};
    for (const struct cta *cta = cluster->ctas; cta < cluster->ctas + cluster->shape->cta_count; cta++)
        for (unsigned i = 0; cta->tmem && i < TMEM_LANES * TMEM_COLUMNS; i++)
            if (cta->tmem[i] != UINT32_MAX)
                area.columns = MAX(area.columns, i % TMEM_COLUMNS + 1);
    return area;
}

tcemu_status replay_print(const struct replay *replay, const char *name, struct text *text,
                          struct findings *findings)
{
    const struct trace *trace = replay->trace;
    const struct buffer *buffer = trace_find_buffer(trace, name);
    const struct register_array *array = trace_find_array(trace, name);
    const struct tmem_area *area = trace_find_area(trace, name);
    struct tmem_area whole = whole_tmem(replay->cluster);
    if (buffer)
        print_buffer(replay, buffer, text);
    else if (array)
        print_array(replay, array, text);
    else if (area || (trace->arch == ARCH_SM100A && strcasecmp(name, whole.name) == 0))
        print_area(replay, area ? area : &whole, text);
    else
        return trace_report_unknown_name(trace, name, findings);
    return text->failed ? report_out_of_memory(findings) : TCEMU_OK;
}

void replay_put_verdict(struct text *text, const tcemu_replay_summary *summary, tcemu_status status)
{
    if (summary->mismatches) {
        text_printf(text, "failed: %" PRIu64, summary->mismatches);
        text_put_count(text, " of ", summary->checks, "expected result");
        text_puts(text, summary->mismatches == 1 ? " differs" : " differ");
    } else if (status != TCEMU_OK) {
        text_puts(text, status == TCEMU_NOT_MODELLED ? "no verdict" : "failed");
    } else if (summary->checks == 0) {
        text_puts(text, "ok: it ran to its end; it has no expect lines, so no value was checked");
    } else {
        text_put_count(text, "ok: ", summary->checks, "expected result");
        text_printf(text, " match%s bit for bit", summary->checks == 1 ? "es" : "");
        if (summary->gpu_checks)
            text_printf(text, "; %" PRIu64 " recorded on a GPU", summary->gpu_checks);
        if (summary->emulator_checks)
            text_printf(text, "; %" PRIu64 " recorded in the emulator", summary->emulator_checks);
    }
}
