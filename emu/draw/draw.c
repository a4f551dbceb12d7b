#include "draw/draw.h"

#include <inttypes.h>

#include "draw/instruction.h"
#include "draw/placement.h"

/* A written layout need not be one that an instruction can read. */
static tcemu_status check_descriptor(const struct placement *placement, bool is_read,
                                     struct findings *findings)
{
    const struct matrix_layout layout = matrix_decode(placement->arch, placement->descriptor);
    struct text problem = {0};
    tcemu_status status = TCEMU_OK;
    if (!matrix_is_legal(placement->arch, placement->descriptor, &problem) ||
        (is_read && placement->arch == ARCH_SM100A &&
         !matrix_suits_order(&layout, placement->mn_major, type_bytes(placement->type), &problem)))
        status = report(findings, FINDING_INVALID_DESCRIPTOR, NULL, "in 0x%016" PRIx64 ", %s",
                        placement->descriptor, text_string(&problem));
    else if (is_read && placement->arch == ARCH_SM90A && placement->mn_major &&
             type_bits(placement->type) != 16)
        status = report(findings, FINDING_BAD_INPUT, NULL,
                        "wgmma reads only f16 and bf16 as MN-major, not %s", type_name(placement->type));
    text_free(&problem);
    return status;
}

static tcemu_status draw_placements(struct picture *picture, char *const *words, bool by_element,
                                    struct findings *findings)
{
    struct placement placements[2];
    unsigned count;
    tcemu_status status = placements_read(placements, &count, words, findings);
    for (unsigned i = 0; status == TCEMU_OK && i < count; i++)
        if (!placements[i].boxes)
            status = check_descriptor(&placements[i], i == count - 1, findings);
    if (status != TCEMU_OK)
        return status;
    if (count == 2)
        return draw_comparison(picture, &placements[0], &placements[1], by_element) ? TCEMU_OK : TCEMU_FAULT;
    if (placements[0].boxes)
        draw_boxes(picture, &placements[0], by_element);
    else
        draw_reading(picture, &placements[0], by_element);
    return TCEMU_OK;
}

char **layout_words(struct picture *picture, const char *request)
{
    const size_t length = strlen(request);
    char *rest = arena_string(&picture->arena, request, length);
    char **words = arena_alloc(&picture->arena, length / 2 + 2, sizeof *words);
    if (!rest || !words)
        return NULL;
    for (size_t count = 0; (words[count] = strtok_r(rest, " \t\r\n", &rest)) != NULL;)
        count++;
    return words;
}

tcemu_status draw_layout(struct picture *picture, const char *request, bool by_element,
                         struct findings *findings)
{
    char **words = layout_words(picture, request);
    if (!words)
        return report_out_of_memory(findings);
    tcemu_status status = words[0] && looks_like_instruction(words[0])
                              ? draw_instruction(picture, words, findings)
                              : draw_placements(picture, words, by_element, findings);
    return picture->failed ? report_out_of_memory(findings) : status;
}

tcemu_status draw_finding(struct picture *picture, const tcemu_finding *finding, bool by_element,
                          struct findings *findings)
{
    const char *request = picture_string(picture, "%s vs %s", finding->written_layout, finding->read_layout);
    return draw_layout(picture, request, by_element, findings);
}
