/* The request `time`: each case's problem, on random data. */
#include <math.h>
#include <string.h>

#include "base/bits.h"
#include "verify/catalogue/race.h"

static void read_sizes(int64_t *sizes, size_t count, char **words)
{
    for (size_t i = 0; i < count; i++)
        if ((sizes[i] = read_size(words[i])) == 0 && i != ATTENTION_MASK)
            quit(BAD_USAGE, "an empty problem cannot be timed");
}

static int64_t aligned(int64_t elements, tck_type type)
{
    return (int64_t)align_up(elements, TCK_ALIGNMENT * 8 / tck_type_bits(type));
}

static tck_gemm_problem read_problem(const tck_variant *kernel, char **words)
{
    int64_t size[TIME_ARGUMENTS];
    read_sizes(size, TIME_ARGUMENTS, words);
    const int64_t given[GEMM_ARGUMENTS] = {
        [GEMM_M] = size[TIME_M],
        [GEMM_N] = size[TIME_N],
        [GEMM_K] = size[TIME_K],
        [GEMM_LEADING_A] = aligned(size[kernel->a_layout == TCK_ROW_MAJOR ? TIME_K : TIME_M], kernel->a_type),
        [GEMM_LEADING_B] = aligned(size[kernel->b_layout == TCK_ROW_MAJOR ? TIME_N : TIME_K], kernel->b_type),
        [GEMM_LEADING_D] = aligned(size[TIME_N], kernel->d_type),
        [GEMM_BATCH] = size[TIME_BATCH],
    };
    return describe_problem(kernel, given);
}

static void start_gemm(const void *problem)
{
    launch(problem, NULL);
}

/* It stores only C, in the place of D. */
static void start_swiglu(const void *gemm)
{
    tck_gemm_problem problem = *(const tck_gemm_problem *)gemm;
    const tck_output c = {problem.d.data, problem.d.type, TCK_ROW_MAJOR, problem.n / 2};
    problem.alpha = 1;
    problem.d.data = NULL;
    launch(&problem, &c);
}

static char *random_scales(struct track *track, tck_scales scales, int64_t batch)
{
    return scales.type ? random_operand(track, scales.type, batch * scales.stride) : NULL;
}

/* SwiGLU's baseline is the bare GEMM, so their outputs cannot be compared. */
static void time_product(struct track *track, const tck_variant *kernel, char **words)
{
    const bool is_swiglu = strcmp(kernel->operation, "swiglu") == 0;
    tck_gemm_problem problem = read_problem(kernel, words);
    const size_t d_bytes = bytes_of(problem.batch * problem.d_stride, problem.d.type),
                 last_row = d_bytes - bytes_of(problem.d.leading, problem.d.type);
    char *a = random_operand(track, problem.a.type, problem.batch * problem.a_stride);
    char *b = random_operand(track, problem.b.type, problem.batch * problem.b_stride);
    char *a_scales = random_scales(track, problem.a_scales, problem.batch);
    char *b_scales = random_scales(track, problem.b_scales, problem.batch);
    char *ours = allocate_on_device(d_bytes), *theirs = allocate_on_device(d_bytes);
    problem.a.data = a;
    problem.b.data = b;
    problem.a_scales.data = a_scales;
    problem.b_scales.data = b_scales;
    problem.d.data = theirs;
    struct baseline *baseline = cublas_prepare(&problem);
    problem.d.data = ours;
    race_run(&(struct race){kernel->name,
                            is_swiglu ? start_swiglu : start_gemm,
                            &problem,
                            baseline,
                            {ours + last_row, theirs + last_row},
                            is_swiglu ? 0 : problem.n,
                            problem.d.type},
             track);
    FREE_ON_DEVICE(a, b, a_scales, b_scales, ours, theirs);
}

static void start_attention(const void *problem)
{
    launch_attention(problem);
}

static void time_attention(struct track *track, const tck_variant *kernel, char **words)
{
    /* Random data has a mean square near 0.1, so this spreads the scores as those of a trained model are. */
    const float sharpness = 16;
    int64_t given[ATTENTION_ARGUMENTS] = {0};
    read_sizes(given, TIME_ATTENTION_ARGUMENTS, words);
    given[ATTENTION_LEADING] = given[ATTENTION_LEADING_O] = given[ATTENTION_HEAD_SIZE];
    tck_attention_problem problem = describe_attention(kernel, given);
    problem.scale = sharpness / sqrtf((float)problem.head_size) * (kernel->a_type == TCK_S8 ? 0x1p-16F : 1);
    const size_t o_bytes = bytes_of(problem.batch * problem.o.batch_stride, problem.o.type),
                 last_row = o_bytes - bytes_of(problem.o.row_stride, problem.o.type);
    char *q = random_operand(track, problem.q.type, problem.batch * problem.q.batch_stride);
    char *k = random_operand(track, problem.k.type, problem.batch * problem.k.batch_stride);
    char *v = random_operand(track, problem.v.type, problem.batch * problem.v.batch_stride);
    char *ours = allocate_on_device(o_bytes), *theirs = allocate_on_device(o_bytes);
    problem.q.data = q;
    problem.k.data = k;
    problem.v.data = v;
    problem.o.data = theirs;
    struct baseline *baseline = cudnn_prepare(&problem);
    problem.o.data = ours;
    race_run(&(struct race){kernel->name,
                            start_attention,
                            &problem,
                            baseline,
                            {ours + last_row, theirs + last_row},
                            problem.head_size,
                            problem.o.type},
             track);
    FREE_ON_DEVICE(q, k, v, ours, theirs);
}

void time_kernels(char **words)
{
    const int64_t rounds = read_size(words[0]);
    if (rounds == 0)
        quit(BAD_USAGE, "there must be at least one round");
    struct track track = track_open(rounds, read_size(words[1]));
    for (words += 2; *words;) {
        const tck_variant *kernel = find_kernel(*words++);
        const bool attends = strcmp(kernel->operation, "attention") == 0;
        (attends ? time_attention : time_product)(&track, kernel, words);
        words += attends ? (size_t)TIME_ATTENTION_ARGUMENTS : TIME_ARGUMENTS;
    }
    track_close(&track);
}
