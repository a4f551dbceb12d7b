#include "timing/traffic.h"

enum { BANKS = 32, BANK_BYTES = 4 };

/* Lanes that name the same bytes share a cycle. */
static unsigned conflicts(const struct row *addresses, uint32_t lanes, unsigned size)
{
    uint8_t depths[BANKS] = {0};
    uint32_t words[BANKS][WARP_LANES];
    unsigned deepest = 0;
    FOR_EACH_LANE (lane, lanes) {
        const uint32_t word = (uint32_t)addresses->lane[lane] / MAX(size, (unsigned)BANK_BYTES);
        const unsigned bank = word % (LINE_BYTES / MAX(size, (unsigned)BANK_BYTES));
        unsigned i = 0;
        while (i < depths[bank] && words[bank][i] != word)
            i++;
        if (i == depths[bank])
            words[bank][depths[bank]++] = word;
        deepest = MAX(deepest, (unsigned)depths[bank]);
    }
    return deepest;
}

/* CUDA C++ Programming Guide, "Shared Memory": wide accesses are served a half or a quarter of a warp at a
 * time. */
unsigned shared_wavefronts(const struct op *op)
{
    const struct row *addresses = op->access.address;
    const uint32_t lanes = addressing_lanes(op);
    unsigned size = 16;
    if (op->kind == OP_LDMATRIX || op->kind == OP_STMATRIX) {
        addresses = op->matrix.address;
    } else if (op->kind == OP_CP_ASYNC) {
        addresses = op->cp_async.to;
        size = op->cp_async.bytes;
    } else {
        size = type_bytes(op->access.type) * op->access.count;
    }
    const unsigned together = LINE_BYTES / MAX(size, (unsigned)BANK_BYTES);
    unsigned total = 0;
    for (unsigned first = 0; first < WARP_LANES; first += together)
        total += conflicts(addresses, lanes & (uint32_t)low_mask(together) << first, size);
    return total;
}

static size_t add_line(struct l1_line *lines, size_t count, struct l1_line line)
{
    for (struct l1_line *known = lines; known < lines + count; known++) {
        if (known->line == line.line) {
            known->sectors |= line.sectors;
            return count;
        }
    }
    lines[count] = line;
    return count + 1;
}

/* Returns how many there are. Lanes next to each other mostly share one. */
static size_t find_lines(const struct row *addresses, uint32_t lanes, struct l1_line lines[WARP_LANES])
{
    size_t count = 0;
    struct l1_line run = {0};
    FOR_EACH_LANE (lane, lanes) {
        const uint64_t address = addresses->lane[lane];
        if (address / LINE_BYTES != run.line) {
            count = run.sectors ? add_line(lines, count, run) : count;
            run = (struct l1_line){address / LINE_BYTES, 0};
        }
        run.sectors |= 1 << address % LINE_BYTES / SECTOR_BYTES;
    }
    return run.sectors ? add_line(lines, count, run) : count;
}

struct traffic coalesce(const struct row *addresses, uint32_t lanes, struct l1_line *lines, size_t line_count)
{
    struct l1_line asked[WARP_LANES];
    const size_t count = find_lines(addresses, lanes, asked);
    struct traffic traffic = {0};
    for (struct l1_line *wanted = asked; wanted < asked + count; wanted++) {
        struct l1_line *kept = lines ? &lines[wanted->line % line_count] : &(struct l1_line){0};
        if (kept->line != wanted->line)
            *kept = (struct l1_line){wanted->line, 0};
        const unsigned missing = count_bits(wanted->sectors & ~kept->sectors);
        kept->sectors |= wanted->sectors;
        traffic.bytes += SECTOR_BYTES * missing;
        traffic.requests += missing != 0;
    }
    return traffic;
}

struct box_traffic box_traffic(const struct cluster *cluster, const struct tensor_op *op)
{
    const struct tensor_map map =
        tensor_map_decode(global_bytes(cluster->shape->global, op->map, TENSOR_MAP_BYTES));
    struct box_traffic box = {
        .rows = op->four_rows ? 4 : 1, .address = map.address, .tensor.address = map.address};
    uint64_t rows_inside = box.rows, row_bytes = 0;
    for (unsigned i = 0; i < map.rank; i++) {
        const int64_t first = MAX(op->coordinates[i], 0);
        const int64_t end = MIN(op->coordinates[i] + (int64_t)map.box[i], (int64_t)map.dims[i]);
        const uint64_t inside = (uint64_t)MAX(end - first, 0);
        box.address += (uint64_t)first * map.strides[i];
        box.tensor.bytes = MAX(box.tensor.bytes, map.dims[i] * map.strides[i]);
        if (i == 0) {
            row_bytes = inside * map.element_bits / 8;
        } else {
            box.rows *= (uint32_t)divide_up(map.box[i], map.steps[i]);
            rows_inside *= divide_up(inside, map.steps[i]);
        }
    }
    const uint64_t offset = box.address % LINE_BYTES;
    box.rows *= (uint32_t)divide_up(box_row_chunks(&map) * CHUNK_BYTES, LINE_BYTES);
    if (row_bytes)
        box.inside = (struct traffic){
            (uint32_t)(rows_inside * align_up(offset % SECTOR_BYTES + row_bytes, SECTOR_BYTES)),
            (uint32_t)(rows_inside * divide_up(offset + row_bytes, LINE_BYTES))};
    return box;
}
