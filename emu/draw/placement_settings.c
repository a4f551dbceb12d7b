/* From the words of `tcemu layout` to placements. docs/layout.md lists the settings. */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "base/number_typo.h"
#include "draw/placement.h"
#include "draw/setting.h"
#include "num/mma.h"

enum { DEFAULT_START = 0x400, LAST_OFFSET = 0x3fff0, LARGEST_MN = 512 };

/* Those up to MAJOR hold for both sides of a `vs`, unless each has its own. */
/* clang-format off */
enum { TYPE, PADDED, MN, K, OPERAND, ARCH, MAJOR, BOX, BOXES, DESCRIPTOR, SWIZZLE, START, LBO, SBO, BASE_OFFSET, XOR,
       SETTINGS };
/* clang-format on */

static const char *const types[] = {"f16",  "bf16", "tf32", "f32", "e4m3", "e5m2", "e2m3",
                                    "e3m2", "e2m1", "s8",   "u8",  "b1",   NULL};
static const char *const no_yes[] = {"no", "yes", NULL};
static const char *const swizzles[] = {"none", "32B", "64B", "128B", "128B_atom32B", "128B_atom64B", NULL};
static const struct {
    unsigned row_bytes, atom_bytes;
} swizzle_sizes[] = {{NO_SWIZZLE, 16}, {32, 16}, {64, 16}, {128, 16}, {128, 32}, {128, 64}};

static const struct setting settings[SETTINGS + 1] = {
    [TYPE] = {"type", .words = types},
    [PADDED] = {"padded", .words = no_yes},
    [MN] = {"mn", .least = 1, .most = LARGEST_MN},
    [K] = {"k", .least = 1, .most = 8 * MMA_K_BYTES},
    [OPERAND] = {"operand", .words = (const char *const[]){"A", "B", NULL}},
    [ARCH] = {"arch", .words = (const char *const[]){"sm_90a", "sm_100a", NULL}},
    [MAJOR] = {"major", .words = (const char *const[]){"K", "MN", "M", "N", NULL}},
    [BOX] = {"box", .least = 1, .most = 256, .is_pair = true},
    [BOXES] = {"boxes", .least = 1, .most = 256},
    [DESCRIPTOR] = {"descriptor", .most = UINT64_MAX},
    [SWIZZLE] = {"swizzle", .words = swizzles},
    [START] = {"start", .most = LAST_OFFSET, .unit = CHUNK_BYTES},
    [LBO] = {"lbo", .most = LAST_OFFSET, .unit = CHUNK_BYTES},
    [SBO] = {"sbo", .most = LAST_OFFSET, .unit = CHUNK_BYTES},
    [BASE_OFFSET] = {"base_offset", .most = 7},
    [XOR] = {"xor", .words = no_yes},
};

#define REQUIRE(condition, ...)                                            \
    do {                                                                   \
        if (!(condition))                                                  \
            return report(findings, FINDING_BAD_INPUT, NULL, __VA_ARGS__); \
    } while (0)

/* Unless it is given: sm_100a if the descriptor says so, or if only that chip has such an operand. */
static enum arch arch_of(const struct setting_value *values, const struct placement *placement)
{
    if (values[ARCH].is_given)
        return values[ARCH].number;
    if (values[DESCRIPTOR].is_given)
        return field_get(&matrix_formats[ARCH_SM100A].fields[MATRIX_VERSION], &values[DESCRIPTOR].number)
                   ? ARCH_SM100A
                   : ARCH_SM90A;
    const unsigned bits = type_bits(placement->type);
    bool is_new = bits == 4 || bits == 6 || (placement->mn_major && bits != 16) ||
                  swizzle_sizes[values[SWIZZLE].number].atom_bytes > CHUNK_BYTES;
    return is_new ? ARCH_SM100A : ARCH_SM90A;
}

