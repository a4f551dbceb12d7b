/* The fields of a tensor map. One that names a buffer is checked and encoded as the driver would; one that
 * does not has exactly the bits that its fields give. */
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

#include "trace/parser.h"

/* A type that tensor maps lack moves as bits of the same width. */
static const char *map_type_for(enum type type)
{
    static const char *const by_width[] = {
        [4] = "b4x16", [6] = "b6x16_p32", [8] = "u8", [16] = "u16", [32] = "u32", [64] = "u64"};
    const char *name = type_name(type == TYPE_TF32 ? TYPE_F32 : type);
    for (const char *const *known = tensor_map_format.fields[MAP_TYPE].names; *known; known++)
        if (strcmp(*known, name) == 0)
            return name;
    return by_width[type_bits(type)];
}

static void describe_buffer(struct parser *parser, const struct buffer *buffer, uint64_t address,
                            uint8_t *bytes)
{
    const char *type = map_type_for(buffer->type);
    if (!type)
        fail(parser, here(parser), "a tensor map has no type of %u bits; declare `%s` as b8",
             type_bits(buffer->type), buffer->name);
    require(parser, format_assign(&tensor_map_format, bytes, "type", type, parser->findings, NULL));
    map_field_put(bytes, MAP_ADDRESS, address);
    map_field_put(bytes, MAP_RANK, buffer->rank);
    for (unsigned i = 0; i < buffer->rank; i++)
        map_field_put(bytes, MAP_DIM + i, buffer->dims[buffer->rank - 1 - i]);
}

/* value = value name | constant | "[" constant ("," constant)* "]" */
static void parse_field(struct parser *parser, struct word name, uint8_t *bytes)
{
    const struct format *format = format_variant(&tensor_map_format, bytes);
    const char *value = NULL;
    for (size_t i = 0; i < format->field_count; i++)
        if (word_is(name, format->fields[i].name))
            value = accept_value_name(parser, &format->fields[i]);
    text_free(&parser->scratch);
    bool known = false; /* a misspelt name is a better message than what follows it */
    for (size_t i = 0; i < format->field_count; i++)
        known |= strncasecmp(format->fields[i].name, name.text, name.length) == 0;
    if (known && !value) {
        bool list = accept_mark(parser, "[");
        do
            text_printf(&parser->scratch, "%s%" PRId64, parser->scratch.length ? "," : "",
                        (int64_t)parse_constant(parser, "a field of a tensor map", 0, UINT64_MAX));
        while (accept_mark(parser, ",") && (list || !is_setting_next(parser)));
        if (list)
            expect_mark(parser, "]");
    }
    struct place place = place_at(parser, name.start);
    require(parser, format_assign(&tensor_map_format, bytes, keep_word(parser, name),
                                  value ? value : text_string(&parser->scratch), parser->findings, &place));
}

/* Strides that were not given are those of a dense tensor. */
static void encode_as_driver(struct parser *parser, struct cursor at, const struct buffer *buffer,
                             uint8_t *bytes)
{
    struct tensor_map fields = tensor_map_decode(bytes);
    map_field_put(bytes, MAP_TF32, fields.round_to_tf32 && fields.type == TYPE_F32);
    tcemu_tiled_map map = {.data_type = tensor_map_driver_type(bytes),
                           .rank = fields.rank,
                           .address = fields.address,
                           .interleave = (unsigned)map_field_get(bytes, MAP_INTERLEAVE),
                           .swizzle = tensor_map_driver_swizzle(bytes),
                           .l2_promotion = (unsigned)map_field_get(bytes, MAP_L2_PROMOTION),
                           .oob_fill = fields.fill_nan};
    if (map.swizzle == UINT_MAX)
        reject_trace(parser, FINDING_INVALID_TENSOR_MAP, at, "this atomicity needs swizzle=128B");
    bool own_shape = fields.rank == buffer->rank && buffer->rank > 1;
    uint64_t bits = own_shape ? type_bits(buffer->type) : fields.element_bits;
    for (unsigned i = 0; i < MAX_RANK; i++) {
        if (i > 0) {
            map.strides[i - 1] = fields.strides[i] ? fields.strides[i] : bits / 8;
            bits = 8 * map.strides[i - 1];
        }
        bits *= own_shape && i < buffer->rank ? buffer->dims[buffer->rank - 1 - i] : fields.dims[i];
        map.dims[i] = fields.dims[i];
        map.box[i] = fields.box[i];
        map.element_strides[i] = fields.steps[i];
    }
    struct place place = place_at(parser, at);
    tcemu_im2col_map im2col = {.tensor = map};
    memcpy(im2col.lower_corner, fields.lower, sizeof fields.lower);
    memcpy(im2col.upper_corner, fields.upper, sizeof fields.upper);
    require(parser,
            fields.im2col
                ? tensor_map_encode_im2col(parser->trace->arch, &im2col, bytes, parser->findings, &place)
                : tensor_map_encode_tiled(parser->trace->arch, &map, bytes, parser->findings, &place));
}

const struct expr *parse_tensor_map(struct parser *parser, uint8_t *bytes)
{
    struct cursor at = here(parser);
    const struct expr *location = NULL, *tensor = is_setting_next(parser) ? NULL : parse_expr(parser);
    if (tensor && (!tensor->buffer || tensor->buffer->space != SPACE_GLOBAL))
        fail(parser, at, "a tensor map describes a global buffer");
    if (tensor)
        describe_buffer(parser, tensor->buffer, constant_of(parser, tensor, at, "the address"), bytes);
    for (accept_mark(parser, ","); !at_line_end(parser); accept_mark(parser, ",")) {
        struct word name = expect_name(parser, "a field, such as box=[64,64]");
        expect_mark(parser, "=");
        if (word_is(name, "at"))
            location = parse_expr(parser);
        else
            parse_field(parser, name, bytes);
    }
    if (tensor)
        encode_as_driver(parser, at, tensor->buffer, bytes);
    return location;
}
