/* What a trace has before it runs: its shape, memory, tensor maps and registers. */
#include <inttypes.h>

#include "desc/mbarrier_word.h"
#include "trace/parser.h"

/* A gap after each global buffer turns an overrun into a finding. */
enum { GLOBAL_ALIGNMENT = 1024, GLOBAL_GAP = 4096, TILE_ALIGNMENT = 1024, SMALL_ALIGNMENT = 128 };

#define UNPLACED UINT64_MAX

static uint32_t shared_limit(const struct parser *parser)
{
    return SHARED_START + arch_devices[parser->trace->arch].max_shared_per_block;
}

static void require_early(struct parser *parser, const char *keyword)
{
    if (parser->warps_named || parser->in_finally || parser->trace->contents.count)
        fail(parser, here(parser), "`%s` must come before any data or statement", keyword);
}

static void parse_arch(struct parser *parser)
{
    require_early(parser, "arch");
    parse_arch_name(parser);
}

static void parse_cluster(struct parser *parser)
{
    require_early(parser, "cluster");
    parser->trace->cta_count = (unsigned)parse_constant(parser, "the number of CTAs", 1, TRACE_MAX_CTAS);
}

static void parse_threads(struct parser *parser)
{
    require_early(parser, "threads");
    parser->trace->cta_threads =
        (unsigned)parse_constant(parser, "the number of threads", 1, MAX_CTA_WARPS * WARP_LANES);
}

static void parse_thread_registers(struct parser *parser)
{
    parser->trace->thread_registers = (unsigned)parse_constant(parser, "the number of registers", 1, 256);
}

static void parse_shared_end(struct parser *parser)
{
    parser->trace->shared_end = (uint32_t)parse_constant(parser, "shared_end", 1, shared_limit(parser));
}

static void parse_reserved_shared(struct parser *parser)
{
    parser->trace->uses_reserved_shared = true;
}

/* "block" rank "=" "(" x "," y "," z ")" */
static void parse_block(struct parser *parser)
{
    tcemu_dim *id =
        &parser->trace->blocks[parse_constant(parser, "the rank", 0, parser->trace->cta_count - 1)];
    unsigned *axes[] = {&id->x, &id->y, &id->z};
    expect_mark(parser, "=");
    for (size_t i = 0; i < ARRAY_SIZE(axes); i++) {
        expect_mark(parser, i ? "," : "(");
        *axes[i] = (unsigned)parse_constant(parser, "a block index", 0, INT32_MAX);
    }
    expect_mark(parser, ")");
}

static void parse_file(struct parser *parser)
{
    struct word name = expect_name(parser, "a name for the file");
    const char *path = read_string(parser);
    struct symbol *file = declare_symbol(parser, name);
    file->path = path;
    file->is_out_of_reach = !may_read(parser, path);
}

static enum type parse_type(struct parser *parser)
{
    struct word word = expect_name(parser, "a type");
    enum type type = type_from_name(word.text, word.length);
    struct suggestion suggestion = suggestion_for(word.text, word.length);
    for (enum type known = TYPE_B8; !type && known < TYPE_COUNT; known++)
        suggestion_offer(&suggestion, type_name(known), strlen(type_name(known)));
    if (!type)
        fail_unknown(parser, word, "a type, such as f32, bf16, e4m3 or u8", &suggestion);
    if (type == TYPE_PRED || type_bits(type) > 64)
        fail(parser, word.start, "an element has 1 to 64 bits; keep %s data as b8", type_name(type));
    if (type_bits(type) % type_bits(type_table[type].element) != 0)
        fail(parser, word.start, "%s has padding; write %s for packed elements, or b8", type_name(type),
             type_name(type_table[type].element));
    return type;
}

/* shape = ["[" constant ("," constant)* "]"] */
static void parse_shape(struct parser *parser, struct buffer *buffer)
{
    struct cursor at = here(parser);
    uint64_t width = type_bits(buffer->type), bits = width, innermost = 1;
    if (accept_mark(parser, "[")) {
        buffer->rank = 0;
        do {
            if (buffer->rank == MAX_RANK)
                fail(parser, here(parser), "a buffer has at most %d dimensions", MAX_RANK);
            innermost = parse_constant(parser, "this dimension", 1, 8 * MAX_GLOBAL_BYTES / bits);
            buffer->dims[buffer->rank++] = innermost;
            bits *= innermost;
        } while (accept_mark(parser, ","));
        expect_mark(parser, "]");
    }
    if (innermost * width % 8 != 0)
        fail(parser, at, "a row of %s must fill whole bytes, so the last dimension is a multiple of %u",
             type_name(buffer->type), 8U >> lowest_bit(width));
    buffer->size = bits / 8;
}