static tcemu_status set_operand(struct placement *placement, const struct setting_value *values,
                                struct findings *findings)
{
    REQUIRE(values[TYPE].is_given, "give the type of the elements, such as type=bf16");
    const char *type = types[values[TYPE].number];
    placement->type = type_from_name(type, strlen(type));
    REQUIRE(!values[PADDED].number || type_bits(placement->type) == 4 || type_bits(placement->type) == 6,
            "only 4- and 6-bit types are padded, not %s", type);
    placement->padded = values[PADDED].number || type_bits(placement->type) == 6;
    placement->axis = !values[OPERAND].is_given ? "mn" : values[OPERAND].number ? "n" : "m";
    placement->mn_major = values[MAJOR].number;
    placement->has_given_mn = values[MN].is_given;
    placement->arch = arch_of(values, placement);

    const unsigned in_chunk = elements_in_chunk(placement), k = MMA_K_BYTES / CHUNK_BYTES * in_chunk;
    placement->step.k = setting_or(values[K], k);
    REQUIRE(placement->step.k == k || placement->step.k == 2 * k || placement->step.k == k / 2,
            "k cannot be %u: an MMA reads %u elements of %s along K, or %u of a sparse one's B",
            placement->step.k, k, type, 2 * k);
    return TCEMU_OK;
}

static tcemu_status set_boxes(struct placement *placement, const struct setting_value *values,
                              struct findings *findings)
{
    static const unsigned unwanted[] = {DESCRIPTOR, LBO, SBO, BASE_OFFSET, XOR};
    for (size_t i = 0; i < ARRAY_SIZE(unwanted); i++)
        REQUIRE(!values[unwanted[i]].is_given,
                "a box has no %s; to compare it with a descriptor, put `vs` between",
                settings[unwanted[i]].name);
    const unsigned width = values[BOX].number, height = values[BOX].second, mode = values[SWIZZLE].number,
                   in_chunk = elements_in_chunk(placement);
    placement->boxes = setting_or(values[BOXES], 1);
    placement->start = setting_or(values[START], DEFAULT_START);
    placement->swizzle = swizzles[mode];
    placement->map = (struct tensor_map){.element_bits = type_bits(placement->type),
                                         .padded = placement->padded,
                                         .swizzle_bytes = swizzle_sizes[mode].row_bytes,
                                         .atom_bytes = swizzle_sizes[mode].atom_bytes,
                                         .box = {width, height}};
    placement->size = element_in_line(placement, height, placement->boxes * width);
    placement->step.mn = setting_or(values[MN], placement->size.mn);

    const unsigned span = swizzle_sizes[mode].row_bytes / CHUNK_BYTES * in_chunk;
    const tcemu_device *device = &arch_devices[placement->arch];
    REQUIRE(width % in_chunk == 0,
            "a row of the box has %u elements; it must have a multiple of %u (16 bytes)", width, in_chunk);
    REQUIRE(
        mode == 0 || width <= span,
        "a row of the box has %u elements, but the %s swizzle spans %u; a box lists its innermost size first",
        width, swizzles[mode], span);
    REQUIRE(placement->arch == ARCH_SM100A || placement->map.atom_bytes == CHUNK_BYTES,
            "only sm_100a has the %s swizzle", swizzles[mode]);
    REQUIRE(placement->start % BOX_ALIGNMENT == 0, "a box starts at a multiple of %d bytes, not at 0x%x",
            BOX_ALIGNMENT, placement->start);
    REQUIRE(placement->boxes == 1 || box_bytes(placement) % BOX_ALIGNMENT == 0,
            "a box starts at a multiple of %d bytes, so boxes of %u cannot follow one another", BOX_ALIGNMENT,
            box_bytes(placement));
    const uint64_t end = placement->start + (uint64_t)placement->boxes * box_bytes(placement);
    REQUIRE(end <= DEFAULT_START + device->max_shared_per_block,
            "the tile ends at 0x%" PRIx64 ", beyond a block's shared memory", end);
    return TCEMU_OK;
}

