/* The written and read layouts of a finding, in the settings of `tcemu layout`. */
#include <inttypes.h>

#include "check/mma.h"
#include "desc/tensor_map.h"

static const char *major_of(const struct reading *reading)
{
    return reading->operand.transposed ? "MN" : "K";
}

/* What tcgen05.cp reads has no type. */
static enum type type_of(const struct shared_operand *operand)
{
    return operand->type == TYPE_NONE ? TYPE_U8 : operand->type;
}

static unsigned elements_in(const struct shared_operand *operand, unsigned bytes)
{
    return 8 * bytes / (operand->padded_bits ? 8 : type_bits(type_of(operand)));
}

static void put_descriptor(struct text *settings, const struct reading *reading)
{
    text_printf(settings, "descriptor=0x%016" PRIx64 " major=%s%s", reading->operand.descriptor,
                major_of(reading), reading->ignores_swizzle ? " xor=no" : "");
}

/* Takes `written` over. */
static void attach(struct checker *checker, const struct reading *given, struct text *written)
{
    const struct shared_operand *operand = &given->operand;
    struct text read = {0};
    put_descriptor(&read, given);
    text_printf(written, " arch=%s type=%s%s mn=%u k=%u", arch_devices[checker->cluster->shape->arch].arch,
                type_name(type_of(operand)),
                type_of(operand) == TYPE_E2M1 && operand->padded_bits ? " padded=yes" : "", operand->mn,
                elements_in(operand, operand->k_bytes));
    if (operand->type != TYPE_NONE)
        text_printf(written, " operand=%s", operand->name);
    if (have_memory(checker, !written->failed && !read.failed))
        report_layouts(&checker->draft, text_string(written), text_string(&read));
    text_free(written);
    text_free(&read);
}

void attach_layouts(struct checker *checker, const struct reading *given, const struct reading *solved)
{
    struct text written = {0};
    put_descriptor(&written, solved);
    attach(checker, given, &written);
}

void attach_box_layout(struct checker *checker, const struct reading *given, const struct origin *first)
{
    unsigned row_bytes = first->box_size[0] / first->bytes * CHUNK_BYTES;
    const struct tensor_map map = {.element_bits = 8,
                                   .box = {row_bytes},
                                   .swizzle_bytes = first->swizzle_bytes,
                                   .atom_bytes = first->atom_bytes};
    uint32_t into_box =
        first->in_box[1] * box_row_pitch(&map) + first->in_box[0] / first->bytes * CHUNK_BYTES;
    uint32_t tile = box_swizzle(&map, shared_offset(reading_address(given, 0, 0))) - into_box;
    if (tile % BOX_ALIGNMENT != 0) /* it is one of the rows of a gather4, or a later plane of a box */
        return;
    struct text written = {0};
    text_printf(&written, "box=%u,%u start=0x%x major=%s swizzle=", elements_in(&given->operand, row_bytes),
                first->box_size[1], tile, major_of(given));
    if (map.swizzle_bytes == NO_SWIZZLE)
        text_puts(&written, "none");
    else
        text_printf(&written, map.atom_bytes == CHUNK_BYTES ? "%uB" : "%uB_atom%uB", map.swizzle_bytes,
                    map.atom_bytes);
    attach(checker, given, &written);
}
