/* The statements of a function. */
#include "ptx/parse/parser.h"
#include "ptx/spelling.h"

struct known_spelling {
    struct spelling spelling;
    struct spelling_match match;
};

void emit(struct parser *parser, struct insn insn)
{
    if (!insn.execute)
        insn.execute = insn.form->execute;
    note_source(parser, &insn);
    need_memory(parser, VEC_PUSH(&parser->body.insns, insn));
}

static const struct known_spelling *find_spelling(struct parser *parser, const char *text, size_t length)
{
    struct known_spelling *known = map_get(&parser->spellings, text, length);
    if (!known) {
        known = new_array(parser, &parser->module->arena, 1, sizeof *known);
        known->spelling.text = token_string(parser, &(struct token){.text = text, .length = length});
        known->match = spelling_match(&known->spelling);
        need_memory(parser, map_put(&parser->spellings, known->spelling.text, length, known));
    }
    return known;
}

static const struct known_spelling *parse_spelling(struct parser *parser, const struct token *mnemonic)
{
    char text[MAX_SPELLING];
    size_t length = 0;
    for (struct token word = *mnemonic;; word = advance(parser)) {
        if (word.length > sizeof text - length)
            fail(parser, mnemonic, "this instruction's name is too long");
        memcpy(text + length, word.text, word.length);
        length += word.length;
        if (parser->token.kind != TOKEN_DIRECTIVE)
            break;
    }
    const struct known_spelling *known = find_spelling(parser, text, length);
    if (known->match.verdict != SPELLING_UNKNOWN_WORD || parser->newer_isa)
        return known;

    const struct suggestion *word = &known->match.suggestion;
    struct place place = token_place(parser, mnemonic);
    place.column += (unsigned)(word->typed - known->spelling.text);
    report(parser->findings, FINDING_SYNTAX, &place, "`%.*s` is not a PTX %s", (int)word->typed_length,
           word->typed, word->typed == known->spelling.text ? "instruction" : "modifier");
    suggestion_help(word, parser->findings);
    give_up(parser);
}

static void check_target(struct parser *parser, const struct insn *insn)
{
    unsigned flags = insn->form->flags, sm100 = arch_number(ARCH_SM100A);
    bool is_sm100 = parser->target.number >= sm100;
    if (!(flags & (is_sm100 ? FORM_SM90_ONLY : FORM_SM100)) &&
        (parser->target.is_specific || !(flags & FORM_ARCH_SPECIFIC)))
        return;
    unsigned needed =
        flags & FORM_SM100 || (is_sm100 && !(flags & FORM_SM90_ONLY)) ? sm100 : arch_number(ARCH_SM90A);
    report(parser->findings, FINDING_SYNTAX, &insn->place, "`%s` needs .target sm_%ua", insn->spelling->text,
           needed);
    report_help(parser->findings, "compile with -gencode arch=compute_%ua,code=compute_%ua", needed, needed);
    give_up(parser);
}

/* instruction: [@ [!] predicate] mnemonic { .modifier } operands ; */
static void parse_instruction(struct parser *parser, struct insn insn, const struct token *mnemonic)
{
    const struct known_spelling *known = parse_spelling(parser, mnemonic);
    insn.place = token_place(parser, mnemonic);
    insn.spelling = &known->spelling;
    insn.form = known->match.form;
    insn.execute = insn.form->execute;
    insn.is_scalar = known->match.is_scalar;
    if (insn.form == &unmodelled_form)
        skip_statement(parser);
    else
        parse_operands(parser, &insn);

    if (known->match.is_scalar)
        check_register_widths(parser, &insn, mnemonic);
    const char *problem = insn.form->prepare ? insn.form->prepare(&insn) : NULL;
    if (problem)
        fail(parser, mnemonic, "`%s`: %s", insn.spelling->text, problem);
    check_target(parser, &insn);
    insn.is_debug = parser->target.is_debug;
    emit(parser, insn);
}

