/* Bit formats as tables of fields. Decoding, encoding and printing are loops over the same rows. */
#pragma once

#include "base/finding.h"
#include "base/text.h"

enum { FORMAT_MAX_BYTES = 128 };

enum field_style { STYLE_DECIMAL, STYLE_ADDRESS, STYLE_NEGATED, STYLE_SIGNED };

/* value = (stored + bias) * unit, or, for STYLE_NEGATED, -stored in the field's width. STYLE_SIGNED extends
 * the sign. */
struct field {
    const char *name;
    const char *meaning;
    unsigned first_bit, bits;
    unsigned unit, bias;
    enum field_style style;
    const char *const *names; /* of the stored values, "" where there is a gap, ending with NULL; or NULL */
    unsigned top_first_bit, top_bits; /* where a split field keeps its top bits */
};

struct format {
    const char *name;
    size_t bytes;
    const struct field *fields;
    size_t field_count;
    const struct format *(*variant)(const void *bytes); /* if some fields say what the others are; or NULL */
};

static inline const struct format *format_variant(const struct format *format, const void *bytes)
{
    return format->variant ? format->variant(bytes) : format;
}

uint64_t field_stored(const struct field *field, const void *bytes);
uint64_t field_get(const struct field *field, const void *bytes);

/* False, with nothing changed, if the field cannot hold the value. */
bool field_put(const struct field *field, void *bytes, uint64_t value);

/* Keeps the bits that fit, as the hardware's own instructions do. */
void field_put_truncated(const struct field *field, void *bytes, uint64_t value);

/* The value as format_assign reads it. */
void field_print(const struct field *field, const void *bytes, char *text, size_t size);

/* NULL if the field has no name for that value. */
const char *field_value_name(const struct field *field, uint64_t value);

/* Append "f16 or bf16" or "0 (f16) or 1 (bf16)", and "`a_type` (bits 7-9)". */
void field_put_names(struct text *text, const struct field *field, bool with_codes);
void field_put_title(struct text *text, const struct field *field);

/* Appends "m=128 n=256 ...". */
void format_put_fields(struct text *text, const struct format *format, const void *bytes);

/* Sets a field from its name and the text of a value. "box" with "64,8" sets box0 and box1. */
tcemu_status format_assign(const struct format *format, void *bytes, const char *name, const char *value,
                           struct findings *findings, const struct place *place);

/* Leaves in `bytes` only the bits that belong to no field. */
void format_clear_fields(const struct format *format, void *bytes);
