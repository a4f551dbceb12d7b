#include "desc/mbarrier_word.h"

enum { EXPECTED, TX, PENDING, PARITY, FIELD_COUNT };

/* Counts are stored negated, so that the last arrival carries into the phase bit. */
static const struct field fields[FIELD_COUNT] = {
    [EXPECTED] = {"expected", "arrivals in each phase", 1, 20, .unit = 1, .style = STYLE_NEGATED},
    [TX] = {"tx", "bytes outstanding, modulo 2^21", 21, 21, .unit = 1, .style = STYLE_NEGATED},
    [PENDING] = {"pending", "arrivals outstanding", 43, 20, .unit = 1, .style = STYLE_NEGATED},
    [PARITY] = {"parity", "parity of the current phase", 63, 1, .unit = 1},
};

const struct format mbarrier_format = {"mbarrier", MBARRIER_BYTES, fields, .field_count = FIELD_COUNT};

struct mbarrier mbarrier_decode(uint64_t word)
{
    return (struct mbarrier){
        .valid = word != 0 && (word & 1) == 0,
        .parity = (unsigned)field_get(&fields[PARITY], &word),
        .expected = (int32_t)field_get(&fields[EXPECTED], &word),
        .pending = (int32_t)field_get(&fields[PENDING], &word),
        .tx = (int32_t)sign_extend(field_get(&fields[TX], &word), fields[TX].bits),
    };
}

uint64_t mbarrier_encode(const struct mbarrier *barrier)
{
    uint64_t word = 0;
    field_put_truncated(&fields[PARITY], &word, barrier->parity);
    field_put_truncated(&fields[EXPECTED], &word, (uint64_t)barrier->expected);
    field_put_truncated(&fields[PENDING], &word, (uint64_t)barrier->pending);
    field_put_truncated(&fields[TX], &word, (uint64_t)barrier->tx);
    return word;
}
