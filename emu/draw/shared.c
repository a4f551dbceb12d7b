/* Pictures of operands in shared memory: a descriptor's, the boxes of TMA, and one against the other. */
#include <inttypes.h>

#include "desc/wgmma_form.h"
#include "draw/shared_grids.h"

static void say_descriptor(struct picture *picture, const char *lead, const struct placement *reading)
{
    struct text fields = {0};
    struct format format = matrix_formats[reading->arch];
    format.field_count = MATRIX_SWIZZLE + 1;
    format_put_fields(&fields, &format, &reading->descriptor);
    picture_say(picture, "%s 0x%016" PRIx64 ": %s, %s-major%s", lead, reading->descriptor,
                text_string(&fields), reading->mn_major ? "MN" : "K",
                reading->skips_xor ? ", without the XOR" : "");
    text_free(&fields);
}

static void say_boxes(struct picture *picture, const char *lead, const struct placement *boxes)
{
    picture_say(picture, "%s %u box%s of %u,%u: start=0x%x swizzle=%s, %u bytes, %s-major", lead,
                boxes->boxes, boxes->boxes > 1 ? "es" : "", boxes->map.box[0], boxes->map.box[1],
                boxes->start, boxes->swizzle, boxes->boxes * box_bytes(boxes), boxes->mn_major ? "MN" : "K");
}

static void say_strides(struct picture *picture, const struct placement *reading)
{
    const unsigned pattern_bytes = matrix_decode(reading->arch, reading->descriptor).row_bytes,
                   pattern = pattern_bytes / CHUNK_BYTES * elements_in_chunk(reading);
    const bool is_traded = reading->mn_major && pattern_bytes == NO_SWIZZLE;
    const char *along = reading->mn_major ? reading->axis : "k",
               *across = reading->mn_major ? "k" : reading->axis;
    picture_say(picture, "%s leads from %s=0 to %s=%u, and %s %s.", is_traded ? "LBO" : "SBO", across, across,
                core_lines(reading), is_traded ? "SBO" : "LBO",
                along_line(reading, reading->size) > pattern
                    ? picture_string(picture, "from %s=0 to %s=%u", along, along, pattern)
                    : "is not used");
}

static void say_key(struct picture *picture, const struct placement *placement, struct element size)
{
    picture_say(picture,
                "%s, %u (%s) x %u (k). A 16-byte chunk has %u elements, and a core matrix is %u chunks.",
                type_name(placement->type), size.mn, placement->axis, size.k, elements_in_chunk(placement),
                core_lines(placement));
}

static void add_both_grids(struct picture *picture, const struct placement *placement, bool by_element)
{
    const struct view view = {placement, .size = placement->size, .by_element = by_element};
    add_address_grid(picture, &view, "Addresses", false);
    add_memory_grid(picture, &view, picture_string(picture, "Shared memory, as %s,k", placement->axis), true);
}

void draw_reading(struct picture *picture, const struct placement *reading, bool by_element)
{
    say_descriptor(picture, "Descriptor", reading);
    say_key(picture, reading, reading->size);
    say_strides(picture, reading);
    add_both_grids(picture, reading, by_element);
}

static uint32_t start_of(const struct placement *reading)
{
    return matrix_decode(reading->arch, reading->descriptor).start;
}

static void say_steps(struct picture *picture, const struct placement *boxes, const struct placement *first)
{
    struct text unused = {0};
    struct placement reading, before = *first;
    picture_say(picture, "%s", "");
    picture_say(picture, "step  %-9s %-18s  %-8s %-12s %s", "k", "descriptor", "start", "from step 0",
                "from the last");
    for (unsigned step = 0, k = 0; k < boxes->size.k; step++, k += boxes->step.k, before = reading) {
        derive_descriptor(boxes, (struct element){0, k}, &reading, &unused);
        picture_say(picture, "%4u  %-9s 0x%016" PRIx64 "  0x%-6x +%-11" PRIu64 " +%" PRIu64, step,
                    picture_range(picture, k, boxes->step.k), reading.descriptor, start_of(&reading),
                    reading.descriptor - first->descriptor, reading.descriptor - before.descriptor);
    }
    picture_say(picture, "%s", "");
    picture_say(picture, "Increments are added to the descriptor, which counts in 16 bytes.");
    if (boxes->size.mn > WGMMA_M && WGMMA_M % elements_in_chunk(boxes) == 0) {
        derive_descriptor(boxes, (struct element){WGMMA_M, 0}, &reading, &unused);
        picture_say(picture, "To start at %s=%d, add %" PRIu64 ".", boxes->axis, WGMMA_M,
                    reading.descriptor - first->descriptor);
    }
    text_free(&unused);
}