static tcemu_status set_descriptor(struct placement *placement, const struct setting_value *values,
                                   uint32_t default_start, struct findings *findings)
{
    static const struct {
        unsigned setting;
        enum matrix_field field;
    } numbers[] = {
        {START, MATRIX_START}, {LBO, MATRIX_LBO}, {SBO, MATRIX_SBO}, {BASE_OFFSET, MATRIX_BASE_OFFSET}};
    REQUIRE(!values[BOXES].is_given, "boxes= needs the size of one, such as box=64,128");
    const struct format *format = &matrix_formats[placement->arch];
    uint64_t *descriptor = &placement->descriptor;
    bool is_described = values[DESCRIPTOR].is_given;
    *descriptor = is_described ? values[DESCRIPTOR].number : matrix_blank(placement->arch);
    if (!is_described)
        field_put(&format->fields[MATRIX_START], descriptor, default_start);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (values[numbers[i].setting].is_given)
            is_described =
                field_put(&format->fields[numbers[i].field], descriptor, values[numbers[i].setting].number);
    REQUIRE(is_described,
            "give a descriptor, or its fields such as sbo=1024 swizzle=128B, or a box such as box=64,128");
    if (values[SWIZZLE].is_given &&
        format_assign(format, descriptor, "swizzle", swizzles[values[SWIZZLE].number], findings, NULL) !=
            TCEMU_OK)
        return TCEMU_BAD_INPUT;
    placement->skips_xor = !setting_or(values[XOR], true);

    /* By default, just enough to show each stride at work. */
    const unsigned pattern = matrix_decode(placement->arch, *descriptor).row_bytes / CHUNK_BYTES;
    placement->step.mn =
        setting_or(values[MN], 2 * (placement->mn_major ? pattern * elements_in_chunk(placement) : 8));
    placement->size = placement->step;
    return TCEMU_OK;
}

static tcemu_status read_word(struct setting_value *values, const char *word, struct findings *findings)
{
    const size_t length = strlen(word);
    const bool is_hexadecimal = looks_hexadecimal(word, length);
    if (strchr(word, '=') || !(isdigit((unsigned char)word[word[0] == '-']) || is_hexadecimal))
        return setting_read(settings, values, word, findings);
    REQUIRE(!values[DESCRIPTOR].is_given, "`%s` is a second descriptor; to compare two, put `vs` between",
            word);
    values[DESCRIPTOR].is_given = true;
    const unsigned base = is_hexadecimal ? 16 : 10;
    if (parse_integer(word, length, base, &values[DESCRIPTOR].number))
        return TCEMU_OK;
    report(findings, FINDING_BAD_INPUT, NULL, "`%s` is not a number of at most 64 bits", word);
    note_number_typo(findings, word, word, length, base);
    return TCEMU_BAD_INPUT;
}

tcemu_status placements_read(struct placement placements[2], unsigned *count, char *const *words,
                             struct findings *findings)
{
    struct setting_value values[2][SETTINGS] = {0};
    for (*count = 1; *words; words++) {
        if (strcasecmp(*words, "vs") == 0)
            REQUIRE(++*count == 2, "`vs` compares two layouts, no more");
        else if (read_word(values[*count - 1], *words, findings) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
    }
    for (unsigned side = 0; side < 2; side++)
        for (unsigned i = 0; i <= MAJOR; i++)
            if (!values[side][i].is_given)
                values[side][i] = values[!side][i];
    REQUIRE(!values[1][BOX].is_given, "the written layout comes first, and a descriptor after `vs`");
    for (unsigned i = TYPE; i <= K; i++)
        REQUIRE(values[0][i].number == values[1][i].number, "both layouts must have the same %s",
                settings[i].name);

    uint32_t start = DEFAULT_START;
    for (unsigned side = 0; side < *count; side++) {
        struct placement *placement = &placements[side];
        *placement = (struct placement){0};
        tcemu_status status = set_operand(placement, values[side], findings);
        if (status == TCEMU_OK)
            status = values[side][BOX].is_given ? set_boxes(placement, values[side], findings)
                                                : set_descriptor(placement, values[side], start, findings);
        if (status != TCEMU_OK)
            return status;
        start =
            placement->boxes ? placement->start : matrix_decode(placement->arch, placement->descriptor).start;
    }
    if (*count == 2 && !placements[1].has_given_mn) {
        struct placement *read = &placements[1];
        read->step.mn = read->size.mn = MIN(placements[0].size.mn, (unsigned)MMA_MAX_N);
    }
    return TCEMU_OK;
}
