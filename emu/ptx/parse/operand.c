/* Operands, read as the letters of the instruction's form direct. */
#include "ptx/parse/parser.h"
#include "ptx/special.h"

static const struct operand absent = {.kind = OPERAND_ABSENT};

static struct operand constant(struct parser *parser, uint64_t value)
{
    struct body *body = &parser->body;
    struct operand *known = map_get(&body->constant_rows, &value, sizeof value);
    if (!known) {
        known = new_array(parser, &parser->scratch, 1, sizeof *known);
        *known =
            (struct operand){OPERAND_CONSTANT, (uint32_t)body->constants.count, 64, .value = (int64_t)value};
        need_memory(parser, VEC_PUSH(&body->constants, value) &&
                                map_put(&body->constant_rows, &known->value, sizeof value, known));
    }
    return *known;
}

static struct operand register_operand(uint32_t number, uint16_t bits, bool is_written)
{
    return (struct operand){OPERAND_REGISTER, number, bits, .is_written = is_written, .is_read = !is_written};
}

static struct operand sink(const struct parser *parser)
{
    struct operand operand = register_operand(parser->body.sink_register, 64, true);
    operand.is_sink = true;
    return operand;
}

/* Emits `form` ahead of the instruction being read, and returns the register with its result. */
static struct operand computed(struct parser *parser, const struct insn *user, const struct form *form,
                               struct operand input)
{
    uint32_t result = new_registers(parser, 1);
    struct operand *operands = new_array(parser, &parser->module->arena, 2, sizeof *operands);
    operands[0] = register_operand(result, 64, true);
    operands[1] = input;
    emit(parser, (struct insn){.operands = operands,
                               .operand_count = 2,
                               .form = form,
                               .spelling = user->spelling,
                               .place = user->place});
    return register_operand(result, 0, false);
}

static void append(struct parser *parser, struct operand operand)
{
    need_memory(parser, VEC_PUSH(&parser->list, operand));
}

struct operand finish_list(struct parser *parser)
{
    struct operand list = {OPERAND_VECTOR, .count = (uint32_t)parser->list.count};
    list.items = arena_copy(&parser->module->arena, parser->list.items, list.count, sizeof *list.items);
    need_memory(parser, list.items);
    parser->list.count = 0;
    return list;
}

/* Appends a register: each part of a vector register, unless .x, .y, .z or .w picks one. */
static void append_register(struct parser *parser, const struct symbol *symbol, uint32_t index,
                            bool is_written)
{
    uint32_t first = symbol->first_register + index * symbol->parts, count = symbol->parts;
    if (count > 1 && parser->token.kind == TOKEN_DIRECTIVE) {
        static const char components[] = "xyzwrgba";
        const char *letter = parser->token.length == 2 ? strchr(components, parser->token.text[1]) : NULL;
        if (!letter || (letter - components) % 4 >= count)
            fail_expecting(parser, "a component of the vector");
        first += (uint32_t)(letter - components) % 4;
        count = 1;
        advance(parser);
    }
    for (uint32_t part = 0; part < count; part++)
        append(parser, register_operand(first + part, symbol->bits, is_written));
}

static struct operand address_of(struct parser *parser, const struct insn *insn, const struct symbol *symbol)
{
    if (symbol->kind == SYMBOL_FUNCTION) {
        symbol->function->address_taken = true;
        return constant(parser, symbol->function->address);
    }
    const struct variable *variable = symbol->variable;
    struct operand location = constant(parser, variable->location);
    if (variable->space == STATE_SHARED || variable->space == STATE_CLUSTER)
        return computed(parser, insn, &shared_address_form, location);
    bool in_frame = variable->space == STATE_LOCAL ||
                    (variable->space == STATE_PARAM && variable->location < PARAMETER_ADDRESS);
    return in_frame ? computed(parser, insn, &frame_address_form, location) : location;
}

/* Adds to the address of a variable. */
static struct operand displaced(struct parser *parser, struct operand address, int64_t offset)
{
    if (address.kind == OPERAND_CONSTANT)
        return constant(parser, (uint64_t)address.value + (uint64_t)offset);
    int64_t *added = &VEC_LAST(&parser->body.insns)->operands[1].offset;
    *added = (int64_t)((uint64_t)*added + (uint64_t)offset);
    return address;
}

static int64_t parse_offset(struct parser *parser)
{
    return at(parser, "+") || at(parser, "-") ? parse_integer_expression(parser) : 0;
}

