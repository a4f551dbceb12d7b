/* Registers, variables, parameters and initialisers. */
#include "ptx/parse/parser.h"
#include "ptx/spelling.h"

#define MAX_VARIABLE_BYTES (UINT64_C(1) << 36)
enum { MAX_ALIGNMENT = 1 << 20, MAX_PARAMETER_BYTES = 32764 };

/* What precedes the names of a declaration. */
struct specifier {
    bool is_register;
    enum state_space space;
    enum type type;
    unsigned vector;
    uint64_t alignment;
};

static enum state_space space_here(const struct parser *parser)
{
    const struct token *token = &parser->token;
    return token->kind == TOKEN_DIRECTIVE ? state_space_from_name(token->text + 1, token->length - 1)
                                          : STATE_GENERIC;
}

bool at_declaration(const struct parser *parser)
{
    return at(parser, ".reg") || space_here(parser) != STATE_GENERIC;
}

static uint64_t parse_alignment(struct parser *parser)
{
    struct token token = parser->token;
    uint64_t alignment = parse_number(parser, "an alignment", MAX_ALIGNMENT);
    if (!is_power_of_two(alignment))
        fail(parser, &token, "an alignment must be a power of two");
    return alignment;
}

/* specifier: (.reg | space) { .align N | .v2 | .v4 | .attribute(...) | type } [.ptr [space] [.align N]] */
static struct specifier parse_specifier(struct parser *parser)
{
    struct specifier specifier = {
        .is_register = at(parser, ".reg"), .space = space_here(parser), .vector = 1};
    if (!at_declaration(parser))
        fail_expecting(parser, "`.param` or `.reg`");
    advance(parser);
    while (parser->token.kind == TOKEN_DIRECTIVE && !at(parser, ".ptr")) {
        struct token word = advance(parser);
        enum type type = type_from_name(word.text + 1, word.length - 1);
        if (type != TYPE_NONE) {
            specifier.type = type;
        } else if (token_is(&word, ".align")) {
            specifier.alignment = parse_alignment(parser);
        } else if (token_is(&word, ".v2") || token_is(&word, ".v4")) {
            specifier.vector = (unsigned)(word.text[2] - '0');
        } else if (token_is(&word, ".attribute")) {
            demand(parser, "(");
            demand(parser, ".managed");
            demand(parser, ")");
        } else if (token_is(&word, ".texref") || token_is(&word, ".samplerref") ||
                   token_is(&word, ".surfref")) {
            specifier.type = TYPE_B64;
        } else {
            fail(parser, &word, "`%.*s` is not a type", (int)word.length, word.text);
        }
    }
    if (specifier.type == TYPE_NONE)
        fail_expecting(parser, "a type");
    if (consume(parser, ".ptr")) { /* says what a pointer points at, which only helps the assembler */
        if (space_here(parser) != STATE_GENERIC)
            advance(parser);
        if (consume(parser, ".align"))
            parse_alignment(parser);
    }
    return specifier;
}

/* register: name [< count >] */
static const struct symbol *parse_register(struct parser *parser, const struct specifier *specifier)
{
    if (!parser->body.function)
        fail_with(parser, FINDING_NOT_MODELLED, &parser->token,
                  "registers outside a function are not modelled");
    struct token name = demand_kind(parser, TOKEN_WORD, "a register's name");
    struct symbol symbol = {.kind = SYMBOL_REGISTER,
                            .parts = specifier->vector * (specifier->type == TYPE_B128 ? 2 : 1),
                            .bits = (uint16_t)MIN(type_bits(specifier->type), 64U)};
    if (consume(parser, "<")) {
        struct token count = demand_kind(parser, TOKEN_NUMBER, "a number of registers");
        unsigned long number = strtoul(count.text, NULL, 0);
        symbol.count = (uint32_t)MIN(number, UINT32_MAX);
        demand(parser, ">");
    }
    symbol.first_register = new_registers(parser, (uint64_t)MAX(symbol.count, 1U) * symbol.parts);
    return declare_name(parser, &name, symbol);
}

