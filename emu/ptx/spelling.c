#include "ptx/spelling.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_WORDS = 24, MAX_GROUPS = 24 };

/* The first row that accepts a spelling gets it. The tables of scalar/ come first. */
enum { SCALAR_TABLES = 7 };
static const struct form *const tables[] = {
    integer_forms, bit_forms,    float_forms,    approximate_forms, compare_forms,
    convert_forms, video_forms,  move_forms,     memory_forms,      control_forms,
    warp_forms,    sync_forms,   mbarrier_forms, copy_forms,        matrix_forms,
    tcgen05_forms, cancel_forms, warp_mma_forms, stack_forms,
};

const struct unmodelled unmodelled_groups[] = {
    {"textures", "tex|tld4|txq|istypep"},
    {"surfaces", "suld|sust|sured|suq"},
    {"several GPUs", "multimem"},
    {0},
};

static const char *const modifier_names[MODIFIER_COUNT] = {
#define MODIFIER(name, text) text,
#include "ptx/modifiers.def"
#undef MODIFIER
};

struct word {
    const char *text;
    size_t length;
};

static bool word_is(struct word word, const char *text, size_t length)
{
    return word.length == length && memcmp(word.text, text, length) == 0;
}

/* Cuts the front off `rest`, up to one of the separators. False when nothing is left. */
static bool next_word(struct word *rest, const char *separators, struct word *word)
{
    while (rest->length && strchr(separators, *rest->text))
        *rest = (struct word){rest->text + 1, rest->length - 1};
    *word = (struct word){rest->text, 0};
    while (word->length < rest->length && !strchr(separators, word->text[word->length]))
        word->length++;
    *rest = (struct word){rest->text + word->length, rest->length - word->length};
    return word->length != 0;
}

static struct word whole(const char *text)
{
    return (struct word){text, strlen(text)};
}

static size_t split_at_dots(const char *text, struct word *words, size_t most)
{
    size_t count = 0;
    for (struct word rest = whole(text); count < most && next_word(&rest, ".", &words[count]);)
        count++;
    return count;
}

static bool read_shape(struct word word, unsigned *shape)
{
    const char *at = word.text;
    for (size_t i = 0; i < 3; i++) {
        char *end;
        if (*at != "mnk"[i] || !isdigit((unsigned char)at[1]))
            return false;
        unsigned long extent = strtoul(at + 1, &end, 10);
        shape[i] = (unsigned)MIN(extent, UINT16_MAX);
        at = end;
    }
    return at == word.text + word.length;
}

static bool offers(struct word alternatives, struct word word)
{
    unsigned shape[3];
    for (struct word offered; next_word(&alternatives, ".[|]", &offered);)
        if (word_is(offered, "shape", 5) ? read_shape(word, shape) : word_is(offered, word.text, word.length))
            return true;
    return false;
}

enum state_space state_space_from_name(const char *name, size_t length)
{
    static const struct {
        const char *names;
        enum state_space space;
    } spaces[] = {
        {"global", STATE_GLOBAL}, {"shared|shared::cta", STATE_SHARED},
        {"local", STATE_LOCAL},   {"shared::cluster", STATE_CLUSTER},
        {"const", STATE_CONST},   {"param|param::entry|param::func", STATE_PARAM},
    };
    for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
        if (offers(whole(spaces[i].names), (struct word){name, length}))
            return spaces[i].space;
    return STATE_GENERIC;
}

enum word_class { CLASS_OTHER, CLASS_TYPE, CLASS_SPACE, CLASS_COUNT };

static enum word_class classify(struct word word)
{
    if (type_from_name(word.text, word.length) != TYPE_NONE)
        return CLASS_TYPE;
    return state_space_from_name(word.text, word.length) != STATE_GENERIC ? CLASS_SPACE : CLASS_OTHER;
}

static bool has_mnemonic(const struct form *form, struct word mnemonic)
{
    return word_is(mnemonic, form->syntax, strcspn(form->syntax, "."));
}

static bool form_accepts(const struct form *form, const struct word *words, size_t count)
{
    struct word groups[MAX_GROUPS];
    size_t group_count = split_at_dots(form->syntax, groups, MAX_GROUPS);
    size_t first_group[CLASS_COUNT] = {1, 1, 1};
    bool used[MAX_GROUPS] = {true};
    for (size_t i = 1; i < count; i++) {
        enum word_class class = classify(words[i]);
        size_t group = first_group[class];
        while (group < group_count && (used[group] || !offers(groups[group], words[i])))
            group++;
        if (group >= group_count)
            return false;
        used[group] = true;
        if (class != CLASS_OTHER)
            first_group[class] = group + 1;
    }
    for (size_t group = 0; group < group_count; group++)
        if (!used[group] && groups[group].text[0] != '[')
            return false;
    return true;
}

