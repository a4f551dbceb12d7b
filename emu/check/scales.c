/* Block scales. Nothing says what type their bytes are or which belongs to which block, so these are warnings
 * about what is very unlikely to be meant. */
#include "check/mma.h"

/* As ue8m0 this is 2^-47; as ue4m3 it is 8. */
enum { TINY_SCALE = 0x50, UE4M3_NAN = 0x7f };

static uint8_t scale_byte(const struct checker *checker, unsigned rank, unsigned lane, unsigned column,
                          unsigned byte)
{
    return (uint8_t)(checker->cluster->ctas[rank].tmem[lane * TMEM_COLUMNS + column] >> 8 * byte);
}

static void check_format(struct checker *checker, const struct tmem_span *span, uint32_t lanes, unsigned id,
                         bool of_b)
{
    struct mma_reading *mma = checker->mma;
    unsigned tiny = 0, illegal = 0, nonzero = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint8_t scale = scale_byte(checker, span->rank, lane, span->column, id);
        nonzero += scale != 0;
        tiny += scale != 0 && scale <= TINY_SCALE;
        illegal += scale >= UE4M3_NAN;
    }
    bool is_ue8m0 = mma->idesc.arithmetic.scale == TYPE_UE8M0, are_tiny = nonzero >= 8 && tiny == nonzero;
    if (!of_b)
        mma->has_tiny_a_scales = are_tiny;
    if (!(is_ue8m0 ? of_b && are_tiny && mma->has_tiny_a_scales : nonzero >= 8 && 4 * illegal >= nonzero) ||
        !draft(checker, FINDING_SCALE_FORMAT, checker->op->place,
               is_ue8m0 ? "read as ue8m0, the scales of A and of B are all below 2^-46; they look like ue4m3"
                        : "read as ue4m3, many of the scales are NaN or have a sign; they look like ue8m0"))
        return;
    help(checker, "set scale_type=%s in the instruction descriptor (bit 23)", is_ue8m0 ? "ue4m3" : "ue8m0");
    publish(checker);
}

/* Each quarter has a copy, so the first stands for all. */
void scales_read(struct checker *checker, const struct tmem_span *span, struct tmem_column *columns,
                 bool of_b)
{
    const struct idesc *idesc = &checker->mma->idesc;
    struct tmem_column *column = &columns[span->column];
    unsigned id = of_b ? idesc->b_scale_id : idesc->a_scale_id;
    if (span->quarter != 0)
        return;
    check_format(checker, span, span->lanes & column->written, id, of_b);
    column->scales.place = checker->op->place;
    column->scales.bytes |= (uint8_t)(low_mask(idesc->arithmetic.scale_count) << id);
    column->scales.count = (uint8_t)MIN(column->scales.count + 1, UINT8_MAX);
    column->scales.per_mma = (uint8_t)idesc->arithmetic.scale_count;
}

/* A kernel with coarser blocks may use one byte for several steps, but it does come to the others, unless
 * they are padding. */
void scales_overwritten(struct checker *checker, unsigned rank, unsigned quarter, unsigned column)
{
    struct tmem_column *cells = &checker->ctas[rank].tmem[quarter][column];
    struct scale_use use = cells->scales;
    unsigned used = lowest_bit(use.bytes), others = 0;
    cells->scales = (struct scale_use){0};
    FOR_EACH_LANE (lane, use.count * use.per_mma == MMA_MAX_SCALES && count_bits(use.bytes) == use.per_mma
                             ? cells->written
                             : 0) {
        FOR_EACH_BIT (byte, ~use.bytes & low_mask(MMA_MAX_SCALES)) {
            uint8_t scale = scale_byte(checker, rank, lane, column, byte);
            others += scale != 0 && scale != POISON_BYTE &&
                      scale != scale_byte(checker, rank, lane, column, used + byte % use.per_mma);
        }
    }
    if (others < 8 ||
        !draft(
            checker, FINDING_SCALE_UNUSED, use.place,
            "%u MMAs all take their scales from byte %u of TMEM column %u, and none takes the other scales there",
            use.count, used, column))
        return;
    note(checker, checker->op->place, "%s then discards them here", op_noun(checker->op));
    help(checker, "move a_scale_id and b_scale_id in the instruction descriptor on by %u with each step of K",
         use.per_mma);
    publish(checker);
}
