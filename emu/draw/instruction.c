#include "draw/instruction.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "desc/tmem.h"

static const struct drawing {
    const char *name;
    tcemu_status (*draw)(struct instruction *instruction);
    struct setting settings[MOST_INSTRUCTION_SETTINGS + 1];
} drawings[] = {
    {"wgmma", draw_wgmma, {{"selector", .most = 1}}},
    {"mma", draw_warp_mma, {{"selector", .most = 3}}},
    {"wmma", draw_warp_mma, {{0}}},
    {"ldmatrix", draw_matrix_move, {{0}}},
    {"stmatrix", draw_matrix_move, {{0}}},
    {"tcgen05.ld", draw_tmem_move, {{"offset", .most = TMEM_COLUMNS - 1}}},
    {"tcgen05.st", draw_tmem_move, {{"offset", .most = TMEM_COLUMNS - 1}}},
    {"tcgen05.cp", draw_tmem_copy, {{0}}},
    {"tcgen05.mma",
     draw_tmem_mma,
     {{"m", .least = 32, .most = 256, .unit = 32}, {"n", .least = 8, .most = 256, .unit = 8}}},
};

static const char *const immaterial[] = {
    "mma_async", "sync", "aligned", "shared",    "shared::cta", "b8",           "b16",          "b32", "and",
    "satfinite", "popc", "b8x16",   "b4x16_p64", "b6x16_p32",   "cta_group::1", "cta_group::2", NULL};

static void drop_modifier(struct instruction *instruction, size_t index)
{
    instruction->count--;
    memmove(&instruction->modifiers[index], &instruction->modifiers[index + 1],
            (instruction->count - index) * sizeof *instruction->modifiers);
}

int take_choice(struct instruction *instruction, const char *const *choices)
{
    for (size_t i = 0; i < instruction->count; i++) {
        for (int choice = 0; choices[choice]; choice++) {
            if (strcasecmp(instruction->modifiers[i], choices[choice]) == 0) {
                drop_modifier(instruction, i);
                return choice;
            }
        }
    }
    return -1;
}

bool take_modifier(struct instruction *instruction, const char *modifier)
{
    return take_choice(instruction, (const char *const[]){modifier, NULL}) == 0;
}

unsigned take_repeats(struct instruction *instruction)
{
    static const char *const repeats[] = {"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128", NULL};
    const int choice = take_choice(instruction, repeats);
    return choice < 0 ? 1 : 1U << choice;
}

tcemu_status reject_instruction(struct instruction *instruction, const char *format, ...)
{
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    tcemu_status status = report(instruction->findings, FINDING_BAD_INPUT, NULL, "cannot draw `%s`: %s",
                                 instruction->name, text_string(&reason));
    text_free(&reason);
    return status;
}

bool looks_like_instruction(const char *word)
{
    return isalpha((unsigned char)word[0]) && !strchr(word, '=') && !looks_hexadecimal(word, strlen(word)) &&
           strcasecmp(word, "vs") != 0;
}

static const struct drawing *find_drawing(const char *name)
{
    for (const struct drawing *drawing = drawings; drawing < drawings + ARRAY_SIZE(drawings); drawing++) {
        const size_t length = strlen(drawing->name);
        if (strncasecmp(name, drawing->name, length) == 0 && (name[length] == '.' || !name[length]))
            return drawing;
    }
    return NULL;
}

static tcemu_status reject_unknown(struct instruction *instruction)
{
    struct text names = {0};
    for (size_t i = 0; i < ARRAY_SIZE(drawings); i++)
        text_printf(&names, ", %s", drawings[i].name);
    tcemu_status status =
        reject_instruction(instruction, "there are pictures of descriptors, boxes%s", text_string(&names));
    text_free(&names);
    return status;
}

tcemu_status draw_instruction(struct picture *picture, char *const *words, struct findings *findings)
{
    struct instruction instruction = {words[0], .picture = picture, .findings = findings};
    const struct drawing *drawing = find_drawing(words[0]);
    if (!drawing)
        return reject_unknown(&instruction);
    for (const char *at = words[0] + strlen(drawing->name); *at == '.';) {
        const size_t length = strcspn(++at, ".");
        if (instruction.count == MOST_MODIFIERS)
            return reject_instruction(&instruction, "it has too many modifiers");
        instruction.modifiers[instruction.count++] = picture_string(picture, "%.*s", (int)length, at);
        at += length;
    }
    while (*++words)
        if (setting_read(drawing->settings, instruction.values, *words, findings) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
    tcemu_status status = drawing->draw(&instruction);
    while (take_choice(&instruction, immaterial) >= 0)
        continue;
    if (status == TCEMU_OK && instruction.count > 0)
        return reject_instruction(&instruction, "`.%s` is not known, or does not go with the rest",
                                  instruction.modifiers[0]);
    return status;
}