/* address: (name | generic(name)) [+ expression] */
static uint64_t parse_initial_address(struct parser *parser)
{
    bool generic = consume(parser, "generic");
    if (generic)
        demand(parser, "(");
    struct token name = demand_kind(parser, TOKEN_WORD, "a name");
    uint32_t index;
    const struct symbol *symbol = look_up(parser->scope, &name, &index);
    if (!symbol)
        fail_undeclared(parser, &name);
    if (generic)
        demand(parser, ")");
    uint64_t offset = at(parser, "+") || at(parser, "-") ? (uint64_t)parse_integer_expression(parser) : 0;
    if (symbol->kind == SYMBOL_FUNCTION) {
        symbol->function->address_taken = true;
        return symbol->function->address + offset;
    }
    const struct variable *variable = symbol->variable;
    if (!variable || (variable->space != STATE_GLOBAL && variable->space != STATE_CONST))
        fail(parser, &name,
             "an initialiser can only hold the address of a function or a global or constant variable");
    return variable->location + offset;
}

/* initialiser: { initialiser, ... } | address | literal | mask(address)
 * Against the ISA, ptxas 13.0 does not pad a short row: inner braces mean nothing. */
static void parse_initialiser(struct parser *parser, enum type type)
{
    if (consume(parser, "{")) {
        nest(parser);
        while (!at(parser, "}")) {
            parse_initialiser(parser, type);
            if (!consume(parser, ","))
                break;
        }
        parser->depth--;
        demand(parser, "}");
        return;
    }
    uint64_t value =
        parser->token.kind == TOKEN_WORD ? parse_initial_address(parser) : parse_literal(parser, type);
    if (value != 0 && consume(parser, "(")) {
        uint64_t masked =
            parser->token.kind == TOKEN_WORD ? parse_initial_address(parser) : parse_literal(parser, type);
        value = (masked & value) >> lowest_bit(value);
        demand(parser, ")");
    }
    for (unsigned byte = 0; byte < type_bytes(type); byte++)
        need_memory(parser, VEC_PUSH(&parser->initialiser, byte < 8 ? (uint8_t)(value >> 8 * byte) : 0));
}

static void allocate_global(struct parser *parser, struct variable *variable)
{
    tcemu_module *module = parser->module;
    need_memory(parser, VEC_RESERVE(&module->variables, module->variables.count + 1));
    variable->location = global_alloc_variable(
        module->global, variable->space == STATE_CONST ? HEAP_CONSTANT : HEAP_GLOBAL, variable->size,
        variable->alignment, readable_name(&module->arena, variable->name, true));
    need_memory(parser, variable->location != 0 && VEC_PUSH(&module->variables, variable));
}

static void define_global(struct parser *parser, struct variable *variable, enum type type)
{
    if (variable->size && !variable->location) /* first, as the initialiser may hold its own address */
        allocate_global(parser, variable);
    struct token equals = parser->token;
    parser->initialiser.count = 0;
    if (consume(parser, "="))
        parse_initialiser(parser, type);
    size_t size = parser->initialiser.count;
    if (!variable->location) {
        variable->size = size;
        allocate_global(parser, variable);
    }
    if (size > variable->size)
        fail(parser, &equals, "the initialiser has %zu bytes, more than `%s`", size, variable->name);
    if (size == 0)
        return;
    memcpy(global_bytes(parser->module->global, variable->location, size), parser->initialiser.items, size);
    global_note_filled(parser->module->global, variable->location, size);
}

static void place_in_frame(struct parser *parser, struct variable *variable, const struct token *name)
{
    struct function *function = parser->body.function;
    if (!function)
        fail(parser, name, "a local variable or a parameter must be inside a function");
    variable->location = align_up(function->frame_bytes, variable->alignment);
    if (variable->location + variable->size > MAX_LOCAL_BYTES)
        fail(parser, name, "a thread has at most %d bytes of local memory", MAX_LOCAL_BYTES);
    function->frame_bytes = (uint32_t)(variable->location + variable->size);
    function->frame_alignment = MAX(function->frame_alignment, (uint32_t)variable->alignment);
}

/* False if the two cannot be one variable. Linked modules may each define it, and may leave its size open. */
static bool declare_again(const struct parser *parser, struct variable *earlier, uint64_t size,
                          bool is_extern)
{
    bool is_linked = parser->module_number > 0 && parser->has_linkage && !parser->body.function;
    if (is_linked && earlier->is_extern && earlier->size == 0)
        earlier->size = size;
    if (is_linked ? size != 0 && size != earlier->size : !earlier->is_extern || size != earlier->size)
        return false;
    earlier->is_extern &= is_extern;
    return true;
}

