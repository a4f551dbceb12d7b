/* NumPy's .npy files (numpy.lib.format, versions 1 to 3). */
#include "base/file.h"
#include "trace/parser.h"

static const char magic[] = "\x93NUMPY";

/* The header is a Python dictionary. Returns the text after a key's colon, or "". */
static const char *header_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

/* NumPy has no bf16 or fp8: such arrays are saved as integers or as raw bytes of the same width. */
static bool holds(const char *dtype, enum type type)
{
    if (!dtype[0] || !strchr("<|=", dtype[0]) || !dtype[1] || !strchr("fiuVb", dtype[1]))
        return false;
    if (type == TYPE_B8)
        return true;
    bool native_float = type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64;
    bool could_be_float =
        native_float || type == TYPE_TF32 || type == TYPE_E5M2 || type_table[type].kind == KIND_BITS;
    return strtoul(dtype + 2, NULL, 10) == type_bytes(type) &&
           (dtype[1] == 'f' ? could_be_float : dtype[1] != 'i' || !native_float);
}

size_t read_npy(struct parser *parser, struct cursor at, const char *name, enum type type)
{
    struct text *file = &parser->scratch;
    require(parser, file_read(locate_data_file(parser, at, name), file, parser->findings));
    size_t version_at = sizeof magic - 1, length_at = version_at + 2;
    if (file->length < length_at + 4 || memcmp(file->data, magic, version_at) != 0)
        reject_trace(parser, FINDING_BAD_INPUT, at, "%s is not a .npy file", name);
    size_t length_bytes = file->data[version_at] == 1 ? 2 : 4, header_at = length_at + length_bytes;
    size_t start = header_at + load_bytes(file->data + length_at, length_bytes);
    if (start > file->length)
        reject_trace(parser, FINDING_BAD_INPUT, at, "%s is cut short", name);

    const char *header =
        keep_word(parser, (struct word){.text = file->data + header_at, .length = start - header_at});
    const char *dtype = header_value(header, "descr");
    if (!holds(dtype, type))
        reject_trace(parser, FINDING_BAD_INPUT, at, "%s holds `%.*s` elements, which are not the bits of %s",
                     name, (int)MIN(strcspn(dtype, "'\""), 20U), dtype, type_name(type));
    if (*header_value(header, "fortran_order") == 'T')
        reject_trace(parser, FINDING_BAD_INPUT, at,
                     "%s is in Fortran order; save numpy.ascontiguousarray of it", name);
    return start;
}
