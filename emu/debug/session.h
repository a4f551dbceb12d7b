/* What the debugger's commands share. A stop is the moment before a statement, which all its warps then run
 * if they can. Replays are deterministic, so going back is running again to an earlier stop. */
#pragma once

#include "debug/debugger.h"
#include "debug/product.h"

struct breakpoint {
    enum { BREAK_LINE, BREAK_SOURCE, BREAK_INSTRUCTION, BREAK_PHASE } kind;
    unsigned number;
    const char *words;  /* as they were typed */
    size_t name_length; /* of the file or instruction with which they start */
    uint64_t line;
    const struct expr *mbarrier;
    uint64_t first_phase, last_phase;
    uint64_t phases[TRACE_MAX_CTAS]; /* of that mbarrier at the previous stop */
};

/* What `set` replaced. */
struct edit {
    unsigned number;
    struct argument *argument;
    const struct expr **items;
    bool *flag; /* that it flipped instead */
};

struct debugger {
    struct trace *trace;
    struct debugger_setup setup;
    struct findings *complaints;
    struct text *out;

    struct replay *replay;
    uint64_t stop;
    struct turn {
        const struct step *step;
        const struct player *player;
    } latest_mma;
    struct findings told;

    VEC(struct breakpoint) breakpoints;
    unsigned breakpoints_made;
    VEC(struct edit) edits;
};

/* `words` is what follows the command's name, with no blanks at its ends. */
typedef tcemu_status command_fn(struct debugger *debugger, const char *words);

#define complain(debugger, ...) report((debugger)->complaints, FINDING_BAD_INPUT, NULL, __VA_ARGS__)

/* words.c. These take blanks after what they take. */
size_t name_length(const char *words);
bool take_word(const char **words, const char *word);
bool take_mark(const char **words, const char *mark);
tcemu_status expect_no_more(struct debugger *debugger, const char *words);
/* An expression ends at a blank or at one of `ends`, outside brackets. */
size_t expression_length(const char *words, const char *ends);
tcemu_status take_expression(struct debugger *debugger, const char **words, const char *ends,
                             const struct expr **expr);
tcemu_status take_number(struct debugger *debugger, const char **words, const char *ends, uint64_t *value);
tcemu_status evaluate(struct debugger *debugger, const struct expr *expr, uint64_t *value);

/* motion.c */
command_fn step_forward, step_back, run_on, run_back, run_again, show_findings, save_recording;
tcemu_status rerun_to(struct debugger *debugger, uint64_t stop);
void tell_new_findings(struct debugger *debugger);
/* The warp whose statement is next, or at the end the first. */
const struct warp *current_warp(const struct debugger *debugger);

/* breakpoints.c */
command_fn add_breakpoint, delete_breakpoint;
/* Call it at every stop. Appends to `why` what makes this one a breakpoint. */
bool at_breakpoint(struct debugger *debugger, struct text *why);

/* state.c */
command_fn show_place, list_lines, show_warps, show_barriers;
void put_mbarrier_name(struct text *text, const struct debugger *debugger, const struct cta *cta,
                       uint32_t offset);
uint64_t mbarrier_phase(const struct cta *cta, uint32_t offset);

/* descriptors.c */
command_fn show_descriptors, show_tile;
/* The MMA or tcgen05.cp that is next, or else the latest. */
tcemu_status current_mma(struct debugger *debugger, struct turn *turn, struct product *product);
tcemu_status take_role(struct debugger *debugger, const char **words, const struct product *product,
                       enum matrix_role *role);

/* edit.c */
command_fn set_fields, undo_edit;
/* Applies "FIELD=VALUE..." to one operand of the product alone. */
tcemu_status try_fields(struct debugger *debugger, const char *words, struct product *product,
                        enum matrix_role role);

/* values.c */
command_fn print_values, show_origin;
