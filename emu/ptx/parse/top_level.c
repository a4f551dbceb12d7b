/* A module: its header, functions, variables and debugging sections. */
#include "base/file.h"
#include "ptx/parse/parser.h"

/* The version of the ISA whose words the instruction table knows. */
enum { KNOWN_MAJOR = 9, KNOWN_MINOR = 1 };

/* Code for sm_90a runs on that chip alone; code for sm_80 or sm_90 also runs on every later one. */
static bool runs_on(const struct target *target, enum arch arch)
{
    return target->is_specific ? target->number == arch_number(arch) : target->number <= arch_number(arch);
}

static void choose_arch(struct parser *parser, const struct token *name)
{
    if (runs_on(&parser->target, parser->module->arch))
        return;
    enum arch fitting = 0;
    while (fitting < ARCH_COUNT && !runs_on(&parser->target, fitting))
        fitting++;
    if (fitting == ARCH_COUNT)
        fail_with(parser, FINDING_NOT_MODELLED, name,
                  "the target %.*s is not modelled; sm_90a and sm_100a are", (int)name->length, name->text);
    if (parser->arch_is_fixed)
        fail_with(parser, FINDING_BAD_INPUT, name, "code for %.*s does not run on %s; use --arch %s",
                  (int)name->length, name->text, arch_devices[parser->module->arch].arch,
                  arch_devices[fitting].arch);
    parser->module->arch = fitting;
}

static void parse_target(struct parser *parser)
{
    struct token name = demand_kind(parser, TOKEN_WORD, "a target such as sm_90a");
    const char *digits = memchr(name.text, '_', name.length);
    char last = name.text[name.length - 1];
    parser->target = (struct target){digits ? strtoul(digits + 1, NULL, 10) : 0,
                                     .is_specific = last == 'a' || last == 'f'};
    if (parser->target.number == 0)
        fail(parser, &name, "`%.*s` is not a target such as sm_90a", (int)name.length, name.text);
    choose_arch(parser, &name);
    while (consume(parser, ",")) {
        if (consume(parser, "debug"))
            parser->target.is_debug = true;
        else
            demand_kind(parser, TOKEN_WORD, "a target option");
    }
}

/* header: .version M.N .target name, ... .address_size 64 */
static void parse_header(struct parser *parser)
{
    if (!consume(parser, ".version"))
        fail_expecting(parser, "`.version`, with which PTX begins");
    struct token version = demand_kind(parser, TOKEN_NUMBER, "a version such as 8.0");
    char *dot;
    unsigned long major = strtoul(version.text, &dot, 10),
                  minor = *dot == '.' ? strtoul(dot + 1, NULL, 10) : 0;
    parser->newer_isa = major > KNOWN_MAJOR || (major == KNOWN_MAJOR && minor > KNOWN_MINOR);
    demand(parser, ".target");
    parse_target(parser);
    struct token size = parser->token;
    if (!consume(parser, ".address_size") || parse_number(parser, "the address size", 64) != 64)
        fail_with(parser, FINDING_NOT_MODELLED, &size, "only .address_size 64 is modelled");
}

static struct operand parse_parameter_list(struct parser *parser)
{
    if (consume(parser, "(") && !consume(parser, ")")) {
        do {
            struct operand parameter = parse_parameter(parser);
            need_memory(parser, VEC_PUSH(&parser->list, parameter));
        } while (consume(parser, ","));
        demand(parser, ")");
    }
    return finish_list(parser);
}

static tcemu_dim parse_dimensions(struct parser *parser)
{
    unsigned extents[3] = {1, 1, 1}, count = 0;
    do
        extents[count++] = (unsigned)parse_number(parser, "an extent", 1024);
    while (count < 3 && consume(parser, ","));
    return (tcemu_dim){extents[0], extents[1], extents[2]};
}

static void parse_tuning(struct parser *parser, struct kernel *kernel)
{
    tcemu_kernel *info = &kernel->info;
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        struct token word = advance(parser);
        if (token_is(&word, ".maxntid") || token_is(&word, ".reqntid")) {
            tcemu_dim block = parse_dimensions(parser);
            info->max_threads = MIN(info->max_threads, block.x * block.y * block.z);
            kernel->has_thread_limit = true;
            if (token_is(&word, ".reqntid"))
                info->required_block = block;
        } else if (token_is(&word, ".reqnctapercluster")) {
            info->required_cluster = parse_dimensions(parser);
        } else if (token_is(&word, ".maxnreg")) {
            info->max_registers = (unsigned)parse_number(parser, "a register count", UINT16_MAX);
        } else if (token_is(&word, ".maxclusterrank")) {
            kernel->max_cluster_blocks = (unsigned)parse_number(parser, "a cluster size", UINT16_MAX);
        } else if (token_is(&word, ".explicitcluster")) {
            kernel->explicit_cluster = true;
        } else if (token_is(&word, ".minnctapersm")) {
            kernel->min_blocks_per_sm = (unsigned)parse_number(parser, "a number of blocks", UINT16_MAX);
        } else if (token_is(&word, ".maxnctapersm") || token_is(&word, ".abi_preserve") ||
                   token_is(&word, ".abi_preserve_control")) {
            parse_integer_expression(parser);
        } else if (token_is(&word, ".pragma")) {
            skip_statement(parser);
        } else if (token_is(&word, ".blocksareclusters")) {
            fail_with(parser, FINDING_NOT_MODELLED, &word, ".blocksareclusters is not modelled");
        } else if (!token_is(&word, ".noreturn")) {
            fail(parser, &word, "`%.*s` cannot follow a parameter list", (int)word.length, word.text);
        }
    }
}

