/* Data: generated, listed or read from a file. Stored traces depend on every bit that a generator yields. */
#include <ctype.h>
#include <inttypes.h>
#include <locale.h>

#include "base/number.h"
#include "base/random.h"
#include "trace/element.h"
#include "trace/parser.h"

enum { RANDOM_FRACTION_BITS = 23 };

struct filling {
    struct parser *parser;
    struct cursor at;
    struct data data;
    enum type element;
    enum extent extent;
};

struct setting {
    const char *name;
    int64_t value;
};

/* settings = [[name "="] constant ("," ...)*] */
static void parse_settings(struct parser *parser, struct setting *settings, size_t count)
{
    for (size_t position = 0; peek(parser) != ')'; position++) {
        struct word word = read_word(parser, "");
        size_t index = position;
        if (accept_mark(parser, "=")) {
            struct suggestion suggestion = suggestion_for(word.text, word.length);
            for (index = 0; index < count && !word_is(word, settings[index].name); index++)
                suggestion_offer(&suggestion, settings[index].name, strlen(settings[index].name));
            if (index == count)
                fail_unknown(parser, word, "a setting of this generator", &suggestion);
        } else {
            parser->cursor = word.start;
        }
        if (index >= count)
            fail_expected(parser, "`)`");
        settings[index].value = (int64_t)parse_constant(parser, settings[index].name, 0, UINT64_MAX);
        if (!accept_mark(parser, ","))
            break;
    }
}

/* value * 2^exponent, rounded to nearest even. An integer type keeps the low bits. */
static uint64_t encode_integer(enum type type, int64_t value, int exponent)
{
    if (!type_is_float(type))
        return (uint64_t)value;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return element_round(type, real_from_integer(value < 0, magnitude, exponent));
}

/* The last element may be cut short, so there is room for all of it. */
static uint8_t *make_room(struct filling *self)
{
    uint8_t *bytes = parser_alloc(self->parser, self->data.size + sizeof(uint64_t), 1);
    self->data.bytes = bytes;
    return bytes;
}

#define FOR_EACH_ELEMENT(i, self) \
    for (uint64_t i = 0; i * type_bits((self)->element) < 8 * (self)->data.size; i++)

static void generate_random(struct filling *self)
{
    struct setting seed = {"seed", 0};
    parse_settings(self->parser, &seed, 1);
    struct random random = {(uint64_t)seed.value};
    uint8_t *bytes = make_room(self);
    FOR_EACH_ELEMENT (i, self) {
        uint64_t bits = random_next(&random);
        if (type_is_float(self->element))
            bits = encode_integer(self->element, (int64_t)bits >> (63 - RANDOM_FRACTION_BITS),
                                  -RANDOM_FRACTION_BITS);
        element_set(self->element, bytes, i, bits);
    }
}

static void generate_integers(struct filling *self)
{
    struct setting settings[] = {{"min", 0}, {"max", 1}, {"seed", 0}};
    parse_settings(self->parser, settings, ARRAY_SIZE(settings));
    uint64_t least = (uint64_t)settings[0].value, span = (uint64_t)settings[1].value - least;
    if (settings[1].value < settings[0].value || span >= UINT32_MAX)
        fail(self->parser, self->at, "max must be at least min, and less than 2^32 - 1 above it");
    struct random random = {(uint64_t)settings[2].value};
    uint8_t *bytes = make_room(self);
    FOR_EACH_ELEMENT (i, self) {
        uint64_t value = least + random_below(&random, (uint32_t)span + 1);
        element_set(self->element, bytes, i, encode_integer(self->element, (int64_t)value, 0));
    }
}

static void generate_iota(struct filling *self)
{
    struct setting settings[] = {{"start", 0}, {"step", 1}};
    parse_settings(self->parser, settings, ARRAY_SIZE(settings));
    uint64_t value = (uint64_t)settings[0].value;
    uint8_t *bytes = make_room(self);
    FOR_EACH_ELEMENT (i, self) {
        element_set(self->element, bytes, i, encode_integer(self->element, (int64_t)value, 0));
        value += (uint64_t)settings[1].value;
    }
}

/* The program that uses the library may have set a locale with a decimal comma. */
static bool read_decimal(struct parser *parser, struct word word, uint64_t *f64_bits)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    require_memory(parser, c_locale != (locale_t)0);
    char *end;
    double value = strtod_l(word.text, &end, c_locale);
    freelocale(c_locale);
    memcpy(f64_bits, &value, sizeof value);
    const char *word_end = word.text + word.length;
    return end != word.text &&
           (end == word_end || (end + 1 == word_end && tolower((unsigned char)*end) == 'f'));
}

