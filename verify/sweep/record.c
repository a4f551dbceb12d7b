#include "verify/sweep/record.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/number.h"

#define MAGIC "tcemu-sweep"
#define BLANKS " \t"

/* Version 2 added the `arch` line. A record for sm_90a needs none, and so stays readable by older releases.
 */
enum { HOPPER_VERSION = 1, FORMAT_VERSION = 2 };

static const char hex_digits[] = "0123456789abcdef";

static void put_hex(struct text *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        text_append(text, (char[]){hex_digits[bytes[i] >> 4], hex_digits[bytes[i] & 15]}, 2);
}

tcemu_status record_write(const struct agenda *agenda, const char *path, bool raw, struct findings *findings)
{
    struct text text = {0};
    if (agenda->arch == ARCH_SM90A)
        text_printf(&text, MAGIC " %d\n", HOPPER_VERSION);
    else
        text_printf(&text, MAGIC " %d\narch %s\n", FORMAT_VERSION, arch_devices[agenda->arch].arch);
    text_printf(&text, "device %s\nseed %" PRIu64 "\n", agenda->device, agenda->seed);
    struct entry previous = {0};
    VEC_FOR_EACH (entry, &agenda->entries) {
        if (!entry->measured)
            continue;
        if (entry->part != previous.part)
            text_printf(&text, "part %s %u\n", entry->part->name, entry->part->revision);
        if (entry->form_name != previous.form_name)
            text_printf(&text, "form %s\n", entry->form_name);
        previous = *entry;
        text_printf(&text, "case %u %zu %016" PRIx64, entry->number, entry->size, entry->digest);
        if (raw && entry->bytes) {
            text_puts(&text, " ");
            put_hex(&text, entry->bytes, entry->size);
        }
        text_puts(&text, "\n");
    }
    text_puts(&text, "end\n");
    tcemu_status status =
        text.failed ? report_out_of_memory(findings) : file_write(path, text.data, text.length, findings);
    text_free(&text);
    return status;
}

struct reader {
    struct agenda *agenda;
    struct findings *findings;
    struct place place;
    const char *rest;    /* of the line */
    const char **names;  /* of the current part's forms */
    struct entry entry;  /* the current part and form */
    bool started, ended; /* the first and the last line have been read */
};

static size_t next_word(struct reader *reader, const char **word)
{
    size_t length = strcspn(reader->rest, BLANKS);
    *word = reader->rest;
    reader->rest += length + strspn(reader->rest + length, BLANKS);
    return length;
}

static bool next_number(struct reader *reader, unsigned base, uint64_t *value)
{
    const char *word;
    size_t length = next_word(reader, &word);
    return parse_integer(word, length, base, value);
}

static bool word_is(const char *word, size_t length, const char *wanted)
{
    return strlen(wanted) == length && memcmp(word, wanted, length) == 0;
}

static tcemu_status expected(struct reader *reader, const char *what)
{
    return report(reader->findings, FINDING_SYNTAX, &reader->place, "expected %s", what);
}

static tcemu_status read_version(struct reader *reader)
{
    const char *word;
    size_t length = next_word(reader, &word);
    uint64_t version;
    if (!word_is(word, length, MAGIC) || !next_number(reader, 10, &version))
        return expected(reader, "`" MAGIC " 1`, with which a record of a sweep starts");
    if (version < HOPPER_VERSION || version > FORMAT_VERSION)
        return report(reader->findings, FINDING_BAD_INPUT, &reader->place,
                      "this record has format %" PRIu64 "; this tcemu reads formats %d to %d", version,
                      HOPPER_VERSION, FORMAT_VERSION);
    reader->started = true;
    return TCEMU_OK;
}

static tcemu_status read_device(struct reader *reader)
{
    struct text name = {0};
    text_puts_escaped(&name, reader->rest);
    strncpy(reader->agenda->device, text_string(&name), sizeof reader->agenda->device - 1);
    text_free(&name);
    return TCEMU_OK;
}

static tcemu_status read_arch(struct reader *reader)
{
    if (reader->entry.part)
        return expected(reader, "`arch` before the first part");
    return arch_parse(reader->rest, &reader->agenda->arch, reader->findings, &reader->place);
}

static tcemu_status read_seed(struct reader *reader)
{
    return next_number(reader, 10, &reader->agenda->seed) ? TCEMU_OK : expected(reader, "`seed NUMBER`");
}

static tcemu_status read_part(struct reader *reader)
{
    const char *name;
    size_t length = next_word(reader, &name);
    uint64_t revision;
    if (!next_number(reader, 10, &revision))
        return expected(reader, "`part NAME REVISION`");
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (word_is(name, length, sweep_parts[i]->name) && revision == sweep_parts[i]->revision) {
            reader->entry = (struct entry){.part = sweep_parts[i]};
            reader->names = agenda_form_names(reader->agenda, sweep_parts[i]);
            return reader->names ? TCEMU_OK : report_out_of_memory(reader->findings);
        }
    }
    return report(reader->findings, FINDING_BAD_INPUT, &reader->place,
                  "this tcemu does not make the cases of part `%.*s`, revision %" PRIu64, (int)length, name,
                  revision);
}

