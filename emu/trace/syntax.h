/* How operations are written. One table serves the parser, the recorder and the translation to PTX. */
#pragma once

#include "machine/op.h"
#include "trace/trace.h"

/* A member of struct op. */
struct member {
    unsigned short offset, size;
};

struct choice {
    const char *words; /* spellings, separated by |; the first is printed */
    unsigned value;
};

enum part_kind {
    PART_END,
    PART_WORD,    /* always there */
    PART_PTX,     /* a word that PTX demands and a trace may leave out */
    PART_PREFIX,  /* the same, but it goes with the choice after it */
    PART_HINT,    /* accepted and dropped: it changes no result */
    PART_FLAG,    /* a word that sets `member` to `value` */
    PART_CHOICE,  /* one of `choices`, or none for `value` */
    PART_TYPE,    /* a type's name */
    PART_SHAPE,   /* mMnNkK */
    PART_FIXED,   /* no word: the row is for operations whose `member` is `value` */
    PART_DEFAULT, /* no word: `member` starts as `value` */
};

/* One of the dot-separated words of an instruction's name. */
struct part {
    enum part_kind kind;
    const char *words;
    struct member member;
    const struct choice *choices; /* ends with a zeroed one */
    unsigned value;
    bool required;                      /* of a choice */
    bool (*applies)(const struct op *); /* NULL for always */
};

enum role {
    ROLE_END,
    ROLE_NUMBER,
    ROLE_MASK,       /* a number that reads best in hexadecimal */
    ROLE_COMPLEMENT, /* a mask whose member has the other bits */
    ROLE_DESCRIPTOR,
    ROLE_IDESC,
    ROLE_ZERO_COLUMNS,
    ROLE_COORDINATES,
    ROLE_TMEM,
    ROLE_ADDRESS,
    /* These members point to rows. */
    ROLE_LANE_ADDRESS,
    ROLE_VALUES,
    ROLE_RESULTS,
    ROLE_ACCUMULATOR,
    /* These are constants, which the parser puts into the operation. */
    ROLE_IMMEDIATE,
    ROLE_SIGN,    /* 1 or -1, for a member that says whether to negate */
    ROLE_ORDINAL, /* added to a tensor-map field */
    ROLE_LITERAL, /* always `fallback` */
    /* These have no member. */
    ROLE_PREDICATE, /* what a wait would set */
    ROLE_IGNORED,   /* a hint, or a mask that the guard gives */
};

enum presence { ALWAYS, OPTIONAL, OPTIONAL_IN_TRACES, OPTIONAL_IN_PTX };

/* Of a TMEM address. They are needed where they tell it from a descriptor. */
enum brackets { BRACKETS_IN_PTX, BRACKETS_ALWAYS, BRACKETS_NEVER };

struct operand {
    enum role role;
    const char *name; /* for messages */
    struct member member;
    enum presence presence;
    unsigned fallback;                      /* what an operand that is left out stands for */
    struct member count_member;             /* how many items a list has, */
    unsigned (*count)(const struct op *op); /* or this; with neither it is no list */
    struct member space_member;             /* what an address is in, */
    enum space space;                       /* or this */
    unsigned bits;                          /* of values and results; 0 for those of the access's type */
    bool indirect;                          /* the member points to the list of rows */
    enum brackets brackets;
    bool (*applies)(const struct op *); /* NULL for always */
};

struct syntax {
    enum op_kind kind;
    bool elected; /* lane 0 runs it unless a guard picks lanes */
    const struct part *parts;
    const struct operand *operands;
    bool (*applies)(const struct op *); /* what PART_FIXED cannot say; or NULL */
};

/* Ends with a row that has no parts. */
extern const struct syntax syntax_table[];

static inline uint64_t member_get(const struct op *op, struct member member, unsigned index)
{
    return load_bytes((const char *)op + member.offset + index * member.size, member.size);
}

static inline void member_set(struct op *op, struct member member, unsigned index, uint64_t value)
{
    store_bytes((char *)op + member.offset + index * member.size, value, member.size);
}

/* For the roles whose members point to rows. */
const struct row *operand_row(const struct operand *operand, const struct op *op, unsigned index);
void operand_set_row(const struct operand *operand, struct op *op, unsigned index, const struct row *row);

bool operand_applies(const struct operand *operand, const struct op *op);
unsigned operand_count(const struct operand *operand, const struct op *op);
unsigned operand_bits(const struct operand *operand, const struct op *op);
enum space operand_space(const struct operand *operand, const struct op *op);

/* Whether PTX writes it in braces even if it has one item. */
bool operand_is_vector(const struct operand *operand, const struct op *op);

/* The row that prints an operation. */
const struct syntax *syntax_of(const struct op *op);

/* A trace leaves out what PTX demands but that says nothing. */
enum dialect { DIALECT_TRACE, DIALECT_PTX };

/* Prints a statement. What the operands look like is up to the callbacks. */
struct printer {
    struct text *text;
    enum dialect dialect;
    /* Whether an operand that may be left out has its fallback. */
    bool (*omits)(struct printer *printer, const struct operand *operand);
    /* Called for every role but the constant ones. */
    void (*put_operand)(struct printer *printer, const struct operand *operand);
};

void syntax_put_name(struct text *text, const struct syntax *syntax, const struct op *op,
                     enum dialect dialect);
void syntax_print(struct printer *printer, const struct syntax *syntax, const struct op *op);
