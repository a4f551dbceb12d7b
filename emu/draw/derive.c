/* The descriptor that reads what TMA wrote. */
#include "draw/placement.h"

/* Whether the boxes are made of the patterns that a descriptor can describe. */
static bool has_readable_shape(const struct placement *boxes, struct text *problem)
{
    const struct tensor_map *map = &boxes->map;
    const unsigned in_chunk = elements_in_chunk(boxes), span = map->swizzle_bytes / CHUNK_BYTES * in_chunk;
    if (map->atom_bytes > 2 * CHUNK_BYTES)
        text_printf(problem, "descriptors have no %s swizzle", boxes->swizzle);
    else if (map->box[0] > span)
        text_printf(problem, "with no swizzle, a row of a box must be 16 bytes: try box=%u,%u boxes=%u",
                    in_chunk, map->box[1], boxes->boxes * map->box[0] / in_chunk);
    else if (map->box[0] < span && (boxes->mn_major ? boxes->boxes > 1 : map->box[0] % boxes->step.k != 0))
        text_printf(problem,
                    "a row of a box has %u elements, but an MMA takes the %s swizzle's rows to have %u",
                    map->box[0], boxes->swizzle, span);
    else if (boxes->size.k % boxes->step.k != 0)
        text_printf(problem, "the tile has %u elements along K, but an MMA reads %u at a time", boxes->size.k,
                    boxes->step.k);
    else if (boxes->arch == ARCH_SM90A && boxes->mn_major && type_bits(boxes->type) != 16)
        text_puts(problem, "wgmma reads only f16 and bf16 as MN-major");
    else if (boxes->arch == ARCH_SM90A && (type_bits(boxes->type) == 4 || type_bits(boxes->type) == 6))
        text_printf(problem, "wgmma does not read %s", type_name(boxes->type));
    else if (boxes->mn_major && type_bits(boxes->type) < 8 && !boxes->padded)
        text_puts(problem, "elements that share a byte cannot be MN-major");
    else if (boxes->mn_major && type_bits(boxes->type) == 32 && map->atom_bytes == CHUNK_BYTES)
        text_puts(problem, "MN-major tf32 needs swizzle=128B_atom32B");
    else if (map->atom_bytes > CHUNK_BYTES && !(boxes->mn_major && type_bits(boxes->type) == 32))
        text_puts(problem, "only MN-major tf32 takes the 128B_atom32B swizzle");
    else
        return true;
    return false;
}

static uint64_t swizzle_code(const struct field *field, const char *name)
{
    uint64_t code = 0;
    while (strcmp(field->names[code], name) != 0)
        code++;
    return code;
}

bool derive_descriptor(const struct placement *boxes, struct element first, struct placement *reading,
                       struct text *problem)
{
    if (!has_readable_shape(boxes, problem))
        return false;
    /* One stride leads to the next group of lines and the other to the next box, if an MMA gets that far. */
    const unsigned line_length = along_line(boxes, boxes->step);
    const uint32_t next_group = core_lines(boxes) * box_row_pitch(&boxes->map),
                   next_box = boxes->boxes > 1 && line_length > boxes->map.box[0] ? box_bytes(boxes) : 0;
    const bool sbo_leads_to_box = boxes->mn_major && boxes->map.swizzle_bytes == NO_SWIZZLE;

    *reading = *boxes;
    reading->boxes = 0;
    reading->size = boxes->step;
    reading->origin = first;
    reading->descriptor = matrix_blank(boxes->arch);
    const struct field *fields = matrix_formats[boxes->arch].fields;
    /* TMA and the tensor core both swizzle the whole address, so wherever a box starts the base offset is 0.
     */
    field_put(&fields[MATRIX_START], &reading->descriptor,
              box_swizzle(&boxes->map, element_bit(boxes, first) / 8));
    field_put(&fields[MATRIX_SBO], &reading->descriptor, sbo_leads_to_box ? next_box : next_group);
    field_put(&fields[MATRIX_LBO], &reading->descriptor, sbo_leads_to_box ? next_group : next_box);
    field_put(&fields[MATRIX_SWIZZLE], &reading->descriptor,
              swizzle_code(&fields[MATRIX_SWIZZLE], boxes->swizzle));
    return true;
}