static struct buffer *new_buffer(struct parser *parser, enum buffer_role role, enum space space,
                                 enum type type)
{
    struct buffer *buffer = parser_alloc(parser, 1, sizeof *buffer);
    *buffer = (struct buffer){
        .role = role, .space = space, .address = UNPLACED, .type = type, .rank = 1, .dims = {1}};
    return buffer;
}

static void place_shared(struct parser *parser, struct buffer *buffer, struct cursor at)
{
    unsigned alignment = buffer->role == BUFFER_MBARRIERS     ? MBARRIER_BYTES
                         : buffer->size >= TILE_ALIGNMENT / 4 ? TILE_ALIGNMENT
                                                              : SMALL_ALIGNMENT;
    if (buffer->address == UNPLACED)
        buffer->address = align_up(parser->next_shared, alignment);
    uint32_t limit = shared_limit(parser);
    if (buffer->address < SHARED_START || buffer->address > limit || buffer->size > limit - buffer->address)
        reject_trace(parser, FINDING_BAD_INPUT, at,
                     "%" PRIu64 " bytes at 0x%" PRIx64 " are not within shared memory, which is 0x%x to 0x%x",
                     buffer->size, buffer->address, SHARED_START, limit - 1);
    parser->next_shared = MAX(parser->next_shared, (uint32_t)(buffer->address + buffer->size));
}

static void place_global(struct parser *parser, struct buffer *buffer, struct cursor at)
{
    buffer->is_allocation = true;
    if (buffer->address == UNPLACED)
        buffer->address = align_up(parser->next_global, GLOBAL_ALIGNMENT);
    parser->global_bytes += buffer->size;
    if (parser->global_bytes > MAX_GLOBAL_BYTES)
        reject_trace(parser, FINDING_BAD_INPUT, at, "the global buffers exceed %u GiB",
                     (unsigned)(MAX_GLOBAL_BYTES >> 30));
    VEC_FOR_EACH (item, &parser->trace->buffers) {
        const struct buffer *other = *item;
        if (other->is_allocation && other->address < buffer->address + buffer->size &&
            buffer->address < other->address + other->size)
            reject_trace(parser, FINDING_BAD_INPUT, at, "this buffer overlaps `%s`", other->name);
    }
    parser->next_global = MAX(parser->next_global, buffer->address + buffer->size + GLOBAL_GAP);
}

static void add_buffer(struct parser *parser, struct buffer *buffer, struct word name)
{
    struct symbol *symbol = declare_symbol(parser, name);
    symbol->buffer = buffer;
    buffer->name = symbol->name;
    require_memory(parser, VEC_PUSH(&parser->trace->buffers, buffer));
}

static void add_contents(struct parser *parser, struct contents contents)
{
    require_memory(parser, VEC_PUSH(&parser->trace->contents, contents));
}

static void reject_setting(struct parser *parser, const char *known)
{
    struct word word = peek_word(parser);
    if (is_setting_next(parser))
        fail(parser, word.start, "`%.*s` is not a setting here; there are %s", (int)word.length, word.text,
             known);
}

/* ("global" | "shared") name [type shape] ["at" "=" constant] ["bytes" "=" constant] [data] */
static void parse_buffer(struct parser *parser, enum space space)
{
    struct word name = expect_name(parser, "the buffer's name"), next = read_word(parser, "");
    struct buffer *buffer = new_buffer(parser, BUFFER_DATA, space, TYPE_B8);
    bool typed = peek(parser) == '[' || type_from_name(next.text, next.length);
    parser->cursor = next.start;
    if (typed) {
        buffer->type = parse_type(parser);
        parse_shape(parser, buffer);
    }
    for (;;) {
        if (accept_setting(parser, "at"))
            buffer->address = parse_constant(parser, "the address", 0, INT64_MAX);
        else if (!typed && accept_setting(parser, "bytes"))
            buffer->size = buffer->dims[0] =
                parse_constant(parser, "the size", space == SPACE_GLOBAL, MAX_GLOBAL_BYTES);
        else
            break;
    }
    reject_setting(parser, "at=, and bytes= for a buffer with no type");
    if (!typed && buffer->dims[0] != buffer->size)
        fail(parser, name.start, "this buffer needs a size, such as bf16[64,64] or bytes=8192");
    (space == SPACE_GLOBAL ? place_global : place_shared)(parser, buffer, name.start);
    add_buffer(parser, buffer, name);
    if (!at_line_end(parser))
        add_contents(parser,
                     (struct contents){space, buffer->address, UINT32_MAX,
                                       parse_data(parser, buffer->type, buffer->size, EXTENT_EXACT, false)});
}