/* A prototype and the definition that follows it are one function. */
static struct function *function_named(struct parser *parser, struct name_scope *module_scope,
                                       const struct token *name)
{
    const struct symbol *symbol = find_linked(parser, module_scope, name);
    if (symbol && symbol->kind == SYMBOL_FUNCTION)
        return symbol->function;
    tcemu_module *module = parser->module;
    struct function *function = new_array(parser, &module->arena, 1, sizeof *function);
    function->name = token_string(parser, name);
    function->address = FUNCTION_ADDRESSES + FUNCTION_SPACING * module->functions.count;
    need_memory(parser, VEC_PUSH(&module->functions, function));
    struct name_scope *inner = parser->scope;
    parser->scope = module_scope;
    share_name(parser, name,
               declare_name(parser, name, (struct symbol){SYMBOL_FUNCTION, .function = function}));
    parser->scope = inner;
    return function;
}

static void add_kernel(struct parser *parser, struct kernel kernel)
{
    struct arena *arena = &parser->module->arena;
    size_t count = parser->parameters.count;
    kernel.info.name = kernel.function->name;
    kernel.info.parameter_count = count;
    kernel.info.parameters = arena_copy(arena, parser->parameters.items, count, sizeof(tcemu_parameter));
    kernel.parameter_bytes =
        count ? VEC_LAST(&parser->parameters)->offset + VEC_LAST(&parser->parameters)->size : 0;
    struct kernel *kept = arena_copy(arena, &kernel, 1, sizeof kernel);
    need_memory(parser, kernel.info.parameters && kept && VEC_PUSH(&parser->module->kernels, kept));
}

static void define_function(struct parser *parser, const struct kernel *kernel, struct function *head,
                            const struct token *name, bool is_weak)
{
    struct function *function = kernel->function;
    bool is_new = !function->is_defined && !function->deferred;
    if (!is_new && is_weak) {
        skip_block(parser);
        return;
    }
    if (!is_new && !(function->is_weak && function->deferred))
        fail(parser, name, "`%s` is defined twice", function->name);
    head->name = function->name;
    head->address = function->address;
    head->address_taken = function->address_taken;
    head->is_weak = is_weak;
    *function = *head;
    parser->body.function = function;
    if (parser->defers_bodies)
        defer_body(parser, function);
    else
        parse_body(parser);
    if (function->is_kernel && is_new)
        add_kernel(parser, *kernel);
}

/* function: (.entry | .func [(results)]) name [(parameters)] { tuning } (; | body) */
static void parse_function(struct parser *parser, bool is_weak)
{
    struct name_scope *module_scope = parser->scope;
    struct function *head = new_array(parser, &parser->scratch, 1, sizeof *head);
    *head = (struct function){.is_kernel = at(parser, ".entry"), .frame_alignment = 1};
    parser->body.function = head;
    parser->parameters.count = 0;
    advance(parser);
    open_scope(parser);
    head->results = parse_parameter_list(parser);
    struct token name = demand_kind(parser, TOKEN_WORD, "the function's name");
    head->parameters = parse_parameter_list(parser);
    struct kernel kernel = {.info.max_threads = arch_devices[parser->module->arch].max_threads_per_block,
                            .module = parser->module,
                            .function = function_named(parser, module_scope, &name)};
    parse_tuning(parser, &kernel);

    if (!consume(parser, ";"))
        define_function(parser, &kernel, head, &name, is_weak);
    close_scope(parser);
    body_free(&parser->body);
}

/* .file number "name" [, time, size] */
static void parse_file(struct parser *parser)
{
    struct source_file file = {parser->module_number,
                               .number = (uint32_t)parse_number(parser, "a file number", UINT32_MAX)};
    struct token name = demand_kind(parser, TOKEN_STRING, "a file name");
    file.name = token_string(parser, &(struct token){.text = name.text + 1, .length = name.length - 2});
    need_memory(parser, VEC_PUSH(&parser->source_files, file));
    while (consume(parser, ","))
        parse_integer_expression(parser);
}

