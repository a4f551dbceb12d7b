/* tcemu dot. */
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "cli/commands.h"

#define BLANKS " \t\v\f,;"

/* Only block-scaled lines have the first two. */
enum field { FIELD_A_SCALES, FIELD_B_SCALES, FIELD_A, FIELD_B, FIELD_C, FIELD_D, FIELD_COUNT };

enum { MISMATCHES_SHOWN = 10 };

struct reader {
    struct cli *cli;
    tcemu_dot_form form;
    tcemu_dot_scaling scaling;
    const char *types[FIELD_COUNT];
    struct place line;
    VEC(uint32_t) values[FIELD_COUNT];
    const char *starts[FIELD_COUNT]; /* of each field's first value, or of the field if it is empty */
    size_t answered, compared, mismatches;
};

static const struct place *place_of(struct reader *reader, const char *at)
{
    reader->line.column = (unsigned)(at - reader->line.line_start) + 1;
    return &reader->line;
}

static bool ends_line(const char *at)
{
    return *at == '\0' || *at == '\n' || *at == '#' || (at[0] == '/' && at[1] == '/');
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static size_t word_length(const char *word)
{
    const char *end = word;
    while (!ends_line(end) && *end != '|' && skip_blanks(end) == end)
        end++;
    return (size_t)(end - word);
}

static tcemu_status read_value(struct reader *reader, enum field field, const char *word, size_t length)
{
    struct findings *findings = reader->cli->findings;
    const char *type = reader->types[field];
    int shown = (int)MIN(length, 40);
    uint64_t value;
    if (*word == '-' || *word == '+' || !parse_integer(word, length, 16, &value)) {
        report(findings, FINDING_SYNTAX, place_of(reader, word), "`%.*s` is not a hexadecimal bit pattern",
               shown, word);
        report_help(findings,
                    "give the bits of each %s, not its value: in bf16, 1.0 is 3f80 and -2.0 is c000", type);
        return TCEMU_BAD_INPUT;
    }
    if (value > low_mask(tcemu_type_bits(type)))
        return report(findings, FINDING_SYNTAX, place_of(reader, word),
                      "`%.*s` does not fit in the %u bits of %s", shown, word, tcemu_type_bits(type), type);
    if (field >= FIELD_C && reader->values[field].count > 0)
        return report(findings, FINDING_SYNTAX, place_of(reader, word),
                      "%c is one value, and this is a second", 'a' + field - FIELD_A);
    if (reader->values[field].count == 0)
        reader->starts[field] = word;
    return VEC_PUSH(&reader->values[field], (uint32_t)value) ? TCEMU_OK : report_out_of_memory(findings);
}

static tcemu_status wrong_fields(struct reader *reader, const char *at, const char *problem)
{
    report(reader->cli->findings, FINDING_SYNTAX, place_of(reader, at), "%s", problem);
    report_help(reader->cli->findings, "a line is `%sa0 a1 .. | b0 b1 .. | c`, and may end with `| d`",
                reader->scaling.type ? "scales of a | scales of b | " : "");
    return TCEMU_BAD_INPUT;
}

static tcemu_status read_fields(struct reader *reader, const char *at)
{
    enum field field = reader->scaling.type ? FIELD_A_SCALES : FIELD_A;
    reader->starts[field] = at;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        reader->values[i].count = 0;
    for (; !ends_line(at); at = skip_blanks(at)) {
        if (*at == '|') {
            if (field == FIELD_D)
                return wrong_fields(reader, at, "there is a field after d");
            reader->starts[++field] = at++;
            continue;
        }
        tcemu_status status = read_value(reader, field, at, word_length(at));
        if (status != TCEMU_OK)
            return status;
        at += word_length(at);
    }
    if (reader->values[FIELD_C].count == 0)
        return wrong_fields(reader, field < FIELD_C ? at : reader->starts[FIELD_C], "the line has no c");
    if (reader->values[FIELD_A_SCALES].count != reader->values[FIELD_B_SCALES].count)
        return wrong_fields(reader, reader->starts[FIELD_B_SCALES],
                            "a and b have different numbers of scales");
    return TCEMU_OK;
}

static tcemu_status pad_with_zeros(struct reader *reader, size_t count)
{
    for (enum field field = FIELD_A; field <= FIELD_B; field++)
        while (reader->values[field].count < count)
            if (!VEC_PUSH(&reader->values[field], 0))
                return report_out_of_memory(reader->cli->findings);
    return TCEMU_OK;
}

static tcemu_status compute(struct reader *reader, uint32_t *d, char **explanation)
{
    size_t count = MAX(reader->values[FIELD_A].count, reader->values[FIELD_B].count);
    tcemu_status status = pad_with_zeros(reader, count);
    if (status != TCEMU_OK)
        return status;
    reader->scaling.a = reader->values[FIELD_A_SCALES].items;
    reader->scaling.b = reader->values[FIELD_B_SCALES].items;
    reader->scaling.count = reader->values[FIELD_A_SCALES].count;
    status = tcemu_dot_scaled(reader->cli->context, &reader->form, &reader->scaling,
                              reader->values[FIELD_A].items, reader->values[FIELD_B].items, count,
                              reader->values[FIELD_C].items[0], d, explanation);
    if (status == TCEMU_BAD_INPUT && reader->scaling.type)
        report_note(reader->cli->findings, place_of(reader, reader->starts[FIELD_A_SCALES]),
                    "the scales start here");
    return status;
}

static tcemu_status answer_line(struct reader *reader)
{
    char *explanation = NULL;
    uint32_t d;
    tcemu_status status = compute(reader, &d, cli_value(reader->cli, "explain") ? &explanation : NULL);
    if (status != TCEMU_OK)
        return status;
    int digits = (int)tcemu_type_bits(reader->form.d_type) / 4;
    printf("%s%0*x\n", explanation ? explanation : "", digits, d);
    free(explanation);
    reader->answered++;

    if (reader->values[FIELD_D].count == 0)
        return TCEMU_OK;
    uint32_t given = reader->values[FIELD_D].items[0];
    reader->compared++;
    if (d != given && reader->mismatches++ < MISMATCHES_SHOWN)
        report(reader->cli->findings, FINDING_MISMATCH, place_of(reader, reader->starts[FIELD_D]),
               "line %u has d = %0*x, but the hardware's is %0*x", reader->line.line, digits, given, digits,
               d);
    return TCEMU_OK;
}

static tcemu_status answer_lines(struct reader *reader, const struct text *input)
{
    const char *text = text_string(input), *end = text + input->length;
    tcemu_status status = TCEMU_OK;
    for (const char *line = text; line < end && status == TCEMU_OK; line += strcspn(line, "\n") + 1) {
        const char *line_end = line + strcspn(line, "\n");
        reader->line.line_start = line;
        reader->line.line++;
        if (line_end < end && *line_end == '\0')
            return report(reader->cli->findings, FINDING_SYNTAX, place_of(reader, line_end),
                          "a NUL byte: this is not text");
        if (ends_line(skip_blanks(line)))
            continue;
        status = read_fields(reader, skip_blanks(line));
        if (status == TCEMU_OK)
            status = answer_line(reader);
    }
    if (status == TCEMU_OK && reader->answered == 0)
        return report(reader->cli->findings, FINDING_BAD_INPUT, NULL, "%s has no dot products",
                      reader->line.file);
    if (status != TCEMU_OK || reader->mismatches == 0)
        return status;
    report_note(reader->cli->findings, NULL, "%zu of the %zu lines with a d differ", reader->mismatches,
                reader->compared);
    return TCEMU_FAULT;
}

/* Splits `names` in place. */
static tcemu_status read_types(struct reader *reader, char *names)
{
    char *rest = NULL;
    tcemu_dot_form *form = &reader->form;
    form->a_type = reader->types[FIELD_A] = strtok_r(names, ", ", &rest);
    form->b_type = reader->types[FIELD_B] = strtok_r(NULL, ", ", &rest);
    form->d_type = reader->types[FIELD_C] = reader->types[FIELD_D] = strtok_r(NULL, ", ", &rest);
    if (!form->d_type || strtok_r(NULL, ", ", &rest))
        return cli_usage_error(reader->cli, "give the types of a, b and d, such as --types bf16,bf16,f32");
    return TCEMU_OK;
}

static tcemu_status read_scaling(struct reader *reader)
{
    struct cli *cli = reader->cli;
    const char *kind = cli_value(cli, "kind"), *type = cli_value(cli, "scale");
    uint64_t block = 0, d_shift = 0;
    if (!type && kind && strncasecmp(kind, "mx", 2) == 0)
        type = "ue8m0";
    tcemu_status status = cli_number(cli, "block", 16, 32, &block);
    if (status == TCEMU_OK)
        status = cli_number(cli, "scale-input-d", 0, 15, &d_shift);
    reader->scaling = (tcemu_dot_scaling){kind, type, (unsigned)block, .d_shift = (unsigned)d_shift};
    reader->types[FIELD_A_SCALES] = reader->types[FIELD_B_SCALES] = type;
    return status;
}

static tcemu_status read_input(struct reader *reader, struct text *input)
{
    const char *path = reader->cli->operand_count ? reader->cli->operands[0] : "-";
    reader->line.file = strcmp(path, "-") == 0 ? "<stdin>" : path;
    tcemu_status status = file_read(path, input, reader->cli->findings);
    if (status == TCEMU_OK && strncmp(text_string(input), "\x1f\x8b", 2) == 0) {
        status = report(reader->cli->findings, FINDING_BAD_INPUT, NULL, "%s is compressed with gzip",
                        reader->line.file);
        report_help(reader->cli->findings, "pipe it in through zcat");
    }
    text_normalise(input);
    return status == TCEMU_OK && input->failed ? report_out_of_memory(reader->cli->findings) : status;
}

static int dot(struct cli *cli)
{
    if (cli->operand_count > 1)
        return cli_usage_error(cli, "give one file, or none to read standard input");
    const char *json = cli_value(cli, "json");
    cli->skips_json = json && cli->operand_count && file_is_same(json, cli->operands[0]);
    if (cli->skips_json)
        return cli_usage_error(cli, "--json would overwrite the input %s", json);
    struct reader reader = {.cli = cli, .form.saturate = cli_value(cli, "satfinite") != NULL};
    struct text input = {0};
    char *names = strdup(cli_value(cli, "types") ? cli_value(cli, "types") : "");
    tcemu_status status = names ? read_types(&reader, names) : report_out_of_memory(cli->findings);
    if (status == TCEMU_OK)
        status = read_scaling(&reader);
    if (status == TCEMU_OK) /* an empty product checks the options before any input is read */
        status = tcemu_dot_scaled(cli->context, &reader.form, &reader.scaling, NULL, NULL, 0, 0,
                                  &(uint32_t){0}, NULL);
    if (status == TCEMU_OK)
        status = read_input(&reader, &input);
    if (status == TCEMU_OK)
        status = answer_lines(&reader, &input);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        VEC_FREE(&reader.values[i]);
    text_free(&input);
    free(names);
    return status;
}

const struct command dot_command = {
    .name = "dot",
    .operands = "--types A,B,D [FILE]",
    .summary = "compute dot products bit for bit as the tensor core does",
    .details =
        "Each line is `a0 a1 .. | b0 b1 .. | c`, in hexadecimal bit patterns, and prints c + a . b. A line that\n"
        "ends with `| d` is also compared. Short lines are padded with zeros; long ones take several\n"
        "instructions. With no FILE, it reads standard input. With block scales, a line starts with\n"
        "`scales of a | scales of b |`.\n\n"
        "  echo '3f80 3300 | 3f80 3fc0 | 0' | tcemu dot --types bf16,bf16,f32 --explain\n"
        "  echo '40 | 38 | 2 3 | 4 7 | 0' | tcemu dot --arch sm_100a --types e2m1,e2m1,f32 --scale ue4m3\n",
    .shared_options = OPTION_ARCH | OPTION_JSON,
    .options =
        (const struct cli_option[]){
            {"types", "A,B,D", "the types of a, of b, and of c and d"},
            {"satfinite", NULL, "clamp an integer sum instead of wrapping it"},
            {"scale", "TYPE", "take block scales of type ue8m0 or ue4m3"},
            {"block", "N", "elements to a scale; by default 32, or 16 for ue4m3"},
            {"kind", "KIND", "of tcgen05.mma; scaled e2m1 by e2m1 is mxf4nvf4 unless told"},
            {"scale-input-d", "N", "multiply c by 2^-N"},
            {"explain", NULL, "show the bits that each term loses"},
            {0}},
    .run = dot,
};
