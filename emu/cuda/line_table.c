/* Section 6.2 of the DWARF 2 standard describes the header and the program that makes the rows. */
#include "cuda/line_table.h"

#include "base/bits.h"

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS, INLINED_AT = 0x90 };
enum { NEWEST_VERSION = 3 };

/* Reading past the end gives zeros. */
struct cursor {
    const char *at, *end;
    bool overran;
};

struct header {
    uint64_t instruction_bytes;
    int line_base;
    unsigned line_range, opcode_base;
    struct cursor argument_counts;
};

static struct cursor take(struct cursor *cursor, uint64_t size)
{
    cursor->overran |= size > (size_t)(cursor->end - cursor->at);
    const char *start = cursor->at;
    cursor->at = cursor->overran ? cursor->end : start + size;
    return (struct cursor){start, cursor->at, cursor->overran};
}

static uint64_t take_fixed(struct cursor *cursor, size_t size)
{
    struct cursor bytes = take(cursor, size);
    return bytes.overran ? 0 : load_bytes(bytes.at, size);
}

static uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned bits = 0;
    for (; byte & 0x80 && bits < 64; bits += 7) {
        byte = take_fixed(cursor, 1);
        value |= (byte & 0x7f) << bits;
    }
    return is_signed ? (uint64_t)sign_extend(value, MIN(bits, 64U)) : value;
}

static const char *take_string(struct cursor *cursor)
{
    struct cursor string = take(cursor, strnlen(cursor->at, (size_t)(cursor->end - cursor->at)) + 1);
    return string.overran ? "" : string.at;
}

static bool read_files(struct cursor *cursor, struct line_table *table)
{
    const struct cursor folders = *cursor;
    uint64_t folder_count = 0;
    while (*take_string(cursor))
        folder_count++;
    for (const char *name; *(name = take_string(cursor)) != '\0';) {
        struct line_file file = {"", name};
        struct cursor folder = folders;
        uint64_t number = take_leb128(cursor, false);
        for (uint64_t i = 0; *name != '/' && number <= folder_count && i < number; i++)
            file.folder = take_string(&folder);
        take_leb128(cursor, false); /* the time */
        take_leb128(cursor, false); /* the size */
        if (!VEC_PUSH(&table->files, file))
            return false;
    }
    return !cursor->overran;
}

static bool read_header(struct cursor cursor, struct header *header, struct line_table *table)
{
    header->instruction_bytes = take_fixed(&cursor, 1);
    take(&cursor, 1); /* whether rows are statements */
    header->line_base = (int)sign_extend(take_fixed(&cursor, 1), 8);
    header->line_range = (unsigned)take_fixed(&cursor, 1);
    header->opcode_base = (unsigned)take_fixed(&cursor, 1);
    header->argument_counts = take(&cursor, header->opcode_base - 1);
    return header->line_range > 0 && read_files(&cursor, table);
}

/* `first` is how many rows came before this sequence. */
static void run_extended(struct cursor cursor, struct line_row *row, size_t *first, struct line_table *table)
{
    uint64_t opcode = take_fixed(&cursor, 1);
    if (opcode == END_SEQUENCE) {
        *row = (struct line_row){.sequence = ++table->sequence_count, .file = 1, .line = 1};
        *first = table->rows.count;
    } else if (opcode == SET_ADDRESS) {
        row->address = take_fixed(&cursor, sizeof row->address);
    } else if (opcode == INLINED_AT) {
        uint64_t caller = take_leb128(&cursor, false);
        row->caller = caller > 0 && caller <= table->rows.count - *first ? *first + caller : 0;
    }
}

static bool run_program(struct cursor *program, const struct header *header, struct line_table *table)
{
    struct line_row row = {.file = 1, .line = 1};
    size_t first = 0;
    while (program->at < program->end) {
        unsigned opcode = (unsigned)take_fixed(program, 1);
        if (opcode >= header->opcode_base) {
            row.address += (opcode - header->opcode_base) / header->line_range * header->instruction_bytes;
            row.line += (uint32_t)header->line_base + (opcode - header->opcode_base) % header->line_range;
        } else if (opcode == EXTENDED) {
            run_extended(take(program, take_leb128(program, false)), &row, &first, table);
        } else if (opcode == ADVANCE_PC) {
            row.address += take_leb128(program, false) * header->instruction_bytes;
        } else if (opcode == ADVANCE_LINE) {
            row.line += (uint32_t)take_leb128(program, true);
        } else if (opcode == SET_FILE) {
            row.file = (uint32_t)take_leb128(program, false);
        } else if (opcode == CONST_ADD_PC) {
            row.address += (UINT8_MAX - header->opcode_base) / header->line_range * header->instruction_bytes;
        } else if (opcode == FIXED_ADVANCE_PC) {
            row.address += take_fixed(program, 2);
        } else {
            for (unsigned left = (uint8_t)header->argument_counts.at[opcode - 1]; left > 0; left--)
                take_leb128(program, false);
        }
        if ((opcode >= header->opcode_base || opcode == COPY) && !VEC_PUSH(&table->rows, row))
            return false;
    }
    return !program->overran;
}

bool line_table_read(const char *section, size_t size, struct line_table *table)
{
    if (!section)
        return false;
    struct cursor whole = {section, section + size, false};
    struct cursor unit = take(&whole, take_fixed(&whole, 4));
    struct header header;
    return take_fixed(&unit, 2) <= NEWEST_VERSION &&
           read_header(take(&unit, take_fixed(&unit, 4)), &header, table) &&
           run_program(&unit, &header, table);
}

void line_table_free(struct line_table *table)
{
    VEC_FREE(&table->rows);
    VEC_FREE(&table->files);
}
