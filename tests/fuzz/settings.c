/* The target for what people type on a command line. Each line is a verb and its words. */
#include "base/number.h"
#include "tests/fuzz/target.h"

enum { MOST_LINES = 8, MOST_WORDS = 32, SCREEN_ROWS = 24, SCREEN_COLUMNS = 100 };

static const char *next_word(char **words)
{
    return *words ? strsep(words, " ") : "";
}

static void append_setting(void *user, const tcemu_field *field)
{
    text_printf(user, "%s=%s ", field->name, field->value);
}

static tcemu_status encode_words(tcemu_context *context, const char *format, char *words, uint8_t *bytes)
{
    const char *settings[MOST_WORDS];
    size_t count = 0;
    while (words && *words && count < MOST_WORDS)
        settings[count++] = next_word(&words);
    return tcemu_encode(context, format, settings, count, bytes);
}

/* encode FORMAT FIELD=VALUE... */
static tcemu_status encode(tcemu_context *context, char *words)
{
    uint8_t bytes[TCEMU_TENSOR_MAP_BYTES] = {0};
    const char *format = next_word(&words);
    return encode_words(context, format, words, bytes);
}

/* decode FORMAT WORD...: 64 bits each. The fields that it shows are encoded again. */
static tcemu_status decode(tcemu_context *context, char *words)
{
    uint64_t value[TCEMU_TENSOR_MAP_BYTES / sizeof(uint64_t)] = {0};
    const char *format = next_word(&words);
    for (size_t i = 0; i < ARRAY_SIZE(value); i++) {
        const char *word = next_word(&words);
        parse_integer(word, strlen(word), looks_hexadecimal(word, strlen(word)) ? 16 : 10, &value[i]);
    }
    struct text settings = {0};
    tcemu_status status = tcemu_decode(context, format, (uint8_t *)value, append_setting, &settings);
    encode_words(context, format, settings.data, (uint8_t *)value);
    text_free(&settings);
    return status;
}

/* layout REQUEST */
static tcemu_status draw(tcemu_context *context, char *words)
{
    const struct input request = {words, strlen(words)};
    tcemu_layout *layout;
    tcemu_status status = tcemu_create_layout(context, words, one_in(8, request), &layout);
    if (status != TCEMU_OK)
        return status;
    uint64_t descriptor;
    const tcemu_layout_summary *summary = tcemu_get_layout_summary(layout);
    tcemu_derive_descriptor(context, layout, summary->mn / 2, summary->k / 2, &descriptor);
    free(one_in(7, request) ? tcemu_layout_svg(layout)
                            : tcemu_layout_text(layout, SCREEN_ROWS, SCREEN_COLUMNS, false));
    tcemu_free_layout(layout);
    return TCEMU_OK;
}

/* dot A_TYPE B_TYPE D_TYPE C A0 B0 A1 B1... */
static tcemu_status dot(tcemu_context *context, char *words)
{
    tcemu_dot_form form = {0};
    form.a_type = next_word(&words);
    form.b_type = next_word(&words);
    form.d_type = next_word(&words);
    uint32_t c = (uint32_t)strtoul(next_word(&words), NULL, 16), a[MOST_WORDS], b[MOST_WORDS], d;
    size_t count = 0;
    for (; words && count < MOST_WORDS; count++) {
        a[count] = (uint32_t)strtoul(next_word(&words), NULL, 16);
        b[count] = (uint32_t)strtoul(next_word(&words), NULL, 16);
    }
    char *explanation = NULL;
    tcemu_status status = tcemu_dot(context, &form, a, b, count, c, &d, &explanation);
    free(explanation);
    return status;
}

/* option NAME VALUE: but a file's contents stand for its name, with `|` between their lines. */
static tcemu_status set_option(tcemu_context *context, char *words)
{
    const char *name = next_word(&words), *value = words ? words : "";
    if (strcmp(name, "suppressions") == 0) {
        for (char *bar = strchr(value, '|'); bar; bar = strchr(bar, '|'))
            *bar = '\n';
        value = scratch_file(name, (struct input){value, strlen(value)});
    }
    return tcemu_set_option(context, name, value);
}

static const struct {
    const char *name;
    tcemu_status (*run)(tcemu_context *context, char *words);
} verbs[] = {{"encode", encode}, {"decode", decode}, {"layout", draw}, {"dot", dot}, {"option", set_option}};

tcemu_status try_settings(tcemu_context *context, struct input input)
{
    struct text text = input_text(input);
    tcemu_status status = TCEMU_OK;
    char *rest = text.data;
    for (unsigned line = 0; rest && line < MOST_LINES && status == TCEMU_OK; line++) {
        char *words = strsep(&rest, "\n");
        const char *verb = next_word(&words);
        for (size_t i = 0; words && i < ARRAY_SIZE(verbs); i++)
            if (strcmp(verb, verbs[i].name) == 0)
                status = verbs[i].run(context, words);
    }
    text_free(&text);
    return status;
}
