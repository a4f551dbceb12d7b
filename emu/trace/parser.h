/* What the parts of the trace parser share. There are no tokens: each rule reads characters at `cursor`, and
 * a loop is unrolled by reading its body again. An error ends the parse by longjmp, so whatever is allocated
 * belongs to the trace or to the parser. */
#pragma once

#include <setjmp.h>

#include "base/map.h"
#include "base/suggest.h"
#include "trace/syntax.h"

/* docs/limits.md lists these. A fuzzer would spend its time on traces that are merely long. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { LIMIT_DIVISOR = 400 };
#else
enum { LIMIT_DIVISOR = 1 };
#endif
enum {
    MAX_STEPS = 2000000 / LIMIT_DIVISOR,
    MAX_NESTING = 64,
    MAX_EXPRESSION_NODES = 4096,
};
/* Of memory, and of text with loops unrolled. */
#define MAX_PARSER_BYTES ((UINT64_C(2) << 30) / LIMIT_DIVISOR)
#define MAX_GLOBAL_BYTES (UINT64_C(16) << 30)

struct cursor {
    const char *at, *line_start;
    unsigned line;
    unsigned brackets; /* a statement goes on over lines while one is open */
};

struct word {
    const char *text;
    size_t length; /* 0 if there is no word */
    struct cursor start;
};

/* One of the four pointers is set. */
struct symbol {
    const char *name;
    unsigned line;
    bool is_in_loop;
    const struct buffer *buffer;
    struct register_array *array;
    const struct expr *value;
    const char *path;
    bool is_out_of_reach; /* that path, so findings do not quote the file */
};

struct parser {
    struct trace *trace;
    const struct trace_source *source;
    struct findings *findings;
    jmp_buf *on_error;
    struct cursor cursor;
    struct cursor error_at;
    struct text scratch;

    struct map names;             /* to symbols */
    VEC(struct symbol *) symbols; /* those in scope, oldest first */
    unsigned nesting, loops;
    /* So that a trace which is too long is refused at once, a loop's first pass counts for all of them: what
     * it reads has the weight of every pass of the loops around it, and what later passes read has none. */
    uint64_t weight, loop_names_read;
    uint64_t statements, passes, bytes_reread;
    uint64_t bytes_allocated, global_bytes;

    struct cursor arch_chosen_at; /* no line if it is the option's or the default */
    uint32_t ctas, warps;         /* of the current section; no warps before the first and in `finally` */
    bool in_finally;
    uint32_t warps_named;
    uint64_t next_global;
    uint32_t next_shared;
    unsigned next_column;
    VEC(struct step *) prologue;
};

/* scan.c */
struct place place_at(const struct parser *parser, struct cursor cursor);
/* After the error has been reported. */
_Noreturn void abandon_parse(struct parser *parser, struct cursor at);
PRINTF_LIKE(4)
_Noreturn void reject_trace(struct parser *parser, enum finding_id id, struct cursor at, const char *format,
                            ...);
#define fail(parser, at, ...) reject_trace(parser, FINDING_SYNTAX, at, __VA_ARGS__)
_Noreturn void fail_expected(struct parser *parser, const char *what);
/* "`word` is not `what`", with the suggestion as help. */
_Noreturn void fail_unknown(struct parser *parser, struct word word, const char *what,
                            const struct suggestion *suggestion);
/* Gives up unless a call that reports its own findings succeeded. */
void require(struct parser *parser, tcemu_status status);
_Noreturn void fail_out_of_memory(struct parser *parser);
#define require_memory(parser, obtained) ((obtained) ? (void)0 : fail_out_of_memory(parser))
void *parser_alloc(struct parser *parser, uint64_t count, size_t size);
const char *keep_word(struct parser *parser, struct word word);

/* These skip blanks and comments first. */
struct cursor here(struct parser *parser);
char peek(struct parser *parser);
bool accept_mark(struct parser *parser, const char *punctuation);
void expect_mark(struct parser *parser, const char *punctuation);
struct word read_word(struct parser *parser, const char *also_allowed);
struct word peek_word(struct parser *parser);
struct word expect_name(struct parser *parser, const char *what);
bool accept_keyword(struct parser *parser, const char *keyword);
bool accept_setting(struct parser *parser, const char *name); /* name = */
bool is_setting_next(struct parser *parser);
const char *read_string(struct parser *parser);
/* For looking ahead within a line: passes a word, which it returns, or a string or a mark. */
struct word skip_token(struct parser *parser);
bool at_line_end(struct parser *parser);
void finish_line(struct parser *parser);

