/* From the dotted name of an instruction to its row of the table. */
#pragma once

#include "base/suggest.h"
#include "ptx/form.h"

enum { MAX_SPELLING = 255 };

enum spelling_verdict {
    SPELLING_MODELLED,
    SPELLING_UNMODELLED, /* made of words that PTX has */
    SPELLING_UNKNOWN_WORD,
};

struct spelling_match {
    enum spelling_verdict verdict;
    const struct form *form;
    bool is_scalar;               /* arithmetic on registers alone */
    struct suggestion suggestion; /* for the unknown word */
};

/* The instructions of PTX ISA 9.1 that have no row. The list ends with a zeroed group. */
extern const struct unmodelled {
    const char *subject;
    const char *mnemonics; /* joined by | */
} unmodelled_groups[];

/* Calls `visit` with each row that has all the words, which are joined by dots. */
void spelling_each_row(const char *words, void (*visit)(void *user, const struct form *form), void *user);

/* Fills in everything but spelling->text, which it reads. */
struct spelling_match spelling_match(struct spelling *spelling);

/* STATE_GENERIC if the word, without its dot, names no state space. */
enum state_space state_space_from_name(const char *name, size_t length);