static tcemu_status read_form(struct reader *reader)
{
    struct entry *entry = &reader->entry;
    if (!entry->part)
        return expected(reader, "a `part` line before the first form");
    for (size_t form = 0, count = entry->part->form_count(); form < count; form++) {
        if (strcmp(reader->names[form], reader->rest) == 0 &&
            sweep_has_form(entry->part, reader->agenda->arch, form)) {
            entry->form = form;
            entry->form_name = reader->names[form];
            return TCEMU_OK;
        }
    }
    return report(reader->findings, FINDING_BAD_INPUT, &reader->place, "part `%s` has no form `%s` on %s",
                  entry->part->name, reader->rest, arch_devices[reader->agenda->arch].arch);
}

static unsigned hex_value(char digit)
{
    return digit <= '9' ? (unsigned)(digit - '0') : (unsigned)((digit | ' ') - 'a' + 10);
}

static tcemu_status read_outputs(struct reader *reader, struct entry *entry)
{
    const char *digits = reader->rest;
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[length] || length % 2 != 0 || length / 2 != entry->size)
        return expected(reader, "two hexadecimal digits for each byte of output");
    uint8_t *bytes = arena_alloc(&reader->agenda->arena, entry->size, 1);
    if (!bytes)
        return report_out_of_memory(reader->findings);
    for (size_t i = 0; i < entry->size; i++)
        bytes[i] = (uint8_t)(hex_value(digits[2 * i]) << 4 | hex_value(digits[2 * i + 1]));
    if (hash_bytes(HASH_START, bytes, entry->size) != entry->digest)
        return report(reader->findings, FINDING_BAD_INPUT, &reader->place,
                      "the record is damaged: these outputs do not have this digest");
    entry->bytes = bytes;
    return TCEMU_OK;
}

static tcemu_status read_case(struct reader *reader)
{
    struct entry entry = reader->entry;
    uint64_t number, size;
    if (!entry.form_name)
        return expected(reader, "a `form` line before the first case");
    if (!next_number(reader, 10, &number) || number > UINT32_MAX || !next_number(reader, 10, &size) ||
        !next_number(reader, 16, &entry.digest))
        return expected(reader, "`case NUMBER BYTES DIGEST`");
    entry.number = (unsigned)number;
    entry.size = size;
    entry.measured = true;
    tcemu_status status = *reader->rest ? read_outputs(reader, &entry) : TCEMU_OK;
    if (status == TCEMU_OK && !VEC_PUSH(&reader->agenda->entries, entry))
        return report_out_of_memory(reader->findings);
    return status;
}

static tcemu_status read_end(struct reader *reader)
{
    reader->ended = true;
    return TCEMU_OK;
}

static const struct {
    const char *keyword;
    tcemu_status (*read)(struct reader *reader);
} line_kinds[] = {{"case", read_case}, {"form", read_form}, {"part", read_part}, {"device", read_device},
                  {"seed", read_seed}, {"end", read_end},   {"arch", read_arch}};

static tcemu_status read_line(struct reader *reader, char *line)
{
    for (size_t length = strlen(line); length > 0 && strchr(BLANKS, line[length - 1]); length--)
        line[length - 1] = '\0';
    reader->rest = line + strspn(line, BLANKS);
    if (*reader->rest == '\0' || *reader->rest == '#')
        return TCEMU_OK;
    if (!reader->started)
        return read_version(reader);
    if (reader->ended)
        return expected(reader, "nothing after `end`");
    const char *word;
    size_t length = next_word(reader, &word);
    for (size_t i = 0; i < ARRAY_SIZE(line_kinds); i++)
        if (word_is(word, length, line_kinds[i].keyword))
            return line_kinds[i].read(reader);
    return expected(reader, "`arch`, `device`, `seed`, `part`, `form`, `case` or `end`");
}

tcemu_status record_read(struct agenda *agenda, const char *path, struct findings *findings)
{
    struct text text = {0};
    struct reader reader = {.agenda = agenda, .findings = findings, .place = {.file = path}};
    agenda->arch = ARCH_SM90A;
    tcemu_status status = file_read(path, &text, findings);
    text_normalise(&text);
    for (char *rest = text.data; rest && *rest && status == TCEMU_OK;) {
        reader.place.line++;
        status = read_line(&reader, strsep(&rest, "\n"));
    }
    if (status == TCEMU_OK && !reader.ended)
        status =
            report(findings, FINDING_BAD_INPUT, &reader.place, "the record is cut short: it has no `end`");
    agenda->record = path;
    text_free(&text);
    return status;
}
