/* The copy has a NUL in the place of each newline, and empty lines in the place of comments and of the .loc
 * and .file directives. Those are put back from two line tables, which give the PTX line and the source line
 * of each machine instruction. All this is as ptxas 13.0 was seen to write it. */
#include "cuda/cubin.h"

#include <elf.h>
#include <inttypes.h>

#include "cuda/line_table.h"

#define PTX_SECTION ".nv_debug_ptx_txt" /* in relocatable code, a number follows */

enum { DEEPEST_INLINING = 200 };

struct section {
    const char *name, *bytes;
    size_t size;
};

struct sections {
    VEC(struct section) ptx;
    struct section ptx_lines, source_lines;
    struct section ptx_functions, source_functions; /* a relocation for each sequence of those */
};

static bool fits(uint64_t offset, uint64_t size, size_t whole)
{
    return offset <= whole && size <= whole - offset;
}

/* False if it does not lie within the file. */
static bool read_header(const char *cubin, size_t size, const Elf64_Ehdr *file, unsigned index,
                        Elf64_Shdr *header)
{
    if (index >= file->e_shnum)
        return false;
    memcpy(header, cubin + file->e_shoff + index * sizeof *header, sizeof *header);
    return header->sh_type != SHT_NOBITS && fits(header->sh_offset, header->sh_size, size);
}

/* False when out of memory. */
static bool find_sections(const char *cubin, size_t size, struct sections *found)
{
    Elf64_Ehdr file = {0};
    Elf64_Shdr names, header;
    memcpy(&file, cubin, MIN(size, sizeof file));
    if (file.e_ident[EI_CLASS] != ELFCLASS64 || !fits(file.e_shoff, file.e_shnum * sizeof header, size) ||
        !read_header(cubin, size, &file, file.e_shstrndx, &names) || names.sh_size == 0 ||
        cubin[names.sh_offset + names.sh_size - 1] != '\0')
        return true;
    for (unsigned i = 0; i < file.e_shnum; i++) {
        if (!read_header(cubin, size, &file, i, &header) || header.sh_name >= names.sh_size)
            continue;
        const struct section section = {cubin + names.sh_offset + header.sh_name, cubin + header.sh_offset,
                                        header.sh_size};
        if (strcmp(section.name, ".nv_debug_line_sass") == 0)
            found->ptx_lines = section;
        else if (strcmp(section.name, ".debug_line") == 0)
            found->source_lines = section;
        else if (strcmp(section.name, ".rela.nv_debug_line_sass") == 0)
            found->ptx_functions = section;
        else if (strcmp(section.name, ".rela.debug_line") == 0)
            found->source_functions = section;
        else if (strncmp(section.name, PTX_SECTION, strlen(PTX_SECTION)) == 0 &&
                 !VEC_PUSH(&found->ptx, section))
            return false;
    }
    return true;
}

/* The symbol of the function that a sequence describes, or 0. */
static uint64_t function_of(struct section relocations, uint32_t sequence)
{
    Elf64_Rela relocation = {0};
    if (sequence < relocations.size / sizeof relocation)
        memcpy(&relocation, relocations.bytes + sequence * sizeof relocation, sizeof relocation);
    return ELF64_R_SYM(relocation.r_info);
}

/* With -G, a function that has no source, such as sqrtf, has a sequence in the PTX table alone. */
static bool renumber_sequences(const struct sections *sections, struct line_table *source)
{
    uint32_t sequence = 0;
    VEC_FOR_EACH (row, &source->rows) {
        uint64_t wanted = function_of(sections->source_functions, row->sequence), function;
        while ((function = function_of(sections->ptx_functions, sequence)) != 0 && function != wanted)
            sequence++;
        if (function == 0)
            return false;
        row->sequence = sequence;
    }
    return true;
}

static bool is_before(const struct line_row *a, const struct line_row *b)
{
    return a->sequence != b->sequence ? a->sequence < b->sequence : a->address < b->address;
}

/* Gives each PTX line the source row of its first machine instruction. Both tables are in order. */
static void match_rows(const struct line_table *ptx, const struct line_table *source,
                       const struct line_row **of_line, size_t line_count)
{
    size_t next = 0;
    VEC_FOR_EACH (row, &ptx->rows) {
        while (next < source->rows.count && !is_before(row, &source->rows.items[next]))
            next++;
        if (next > 0 && source->rows.items[next - 1].sequence == row->sequence && row->line < line_count &&
            !of_line[row->line])
            of_line[row->line] = &source->rows.items[next - 1];
    }
}

