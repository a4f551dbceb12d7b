#include "tests/scalar/bench.h"

#include "ptx/spelling.h"
#include "ptx/warp.h"

/* It is only there to take the warnings of instructions that rest on an assumption. */
static struct ptx_warp *idle_warp(void)
{
    static const struct cluster_shape shape = {ARCH_SM100A, .cta_count = 1, .cta_threads = WARP_LANES,
                                               .shared_end = SHARED_START};
    static struct ptx_warp warp;
    if (!warp.machine) {
        struct cluster *cluster = cluster_create(&shape);
        ck_assert_ptr_nonnull(cluster);
        warp.machine = cluster->ctas->warps;
    }
    return &warp;
}

void bench_set_up(struct bench *bench, const char *spelling, unsigned source_count)
{
    *bench = (struct bench){.spelling.text = spelling};
    struct spelling_match match = spelling_match(&bench->spelling);
    if (match.verdict != SPELLING_MODELLED)
        ck_abort_msg("%s has no row", spelling);
    const char *letters = match.form->operands;
    bench->first_source = letters[0] == 'p' ? 2 : 1;
    bench->operands[1] = (struct operand){.row = 1, .is_sink = true};
    unsigned count = bench->first_source, row = count;
    for (const char *letter = letters + 1; *letter && *letter != '?'; letter++) {
        struct operand *operand = &bench->operands[count++];
        if (*letter == 'S') {
            *operand = (struct operand){OPERAND_VECTOR, .count = 4, .items = bench->vector};
            for (unsigned i = 0; i < operand->count; i++)
                operand->items[i].row = row++;
        } else {
            bool is_absent = letter[1] == '?' && row - bench->first_source >= source_count;
            *operand = (struct operand){is_absent ? OPERAND_ABSENT : OPERAND_REGISTER, .row = row++};
        }
    }
    bench->insn = (struct insn){match.form->execute, bench->operands, count, .form = match.form,
                                .spelling = &bench->spelling};
    bench->exec = (struct exec){{bench->registers}, ALL_LANES, &bench->carry, idle_warp()};
    if (match.form->prepare(&bench->insn))
        ck_abort_msg("%s refuses its operands", spelling);
}

uint64_t bench_apply(struct bench *bench, const uint64_t *sources, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        bench->registers[bench->first_source + i].lane[0] = sources[i];
    bench->exec.lanes = 1;
    bench->insn.execute(&bench->exec, &bench->insn);
    return bench->registers[0].lane[0];
}

uint64_t bench_run(const char *spelling, const uint64_t *sources, unsigned count, bool *carry)
{
    struct bench bench;
    bench_set_up(&bench, spelling, count);
    bench.carry.lane[0] = *carry;
    uint64_t result = bench_apply(&bench, sources, count);
    *carry = bench.carry.lane[0] & 1;
    return result;
}