static void parse_global(struct parser *parser)
{
    parse_buffer(parser, SPACE_GLOBAL);
}

static void parse_shared(struct parser *parser)
{
    parse_buffer(parser, SPACE_SHARED);
}

/* "freed" "at" "=" constant "bytes" "=" constant */
static void parse_freed(struct parser *parser)
{
    struct cursor at = here(parser);
    uint64_t address = UNPLACED, size = 0;
    for (;;) {
        if (accept_setting(parser, "at"))
            address = parse_constant(parser, "the address", 0, INT64_MAX);
        else if (accept_setting(parser, "bytes"))
            size = parse_constant(parser, "the size", 1, INT64_MAX);
        else
            break;
    }
    reject_setting(parser, "at= and bytes=");
    if (address == UNPLACED || !size)
        fail(parser, at, "freed memory needs an address and a size, such as at=0x10000 bytes=64");
    require_memory(parser, VEC_PUSH(&parser->trace->freed, (struct address_range){address, address + size}));
}

static void add_initialisation(struct parser *parser, const struct buffer *buffer, uint64_t offset,
                               uint32_t count, struct cursor at)
{
    struct step *step = new_step(parser, STEP_OP, at);
    step->op = (struct op){.kind = OP_MBARRIER_INIT, .mbarrier = {.space = SPACE_SHARED, .count = count}};
    step->syntax = syntax_of(&step->op);
    const struct expr **items = parser_alloc(parser, 2, sizeof *items);
    items[0] = new_expr(
        parser, (struct expr){.kind = EXPR_SHARED, .uses = USES_RANK, .value = buffer->address + offset});
    items[1] = new_expr(parser, (struct expr){.kind = EXPR_NUMBER, .value = count});
    step->arguments[0] = (struct argument){items, 1};
    step->arguments[1] = (struct argument){items + 1, 1};
    require_memory(parser, VEC_PUSH(&parser->prologue, step));
}

/* "mbarrier" name shape ["at" "=" constant] ["count" "=" constant] */
static void parse_mbarrier(struct parser *parser)
{
    struct word name = expect_name(parser, "the mbarrier's name");
    struct buffer *buffer = new_buffer(parser, BUFFER_MBARRIERS, SPACE_SHARED, TYPE_B64);
    uint32_t count = 0;
    parse_shape(parser, buffer);
    for (;;) {
        if (accept_setting(parser, "at"))
            buffer->address = parse_constant(parser, "the address", 0, INT64_MAX);
        else if (accept_setting(parser, "count"))
            count = (uint32_t)parse_constant(parser, "the arrival count", 1, MBARRIER_MAX_COUNT);
        else
            break;
    }
    reject_setting(parser, "at= and count=");
    place_shared(parser, buffer, name.start);
    add_buffer(parser, buffer, name);
    for (uint64_t offset = 0; count && offset < buffer->size; offset += MBARRIER_BYTES)
        add_initialisation(parser, buffer, offset, count, name.start);
}

/* "tensormap" name [buffer] ["at" "=" constant] (field "=" value)* */
static void parse_tensormap(struct parser *parser)
{
    struct word name = expect_name(parser, "the tensor map's name");
    struct buffer *buffer = new_buffer(parser, BUFFER_TENSOR_MAP, SPACE_GLOBAL, TYPE_B8);
    buffer->size = buffer->dims[0] = TENSOR_MAP_BYTES;
    uint8_t *bytes = parser_alloc(parser, TENSOR_MAP_BYTES, 1);
    const struct expr *location = parse_tensor_map(parser, bytes);
    const struct buffer *home = location ? location->buffer : NULL;
    if (location)
        buffer->address = constant_of(parser, location, name.start, "the address");
    if (!home)
        place_global(parser, buffer, name.start);
    else if (home->space != SPACE_GLOBAL || home->size < TENSOR_MAP_BYTES ||
             buffer->address - home->address > home->size - TENSOR_MAP_BYTES)
        fail(parser, name.start, "a tensor map must lie within a global buffer, and this is not within `%s`",
             home->name);
    add_buffer(parser, buffer, name);
    add_contents(parser, (struct contents){SPACE_GLOBAL,
                                           buffer->address,
                                           0,
                                           {.type = TYPE_B8, .size = TENSOR_MAP_BYTES, .bytes = bytes}});
}

