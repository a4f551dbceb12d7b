/* Our tensor maps against the driver's, from $TCEMU_SILICON/tensor_maps.txt. A line is
 * "type=T rank=R swizzle=S l2=L oob=O address=A [dim=D box=B step=E stride=S]... : 32 words". */
#include <stdio.h>

#include "base/file.h"
#include "desc/tensor_map.h"
#include "tests/support/suite.h"

NEEDS_ENVIRONMENT("TCEMU_SILICON", "the folder with tensor_maps.txt")

static uint64_t next_value(char **at)
{
    *at = strchr(*at, '=');
    ck_assert_ptr_nonnull(*at);
    return strtoull(*at + 1, at, 0);
}

static tcemu_tiled_map read_arguments(char **at)
{
    tcemu_tiled_map map = {0};
    unsigned *modes[] = {&map.data_type, &map.rank, &map.swizzle, &map.l2_promotion, &map.oob_fill};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
        *modes[i] = (unsigned)next_value(at);
    map.address = next_value(at);
    for (unsigned i = 0; i < MIN(map.rank, (unsigned)MAX_RANK); i++) {
        map.dims[i] = next_value(at);
        map.box[i] = (uint32_t)next_value(at);
        map.element_strides[i] = (uint32_t)next_value(at);
        uint64_t stride = next_value(at);
        if (i > 0)
            map.strides[i - 1] = stride;
    }
    return map;
}

TEST(every_word_is_the_drivers)
{
    struct text path = {0}, file = {0};
    struct findings findings = {0};
    text_printf(&path, "%s/tensor_maps.txt", getenv("TCEMU_SILICON"));
    ck_assert_int_eq(file_read(path.data, &file, &findings), TCEMU_OK);
    unsigned lines = 0;
    for (char *at = file.data; strchr(at, '='); lines++) {
        tcemu_tiled_map map = read_arguments(&at);
        uint8_t bytes[TENSOR_MAP_BYTES];
        ck_assert_int_eq(tensor_map_encode_tiled(ARCH_SM90A, &map, bytes, &findings, NULL), TCEMU_OK);
        at += strcspn(at, ":") + 1;
        for (unsigned offset = 0; offset < TENSOR_MAP_BYTES; offset += 4)
            ck_assert_msg(load_bytes(bytes + offset, 4) == strtoul(at, &at, 16), "line %u, byte %u",
                          lines + 1, offset);
    }
    ck_assert_uint_gt(lines, 0);
    text_free(&path);
    text_free(&file);
}
