#include "ptx/insns/builtin.h"

#include <inttypes.h>
#include <stdio.h>

#include "ptx/insns/operands.h"

enum { LONGEST_STRING = 1 << 20, WIDEST_FIELD = 1 << 16, MOST_OUTPUT_BYTES = 1 << 28 };

/* One thread's view of generic memory. After a bad address it has reported it, and reads zeros. */
struct reader {
    struct exec *exec;
    const struct insn *insn;
    unsigned lane;
};

static const uint8_t *generic_bytes(const struct reader *reader, uint64_t address, unsigned size)
{
    const struct cluster *cluster = reader->exec->warp->run->cluster;
    const uint8_t *bytes = global_bytes(cluster->shape->global, address, size);
    if (in_window(address, LOCAL_WINDOW))
        return local_bytes(reader->exec, reader->insn, reader->lane, address - LOCAL_WINDOW, size);
    uint32_t rank = shared_rank((uint32_t)address), offset = shared_offset((uint32_t)address);
    if (in_window(address, SHARED_WINDOW) && rank < cluster->shape->cta_count &&
        offset + size <= cluster->shape->shared_end)
        bytes = cluster->ctas[rank].shared + offset;
    if (!bytes)
        warp_fail(reader->exec, reader->insn, 1U << reader->lane, FINDING_OUT_OF_RANGE,
                  "printf or assert reads address 0x%" PRIx64 ", which is out of range", address);
    return bytes;
}

static uint64_t read_value(const struct reader *reader, uint64_t address, unsigned size)
{
    const uint8_t *bytes =
        reader->exec->warp->status == TCEMU_OK ? generic_bytes(reader, address, size) : NULL;
    return bytes ? load_bytes(bytes, size) : 0;
}

static void read_string(const struct reader *reader, uint64_t address, size_t most, struct text *string)
{
    if (!address) {
        text_puts(string, "(null)");
        return;
    }
    for (size_t i = 0; i < most; i++) {
        char c = (char)read_value(reader, address + i, 1);
        if (!c)
            return;
        text_append(string, &c, 1);
    }
}

struct printer {
    struct reader reader;
    uint64_t next_argument;
    unsigned arguments_read;
    struct text *output;
};

/* Arguments are packed as a structure is, after C's promotions. */
static uint64_t take_argument(struct printer *printer, unsigned size)
{
    printer->next_argument = align_up(printer->next_argument, size) + size;
    printer->arguments_read++;
    return read_value(&printer->reader, printer->next_argument - size, size);
}

static int take_field_size(struct printer *printer, const char **format)
{
    long size;
    if (**format == '*') {
        ++*format;
        size = (int32_t)take_argument(printer, 4);
    } else {
        size_t digits = strspn(*format, "0123456789");
        size = digits ? strtol(*format, NULL, 10) : 0;
        *format += digits;
    }
    return (int)MAX(MIN(size, WIDEST_FIELD), -WIDEST_FIELD);
}

/* %[flags][width][.precision][size]conversion */
struct conversion {
    char flags[8];
    int width, precision;
    unsigned integer_bits;
    char letter;
};

static const char *parse_conversion(struct printer *printer, const char *format,
                                    struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1, .integer_bits = 32};
    size_t flags = strspn(format, "#0- +");
    snprintf(conversion->flags, sizeof conversion->flags, "%.*s",
             (int)MIN(flags, sizeof conversion->flags - 1), format);
    format += flags;
    conversion->width = take_field_size(printer, &format);
    if (*format == '.') {
        format++;
        conversion->precision = take_field_size(printer, &format);
    }
    for (; *format && strchr("hlzjt", *format); format++)
        conversion->integer_bits = *format == 'h' ? MAX(conversion->integer_bits / 2, 8U) : 64;
    conversion->letter = *format;
    return format + (*format != '\0');
}

static bool print_conversion(struct printer *printer, const struct conversion *conversion)
{
    char letter = conversion->letter, format[24];
    int width = conversion->width, precision = conversion->precision;
    unsigned bits = conversion->integer_bits;
    if (!letter || !strchr("diouxXaAeEfFgGcsp", letter))
        return false;
    if (strchr("diouxX", letter)) {
        uint64_t value = take_argument(printer, bits == 64 ? 8 : 4) & low_mask(bits);
        snprintf(format, sizeof format, "%%%s*.*ll%c", conversion->flags, letter);
        text_printf(printer->output, format, width, precision,
                    strchr("di", letter) ? (long long)sign_extend(value, bits) : (long long)value);
    } else if (strchr("csp", letter)) {
        uint64_t value = take_argument(printer, letter == 'c' ? 4 : 8);
        struct text string = {0};
        if (letter == 's')
            read_string(&printer->reader, value, precision < 0 ? LONGEST_STRING : (size_t)precision, &string);
        else if (letter == 'c')
            text_printf(&string, "%c", (char)value);
        else
            text_printf(&string, value ? "0x%" PRIx64 : "(nil)", value);
        text_printf(printer->output, strchr(conversion->flags, '-') ? "%-*s" : "%*s", width,
                    text_string(&string));
        text_free(&string);
    } else {
        double value;
        memcpy(&value, &(uint64_t){take_argument(printer, 8)}, sizeof value);
        snprintf(format, sizeof format, "%%%s*.*%c", conversion->flags, letter);
        text_printf(printer->output, format, width, precision, value);
    }
    return true;
}

