#include "verify/capture/view.h"

#include "verify/compare/value.h"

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
    uint64_t end = MIN(self->size, self->origin + MOST_SAMPLED_BYTES);
    for (uint64_t top = self->origin | (WORD_BYTES - 1); top < end; top += WORD_BYTES) {
        if (!self->writers[top])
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
    uint64_t end = MIN(self->size, self->origin + MOST_SAMPLED_BYTES);
    for (uint64_t at = self->origin - self->origin % WORD_BYTES; at + WORD_BYTES <= end; at += WORD_BYTES) {
        int64_t word = sign_extend(load_bytes(self->emulated + at, WORD_BYTES), 32);
        if (self->writers[at] && word != 0)
            votes += llabs(word) < 1 << type_table[TYPE_F32].fraction_bits ? 1 : -1;
    }
    return votes > 0;
}

static enum type infer_type(const struct output *self, const struct buffer_writes *writes,
                            const struct kernel *kernel)
{
    if (writes->sums)
        return writes->sum_type;
    if (writes->type)
        return writes->type == TYPE_TF32 ? TYPE_F32 : (enum type)writes->type;
    struct made_types made = types_made_by(kernel);
    for (unsigned bytes = 1; bytes < WORD_BYTES; bytes *= 2)
        if (made.narrow[bytes] && repeats_at(self, bytes))
            return made.narrow[bytes];
    return made.has_floats && !has_small_integers(self) ? TYPE_F32 : TYPE_S32;
}

/* In bytes. The first block's writes form a run, and start again a row further on. */
static uint64_t infer_pitch(const struct buffer_writes *writes, uint64_t first, uint64_t end)
{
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

static void infer_tiling(struct output *self, size_t rows)
{
    size_t columns = 0, height = 1, width = 1;
    for (size_t row = 0; row < rows; row++)
        for (size_t column = columns; column < self->pitch; column++)
            if (output_writer(self, output_offset(self, row, column)))
                columns = column + 1;
    uint32_t first = output_writer(self, self->origin);
    while (height < rows && output_writer(self, output_offset(self, height, 0)) == first)
        height++;
    while (width < columns && output_writer(self, output_offset(self, 0, width)) == first)
        width++;
    self->tiling = (struct tiling){rows, columns, rows, height,
                                   MIN(MAX(width, divide_up(LEAST_TILE_ELEMENTS, height)), columns)};
}

static void infer_matrix(struct output *self, const struct buffer_writes *writes, const struct kernel *kernel,
                         enum type type)
{
    uint64_t first = 0, end = self->size;
    while (!self->writers[first])
        first++;
    while (!self->writers[end - 1])
        end--;
    self->origin = first;
    type = type != TYPE_NONE ? type : infer_type(self, writes, kernel);
    if (align_up(end, type_bytes(type)) <= self->size)
        self->type = type;

    unsigned bytes = type_bytes(self->type);
    self->origin -= first % bytes;
    size_t elements = divide_up(end - self->origin, bytes);
    self->pitch = MIN(divide_up(infer_pitch(writes, first, end), bytes), elements);
    infer_tiling(self, divide_up(elements, self->pitch));
}

static double bound_of(const struct output *output, uint64_t offset)
{
    const struct view *self = (const struct view *)output;
    double bound = self->leeway ? self->leeway[output_writer(output, offset) - 1] : 0;
    if (output->type == self->writes->sum_type)
        bound += writes_sum_bound(self->writes, output->emulated, offset);
    return bound;
}

bool view_infer(struct view *self, struct rerun *rerun, const struct writes *writes, size_t index,
                enum type type)
{
    const struct captured_buffer *buffer = &rerun->capture->buffers.items[index];
    *self = (struct view){.buffer = buffer, &writes->buffers[index], rerun->buffers[index].bytes};
    self->output = (struct output){.name = "",
                                   .size = buffer->size,
                                   .before = buffer->bytes[BEFORE],
                                   .emulated = arena_copy(&rerun->arena, self->latest, buffer->size, 1),
                                   .real = buffer->bytes[AFTER],
                                   .type = TYPE_B8,
                                   .pitch = 1,
                                   .writers = self->writes->writers,
                                   .grid = rerun->capture->config.grid,
                                   .bound = bound_of};
    if (self->output.emulated && self->writes->is_written)
        infer_matrix(&self->output, self->writes, rerun->kernel, type);
    return self->output.emulated != NULL;
}

bool view_compare(struct view *self, bool is_sample)
{
    const struct output *output = &self->output;
    const uint8_t *again = self->buffer->bytes[AFTER_ANOTHER_RUN];
    self->gpu_varies =
        again != output->real && !output_agrees_in(output, output->real, again, output_area(output));
    self->stray_bytes = 0;
    for (uint64_t at = is_sample ? 0 : output->size; at-- > 0;) {
        if ((output->emulated[at] != output->real[at] || output->emulated[at] != again[at]) &&
            !output->writers[at]) {
            self->stray_bytes++;
            self->first_stray = at;
        }
    }
    difference_free(&self->difference);
    for (size_t i = 0; i < tiling_count(output->tiling); i++)
        if (!difference_add(&self->difference, output, tiling_nth(output->tiling, i)))
            return false;
    return true;
}