static void put_loc(struct text *ptx, const struct line_table *source, const struct line_row *row,
                    unsigned depth)
{
    const struct line_row *caller =
        row->caller && depth < DEEPEST_INLINING ? &source->rows.items[row->caller - 1] : NULL;
    if (caller)
        put_loc(ptx, source, caller, depth + 1);
    text_printf(ptx, " .loc %" PRIu32 " %" PRIu32 " 0", row->file, row->line);
    if (caller)
        text_printf(ptx, ", inlined_at %" PRIu32 " %" PRIu32 " 0", caller->file, caller->line);
}

/* The last character that is neither blank nor in a comment, or NUL. */
static char last_of(const char *line, size_t length)
{
    const char *comment = memmem(line, length, "//", 2);
    for (length = comment ? (size_t)(comment - line) : length; length > 0; length--)
        if (line[length - 1] != ' ' && line[length - 1] != '\t')
            return line[length - 1];
    return '\0';
}

/* A .loc goes in the last empty line between statements before its instruction, so that lines and columns
 * stay those of the PTX that was compiled. */
static void append_lines(struct text *ptx, struct section copy, const struct line_table *source,
                         const struct line_row **of_line)
{
    const char *end = copy.bytes + copy.size, *appended = copy.bytes, *gap = NULL;
    char last = '\0';
    size_t start = ptx->length, number = 1, length;
    for (const char *line = copy.bytes; of_line && line < end; line += length + 1, number++) {
        length = strnlen(line, (size_t)(end - line));
        if (length == 0 && last && strchr(";:{}", last))
            gap = line;
        if (last_of(line, length))
            last = last_of(line, length);
        if (memmem(line, length, ".entry", strlen(".entry")) ||
            memmem(line, length, ".func", strlen(".func")))
            gap = NULL;
        if (gap && of_line[number] && last_of(line, length) && last != '{' && last != '}') {
            text_append(ptx, appended, (size_t)(gap - appended));
            put_loc(ptx, source, of_line[number], 0);
            appended = gap;
            gap = NULL;
        }
    }
    text_append(ptx, appended, (size_t)(end - appended));
    for (size_t i = start; i < ptx->length; i++)
        if (ptx->data[i] == '\0')
            ptx->data[i] = '\n';
}

static void append_with_sources(struct text *ptx, const struct sections *sections)
{
    struct section copy = sections->ptx.items[0];
    struct line_table ptx_lines = {0}, source = {0};
    size_t line_count = 2; /* they count from 1, and the last need not end */
    for (size_t i = 0; i < copy.size; i++)
        line_count += copy.bytes[i] == '\0';
    bool agree = line_table_read(sections->ptx_lines.bytes, sections->ptx_lines.size, &ptx_lines) &&
                 line_table_read(sections->source_lines.bytes, sections->source_lines.size, &source) &&
                 (ptx_lines.sequence_count == source.sequence_count || renumber_sequences(sections, &source));
    const struct line_row **of_line = agree ? calloc(line_count, sizeof *of_line) : NULL;
    if (of_line)
        match_rows(&ptx_lines, &source, of_line, line_count);
    append_lines(ptx, copy, &source, of_line);
    for (size_t i = 0; of_line && i < source.files.count; i++) {
        const struct line_file *file = &source.files.items[i];
        if (!strpbrk(file->folder, "\"\\\n") && !strpbrk(file->name, "\"\\\n"))
            text_printf(ptx, ".file %zu \"%s%s%s\"\n", i + 1, file->folder, *file->folder ? "/" : "",
                        file->name);
    }
    free(of_line);
    line_table_free(&ptx_lines);
    line_table_free(&source);
}

bool cubin_append_ptx(const void *cubin, size_t size, struct text *ptx)
{
    struct sections sections = {0};
    ptx->failed |= !find_sections(cubin, size, &sections);
    size_t count = sections.ptx.count;
    if (count == 1)
        append_with_sources(ptx, &sections);
    else
        VEC_FOR_EACH (copy, &sections.ptx)
            append_lines(ptx, *copy, NULL, NULL);
    VEC_FREE(&sections.ptx);
    return count > 0;
}