/* "registers" name type ["[" constant "]"] */
static void parse_registers(struct parser *parser)
{
    struct trace *trace = parser->trace;
    struct word name = expect_name(parser, "the registers' name");
    struct cursor at = here(parser);
    struct buffer shape = {.type = parse_type(parser)};
    if (type_bits(shape.type) < 32)
        fail(parser, at, "a register has 32 or 64 bits; use a type such as f16x2, bf16x2 or b32");
    parse_shape(parser, &shape);
    uint64_t count = shape.size / type_bytes(shape.type);
    if (shape.rank > 1)
        fail(parser, at, "registers have one dimension: how many each thread has");
    if (count > TRACE_MAX_REGISTERS - trace->register_count)
        reject_trace(parser, FINDING_BAD_INPUT, at, "a trace has at most %d registers", TRACE_MAX_REGISTERS);
    struct symbol *symbol = declare_symbol(parser, name);
    symbol->array = parser_alloc(parser, 1, sizeof *symbol->array);
    *symbol->array = (struct register_array){
        .name = symbol->name, .type = shape.type, .first = trace->register_count, .count = (unsigned)count};
    trace->register_count += (unsigned)count;
    require_memory(parser, VEC_PUSH(&trace->arrays, symbol->array));
}

/* "tmem" name type ["[" constant "]"] ["at" "=" constant] */
static void parse_tmem(struct parser *parser)
{
    struct word name = expect_name(parser, "a name for the columns");
    struct cursor at = here(parser);
    struct buffer shape = {.type = parse_type(parser)};
    parse_shape(parser, &shape);
    if (shape.rank > 1)
        fail(parser, at, "TMEM has %d lanes; give only the number of elements in each", TMEM_LANES);
    uint64_t columns = divide_up(shape.size, sizeof(uint32_t)), first = parser->next_column;
    if (accept_setting(parser, "at"))
        first = parse_constant(parser, "the first column", 0, TMEM_COLUMNS - 1);
    if (first + columns > TMEM_COLUMNS)
        reject_trace(parser, FINDING_BAD_INPUT, name.start,
                     "this would take columns %" PRIu64 " to %" PRIu64 ", but the last of TMEM is %d", first,
                     first + columns - 1, TMEM_COLUMNS - 1);
    struct symbol *symbol = declare_symbol(parser, name);
    symbol->value = new_expr(parser, (struct expr){.kind = EXPR_NUMBER, .value = first, .in_tmem = true});
    struct tmem_area area = {symbol->name, shape.type, (unsigned)first, (unsigned)columns};
    parser->next_column = MAX(parser->next_column, area.first_column + area.columns);
    require_memory(parser, VEC_PUSH(&parser->trace->areas, area));
}

/* "data" memory data. An address made with mapa is one CTA's; any other shared address is every CTA's. */
static void parse_contents(struct parser *parser)
{
    struct cursor at = here(parser);
    struct data data;
    const struct expr *address = parse_memory_data(parser, &data, false);
    uint64_t value = constant_of(parser, address, at, "the address");
    struct contents contents = {address->buffer->space, value, UINT32_MAX, data};
    if (contents.space != SPACE_GLOBAL) {
        contents.address = shared_offset((uint32_t)value);
        if (expr_evaluate(address, &(struct evaluation){.cta = 1}) == value)
            contents.ctas = 1U << shared_rank((uint32_t)value);
    }
    add_contents(parser, contents);
}

static const struct {
    const char *keyword;
    void (*parse)(struct parser *parser);
} declarations[] = {
    {"arch", parse_arch},           {"cluster", parse_cluster},
    {"threads", parse_threads},     {"thread_registers", parse_thread_registers},
    {"block", parse_block},         {"shared_end", parse_shared_end},
    {"file", parse_file},           {"global", parse_global},
    {"shared", parse_shared},       {"freed", parse_freed},
    {"mbarrier", parse_mbarrier},   {"tensormap", parse_tensormap},
    {"registers", parse_registers}, {"tmem", parse_tmem},
    {"data", parse_contents},       {"uses_reserved_shared", parse_reserved_shared},
    {"found", parse_found},
};

bool accept_declaration(struct parser *parser)
{
    struct cursor at = here(parser);
    for (size_t i = 0; i < ARRAY_SIZE(declarations); i++) {
        if (!accept_keyword(parser, declarations[i].keyword))
            continue;
        if (parser->loops)
            fail(parser, at, "`%s` cannot be inside a loop", declarations[i].keyword);
        declarations[i].parse(parser);
        return true;
    }
    return false;
}

void offer_declarations(struct suggestion *suggestion)
{
    for (size_t i = 0; i < ARRAY_SIZE(declarations); i++)
        suggestion_offer(suggestion, declarations[i].keyword, strlen(declarations[i].keyword));
}