/* variable: name { [ [size] ] } */
static struct variable *parse_variable(struct parser *parser, const struct specifier *specifier,
                                       bool is_extern, struct token *name)
{
    *name = demand_kind(parser, TOKEN_WORD, "a variable's name");
    uint64_t element = (uint64_t)type_bytes(specifier->type) * specifier->vector, size = element;
    while (consume(parser, "[")) {
        size *=
            at(parser, "]") ? 0 : parse_number(parser, "an array's size", MAX_VARIABLE_BYTES / MAX(size, 1U));
        demand(parser, "]");
    }
    bool is_in_module = !parser->body.function;
    const struct symbol *earlier = is_in_module ? find_linked(parser, parser->scope, name)
                                                : map_get(&parser->scope->symbols, name->text, name->length);
    if (earlier && earlier->variable && declare_again(parser, earlier->variable, size, is_extern))
        return earlier->variable;
    struct variable *variable = new_array(parser, &parser->module->arena, 1, sizeof *variable);
    *variable = (struct variable){.name = token_string(parser, name),
                                  .space = specifier->space,
                                  .size = size,
                                  .alignment = specifier->alignment ? specifier->alignment : element,
                                  .is_extern = is_extern};
    struct symbol *symbol =
        declare_name(parser, name, (struct symbol){SYMBOL_VARIABLE, .variable = variable});
    if (is_in_module)
        share_name(parser, name, symbol);
    return variable;
}

static void define_variable(struct parser *parser, const struct specifier *specifier, bool is_extern)
{
    struct token name;
    struct variable *variable = parse_variable(parser, specifier, is_extern, &name);
    tcemu_module *module = parser->module;
    if (variable->space == STATE_GLOBAL || variable->space == STATE_CONST) {
        if (variable->size || !variable->is_extern) /* else a later module may give the size */
            define_global(parser, variable, specifier->type);
    } else if (variable->space == STATE_LOCAL || variable->space == STATE_PARAM) {
        place_in_frame(parser, variable, &name);
    } else {
        if (variable->size >= 1U << RANK_SHIFT)
            fail(parser, &name, "`%s` is far larger than shared memory", variable->name);
        variable->location = module->shared_variables.count;
        need_memory(parser, VEC_PUSH(&module->shared_variables, variable));
    }
}

/* declaration: specifier (register | variable [= initialiser]), ... ; */
void parse_declaration(struct parser *parser, bool is_extern)
{
    struct specifier specifier = parse_specifier(parser);
    do {
        if (specifier.is_register)
            parse_register(parser, &specifier);
        else
            define_variable(parser, &specifier, is_extern);
    } while (consume(parser, ","));
    demand(parser, ";");
}

struct operand parse_parameter(struct parser *parser)
{
    bool is_kernel = parser->body.function->is_kernel;
    if (!at(parser, ".param") && (is_kernel || !at(parser, ".reg")))
        fail_expecting(parser, "`.param`");
    struct specifier specifier = parse_specifier(parser);
    if (specifier.is_register) {
        const struct symbol *symbol = parse_register(parser, &specifier);
        return (struct operand){OPERAND_REGISTER, .row = symbol->first_register, .bits = symbol->bits};
    }
    struct token name;
    struct variable *variable = parse_variable(parser, &specifier, false, &name);
    if (is_kernel) {
        const tcemu_parameter *last = parser->parameters.count ? VEC_LAST(&parser->parameters) : NULL;
        size_t offset = align_up(last ? last->offset + last->size : 0, variable->alignment);
        if (offset + variable->size > MAX_PARAMETER_BYTES)
            fail(parser, &name, "a kernel has at most %d bytes of parameters", MAX_PARAMETER_BYTES);
        need_memory(parser, VEC_PUSH(&parser->parameters, (tcemu_parameter){offset, variable->size}));
        variable->location = PARAMETER_ADDRESS + offset;
    } else {
        place_in_frame(parser, variable, &name);
    }
    return (struct operand){OPERAND_PARAM, .value = (int64_t)variable->size,
                            .offset = (int64_t)variable->location};
}