static struct operand parse_special_register(struct parser *parser, const struct insn *insn,
                                             const struct token *name)
{
    char component = '\0';
    if (parser->token.kind == TOKEN_DIRECTIVE && parser->token.length == 2)
        component = advance(parser).text[1];
    int64_t id = special_register_id(name->text, name->length, component);
    if (id < 0)
        fail_undeclared(parser, name);
    return computed(parser, insn, &special_register_form, constant(parser, (uint64_t)id));
}

/* A floating-point literal takes the type of the instruction's sources, which is its last but for slct. */
static enum type literal_type(const struct insn *insn)
{
    if (insn->form->flags & FORM_MMA) /* only C can be one */
        return insn_type(insn, insn_type(insn, 3) == TYPE_NONE ? 1 : 3);
    bool by_position = strncmp(insn->spelling->text, "slct", 4) == 0 && insn->operand_count < 3;
    return insn_type(insn, insn_type(insn, 1) == TYPE_NONE || by_position ? 0 : 1);
}

/* source: [!] register | special register | name [+ offset] | literal */
static void append_source(struct parser *parser, const struct insn *insn)
{
    struct lexer ahead = parser->lexer;
    if (at(parser, "!") && lexer_next(&ahead).kind == TOKEN_WORD) {
        advance(parser);
        append(parser, computed(parser, insn, &negation_form, parse_guard(parser)));
        return;
    }
    if (parser->token.kind != TOKEN_WORD || at(parser, "WARP_SZ")) {
        if (at(parser, ";") || at(parser, ",") || at(parser, "[") || at(parser, "{"))
            fail_expecting(parser, "a register or a constant");
        append(parser, constant(parser, parse_literal(parser, literal_type(insn))));
        return;
    }
    struct token name = advance(parser);
    uint32_t index;
    const struct symbol *symbol = look_up(parser->scope, &name, &index);
    if (token_is(&name, "_") && insn->form->flags & FORM_SM100 &&
        strncmp(insn->spelling->text, "st.", 3) == 0) {
        append(parser, sink(parser)); /* a 256-bit store may skip elements */
    } else if (token_is(&name, "_")) {
        fail(parser, &name, "`_` can only be a destination");
    } else if (!symbol) {
        append(parser, parse_special_register(parser, insn, &name));
    } else if (symbol->kind == SYMBOL_REGISTER) {
        append_register(parser, symbol, index, false);
    } else if (symbol->kind == SYMBOL_VARIABLE || symbol->kind == SYMBOL_FUNCTION) {
        struct operand address = address_of(parser, insn, symbol);
        append(parser, displaced(parser, address, parse_offset(parser)));
    } else {
        fail(parser, &name, "a label cannot be used as a value");
    }
}

/* value: source [+ offset] */
static void append_value(struct parser *parser, const struct insn *insn)
{
    append_source(parser, insn);
    struct operand *value = VEC_LAST(&parser->list);
    if (value->kind != OPERAND_REGISTER || !(at(parser, "+") || at(parser, "-")))
        return;
    uint16_t bits = value->bits;
    value->offset = parse_offset(parser);
    *value = computed(parser, insn, &displacement_form, *value);
    value->bits = bits;
}

static const struct symbol *demand_register(struct parser *parser, uint32_t *index)
{
    struct token name = demand_kind(parser, TOKEN_WORD, "a register");
    const struct symbol *symbol = look_up(parser->scope, &name, index);
    if (!symbol)
        fail_undeclared(parser, &name);
    if (symbol->kind != SYMBOL_REGISTER)
        fail(parser, &name, "`%.*s` is not a register", (int)name.length, name.text);
    return symbol;
}

static void append_destination(struct parser *parser, const struct insn *insn)
{
    (void)insn;
    if (consume(parser, "_")) {
        append(parser, sink(parser));
        return;
    }
    uint32_t index;
    const struct symbol *symbol = demand_register(parser, &index);
    append_register(parser, symbol, index, true);
}

struct operand parse_guard(struct parser *parser)
{
    struct token name = parser->token;
    uint32_t index;
    const struct symbol *symbol = demand_register(parser, &index);
    if (symbol->bits != 1 || symbol->parts != 1)
        fail(parser, &name, "`%.*s` is not a predicate", (int)name.length, name.text);
    return register_operand(symbol->first_register + index, 1, false);
}

