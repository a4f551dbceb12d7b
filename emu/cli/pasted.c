#include "cli/pasted.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "base/number_typo.h"

#define SEPARATORS " \t\n,;{}[]()="

enum { MOST_BYTES = TCEMU_TENSOR_MAP_BYTES };

struct word {
    const char *text;
    size_t length;
};

struct words {
    const char *text;
    struct word items[MOST_BYTES];
    size_t count;
    bool hexadecimal;   /* the digits of every word are, even where it has no 0x */
    bool highest_first; /* as its labels or its one 0x show */
};

/* What comes before a value: "$1 =", "UINT64_C(", or a debugger's "0x7ffe1000 <map+16>:". */
static bool is_label(struct word word)
{
    const char *end = word.text + word.length, *next = end + strspn(end, " \t");
    return *next == '=' || *next == '<' || end[-1] == ':' ||
           (*end == '(' && isalpha((unsigned char)*word.text));
}

static bool has_0x(struct word word)
{
    return strncasecmp(word.text, "0x", 2) == 0;
}

/* "0x4000 0040 0001 0040" is one number, in groups. */
static bool is_grouped(const struct words *words)
{
    bool fits = words->count > 2 && words->count <= sizeof(uint64_t) && has_0x(words->items[0]);
    for (size_t i = 1; fits && i < words->count; i++)
        fits = !has_0x(words->items[i]) && words->items[i].length == 2 * sizeof(uint64_t) / words->count &&
               words->items[i].length + 2 == words->items[0].length && words->items[i].text[-2] != ',' &&
               words->items[i].text[-1] != ',';
    return fits;
}

static void split_words(const char *text, struct words *words)
{
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        const struct word word = {text, strcspn(text, SEPARATORS)};
        text += word.length;
        if (is_label(word)) {
            const char *high = strcasestr(word.text, "hi");
            words->highest_first |= words->count == 0 && high &&
                                    (high == word.text || high[-1] == '_' || high[-1] == '.') && high < text;
            continue;
        }
        if (words->count < ARRAY_SIZE(words->items))
            words->items[words->count] = word;
        words->hexadecimal |= looks_hexadecimal(word.text, word.length);
        words->count++;
    }
    if (is_grouped(words))
        words->hexadecimal = words->highest_first = true;
}

static bool is_byte_string(const struct words *words)
{
    return words->count == 1 && words->items[0].length == (size_t)2 * MOST_BYTES;
}

static void split_byte_string(struct words *words)
{
    const char *digits = words->items[0].text;
    for (words->count = 0; words->count < MOST_BYTES; words->count++) {
        words->items[words->count].text = digits + 2 * words->count;
        words->items[words->count].length = 2;
    }
    words->hexadecimal = true;
}

/* The words are equal parts of the value, lowest first, as memory and debuggers show them. */
static tcemu_status join_words(struct cli *cli, const struct words *words, const char *format, uint8_t *bytes)
{
    size_t size = tcemu_format_bytes(format), part = words->count ? size / words->count : 0;
    if (size == 4 && words->count != 1)
        return cli_usage_error(cli, "%s takes one number, not %zu", format, words->count);
    if (part * words->count != size || part > 8)
        return cli_usage_error(cli, "a %s has %zu bytes: give %zu 64-bit or %zu 32-bit words, not %zu",
                               format, size, size / 8, size / 4, words->count);
    for (size_t i = 0; i < words->count; i++) {
        const char *text = words->items[i].text;
        int length = (int)words->items[i].length;
        uint64_t value;
        const unsigned base = words->hexadecimal || size > 8 ? 16 : 10;
        if (!parse_integer(text, (size_t)length, base, &value)) {
            const tcemu_status status =
                cli_usage_error(cli, "`%.*s` is not a number of at most 64 bits", length, text);
            note_number_typo(cli->findings, words->text, text, (size_t)length, base);
            return status;
        }
        if (value > low_mask(8 * part) && sign_extend(value, 8 * part) != (int64_t)value)
            return cli_usage_error(cli, "`%.*s` does not fit in %zu bits, as %s must", length, text, 8 * part,
                                   words->count > 1 ? "each of these words" : "this format");
        store_bytes(bytes + (words->highest_first && size == 8 ? words->count - 1 - i : i) * part, value,
                    part);
    }
    return TCEMU_OK;
}

tcemu_status read_pasted(struct cli *cli, const char *text, const char **format, uint8_t *bytes)
{
    struct words words = {.text = text};
    split_words(text, &words);
    if (is_byte_string(&words))
        split_byte_string(&words);
    if (!*format)
        *format = words.count > 8 ? "tensormap" : "descriptor";
    return join_words(cli, &words, *format, bytes);
}