/* .alias declared, defined ; */
static void parse_alias(struct parser *parser)
{
    struct symbol *symbols[2];
    for (size_t i = 0; i < 2; i++) {
        uint32_t index;
        struct token name = demand_kind(parser, TOKEN_WORD, "a function's name");
        symbols[i] = look_up(parser->scope, &name, &index);
        if (!symbols[i] || symbols[i]->kind != SYMBOL_FUNCTION)
            fail_undeclared(parser, &name);
        demand(parser, i == 0 ? "," : ";");
    }
    symbols[1]->function->address_taken |= symbols[0]->function->address_taken;
    parser->module->functions.items[(symbols[0]->function->address - FUNCTION_ADDRESSES) / FUNCTION_SPACING] =
        symbols[1]->function;
}

static void parse_item(struct parser *parser)
{
    bool is_extern = consume(parser, ".extern"), is_weak = consume(parser, ".weak");
    parser->has_linkage = consume(parser, ".visible") || consume(parser, ".common") || is_extern || is_weak;

    if (at(parser, ".entry") || at(parser, ".func")) {
        parse_function(parser, is_weak);
    } else if (at_declaration(parser)) {
        parse_declaration(parser, is_extern);
    } else if (consume(parser, ".file")) {
        parse_file(parser);
    } else if (consume(parser, ".alias")) {
        parse_alias(parser);
    } else if (at(parser, ".pragma")) {
        skip_statement(parser);
    } else if (consume(parser, ".section")) {
        while (parser->token.kind != TOKEN_END && !at(parser, "{"))
            advance(parser);
        skip_block(parser);
    } else {
        fail_expecting(parser, "a function or a variable");
    }
}

/* module: header { item } */
static void parse_module(struct parser *parser)
{
    open_scope(parser);
    parse_header(parser);
    while (parser->token.kind != TOKEN_END && !(parser->defers_bodies && at(parser, ".version")))
        parse_item(parser);
    close_scope(parser);
}

static void finish_kernel(struct parser *parser, struct kernel *kernel)
{
    parse_deferred_body(parser, kernel->function);
    need_memory(parser, kernel_link(kernel));
}

static void parse_text(struct parser *parser, const struct ptx_input *input)
{
    tcemu_module *module = parser->module;
    parser->file = token_string(parser, &(struct token){.text = input->name, .length = strlen(input->name)});
    struct text copy = {0};
    text_append(&copy, input->text, input->size);
    text_normalise(&copy);
    size_t size = copy.length;
    module->text = text_take(&copy);
    need_memory(parser, module->text);
    bool defers_kernels = input->defers_kernels && can_defer_kernels(module->text);
    parser->defers_bodies = defers_kernels || links_modules(module->text);

    parser->lexer = lexer_start(module->text);
    advance(parser);
    for (parse_module(parser); parser->token.kind != TOKEN_END; parse_module(parser))
        parser->module_number++;
    for (const char *rest = parser->token.text; rest < module->text + size; rest++)
        if (*rest)
            fail(parser, &parser->token, "there is a NUL byte in the PTX");
    VEC_FOR_EACH (function, &module->functions) {
        if (!parser->defers_bodies)
            name_source_lines(parser, *function);
        else if (!(*function)->is_kernel || !defers_kernels)
            parse_deferred_body(parser, *function);
    }
    VEC_FOR_EACH (kernel, &module->kernels)
        if (!defers_kernels)
            finish_kernel(parser, *kernel);
}

void module_free_parser(tcemu_module *module)
{
    struct parser *parser = module->parser;
    if (!parser)
        return;
    VEC_FOR_EACH (scope, &parser->scopes) {
        map_free(&(*scope)->symbols);
        map_free(&(*scope)->ranges);
    }
    VEC_FREE(&parser->scopes);
    VEC_FREE(&parser->source_files);
    VEC_FREE(&parser->list);
    VEC_FREE(&parser->parameters);
    VEC_FREE(&parser->initialiser);
    map_free(&parser->spellings);
    forget_source_frames(parser);
    body_free(&parser->body);
    map_free(&parser->linked);
    arena_free(&parser->scratch);
    free(parser);
    module->parser = NULL;
}

static bool try_to_parse(struct parser *parser, const struct ptx_input *input)
{
    if (setjmp(parser->on_error))
        return false;
    parse_text(parser, input);
    return true;
}

tcemu_module *module_parse(const struct ptx_input *input, enum arch arch, bool arch_is_fixed,
                           struct global_memory *global, struct findings *findings)
{
    tcemu_module *module = calloc(1, sizeof *module);
    struct parser *parser = calloc(1, sizeof *parser);
    if (!module || !parser) {
        free(module);
        free(parser);
        report_out_of_memory(findings);
        return NULL;
    }
    *module = (tcemu_module){arch, .global = global, .parser = parser};
    *parser = (struct parser){.findings = findings, .module = module, .arch_is_fixed = arch_is_fixed};
    if (!try_to_parse(parser, input)) {
        module_destroy(module);
        return NULL;
    }
    if (!input->defers_kernels)
        module_free_parser(module);
    return module;
}

bool kernel_finish(struct kernel *kernel)
{
    struct parser *parser = kernel->module->parser;
    if (kernel->reachable)
        return true;
    if (setjmp(parser->on_error))
        return false;
    finish_kernel(parser, kernel);
    return true;
}
