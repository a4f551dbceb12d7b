/* tck_attention, on cases worked by hand. */
#include <math.h>
#include <stdlib.h>

#include "tests/verify/buffers.h"

enum { QUERIES = 3, KEYS = 2, HEADS = 2, SIZE = 8, ROW = HEADS * SIZE };
enum { ONE = 0x3f80, TWO = 0x4000, FOUR = 0x4080, SIX = 0x40c0, LARGE = 0x4400 };

/* The heads of a token are adjacent, and share K and V. Its addresses are never followed. */
static tck_attention_problem sound_problem(void)
{
    static _Alignas(TCK_ALIGNMENT) char nowhere[TCK_ALIGNMENT];
    return (tck_attention_problem){.size = sizeof(tck_attention_problem),
                                   .heads = HEADS,
                                   .kv_heads = 1,
                                   .q_length = QUERIES,
                                   .kv_length = KEYS,
                                   .head_size = SIZE,
                                   .q = {nowhere, TCK_BF16, 0, SIZE, ROW},
                                   .k = {nowhere, TCK_BF16, 0, 0, SIZE},
                                   .v = {nowhere, TCK_BF16, 0, 0, SIZE},
                                   .o = {nowhere, TCK_BF16, 0, SIZE, ROW}};
}

#define MEMBER(name) MEMBER_OF(tck_attention_problem, name)

static const struct mistake mistakes[] = {
    {MEMBER(size), 0, TCK_INVALID_ARGUMENT, "set it to sizeof(tck_attention_problem)"},
    {MEMBER(q_length), -1, TCK_INVALID_ARGUMENT, "q_length is -1"},
    {MEMBER(kv_length), 0, TCK_INVALID_ARGUMENT, "no key to attend to"},
    {MEMBER(kv_heads), 3, TCK_INVALID_ARGUMENT, "heads is 2, which is not a multiple of kv_heads, 3"},
    {MEMBER(head_size), 264, TCK_UNSUPPORTED, "head_size is 264"},
    {MEMBER(head_size), 4, TCK_MISALIGNED, "head_size is 4; for bf16 it must be a multiple of 8"},
    {MEMBER(v.data), 0, TCK_INVALID_ARGUMENT, "v.data is NULL"},
    {MEMBER(k.type), TCK_F16, TCK_UNSUPPORTED, "k.type is f16; it must be that of q, bf16"},
    {MEMBER(o.type), TCK_F32, TCK_UNSUPPORTED, "no attention from bf16 to f32"},
    {MEMBER(q.row_stride), 20, TCK_MISALIGNED, "q.row_stride is 20"},
    {MEMBER(o.head_stride), 0, TCK_INVALID_ARGUMENT, "o.head_stride is 0"},
    {MEMBER(mask), 3, TCK_INVALID_ARGUMENT, "mask is 3"},
    {MEMBER(scale), 0xbf800000, TCK_INVALID_ARGUMENT, "scale is -1"},
    {MEMBER(reserved), 1, TCK_UNSUPPORTED, "later release"},
};

TEST_ROWS(a_mistake_is_named, ARRAY_SIZE(mistakes))
{
    tck_attention_problem problem = sound_problem();
    make_mistake(&problem, &mistakes[row]);
    tck_error error;
    ck_assert_int_eq(tck_attention(&problem, NULL, &error), mistakes[row].status);
    assert_contains(error.message, mistakes[row].message);
}

/* Head 0 weighs both keys alike, and head 1 all but ignores the first. Their values are 2 and 6. */
static const struct {
    uint16_t o[QUERIES][HEADS];
    int keys[QUERIES];
} masked[] = {
    [TCK_MASK_NONE] = {{{FOUR, SIX}, {FOUR, SIX}, {FOUR, SIX}}, {2, 2, 2}},
    [TCK_MASK_CAUSAL] = {{{0, 0}, {TWO, TWO}, {FOUR, SIX}}, {0, 1, 2}},
    [TCK_MASK_CAUSAL_TOP_LEFT] = {{{TWO, TWO}, {FOUR, SIX}, {FOUR, SIX}}, {1, 2, 2}},
};

TEST_ROWS(each_query_mixes_the_values_that_it_sees, ARRAY_SIZE(masked))
{
    const uint16_t q[QUERIES][HEADS][SIZE] = {{{0}, {LARGE}}, {{0}, {LARGE}}, {{0}, {LARGE}}};
    const uint16_t k[KEYS][SIZE] = {{0}, {ONE}}, v[KEYS][SIZE] = {{[5] = TWO}, {[5] = SIX}};
    uint16_t o[QUERIES][HEADS][SIZE];
    float log_sum_exp[HEADS][QUERIES] = {0};
    memset(o, 0xff, sizeof o);
    tck_attention_problem problem = sound_problem();
    problem.mask = (tck_mask)row;
    problem.q.data = upload(q, sizeof q);
    problem.k.data = upload(k, sizeof k);
    problem.v.data = upload(v, sizeof v);
    problem.o.data = upload(o, sizeof o);
    problem.log_sum_exp = upload(log_sum_exp, sizeof log_sum_exp);
    tck_error error = {""};
    ck_assert_msg(tck_attention(&problem, NULL, &error) == TCK_OK, "%s", error.message);
    download(o, problem.o.data, sizeof o);
    download(log_sum_exp, problem.log_sum_exp, sizeof log_sum_exp);
    for (int query = 0; query < QUERIES; query++) {
        for (int head = 0; head < HEADS; head++)
            ck_assert_mem_eq(o[query][head], ((uint16_t[SIZE]){[5] = masked[row].o[query][head]}),
                             sizeof o[0][0]);
        ck_assert_float_eq_tol(expf(log_sum_exp[0][query]), masked[row].keys[query], 1e-5);
    }
    ck_assert_float_eq_tol(log_sum_exp[1][QUERIES - 1], 512 / sqrtf(SIZE), 1e-4);
    free_buffers();
}

/* Two equal keys, whose scaled scores are just inside the limit on either side. */
TEST_ROWS(large_scores_still_give_the_mean, 2)
{
    enum { TWO_TO_THE_12 = 0x4580, MINUS = 0x8000 };
    const uint16_t key = row ? MINUS | TWO_TO_THE_12 : TWO_TO_THE_12;
    const uint16_t q[SIZE] = {TWO_TO_THE_12}, k[KEYS][SIZE] = {{key}, {key}}, v[KEYS][SIZE] = {{TWO}, {SIX}};
    uint16_t o[SIZE] = {0};
    tck_attention_problem problem = sound_problem();
    problem.heads = problem.q_length = 1;
    problem.scale = 0.99F;
    problem.q.data = upload(q, sizeof q);
    problem.k.data = upload(k, sizeof k);
    problem.v.data = upload(v, sizeof v);
    problem.o.data = upload(o, sizeof o);
    ck_assert_int_eq(tck_attention(&problem, NULL, NULL), TCK_OK);
    download(o, problem.o.data, sizeof o);
    ck_assert_int_le(abs(o[0] - FOUR), 1);
    free_buffers();
}
