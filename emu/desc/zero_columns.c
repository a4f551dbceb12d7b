#include "desc/zero_columns.h"

enum { START, FIRST = START + 4, ENABLE = FIRST + 4, SKIP, USE, SHIFT, FIELD_COUNT };

static const char *const spans[] = {"use", "skip", NULL};
static const char *const no_yes[] = {"no", "yes", NULL};

#define PART(i)                                                                                           \
    [START + (i)] = {"start" #i, "columns of the pattern to leave out", 8 * (i), 8, .unit = 1},           \
             [FIRST + (i)] = {"first" #i,    "span that the pattern starts with", 32 + (i), 1, .unit = 1, \
                              .names = spans}

/* The ISA's table swaps the meanings of the two spans; these are those of its four examples. */
static const struct field fields[FIELD_COUNT] = {
    PART(0),
    PART(1),
    PART(2),
    PART(3),
    [ENABLE] = {"enable", "whether any column is masked", 39, 1, .unit = 1, .names = no_yes},
    [SKIP] = {"skip", "columns in a row that read as zero", 40, 8, .unit = 1, .bias = 1},
    [USE] = {"use", "columns in a row that are read", 48, 8, .unit = 1, .bias = 1},
    [SHIFT] = {"shift", "column at which B starts", 56, 6, .unit = 1},
};

const struct format zero_columns_format = {"zero-columns", sizeof(uint64_t), fields,
                                           .field_count = FIELD_COUNT};

static unsigned get(uint64_t descriptor, unsigned field)
{
    return (unsigned)field_get(&fields[field], &descriptor);
}

unsigned zero_columns_shift(uint64_t descriptor)
{
    return get(descriptor, SHIFT);
}

bool zero_columns_mask(uint64_t descriptor, unsigned part, unsigned column)
{
    if (!get(descriptor, ENABLE))
        return false;
    unsigned skip = get(descriptor, SKIP), use = get(descriptor, USE);
    unsigned position = (column + get(descriptor, START + part)) % (skip + use);
    return get(descriptor, FIRST + part) ? position < skip : position >= use;
}

bool zero_columns_are_legal(uint64_t descriptor, unsigned m, struct text *problem)
{
    unsigned most = m == 32 ? 16 : 32;
    if (get(descriptor, SHIFT) <= most)
        return true;
    field_put_title(problem, &fields[SHIFT]);
    text_printf(problem, " is %u; %sit must be 0 to %u", get(descriptor, SHIFT),
                m == 32 ? "with M = 32 " : "", most);
    return false;
}