typedef void append_fn(struct parser *parser, const struct insn *insn);

static struct operand parse_scalar(struct parser *parser, const struct insn *insn, append_fn *append_one)
{
    struct token first = parser->token;
    size_t before = parser->list.count;
    append_one(parser, insn);
    if (parser->list.count != before + 1)
        fail(parser, &first, "this operand cannot be a vector or a .b128 register");
    return parser->list.items[--parser->list.count];
}

/* vector: { operand, ... } | operand */
static struct operand parse_vector(struct parser *parser, const struct insn *insn, append_fn *append_one)
{
    bool braced = consume(parser, "{");
    do
        append_one(parser, insn);
    while (braced && consume(parser, ","));
    if (braced)
        demand(parser, "}");
    return finish_list(parser);
}

/* Compilers put a single operand in braces too. */
static struct operand parse_single(struct parser *parser, const struct insn *insn, append_fn *append_one)
{
    bool braced = consume(parser, "{");
    struct operand operand = parse_scalar(parser, insn, append_one);
    if (braced)
        demand(parser, "}");
    return operand;
}

/* video: [-] operand [.bDIGITS | .hDIGITS] */
static struct operand parse_video(struct parser *parser, const struct insn *insn, append_fn *append_one)
{
    struct lexer ahead = parser->lexer;
    bool is_negated = at(parser, "-") && lexer_next(&ahead).kind == TOKEN_WORD && consume(parser, "-");
    struct operand operand = parse_single(parser, insn, append_one);
    operand.is_negated = is_negated;
    if (parser->token.kind != TOKEN_DIRECTIVE)
        return operand;
    const char *text = parser->token.text;
    size_t digits = parser->token.length - 2;
    if (digits < 1 || digits > 4 || (text[1] != 'b' && text[1] != 'h') ||
        strspn(text + 2, "01234567") < digits)
        fail_expecting(parser, "a selector such as .b0 or .h10");
    operand.parts =
        (struct parts){(uint8_t)digits, text[1] == 'b' ? 8 : 16, (uint16_t)strtoul(text + 2, NULL, 16)};
    advance(parser);
    return operand;
}

/* With no state space on the instruction, a variable's name stands for its generic address. */
static uint64_t window_of(const struct insn *insn, const struct symbol *symbol)
{
    if (!symbol || !symbol->variable || (insn->spelling->spaces[0] != STATE_GENERIC))
        return 0;
    enum state_space space = symbol->variable->space;
    return space == STATE_SHARED ? SHARED_WINDOW : space == STATE_LOCAL ? LOCAL_WINDOW : 0;
}

/* address: [ source [+ offset] ]    tensor: [ source [+ offset], { coordinates } ] */
static struct operand parse_address(struct parser *parser, const struct insn *insn, bool is_tensor)
{
    demand(parser, "[");
    uint32_t index;
    uint64_t window = parser->token.kind == TOKEN_WORD
                          ? window_of(insn, look_up(parser->scope, &parser->token, &index))
                          : 0;
    struct operand address = parse_scalar(parser, insn, append_source);
    address.is_address = true;
    address.offset = (int64_t)(window + (uint64_t)parse_offset(parser));
    if (is_tensor) {
        demand(parser, ",");
        struct operand coordinates = parse_vector(parser, insn, append_value);
        address.count = coordinates.count;
        address.items = coordinates.items;
    }
    demand(parser, "]");
    consume(parser, ".unified"); /* with one device, every address is */
    return address;
}

static void use_label(struct parser *parser, struct token name, struct operand *operand)
{
    *operand = (struct operand){.kind = OPERAND_LABEL};
    need_memory(parser, VEC_PUSH(&parser->body.label_uses,
                                 (struct label_use){name, parser->scope, .operand = operand}));
}

struct operand parse_label_list(struct parser *parser)
{
    size_t first_use = parser->body.label_uses.count;
    do {
        struct operand label;
        use_label(parser, demand_kind(parser, TOKEN_WORD, "a label"), &label);
        append(parser, label);
    } while (consume(parser, ","));
    struct operand list = finish_list(parser);
    for (uint32_t i = 0; i < list.count; i++) {
        parser->body.label_uses.items[first_use + i].operand = &list.items[i];
        parser->body.label_uses.items[first_use + i].is_in_list = true;
    }
    return list;
}