void draw_boxes(struct picture *picture, const struct placement *boxes, bool by_element)
{
    struct text problem = {0};
    struct placement reading;
    say_boxes(picture, "TMA writes", boxes);
    say_key(picture, boxes, boxes->size);
    add_both_grids(picture, boxes, by_element);
    if (derive_descriptor(boxes, boxes->origin, &reading, &problem)) {
        say_descriptor(picture, picture_string(picture, "On %s, read it by", arch_devices[boxes->arch].arch),
                       &reading);
        say_strides(picture, &reading);
        say_steps(picture, boxes, &reading);
    } else {
        picture_say(picture, "No descriptor reads it: %s.", text_string(&problem));
    }
    text_free(&problem);
}

static void say_first_difference(struct picture *picture, const struct placement *written,
                                 const struct placement *read, struct element element)
{
    const uint32_t bit = element_bit(read, element);
    struct element found;
    picture_say(picture, "The first, %s, %s but is read from %s, which %s.",
                name_of_element(picture, read, element),
                placement_has(written, element)
                    ? picture_string(picture, "is at %s", name_of_bit(picture, element_bit(written, element)))
                    : "was not written",
                name_of_bit(picture, bit),
                element_at(written, bit, &found)
                    ? picture_string(picture, "has %s", name_of_element(picture, written, found))
                    : "has none of these elements");
}

/* `first` gets the first of them. */
static unsigned count_misread(const struct view *read, struct element *first)
{
    unsigned count = 0;
    for (struct element offset = {0}; offset.mn < read->size.mn; offset.mn++)
        for (offset.k = 0; offset.k < read->size.k; offset.k++)
            if (!view_agrees_at(read, offset) && count++ == 0)
                *first = view_element(read, offset);
    return count;
}

static void say_remedy(struct picture *picture, const struct view *read)
{
    struct text problem = {0};
    struct placement right;
    struct element unused;
    if (derive_descriptor(read->other->placement, read->first, &right, &problem)) {
        right.size = read->size;
        if (count_misread(&(struct view){&right, read->first, read->size, .other = read->other}, &unused) ==
            0)
            say_descriptor(picture, "Read it by", &right);
    } else {
        picture_say(picture, "No descriptor reads it: %s.", text_string(&problem));
    }
    text_free(&problem);
}

static bool say_verdict(struct picture *picture, const struct view *written, const struct view *read)
{
    struct element first = {0};
    const unsigned count = read->size.mn * read->size.k, wrong = count_misread(read, &first);
    if (wrong == 0) {
        picture_say(picture, "All %u elements, from %s on, are read from where they were written.", count,
                    name_of_element(picture, read->placement, read->first));
        return true;
    }
    picture_say(picture, "%u of %u elements are NOT read from where they were written.", wrong, count);
    say_first_difference(picture, written->placement, read->placement, first);
    if (written->placement->boxes)
        say_remedy(picture, read);
    return false;
}

/* A descriptor may be for any step of K and any group of rows in the boxes. */
static struct element origin_within(const struct placement *boxes, const struct placement *read)
{
    struct element found;
    if (!element_at(boxes, element_bit(read, read->origin), &found))
        return boxes->origin;
    const unsigned mn_unit = descriptor_mn_unit(boxes);
    return (struct element){found.mn - found.mn % mn_unit, found.k - found.k % read->step.k};
}

bool draw_comparison(struct picture *picture, const struct placement *written, const struct placement *read,
                     bool by_element)
{
    struct placement moved = *read;
    if (written->boxes) {
        moved.origin = origin_within(written, read);
        if (!read->has_given_mn)
            moved.size.mn = MIN(read->size.mn, written->size.mn - moved.origin.mn);
        say_boxes(picture, "Written by", written);
    } else {
        say_descriptor(picture, "Written for", written);
    }
    say_descriptor(picture, written->boxes ? "Read by" : "Read by    ", read);
    say_key(picture, read, moved.size);

    struct view views[2] = {{written, moved.origin, moved.size, by_element, &views[1]},
                            {&moved, moved.origin, moved.size, by_element, &views[0]}};
    add_address_grid(picture, &views[0], "Written at", false);
    add_address_grid(picture, &views[1], "Read from", true);
    add_result_grid(picture, &views[1], picture_string(picture, "Which has %s,k", read->axis));
    add_memory_grid(picture, &views[0], "Shared memory as written", false);
    add_memory_grid(picture, &views[1], "As the descriptor takes it", true);
    return say_verdict(picture, &views[0], &views[1]);
}