/* Returns the number of arguments, as on the GPU. */
static uint64_t print(struct exec *exec, const struct insn *insn, unsigned lane, const uint64_t *arguments)
{
    struct printer printer = {{exec, insn, lane}, arguments[1], .output = &exec->warp->run->output};
    if (!arguments[0])
        return UINT64_MAX;
    struct text format = {0};
    read_string(&printer.reader, arguments[0], LONGEST_STRING, &format);
    for (const char *at = text_string(&format), *end; *at && exec->warp->status == TCEMU_OK; at = end) {
        struct conversion conversion = {0};
        end = *at == '%' ? parse_conversion(&printer, at + 1, &conversion) : at + strcspn(at, "%");
        if (*at == '%' && conversion.letter == '%')
            text_puts(printer.output, "%");
        else if (*at != '%' || !print_conversion(&printer, &conversion))
            text_append(printer.output, at, (size_t)(end - at));
        if (printer.output->length > MOST_OUTPUT_BYTES && exec->warp->status == TCEMU_OK)
            warp_fail(exec, insn, 1U << lane, FINDING_STEP_LIMIT,
                      "one cluster has printed more than %d bytes", MOST_OUTPUT_BYTES);
    }
    text_free(&format);
    exec->warp->run->cluster->changes++;
    return printer.arguments_read;
}

/* __assertfail(message, file, line, function, size of a character) */
static uint64_t fail_assertion(struct exec *exec, const struct insn *insn, unsigned lane,
                               const uint64_t *arguments)
{
    struct reader reader = {exec, insn, lane};
    struct text message = {0}, file = {0}, function = {0};
    read_string(&reader, arguments[0], LONGEST_STRING, &message);
    read_string(&reader, arguments[1], LONGEST_STRING, &file);
    read_string(&reader, arguments[3], LONGEST_STRING, &function);
    struct insn at_source = *insn;
    at_source.place.source_file = text_string(&file);
    at_source.place.source_line = (uint32_t)arguments[2];
    if (exec->warp->status == TCEMU_OK)
        warp_fail(exec, &at_source, exec->lanes, FINDING_ASSERTION, "assertion `%s` failed in %s",
                  text_string(&message), text_string(&function));
    text_free(&message);
    text_free(&file);
    text_free(&function);
    return 0;
}

/* Clusters take turns at the heap, so that its addresses do not depend on the host's threads. */
static struct global_memory *enter_heap(const struct exec *exec)
{
    struct cluster *cluster = exec->warp->run->cluster;
    cluster_wait_turn(cluster);
    cluster->changes++;
    return cluster->shape->global;
}

/* malloc(size), or with an alignment too */
static uint64_t allocate(struct exec *exec, const struct insn *insn, unsigned lane, const uint64_t *arguments)
{
    (void)insn;
    (void)lane;
    return device_heap_alloc(enter_heap(exec), arguments[0], arguments[1]);
}

static uint64_t release(struct exec *exec, const struct insn *insn, unsigned lane, const uint64_t *arguments)
{
    if (arguments[0] && !device_heap_free(enter_heap(exec), arguments[0]))
        warp_fail(exec, insn, 1U << lane, FINDING_INVALID_OPERAND,
                  "free is given 0x%" PRIx64
                  ", which is already freed or did not come from a kernel's malloc",
                  arguments[0]);
    return 0;
}

const struct builtin builtins[] = {
    {"vprintf", 2, .call = print},
    {"__assertfail", 5, .call = fail_assertion},
    {"malloc", 1, .needs_heap = true, .call = allocate},
    {"__cuda_syscall_aligned_malloc", 2, .needs_heap = true, .call = allocate},
    {"free", 1, .call = release},
    {0},
};

const struct builtin *find_builtin(const char *name)
{
    for (const struct builtin *builtin = builtins; builtin->name; builtin++)
        if (strcmp(builtin->name, name) == 0)
            return builtin;
    return NULL;
}
