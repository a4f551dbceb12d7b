#include "verify/replay/write_back.h"

#include <inttypes.h>

#define BEGIN "# BEGIN results from the GPU"
#define END "# END results from the GPU"

/* Values let a mismatch name its element; for more than a screenful, hashes at least name the part. */
enum { MOST_VALUES = 512, MOST_HASHES = 4, LINE_COLUMNS = 104 };

static size_t find_line(const struct text *text, size_t from, const char *start)
{
    for (size_t at = from; at + strlen(start) <= text->length; at++)
        if ((at == 0 || text->data[at - 1] == '\n' || text->data[at - 1] == '\r') &&
            memcmp(text->data + at, start, strlen(start)) == 0)
            return at;
    return text->length;
}

size_t remove_results(struct text *text)
{
    size_t begin = find_line(text, 0, BEGIN), end = find_line(text, begin, END);
    if (end == text->length)
        return end;
    for (size_t later = begin; later < end; later = find_line(text, later + 1, BEGIN))
        begin = later; /* one that lost its END is the user's now */
    end += strcspn(text->data + end, "\r\n");
    end += text->data[end] == '\r';
    end += text->data[end] == '\n';
    memmove(text->data + begin, text->data + end, text->length - end + 1);
    text->length -= end - begin;
    return begin;
}

static void put_values(struct text *block, enum type type, const uint8_t *bytes, size_t size)
{
    size_t line_start = 0;
    text_puts(block, "values(");
    for (size_t i = 0; i < elements_in(type, size); i++) {
        if (i == 0 || block->length - line_start > LINE_COLUMNS - 12) {
            text_puts(block, "\n       ");
            line_start = block->length - 7;
        }
        text_puts(block, " ");
        put_number(block, type, element_get(type, bytes, i));
    }
}

static void put_data(struct text *block, enum type type, const uint8_t *bytes, size_t size, size_t parts)
{
    if (elements_in(type, size) <= MOST_VALUES) {
        put_values(block, type, bytes, size);
    } else {
        for (size_t i = 0; i < parts; i++)
            text_printf(block, "%s0x%016" PRIx64,
                        i == 0            ? "hash("
                        : i % MOST_HASHES ? ", "
                                          : ",\n        ",
                        hash_bytes(HASH_START, bytes + i * (size / parts), size / parts));
    }
    text_puts(block, ") from=gpu\n");
}

static void put_array(struct text *block, const struct comparison *comparison,
                      const struct register_array *array)
{
    struct site site = {comparison->trace, .array = array, .count = array->count};
    struct text all = {0};
    FOR_EACH_BIT (cta, array->result_ctas) {
        FOR_EACH_BIT (warp, array->result_warps) {
            site.cta = cta;
            site.warp = warp;
            comparison_real_registers(comparison, &site, comparison->scratch);
            text_append(&all, (const char *)comparison->scratch, site_register_bytes(&site));
        }
    }
    if (comparison->trace->cta_count > 1) {
        text_puts(block, "ctas ");
        text_put_ranges(block, array->result_ctas);
        text_puts(block, " ");
    }
    text_puts(block, "warps ");
    text_put_ranges(block, array->result_warps);
    text_printf(block, ":\n    expect %s ", array->name);
    block->failed |= all.failed;
    if (all.length)
        put_data(block, site_type(&site), (const uint8_t *)all.data, all.length,
                 all.length / site_register_bytes(&site));
    text_free(&all);
}

static void put_buffer(struct text *block, const struct comparison *comparison, size_t index, unsigned cta)
{
    const struct buffer *buffer = comparison->trace->buffers.items[index];
    const uint8_t *real = comparison_real_buffer(comparison, index, cta),
                  *emulated = replay_buffer(comparison->end, buffer, cta);
    const uint8_t *rehearsed = replay_buffer(comparison->rehearsal, buffer, cta);
    /* The second test leaves out a buffer with an mbarrier in it, whose bits the comparison has hidden. */
    if (memcmp(real, replay_buffer(comparison->start, buffer, cta), buffer->size) == 0 ||
        memcmp(emulated, rehearsed, buffer->size) != 0)
        return;
    if (!strstr(text_string(block), "\nfinally:\n"))
        text_puts(block, "finally:\n");
    if (buffer->space != SPACE_GLOBAL && comparison->trace->cta_count > 1)
        text_printf(block, "    expect mapa(%s, %u) ", buffer->name, cta);
    else
        text_printf(block, "    expect %s ", buffer->name);
    size_t parts = MOST_HASHES;
    while (buffer->dims[0] % parts != 0)
        parts--;
    put_data(block, type_table[buffer->type].element, real, buffer->size, parts);
}

static void put_block(struct text *block, const struct comparison *comparison, const char *device_name)
{
    const struct trace *trace = comparison->trace;
    text_puts(block, BEGIN " (");
    text_puts_escaped(block, device_name);
    text_puts(block, "), kept by `tcemu replay --gpu --write-expect`\n");
    VEC_FOR_EACH (array, &trace->arrays)
        if ((*array)->result_warps)
            put_array(block, comparison, *array);
    for (size_t i = 0; i < trace->buffers.count; i++) {
        const struct buffer *buffer = trace->buffers.items[i];
        unsigned copies = buffer->space == SPACE_GLOBAL ? 1 : trace->cta_count;
        for (unsigned cta = 0; cta < copies && buffer->role == BUFFER_DATA; cta++)
            put_buffer(block, comparison, i, cta);
    }
    text_puts(block, END "\n");
}

void insert_results(struct text *text, size_t at, const struct comparison *comparison,
                    const char *device_name)
{
    const char *old = text_string(text), *line_end = strstr(old, "\r\n") ? "\r\n" : "\n";
    struct text block = {0}, merged = {0};
    put_block(&block, comparison, device_name);
    text_append(&merged, old, at);
    if (at > 0 && old[at - 1] != '\n' && old[at - 1] != '\r')
        text_puts(&merged, line_end);
    for (const char *line = text_string(&block); *line && !block.failed; line = strchr(line, '\n') + 1) {
        text_append(&merged, line, strcspn(line, "\n"));
        text_puts(&merged, line_end);
    }
    text_append(&merged, old + at, text->length - at);
    merged.failed |= block.failed;
    text_free(&block);
    text_free(text);
    *text = merged;
}
