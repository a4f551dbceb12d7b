#include "verify/capture/output.h"

#include <math.h>

#include "verify/capture/value.h"

enum { MOST_SAMPLED_BYTES = 1 << 20, LEAST_PITCH_BYTES = 32, LEAST_TILE_ELEMENTS = 64, WORD_BYTES = 4 };

/* What a kernel's instructions can make. */
struct made_types {
    enum type narrow[WORD_BYTES]; /* by their bytes: the latest that it converts to */
    bool has_floats;
};

static struct made_types types_made_by(const struct kernel *kernel)
{
    struct made_types made = {0};
    for (size_t i = 0; i < kernel->reachable_count; i++) {
        const struct function *function = kernel->reachable[i];
        for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
             insn++) {
            enum type type = insn->spelling ? type_table[insn_type(insn, 0)].element : TYPE_NONE;
            made.has_floats |= type_is_float(type) || (insn->spelling && strstr(insn->spelling->text, "f16"));
            if (type_is_float(type) && type_bits(type) % 8 == 0 && type_bytes(type) < WORD_BYTES)
                made.narrow[type_bytes(type)] = type;
        }
    }
    return made;
}

/* Whether the bytes `distance` below the top of each word take much the same values as the top ones. They do
 * if they too hold signs and exponents. */
static bool repeats_at(const struct output *self, unsigned distance)
{
    int64_t balance[UINT8_MAX + 1] = {0}, words = 0, unmatched = 0;
    uint64_t end = MIN(self->buffer->size, self->origin + MOST_SAMPLED_BYTES);
    for (uint64_t top = self->origin | (WORD_BYTES - 1); top < end; top += WORD_BYTES) {
        if (!self->writes->writers[top])
            continue;
        balance[self->emulated[top]]++;
        balance[self->emulated[top - distance]]--;
        words++;
    }
    for (size_t i = 0; i < ARRAY_SIZE(balance); i++)
        unmatched += MAX(balance[i], 0);
    return 2 * unmatched <= words;
}

/* As f32, small integers would be subnormal or NaN. */
static bool has_small_integers(const struct output *self)
{
    int64_t votes = 0;
    uint64_t end = MIN(self->buffer->size, self->origin + MOST_SAMPLED_BYTES);
    for (uint64_t at = self->origin - self->origin % WORD_BYTES; at + WORD_BYTES <= end; at += WORD_BYTES) {
        int64_t word = sign_extend(load_bytes(self->emulated + at, WORD_BYTES), 32);
        if (self->writes->writers[at] && word != 0)
            votes += llabs(word) < 1 << type_table[TYPE_F32].fraction_bits ? 1 : -1;
    }
    return votes > 0;
}

static enum type infer_type(const struct output *self, const struct kernel *kernel)
{
    if (self->writes->sums)
        return self->writes->sum_type;
    if (self->writes->type)
        return self->writes->type == TYPE_TF32 ? TYPE_F32 : (enum type)self->writes->type;
    struct made_types made = types_made_by(kernel);
    for (unsigned bytes = 1; bytes < WORD_BYTES; bytes *= 2)
        if (made.narrow[bytes] && repeats_at(self, bytes))
            return made.narrow[bytes];
    return made.has_floats && !has_small_integers(self) ? TYPE_F32 : TYPE_S32;
}

/* In bytes. The first block's writes form a run, and start again a row further on. */
static uint64_t infer_pitch(const struct output *self, uint64_t first, uint64_t end)
{
    const struct buffer_writes *writes = self->writes;
    if (writes->map_pitch)
        return writes->map_pitch;
    uint64_t at = first;
    while (at < end && writes->writers[at] == writes->writers[first])
        at++;
    if (writes->lane_pitch >= LEAST_PITCH_BYTES && writes->lane_pitch <= at - first)
        return writes->lane_pitch;
    while (at < end && writes->writers[at] != writes->writers[first])
        at++;
    return at - first >= LEAST_PITCH_BYTES ? at - first : end - first;
}

static void infer_tile(struct output *self)
{
    uint32_t first = output_writer(self, self->origin);
    size_t height = 1, width = 1;
    while (height < self->rows && output_writer(self, output_offset(self, height, 0)) == first)
        height++;
    while (width < self->columns && output_writer(self, output_offset(self, 0, width)) == first)
        width++;
    self->tile_height = height;
    self->tile_width = MIN(MAX(width, divide_up(LEAST_TILE_ELEMENTS, height)), self->columns);
}

void output_infer_view(struct output *self, const struct kernel *kernel, enum type type)
{
    self->type = TYPE_B8;
    self->pitch = self->tile_height = self->tile_width = 1;
    if (!self->writes->is_written)
        return;
    uint64_t first = 0, end = self->buffer->size;
    while (!self->writes->writers[first])
        first++;
    while (!self->writes->writers[end - 1])
        end--;
    self->origin = first;
    type = type != TYPE_NONE ? type : infer_type(self, kernel);
    if (align_up(end, type_bytes(type)) <= self->buffer->size)
        self->type = type;

    unsigned bytes = type_bytes(self->type);
    self->origin -= first % bytes;
    size_t elements = divide_up(end - self->origin, bytes);
    self->pitch = MIN(divide_up(infer_pitch(self, first, end), bytes), elements);
    self->rows = divide_up(elements, self->pitch);
    for (size_t row = 0; row < self->rows; row++)
        for (size_t column = self->columns; column < self->pitch; column++)
            if (output_writer(self, output_offset(self, row, column)))
                self->columns = column + 1;
    infer_tile(self);
}

uint32_t output_writer(const struct output *self, uint64_t offset)
{
    uint64_t end = offset + type_bytes(self->type);
    for (uint64_t at = offset; at < end && end <= self->buffer->size; at++)
        if (self->writes->writers[at])
            return self->writes->writers[at];
    return 0;
}

double output_bound(const struct output *self, uint64_t offset)
{
    double bound = self->leeway ? self->leeway[output_writer(self, offset) - 1] : 0;
    return bound + (self->type == self->writes->sum_type
                        ? writes_sum_bound(self->writes, self->emulated, offset)
                        : 0);
}

bool output_agrees(const struct output *self, const uint8_t *one, const uint8_t *other, uint64_t offset)
{
    if (!output_writer(self, offset) || output_bits(self, one, offset) == output_bits(self, other, offset))
        return true;
    double bound = output_bound(self, offset);
    return bound > 0 && isfinite(bound) &&
           fabs(value_at(self->type, one + offset) - value_at(self->type, other + offset)) <= bound;
}

bool output_agrees_in(const struct output *self, const uint8_t *one, const uint8_t *other, struct area area)
{
    FOR_EACH_CELL (row, column, area)
        if (!output_agrees(self, one, other, output_offset(self, row, column)))
            return false;
    return true;
}
