/* What the parts of the PTX parser share. The first error ends parsing, by a longjmp to module_parse;
 * everything that is allocated hangs off the parser or the module, so nothing leaks. */
#pragma once

#include <setjmp.h>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"

enum symbol_kind { SYMBOL_REGISTER, SYMBOL_VARIABLE, SYMBOL_FUNCTION, SYMBOL_LABEL, SYMBOL_TARGETS };

struct symbol {
    enum symbol_kind kind;
    /* A register, or the `count` of %r<count>. Each takes `parts` numbers: a vector or a .b128 has several.
     */
    uint32_t first_register, count, parts;
    uint16_t bits;
    struct variable *variable;
    struct function *function;
    size_t insn_index;      /* of a label */
    struct operand targets; /* of .branchtargets */
};

struct name_scope {
    struct name_scope *parent;
    struct map symbols;
    struct map ranges; /* "%r" for %r<100> */
};

/* Labels may be used before they are defined. */
struct label_use {
    struct token name;
    const struct name_scope *scope;
    struct operand *operand;
    bool is_in_list; /* of branch targets, so it cannot name such a list itself */
};

struct source_file {
    uint32_t module_number, number;
    const char *name;
};

/* The function being parsed. */
struct body {
    struct function *function;
    VEC(struct insn) insns;
    VEC(uint64_t) constants;
    struct map constant_rows;
    VEC(struct label_use) label_uses;
    uint32_t sink_register;
    struct source_frame *source; /* from the latest .loc */
};

struct target {
    unsigned long number; /* the 90 of sm_90a */
    bool is_specific;     /* it ends in "a" or "f" */
    bool is_debug;
};

/* All that it takes to come back to a function's body. */
struct deferred_body {
    struct lexer lexer;
    struct token token;
    struct name_scope *scope;
    unsigned depth;
    struct target target;
    uint32_t module_number;
};

struct parser {
    jmp_buf on_error;
    struct findings *findings;
    tcemu_module *module;
    bool arch_is_fixed;
    const char *file;
    struct lexer lexer;
    struct token token; /* the next one */
    unsigned depth;     /* of nested braces or parentheses */
    bool newer_isa;     /* than the instruction table, so that an unknown word may well be valid */
    struct target target;
    bool defers_bodies;
    uint32_t module_number; /* among those that are linked */
    bool has_linkage;       /* the item being read is not its module's alone */
    struct map linked;      /* the symbols of such items */

    struct arena scratch;
    struct name_scope *scope;
    VEC(struct name_scope *) scopes;
    struct map spellings;
    struct map source_frames, latest_frames;
    VEC(struct source_file) source_files;
    VEC(struct operand) list;        /* the vector or list being read */
    VEC(tcemu_parameter) parameters; /* of the kernel being read */
    VEC(uint8_t) initialiser;
    struct body body;
};

/* tokens.c */
struct place token_place(const struct parser *parser, const struct token *token);
PRINTF_LIKE(4)
_Noreturn void fail_with(struct parser *parser, enum finding_id id, const struct token *token,
                         const char *format, ...);
#define fail(parser, token, ...) fail_with(parser, FINDING_SYNTAX, token, __VA_ARGS__)
_Noreturn void fail_expecting(struct parser *parser, const char *what);
_Noreturn void give_up(struct parser *parser); /* the finding is already there */
void need_memory(struct parser *parser, bool got_it);
void *new_array(struct parser *parser, struct arena *arena, size_t count, size_t size);
const char *token_string(struct parser *parser, const struct token *token);
struct token advance(struct parser *parser);
bool at(const struct parser *parser, const char *text);
bool consume(struct parser *parser, const char *text);
void demand(struct parser *parser, const char *text);
struct token demand_kind(struct parser *parser, enum token_kind kind, const char *what);
void skip_statement(struct parser *parser);
void nest(struct parser *parser);

/* link.c */
bool links_modules(const char *text);
bool can_defer_kernels(const char *text);
/* What the name of the item being read already stands for, in this module or an earlier one; or NULL. */
struct symbol *find_linked(struct parser *parser, struct name_scope *module_scope, const struct token *name);
void share_name(struct parser *parser, const struct token *name, struct symbol *symbol);
void skip_block(struct parser *parser);
void defer_body(struct parser *parser, struct function *function);
void parse_deferred_body(struct parser *parser, struct function *function);

/* literal.c */
int64_t parse_integer_expression(struct parser *parser);
uint64_t parse_number(struct parser *parser, const char *what, uint64_t most);
/* An integer expression, or the bits of a floating-point literal in the type that it is used as. */
uint64_t parse_literal(struct parser *parser, enum type type);

/* names.c */
void open_scope(struct parser *parser);
void close_scope(struct parser *parser);
struct symbol *declare_name(struct parser *parser, const struct token *name, struct symbol symbol);
/* NULL if it is not declared. `index` gets the 7 of %r7. */
struct symbol *look_up(const struct name_scope *scope, const struct token *name, uint32_t *index);
_Noreturn void fail_undeclared(struct parser *parser, const struct token *name);
uint32_t new_registers(struct parser *parser, uint64_t count);

/* declaration.c */
bool at_declaration(const struct parser *parser);
void parse_declaration(struct parser *parser, bool is_extern);
/* One parameter or result of the function being parsed. A kernel's is appended to parser->parameters too. */
struct operand parse_parameter(struct parser *parser);

/* operand.c */
void parse_operands(struct parser *parser, struct insn *insn);
struct operand parse_guard(struct parser *parser);
struct operand parse_label_list(struct parser *parser);
/* Moves parser->list into the module. */
struct operand finish_list(struct parser *parser);

/* source_lines.c. The names of files come at the end of a module. */
void parse_loc(struct parser *parser);
void note_source(struct parser *parser, struct insn *insn);
void forget_source_frames(struct parser *parser);
void name_source_lines(const struct parser *parser, struct function *function);

/* widths.c */
void check_register_widths(struct parser *parser, const struct insn *insn, const struct token *mnemonic);

/* body.c */
void parse_body(struct parser *parser);
void emit(struct parser *parser, struct insn insn);
void body_free(struct body *body);
