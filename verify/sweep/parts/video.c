/* Every spelling of the video instructions. Each form tries several selectors, which its name decides. */
#include <pthread.h>
#include <stdio.h>

#include "ptx/form.h"
#include "verify/sweep/rig.h"

enum { THREADS = 64, VARIANTS = 8, MOST_FORMS = 1100, LONGEST_NAME = 40 };
enum { SOURCES = VARIANTS }; /* the results come first, then a, b and c */

static struct {
    char names[MOST_FORMS][LONGEST_NAME];
    size_t count;
} spellings;

static void add_spelling(void *user, const char *spelling)
{
    (void)user;
    if (spellings.count < MOST_FORMS)
        snprintf(spellings.names[spellings.count++], LONGEST_NAME, "%s", spelling);
}

static void list_spellings(void)
{
    for (const struct form *row = video_forms; row->syntax; row++)
        form_each_spelling(row, add_spelling, NULL);
}

static size_t form_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_spellings);
    return spellings.count;
}

static void put_form_name(struct text *text, size_t index)
{
    text_puts(text, spellings.names[index]);
}

static struct rig_shape shape(size_t index)
{
    (void)index;
    return (struct rig_shape){.ctas = 1,
                              .threads = THREADS,
                              .registers = SOURCES + 3,
                              .output_registers = VARIANTS,
                              .output_bytes = 4};
}

static void put_scalar_operands(struct text *ptx, struct random *random, const char *name, unsigned variant)
{
    static const char *const parts[] = {"", "", "", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"};
    bool is_mad = strncmp(name, "vmad", 4) == 0;
    bool combines = strstr(name, ".add") || strstr(name, ".min") || strstr(name, ".max");
    const char *chosen[3];
    for (size_t i = 0; i < ARRAY_SIZE(chosen); i++)
        chosen[i] = parts[random_below(random, variant ? ARRAY_SIZE(parts) : 1)];
    const char *d = is_mad || combines ? "" : chosen[0];
    unsigned negated = is_mad && !strstr(name, ".po") ? variant % 4 : 0;
    text_printf(ptx, "%s, %s%%r%d%s, %s%%r%d%s", d, negated == 1 ? "-" : "", SOURCES, chosen[1],
                negated == 2 ? "-" : "", SOURCES + 1, chosen[2]);
    if (is_mad || combines || *d)
        text_printf(ptx, ", %s%%r%d", negated == 3 ? "-" : "", SOURCES + 2);
}

static void put_simd_operands(struct text *ptx, struct random *random, unsigned elements, unsigned variant)
{
    const char *letter = elements == 2 ? ".h" : ".b";
    uint32_t mask = variant % 2 ? 1 + random_below(random, (uint32_t)low_mask(elements)) : 0;
    text_puts(ptx, mask ? letter : "");
    for (unsigned i = elements; i-- > 0;)
        if (mask >> i & 1)
            text_printf(ptx, "%u", i);
    for (int source = 0; source < 2; source++) {
        text_printf(ptx, ", %%r%d%s", SOURCES + source, variant >= 2 ? letter : "");
        for (unsigned i = 0; variant >= 2 && i < elements; i++)
            text_printf(ptx, "%u", random_below(random, 2 * elements));
    }
    text_printf(ptx, ", %%r%d", SOURCES + 2);
}

static void put_body(struct text *ptx, size_t index)
{
    const char *name = spellings.names[index];
    struct random random = {hash_bytes(HASH_START, name, strlen(name))};
    char last = name[strcspn(name, ".") - 1];
    for (unsigned variant = 0; variant < VARIANTS; variant++) {
        text_printf(ptx, "%s %%r%u", name, variant);
        if (last == '2' || last == '4')
            put_simd_operands(ptx, &random, (unsigned)(last - '0'), variant);
        else
            put_scalar_operands(ptx, &random, name, variant);
        text_puts(ptx, ";\n");
    }
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    static const enum type types[] = {TYPE_U8, TYPE_U16, TYPE_U32, TYPE_U32};
    (void)sweep_case;
    for (size_t i = 0; i < 3 * (size_t)THREADS; i++) {
        enum type type = types[random_below(random, ARRAY_SIZE(types))];
        fill_edgy(random, (uint8_t *)&slab_register(slab, SOURCES)[i], sizeof(uint32_t), type);
    }
}

static const struct rig rig = {shape, put_body, prepare};

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    rig_describe(&rig, text, sweep_case, output);
    put_body(text, sweep_case->form);
}

const struct sweep_part video_part = {.name = "video",
                                      .revision = 1,
                                      .cases = 8,
                                      .batch_cases = 512,
                                      .form_count = form_count,
                                      .put_form_name = put_form_name,
                                      .rig = &rig,
                                      .describe = describe};