/* ( register or parameter or constant, ... ) */
static struct operand parse_call_list(struct parser *parser, const struct insn *insn, append_fn *append_other)
{
    for (bool more = consume(parser, "(") && !consume(parser, ")"); more;) {
        uint32_t index;
        const struct symbol *symbol =
            parser->token.kind == TOKEN_WORD ? look_up(parser->scope, &parser->token, &index) : NULL;
        const struct variable *variable = symbol ? symbol->variable : NULL;
        if (variable && variable->space == STATE_PARAM && variable->location < PARAMETER_ADDRESS) {
            append(parser, (struct operand){OPERAND_PARAM, .value = (int64_t)variable->size,
                                            .offset = (int64_t)variable->location});
            advance(parser);
        } else {
            append_other(parser, insn);
        }
        more = consume(parser, ",");
        if (!more)
            demand(parser, ")");
    }
    return finish_list(parser);
}

/* call: [(results),] target [, (arguments)] [, prototype or list of targets] */
static void parse_call(struct parser *parser, struct insn *insn)
{
    bool has_results = at(parser, "(");
    insn->operands[0] = parse_call_list(parser, insn, append_destination);
    if (has_results)
        demand(parser, ",");
    uint32_t index;
    const struct symbol *symbol =
        parser->token.kind == TOKEN_WORD ? look_up(parser->scope, &parser->token, &index) : NULL;
    if (symbol && symbol->kind == SYMBOL_FUNCTION) {
        insn->operands[1] = constant(parser, symbol->function->address);
        advance(parser);
    } else {
        symbol = demand_register(parser, &index);
        insn->operands[1] =
            register_operand(symbol->first_register + index * symbol->parts, symbol->bits, false);
    }
    consume(parser, ",");
    insn->operands[2] = parse_call_list(parser, insn, append_source);
    if (consume(parser, ",") || parser->token.kind == TOKEN_WORD)
        demand_kind(parser, TOKEN_WORD, "a prototype");
}

static void parse_operand(struct parser *parser, struct insn *insn, char letter)
{
    struct operand *operand = &insn->operands[insn->operand_count];
    switch (letter) {
    case 'd':
    case 's':
        *operand = parse_single(parser, insn, letter == 'd' ? append_destination : append_value);
        break;
    case 'v':
    case 'w':
        *operand = parse_video(parser, insn, letter == 'w' ? append_destination : append_source);
        break;
    case 'e':
        *operand =
            at(parser, "[") ? parse_address(parser, insn, false) : parse_single(parser, insn, append_value);
        break;
    case 'p':
        operand[0] = parse_single(parser, insn, append_destination);
        operand[1] = consume(parser, "|") ? parse_scalar(parser, insn, append_destination) : sink(parser);
        break;
    case 'D':
    case 'M':
    case 'S':
        *operand = parse_vector(parser, insn, letter == 'S' ? append_value : append_destination);
        for (uint32_t i = 0; letter == 'M' && i < operand->count; i++)
            operand->items[i].is_read = true;
        break;
    case 'i':
        *operand = constant(parser, (uint64_t)parse_integer_expression(parser));
        break;
    case 'l':
        use_label(parser, demand_kind(parser, TOKEN_WORD, "a label"), operand);
        break;
    case 'c':
        parse_call(parser, insn);
        break;
    default:
        *operand = parse_address(parser, insn, letter == 't');
    }
}

static unsigned operands_for(char letter)
{
    return letter == '?' ? 0 : letter == 'p' ? 2 : letter == 'c' ? 3 : 1;
}

void parse_operands(struct parser *parser, struct insn *insn)
{
    const char *letters = insn->form->operands;
    unsigned total = 0;
    for (const char *letter = letters; *letter; letter++)
        total += operands_for(*letter);
    insn->operands = new_array(parser, &parser->module->arena, total, sizeof *insn->operands);

    for (const char *letter = letters; *letter; insn->operand_count += operands_for(*letter++)) {
        if (*letter == '?')
            continue;
        bool given = letter == letters ? !at(parser, ";") : consume(parser, ",");
        if (given)
            parse_operand(parser, insn, *letter);
        else if (letter[1] == '?')
            insn->operands[insn->operand_count] = absent;
        else if (at(parser, ";"))
            fail(parser, &parser->token, "`%s` needs more operands", insn->spelling->text);
        else
            fail_expecting(parser, "`,`");
    }
    if (at(parser, ","))
        fail(parser, &parser->token, "`%s` has too many operands", insn->spelling->text);
    demand(parser, ";");
}
