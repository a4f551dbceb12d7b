#include "draw/placement.h"

static uint32_t chunk_address(const struct placement *placement, unsigned line, unsigned chunk)
{
    if (placement->boxes) {
        const unsigned row_chunks = box_row_chunks(&placement->map);
        return box_chunk_address(&placement->map,
                                 placement->start + chunk / row_chunks * box_bytes(placement), line,
                                 chunk % row_chunks);
    }
    const struct matrix_layout layout = matrix_decode(placement->arch, placement->descriptor);
    const uint32_t address = placement->mn_major ? matrix_mn_major_address(&layout, chunk * CHUNK_BYTES, line)
                                                 : matrix_k_major_address(&layout, line, chunk * CHUNK_BYTES);
    return placement->skips_xor ? matrix_swizzle(&layout, address) : address;
}

uint32_t element_bit(const struct placement *placement, struct element element)
{
    const struct element offset = element_minus(element, placement->origin);
    const unsigned along = along_line(placement, offset), in_chunk = elements_in_chunk(placement);
    return 8 * chunk_address(placement, line_of(placement, offset), along / in_chunk) +
           along % in_chunk * type_bits(placement->type);
}

bool element_at(const struct placement *placement, uint32_t bit, struct element *element)
{
    const unsigned in_chunk = elements_in_chunk(placement), into = bit % (8 * CHUNK_BYTES),
                   bits = type_bits(placement->type), length = along_line(placement, placement->size);
    for (unsigned line = 0; line < line_of(placement, placement->size); line++) {
        for (unsigned along = 0; along < length; along += in_chunk) {
            if (8 * chunk_address(placement, line, along / in_chunk) == bit - into) {
                *element =
                    element_plus(placement->origin, element_in_line(placement, line, along + into / bits));
                return into % bits == 0 && into / bits < in_chunk && placement_has(placement, *element);
            }
        }
    }
    return false;
}

unsigned core_lines(const struct placement *placement)
{
    bool has_wide_atoms = placement->boxes ? placement->map.atom_bytes > CHUNK_BYTES
                                           : matrix_decode(placement->arch, placement->descriptor).wide_atoms;
    return has_wide_atoms ? 4 : 8;
}
