/* tcemu decode and tcemu encode. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "cli/commands.h"

#define SEPARATORS " \t\n,;{}[]()"

enum { MOST_BYTES = TCEMU_TENSOR_MAP_BYTES };

struct words {
    struct {
        const char *text;
        size_t length;
    } items[MOST_BYTES];
    size_t count;
    bool hexadecimal; /* the digits of every word are, even where it has no 0x */
};

static void split_words(const char *text, struct words *words)
{
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        size_t length = strcspn(text, SEPARATORS);
        if (words->count < ARRAY_SIZE(words->items)) {
            words->items[words->count].text = text;
            words->items[words->count].length = length;
        }
        words->hexadecimal |= looks_hexadecimal(text, length);
        words->count++;
        text += length;
    }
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
        if (!parse_integer(text, (size_t)length, words->hexadecimal || size > 8 ? 16 : 10, &value))
            return cli_usage_error(cli, "`%.*s` is not a number of at most 64 bits", length, text);
        if (value > low_mask(8 * part) && sign_extend(value, 8 * part) != (int64_t)value)
            return cli_usage_error(cli, "`%.*s` does not fit in %zu bits, as %s must", length, text, 8 * part,
                                   words->count > 1 ? "each of these words" : "this format");
        store_bytes(bytes + i * part, value, part);
    }
    return TCEMU_OK;
}

/* Fills in *format if it is NULL. */
static tcemu_status read_value(struct cli *cli, const char *text, const char **format, uint8_t *bytes)
{
    struct words words = {0};
    split_words(text, &words);
    if (is_byte_string(&words))
        split_byte_string(&words);
    if (!*format)
        *format = words.count > 8 ? "tensormap" : "descriptor";
    return join_words(cli, &words, *format, bytes);
}

/* The first operand if it names a format, or is a word that can only have been meant to. */
static const char *take_format(struct cli *cli, size_t *first)
{
    const char *word = cli->operands[0];
    bool is_name = word && isalpha((unsigned char)word[0]) && !looks_hexadecimal(word, strlen(word)) &&
                   (!word[strcspn(word, "=0123456789")] || strncasecmp(word, "idesc", 5) == 0);
    *first = is_name;
    return is_name ? word : NULL;
}

static void print_field(void *user, const tcemu_field *field)
{
    char bits[16];
    snprintf(bits, sizeof bits, field->bits > 1 ? "%u-%u" : "%u", field->first_bit,
             field->first_bit + field->bits - 1);
    bool *heading_printed = user;
    if (!*heading_printed)
        printf("%-14s %-15s %-8s %-15s %s\n", "field", "value", "bits", "stored", "meaning");
    *heading_printed = true;
    printf("%-14s %-15s %-8s 0x%-13" PRIx64 " %s\n", field->name, field->value, bits, field->stored,
           field->meaning);
}

static int decode(struct cli *cli)
{
    size_t first;
    const char *format = take_format(cli, &first);
    uint8_t bytes[MOST_BYTES] = {0};
    bool heading_printed = false;
    if (format && tcemu_format_bytes(format) == 0)
        return tcemu_decode(cli->context, format, bytes, print_field, &heading_printed);
    if (first == cli->operand_count)
        return cli_usage_error(cli, "give a value to decode, or - to read it from standard input");

    struct text input = {0};
    tcemu_status status = TCEMU_OK;
    if (strcmp(cli->operands[first], "-") == 0)
        status = file_read("-", &input, cli->findings);
    else
        for (size_t i = first; i < cli->operand_count; i++)
            text_printf(&input, "%s ", cli->operands[i]);
    text_normalise(&input);
    if (status == TCEMU_OK)
        status = read_value(cli, text_string(&input), &format, bytes);
    if (status == TCEMU_OK)
        status = tcemu_decode(cli->context, format, bytes, print_field, &heading_printed);
    text_free(&input);
    return status;
}

static int encode(struct cli *cli)
{
    size_t first;
    const char *format = take_format(cli, &first);
    uint8_t bytes[MOST_BYTES] = {0};
    const char *start = cli_value(cli, "from");
    if (start && (!format || tcemu_format_bytes(format)) &&
        read_value(cli, start, &format, bytes) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (!format)
        format = "descriptor";
    if (first == cli->operand_count && tcemu_format_bytes(format))
        return cli_usage_error(cli, "give the fields to encode, such as start=0x400 sbo=1024 swizzle=128B");
    tcemu_status status = tcemu_encode(cli->context, format, (const char *const *)cli->operands + first,
                                       cli->operand_count - first, bytes);
    size_t size = status != TCEMU_BAD_INPUT ? tcemu_format_bytes(format) : 0,
           word = MIN(size, sizeof(uint64_t));
    for (size_t offset = 0; offset < size; offset += word)
        printf("0x%0*" PRIx64 "%c", (int)(2 * word), load_bytes(bytes + offset, word),
               offset % 32 == 24 || size == word ? '\n' : ' ');
    return status;
}

#define FORMATS                                                                                    \
    "FORMAT is descriptor (the default), idesc.KIND, tmem, zero-columns, tensormap or mbarrier.\n" \
    "KIND is that of the tcgen05.mma: f16, tf32, f8f6f4, i8, mxf8f6f4, mxf4 or mxf4nvf4.\n"

const struct command decode_command = {
    .name = "decode",
    .operands = "[FORMAT] VALUE...",
    .summary = "show the fields of a descriptor, TMEM address, tensor map or mbarrier",
    .details = FORMATS
    "A value is one number, or its equal parts with the lowest first: two 32-bit halves of a\n"
    "descriptor, or the 16, 32 or 128 hexadecimal words of a tensor map. - reads standard input.\n\n"
    "  tcemu decode 0x4000004000010040\n"
    "  tcemu decode idesc.f16 0x08400490\n",
    .shared_options = OPTION_ARCH,
    .run = decode,
};

const struct command encode_command = {
    .name = "encode",
    .operands = "[FORMAT] FIELD=VALUE...",
    .summary = "build a descriptor, TMEM address, tensor map or mbarrier",
    .details = FORMATS
    "Fields and values are as `tcemu decode` shows them; addresses and offsets are in bytes.\n\n"
    "  tcemu encode start=0x400 lbo=16 sbo=1024 swizzle=128B\n"
    "  tcemu encode idesc.f16 m=128 n=256 a_type=bf16 b_type=bf16 d_type=f32\n"
    "  tcemu encode tensormap type=bf16 rank=2 dim=4096,4096 stride=8192 box=64,128 swizzle=128B\n",
    .shared_options = OPTION_ARCH,
    .options = (const struct cli_option[]){{"from", "VALUE", "start from this value, not from zero"}, {0}},
    .run = encode,
};
