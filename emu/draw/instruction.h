/* Pictures of what an instruction keeps in registers or tensor memory, from its name as PTX spells it. */
#pragma once

#include "draw/picture.h"
#include "draw/setting.h"

enum { WARP_THREADS = 32, MOST_MODIFIERS = 24, MOST_INSTRUCTION_SETTINGS = 2 };

/* A drawing takes the modifiers that it knows. Any other is an error, unless it cannot change a layout. */
struct instruction {
    const char *name; /* as it was typed */
    const char *modifiers[MOST_MODIFIERS];
    size_t count;
    struct setting_value values[MOST_INSTRUCTION_SETTINGS];
    struct picture *picture;
    struct findings *findings;
};

bool take_modifier(struct instruction *instruction, const char *modifier);

/* Takes the first modifier that is in `choices`, which ends with NULL. Returns its index, or -1. */
int take_choice(struct instruction *instruction, const char *const *choices);

/* Takes .x1, .x2 and so on. 1 if there is none. */
unsigned take_repeats(struct instruction *instruction);

PRINTF_LIKE(2) tcemu_status reject_instruction(struct instruction *instruction, const char *format, ...);

bool looks_like_instruction(const char *word);

/* `words` has the name and then its settings, and ends with NULL. */
tcemu_status draw_instruction(struct picture *picture, char *const *words, struct findings *findings);

/* registers.c */
tcemu_status draw_wgmma(struct instruction *instruction);
tcemu_status draw_warp_mma(struct instruction *instruction);
tcemu_status draw_matrix_move(struct instruction *instruction);

/* tmem.c */
tcemu_status draw_tmem_move(struct instruction *instruction);
tcemu_status draw_tmem_copy(struct instruction *instruction);
tcemu_status draw_tmem_mma(struct instruction *instruction);
