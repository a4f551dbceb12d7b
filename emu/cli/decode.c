/* tcemu decode and tcemu encode. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "cli/commands.h"
#include "cli/pasted.h"

enum { MOST_BYTES = TCEMU_TENSOR_MAP_BYTES };

/* The first operand if it names a format, or is a word that can only have been meant to. */
static const char *take_format(struct cli *cli, size_t *first)
{
    const char *word = cli->operands[0];
    bool is_name = word && isalpha((unsigned char)word[0]) && !looks_hexadecimal(word, strlen(word)) &&
                   (!word[strcspn(word, "=0123456789")] || strncasecmp(word, "idesc", 5) == 0);
    is_name = is_name && !(cli->operands[1] && *cli->operands[1] == '='); /* "desc = 0x40" */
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

static void ignore_field(void *user, const tcemu_field *field)
{
    (void)user, (void)field;
}

static void suggest_swapped_halves(struct cli *cli, uint64_t descriptor)
{
    const uint64_t swapped = descriptor << 32 | descriptor >> 32;
    tcemu_context *trial = tcemu_create();
    if (trial && cli->context->arch_is_fixed)
        tcemu_set_option(trial, "arch", cli->context->device.arch);
    if (trial &&
        tcemu_decode(trial, "descriptor", (const uint8_t *)&swapped, ignore_field, NULL) == TCEMU_OK &&
        tcemu_finding_count(trial) == 0)
        report_note(cli->findings, NULL,
                    "with its halves swapped it would be sound: did you mean 0x%016" PRIx64 "?", swapped);
    tcemu_destroy(trial);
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
        status = read_pasted(cli, text_string(&input), &format, bytes);
    if (status == TCEMU_OK)
        status = tcemu_decode(cli->context, format, bytes, print_field, &heading_printed);
    if (status != TCEMU_BAD_INPUT && findings_count(cli->findings) && strcasecmp(format, "descriptor") == 0)
        suggest_swapped_halves(cli, load_bytes(bytes, sizeof(uint64_t)));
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
        read_pasted(cli, start, &format, bytes) != TCEMU_OK)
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
