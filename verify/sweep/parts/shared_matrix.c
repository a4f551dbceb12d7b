#include "verify/sweep/parts/shared_matrix.h"

enum { CHUNK = 16, LINE = 128, PERIOD = 1024, SLACK = 8192, MOST_START = 3 * PERIOD };

static unsigned chunk_elements(const struct shared_matrix *matrix)
{
    return matrix->padded ? CHUNK : 8 * CHUNK / matrix->bits;
}

static unsigned pattern_lines(const struct shared_matrix *matrix)
{
    return matrix->wide_atoms ? 4 : 8;
}

uint32_t shared_matrix_room(unsigned rows)
{
    return (uint32_t)align_up(rows, 128) * LINE + SLACK;
}

/* The patterns lie along their lines first or across them first, with gaps if there is room. */
static void draw_strides(struct shared_matrix *matrix, struct random *random, unsigned line_bytes,
                         unsigned unit)
{
    uint32_t pattern = pattern_lines(matrix) * matrix->width;
    uint32_t along = (uint32_t)divide_up(line_bytes, matrix->width);
    uint32_t across =
        (uint32_t)divide_up(matrix->mn_major ? matrix->depth : matrix->rows, pattern_lines(matrix));
    bool along_first = one_in(random, 2);
    uint32_t inner = pattern + unit * random_below(random, 3);
    uint32_t outer = inner * (along_first ? along : across) + unit * random_below(random, 3);
    if (outer * (along_first ? across : along) > shared_matrix_room(matrix->rows) - MOST_START - PERIOD) {
        inner = pattern;
        outer = inner * (along_first ? along : across);
    }
    matrix->along_stride = along_first ? inner : outer;
    matrix->across_stride = along_first ? outer : inner;
}

void shared_matrix_draw(struct shared_matrix *matrix, struct random *random, uint32_t region,
                        enum matrix_style style)
{
    /* MN-major tf32 needs the swizzle with 32-byte atoms, and nothing else may use it. */
    matrix->wide_atoms = matrix->mn_major && matrix->bits == 32;
    matrix->width = matrix->wide_atoms ? LINE : CHUNK << random_between(random, style == BASE_OFFSET, 3);
    unsigned unit =
        style == UNALIGNED || matrix->width == CHUNK ? CHUNK : pattern_lines(matrix) * matrix->width;
    unsigned line_bytes =
        CHUNK * (unsigned)divide_up(matrix->mn_major ? matrix->rows : matrix->depth, chunk_elements(matrix));
    draw_strides(matrix, random, line_bytes, unit);

    matrix->start = region + unit * random_below(random, (MOST_START - PERIOD) / unit);
    if (style == BASE_OFFSET) {
        matrix->start += LINE * (1 + random_below(random, unit / LINE - 1));
        matrix->base_offset = matrix->start / LINE % 8;
    } else if (style == UNALIGNED && matrix->width > CHUNK) {
        matrix->base_offset = random_below(random, 8);
    }
    /* Kernels step through a line that is wider than one instruction needs. */
    if (matrix->width % line_bytes == 0)
        matrix->start += line_bytes * random_below(random, matrix->width / line_bytes);
}

uint64_t shared_matrix_descriptor(const struct shared_matrix *matrix)
{
    static const uint64_t codes[] = {[16] = 0, [32] = 6, [64] = 4, [128] = 2};
    const uint64_t version = 1, code = matrix->wide_atoms ? 1 : codes[matrix->width];
    bool traded = matrix->mn_major && matrix->width == CHUNK;
    uint64_t lbo = traded ? matrix->across_stride : matrix->along_stride;
    uint64_t sbo = traded ? matrix->along_stride : matrix->across_stride;
    return matrix->start / 16 | lbo / 16 << 16 | sbo / 16 << 32 | version << 46 |
           (uint64_t)matrix->base_offset << 49 | code << 61;
}

void put_bits(uint8_t *bytes, unsigned first_bit, unsigned bits, uint32_t value)
{
    unsigned shift = first_bit % 8, size = (shift + bits + 7) / 8;
    uint64_t kept = load_bytes(bytes + first_bit / 8, size) & ~(low_mask(bits) << shift);
    store_bytes(bytes + first_bit / 8, kept | (uint64_t)value << shift, size);
}

void shared_matrix_put(const struct shared_matrix *matrix, uint8_t *shared, unsigned row, unsigned k,
                       uint32_t code)
{
    unsigned along = matrix->mn_major ? row : k, across = matrix->mn_major ? k : row;
    unsigned byte = along / chunk_elements(matrix) * CHUNK, width = matrix->width,
             lines = pattern_lines(matrix);
    uint32_t address = matrix->start + byte % width + byte / width * matrix->along_stride +
                       across % lines * width + across / lines * matrix->across_stride;
    uint32_t line = address / LINE - matrix->base_offset;
    address ^= matrix->wide_atoms ? line % 4 * 2 * CHUNK : line % (width / CHUNK) * CHUNK;
    put_bits(shared + address, along % chunk_elements(matrix) * matrix->bits, matrix->bits, code);
}