bool word_is(struct word word, const char *keyword);
bool is_name_character(char c);

/* parse_arch.c */
void choose_arch(struct parser *parser);
void parse_arch_name(struct parser *parser);
/* Gives up unless the trace's architecture has the instruction. */
void require_arch(struct parser *parser, const struct op *op, struct word name);

/* symbols.c */
struct symbol *find_symbol(const struct parser *parser, struct word word);
struct symbol *declare_symbol(struct parser *parser, struct word word);
void forget_symbols(struct parser *parser, size_t kept);

/* parse_expr.c */
bool is_reserved(struct word word);
const struct expr *new_expr(struct parser *parser, struct expr expr);
const struct expr *new_number(struct parser *parser, uint64_t value);
/* Completes a node with two operands. What is the same in every thread is computed, or checked, at once. */
const struct expr *join_exprs(struct parser *parser, struct cursor at, struct expr expr);
const struct expr *parse_expr(struct parser *parser);
const struct expr *parse_primary(struct parser *parser);
/* The same in every thread. A shared address comes without its rank. */
uint64_t constant_of(struct parser *parser, const struct expr *expr, struct cursor at, const char *what);
uint64_t parse_constant(struct parser *parser, const char *what, uint64_t least, uint64_t most);
/* "0-3, 7" */
uint32_t parse_set(struct parser *parser, const char *what, unsigned limit);

struct register_span {
    struct register_array *array; /* NULL if no register's name is next */
    unsigned first, count;
};

struct register_span accept_registers(struct parser *parser);

/* parse_fields.c: the arguments of desc(), idesc(), zero_columns() and tmem(). */
const struct expr *parse_descriptor(struct parser *parser);
const struct expr *parse_idesc(struct parser *parser);
const struct expr *parse_zero_columns(struct parser *parser);
const struct expr *parse_tmem_address(struct parser *parser);
/* After "name =": a value's name, or NULL if an expression follows. */
const char *accept_value_name(struct parser *parser, const struct field *field);

/* parse_data.c */
bool at_data(struct parser *parser);
void offer_generators(struct suggestion *suggestion);
enum extent { EXTENT_EXACT, EXTENT_AT_MOST };
struct data parse_data(struct parser *parser, enum type type, uint64_t size, enum extent extent, bool hashes);

/* address ["bytes" "=" constant] data. Returns the address, which is in a buffer. */
const struct expr *parse_memory_data(struct parser *parser, struct data *data, bool hashes);

/* files.c */
bool may_read(struct parser *parser, const char *path);
/* Its path. `name` starts from the trace's folder. */
const char *locate_data_file(struct parser *parser, struct cursor at, const char *name);

/* npy.c: reads the array into parser->scratch, and returns where its elements start. */
size_t read_npy(struct parser *parser, struct cursor at, const char *name, enum type type);

/* parse_declaration.c */
bool accept_declaration(struct parser *parser);
void offer_declarations(struct suggestion *suggestion);

/* parse_origin.c */
void accept_source_line(struct parser *parser, struct place *place);
void parse_stop(struct parser *parser, struct step *step);
void parse_found(struct parser *parser);

/* parse_tensor_map.c: returns what at= gave, or NULL. */
const struct expr *parse_tensor_map(struct parser *parser, uint8_t *bytes);

/* parse_instruction.c */
void parse_instruction(struct parser *parser, struct step *step);

/* parse_name.c */
struct name_match {
    bool complete;
    int score;         /* higher for a nearer miss */
    struct word stray; /* the first word that has no place */
    const struct part *missing;
    unsigned m, k; /* of a shape */
};

/* Fills in what the name says about the operation. */
struct name_match match_name(const struct syntax *syntax, struct word name, struct op *op);
_Noreturn void fail_name(struct parser *parser, struct word name);

/* parse.c */
struct step *new_step(struct parser *parser, enum step_kind kind, struct cursor at);
void offer_keywords(struct suggestion *suggestion);