/* A number of the element's type, or its bits in hexadecimal. */
static uint64_t parse_value(struct filling *self)
{
    struct word word = read_word(self->parser, "+-.'");
    if (!word.length)
        fail_expected(self->parser, "a number");
    unsigned bits = type_bits(self->element);
    bool is_bits = word.text[0] == '0' && tolower((unsigned char)word.text[1]) == 'x';
    uint64_t value;
    if (type_is_float(self->element) && !is_bits) {
        if (read_decimal(self->parser, word, &value) &&
            element_admits(self->element, real_unpack(TYPE_F64, value)))
            return element_round(self->element, real_unpack(TYPE_F64, value));
    } else if (parse_integer(word.text, word.length, 10, &value)) {
        enum type_kind kind = is_bits ? KIND_BITS : type_table[self->element].kind;
        bool fits_signed = sign_extend(value, bits) == (int64_t)value,
             fits_unsigned = value <= low_mask(bits);
        if ((fits_signed && kind != KIND_UNSIGNED) || (fits_unsigned && kind != KIND_SIGNED))
            return value;
    }
    fail(self->parser, word.start, "`%.*s` is not a value of type %s%s", (int)MIN(word.length, 80U),
         word.text, type_name(self->element),
         self->element == TYPE_UE8M0 ? ": write a power of two, or bits such as 0x7f" : "");
}

static void generate_fill(struct filling *self)
{
    uint64_t value = parse_value(self);
    uint8_t *bytes = make_room(self);
    FOR_EACH_ELEMENT (i, self)
        element_set(self->element, bytes, i, value);
}

static void keep_scratch(struct filling *self, size_t from)
{
    struct text *scratch = &self->parser->scratch;
    require_memory(self->parser, !scratch->failed);
    uint64_t size = scratch->length - from, room = self->data.size;
    if (size == 0)
        fail(self->parser, self->at, "there is no data here");
    if (size > room || (size < room && self->extent == EXTENT_EXACT)) {
        unsigned width = type_bits(self->element);
        enum type unit = 8 * size % width || 8 * room % width ? TYPE_B8 : self->element;
        fail(self->parser, self->at, "there are %" PRIu64 " %s here, for a place that has %" PRIu64,
             elements_in(unit, size), type_bits(unit) == 8 ? "bytes" : "elements", elements_in(unit, room));
    }
    self->data.size = size;
    memcpy(make_room(self), scratch->data + from, size);
}

static void read_values(struct filling *self)
{
    struct text *scratch = &self->parser->scratch;
    uint64_t count = 0;
    for (; peek(self->parser) != ')'; accept_mark(self->parser, ",")) {
        uint64_t value = parse_value(self);
        text_append(scratch, (const char[sizeof value]){0},
                    bytes_of_elements(self->element, count + 1) - scratch->length);
        require_memory(self->parser, !scratch->failed);
        element_set(self->element, (uint8_t *)scratch->data, count++, value);
    }
    if (count * type_bits(self->element) % 8 != 0)
        fail(self->parser, self->at, "%" PRIu64 " elements of %s do not fill whole bytes", count,
             type_name(self->element));
    keep_scratch(self, 0);
}

static void read_hex(struct filling *self)
{
    while (peek(self->parser) != ')') {
        struct word word = read_word(self->parser, "");
        if (!word.length)
            fail_expected(self->parser, "hexadecimal digits or `)`");
        size_t prefix = word.length == 4 && tolower((unsigned char)word.text[1]) == 'x' ? 2 : 0;
        for (size_t i = prefix; i < word.length; i += 2) {
            uint64_t byte;
            word.start.at = word.text + i;
            if (!isxdigit((unsigned char)word.text[i + 1]) || !parse_integer(word.text + i, 2, 16, &byte))
                fail(self->parser, word.start, "expected a byte as two hexadecimal digits");
            text_append(&self->parser->scratch, (const char *)&byte, 1);
        }
        accept_mark(self->parser, ",");
    }
    keep_scratch(self, 0);
}

static void read_file(struct filling *self)
{
    struct cursor at = here(self->parser);
    keep_scratch(self, read_npy(self->parser, at, read_string(self->parser), self->element));
}