/* label: name : [.branchtargets labels ; | .calltargets ... ; | .callprototype ... ;] */
static void parse_label(struct parser *parser, const struct token *name)
{
    if (consume(parser, ".branchtargets")) {
        declare_name(parser, name, (struct symbol){SYMBOL_TARGETS, .targets = parse_label_list(parser)});
        demand(parser, ";");
    } else if (at(parser, ".calltargets") || at(parser, ".callprototype")) {
        skip_statement(parser);
    } else {
        declare_name(parser, name, (struct symbol){SYMBOL_LABEL, .insn_index = parser->body.insns.count});
    }
}

static void parse_block(struct parser *parser);

static void parse_statement(struct parser *parser)
{
    if (at(parser, "{")) {
        open_scope(parser);
        parse_block(parser);
        close_scope(parser);
    } else if (consume(parser, ".loc")) {
        parse_loc(parser);
    } else if (at(parser, ".pragma") || at(parser, ";")) {
        skip_statement(parser);
    } else if (at_declaration(parser) || at(parser, ".extern")) {
        parse_declaration(parser, consume(parser, ".extern"));
    } else if (consume(parser, "@")) {
        struct insn insn = {.guard_negated = consume(parser, "!")};
        insn.guard = new_array(parser, &parser->module->arena, 1, sizeof *insn.guard);
        *insn.guard = parse_guard(parser);
        struct token mnemonic = demand_kind(parser, TOKEN_WORD, "an instruction");
        parse_instruction(parser, insn, &mnemonic);
    } else {
        struct token word = demand_kind(parser, TOKEN_WORD, "an instruction or `}`");
        if (consume(parser, ":"))
            parse_label(parser, &word);
        else
            parse_instruction(parser, (struct insn){0}, &word);
    }
}

/* Stops at the closing brace, which it consumes. */
static void parse_block(struct parser *parser)
{
    demand(parser, "{");
    while (!at(parser, "}"))
        parse_statement(parser);
    if (!parser->scope->parent->parent) { /* running off the end of a function returns from it */
        const struct known_spelling *ret = find_spelling(parser, "ret", 3);
        emit(parser, (struct insn){.form = ret->match.form,
                                   .spelling = &ret->spelling,
                                   .place = token_place(parser, &parser->token)});
    }
    advance(parser);
}

static void resolve_labels(struct parser *parser)
{
    VEC_FOR_EACH (use, &parser->body.label_uses) {
        uint32_t index;
        const struct symbol *symbol = look_up(use->scope, &use->name, &index);
        if (symbol && symbol->kind == SYMBOL_LABEL)
            use->operand->value = (int64_t)symbol->insn_index;
        else if (symbol && symbol->kind == SYMBOL_TARGETS && !use->is_in_list)
            *use->operand = symbol->targets;
        else
            fail(parser, &use->name, "there is no label `%.*s`", (int)use->name.length, use->name.text);
    }
}

void parse_body(struct parser *parser)
{
    struct body *body = &parser->body;
    struct function *function = body->function;
    struct arena *arena = &parser->module->arena;
    body->sink_register = new_registers(parser, 1);
    parse_block(parser);
    resolve_labels(parser);

    function->insn_count = body->insns.count;
    function->insns = arena_copy(arena, body->insns.items, body->insns.count, sizeof *function->insns);
    need_memory(parser, function->insns);
    function->constants = new_array(parser, arena, body->constants.count, sizeof *function->constants);
    for (size_t i = 0; i < body->constants.count; i++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            function->constants[i].lane[lane] = body->constants.items[i];
    function->is_defined = true;
    forget_source_frames(parser);
}

void body_free(struct body *body)
{
    VEC_FREE(&body->insns);
    VEC_FREE(&body->constants);
    VEC_FREE(&body->label_uses);
    map_free(&body->constant_rows);
    *body = (struct body){0};
}