static void describe(struct spelling *spelling, const struct word *words, size_t count)
{
    size_t types = 0, spaces = 0;
    for (const struct word *word = words + 1; word < words + count; word++) {
        unsigned shape[3];
        enum word_class class = classify(*word);
        if (class == CLASS_TYPE && types < ARRAY_SIZE(spelling->types))
            spelling->types[types++] = type_from_name(word->text, word->length);
        if (class == CLASS_SPACE && spaces < ARRAY_SIZE(spelling->spaces))
            spelling->spaces[spaces++] = state_space_from_name(word->text, word->length);
        if (read_shape(*word, shape)) {
            spelling->m = shape[0];
            spelling->n = shape[1];
            spelling->k = shape[2];
        }
        for (unsigned modifier = 0; modifier < MODIFIER_COUNT; modifier++)
            if (word_is(*word, modifier_names[modifier], strlen(modifier_names[modifier])))
                spelling->modifiers[modifier / 64] |= UINT64_C(1) << modifier % 64;
    }
}

/* Whether any row has the word, as its mnemonic or else as a modifier; offers as corrections the other
 * mnemonics, or the modifiers of this one. */
static bool is_known(const struct word *words, size_t index, struct suggestion *suggestion)
{
    struct word word = words[index];
    bool as_mnemonic = index == 0;
    *suggestion = suggestion_for(word.text, word.length);
    for (size_t table = 0; table < ARRAY_SIZE(tables); table++) {
        for (const struct form *form = tables[table]; form->syntax; form++) {
            size_t length = strcspn(form->syntax, ".");
            struct word rest =
                as_mnemonic ? (struct word){form->syntax, length} : whole(form->syntax + length);
            if (offers(rest, word))
                return true;
            for (struct word offered; next_word(&rest, ".[|]", &offered);)
                if (as_mnemonic || has_mnemonic(form, words[0]))
                    suggestion_offer(suggestion, offered.text, offered.length);
        }
    }
    return !as_mnemonic && classify(word) == CLASS_TYPE;
}

struct spelling_match spelling_match(struct spelling *spelling)
{
    struct word words[MAX_WORDS] = {{"", 0}};
    size_t count = split_at_dots(spelling->text, words, MAX_WORDS);
    describe(spelling, words, count);
    for (size_t table = 0; table < ARRAY_SIZE(tables); table++)
        for (const struct form *form = tables[table]; form->syntax; form++)
            if (has_mnemonic(form, words[0]) && form_accepts(form, words, count))
                return (struct spelling_match){SPELLING_MODELLED, form, .is_scalar = table < SCALAR_TABLES};

    struct spelling_match match = {SPELLING_UNMODELLED, .form = &unmodelled_form};
    for (const struct unmodelled *group = unmodelled_groups; group->mnemonics; group++)
        if (offers(whole(group->mnemonics), words[0]))
            return match;
    for (size_t i = 0; i < count && match.verdict == SPELLING_UNMODELLED; i++)
        if (!is_known(words, i, &match.suggestion))
            match.verdict = SPELLING_UNKNOWN_WORD;
    return match;
}

void spelling_each_row(const char *words, void (*visit)(void *user, const struct form *form), void *user)
{
    for (size_t table = 0; table < ARRAY_SIZE(tables); table++) {
        for (const struct form *form = tables[table]; form->syntax; form++) {
            bool has_all = true;
            for (struct word rest = whole(words), word; next_word(&rest, ".", &word);)
                has_all &= offers(whole(form->syntax), word);
            if (has_all)
                visit(user, form);
        }
    }
}

static void spell_from(char *text, size_t length, struct word groups, void (*visit)(void *, const char *),
                       void *user)
{
    struct word group;
    text[length] = '\0';
    if (!next_word(&groups, ".", &group)) {
        visit(user, text + 1);
        return;
    }
    if (group.text[0] == '[')
        spell_from(text, length, groups, visit, user);
    for (struct word word; next_word(&group, "[|]", &word) && length + 1 + word.length < MAX_SPELLING;) {
        text[length] = '.';
        memcpy(text + length + 1, word.text, word.length);
        spell_from(text, length + 1 + word.length, groups, visit, user);
    }
}

void form_each_spelling(const struct form *form, void (*visit)(void *user, const char *spelling), void *user)
{
    char text[MAX_SPELLING + 1];
    spell_from(text, 0, whole(form->syntax), visit, user);
}