static void read_hashes(struct filling *self)
{
    struct filling hashes = *self;
    hashes.element = TYPE_B64;
    hashes.extent = EXTENT_AT_MOST;
    hashes.data.size = UINT32_MAX;
    read_values(&hashes);
    self->data.hashes = (const void *)hashes.data.bytes;
    self->data.hash_count = hashes.data.size / sizeof(uint64_t);
    if (self->data.size % self->data.hash_count != 0 ||
        8 * (self->data.size / self->data.hash_count) % type_bits(self->element) != 0)
        fail(self->parser, self->at, "%" PRIu64 " elements do not make %zu equal parts",
             elements_in(self->element, self->data.size), self->data.hash_count);
}

static void generate_zeros(struct filling *self)
{
    make_room(self);
}

static const struct generator {
    const char *name;
    void (*generate)(struct filling *self);
    bool has_arguments;
} generators[] = {
    {"poison", NULL, false},       {"zeros", generate_zeros, false},  {"fill", generate_fill, true},
    {"iota", generate_iota, true}, {"random", generate_random, true}, {"integers", generate_integers, true},
    {"values", read_values, true}, {"hex", read_hex, true},           {"npy", read_file, true},
    {"hash", read_hashes, true},
};

static const struct generator *find_generator(struct word word, struct suggestion *suggestion)
{
    for (const struct generator *row = generators; row < generators + ARRAY_SIZE(generators); row++) {
        if (word_is(word, row->name))
            return row;
        if (suggestion)
            suggestion_offer(suggestion, row->name, strlen(row->name));
    }
    return NULL;
}

void offer_generators(struct suggestion *suggestion)
{
    find_generator((struct word){.text = ""}, suggestion);
}

bool at_data(struct parser *parser)
{
    struct word word = peek_word(parser);
    return find_generator(word, NULL) && !find_symbol(parser, word);
}

struct data parse_data(struct parser *parser, enum type type, uint64_t size, enum extent extent, bool hashes)
{
    struct word name = expect_name(parser, "data, such as zeros, random(seed=1) or values(1, 2)");
    struct suggestion suggestion = suggestion_for(name.text, name.length);
    const struct generator *generator = find_generator(name, &suggestion);
    if (!generator)
        fail_unknown(parser, name, "a kind of data", &suggestion);
    if (generator->generate == read_hashes && !hashes)
        fail(parser, name.start, "only `expect` can take a hash");

    enum type element = type_table[type].element;
    struct filling self = {parser, name.start, {.type = element, .size = size}, element, extent};
    text_free(&parser->scratch);
    bool open = accept_mark(parser, "(");
    if (generator->has_arguments && !open)
        fail_expected(parser, "`(`");
    if (generator->generate)
        generator->generate(&self);
    if (open)
        expect_mark(parser, ")");
    return self.data;
}

static uint64_t room_after(struct parser *parser, struct cursor at, const struct expr *address, unsigned cta)
{
    const struct buffer *buffer = address->buffer;
    struct evaluation thread = {.cta = cta};
    uint64_t offset = expr_evaluate(address, &thread);
    if (buffer->space != SPACE_GLOBAL) {
        if (offset >> RANK_SHIFT >= parser->trace->cta_count)
            fail(parser, at, "the cluster has no CTA of rank %" PRIu64, offset >> RANK_SHIFT);
        offset = shared_offset((uint32_t)offset);
    }
    offset -= buffer->address;
    if (thread.failed || offset >= buffer->size)
        fail(parser, at, "this is outside `%s`, which has %" PRIu64 " bytes", buffer->name, buffer->size);
    return buffer->size - offset;
}

const struct expr *parse_memory_data(struct parser *parser, struct data *data, bool hashes)
{
    struct cursor at = here(parser);
    const struct expr *address = parse_expr(parser);
    const struct buffer *buffer = address->buffer;
    if (address->in_tmem)
        fail(parser, at, "data goes to and from TMEM through registers, with tcgen05.st and tcgen05.ld");
    if (!buffer)
        fail(parser, at, "this must be an address in a buffer, such as `C`, `C[1,0]` or `C + 64`");
    if (address->uses & (USES_WARP | USES_LANE))
        fail(parser, at, "this address cannot depend on warp or lane");
    uint64_t room = buffer->size;
    FOR_EACH_BIT (cta, parser->ctas | !(address->uses & USES_CTA))
        room = MIN(room, room_after(parser, at, address, cta));
    bool sized = accept_setting(parser, "bytes");
    if (sized)
        room = parse_constant(parser, "the size", 1, room);
    *data = parse_data(parser, buffer->type, room, sized ? EXTENT_EXACT : EXTENT_AT_MOST, hashes);
    return address;
}
