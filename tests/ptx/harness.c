#include "tests/ptx/harness.h"

#include <stdio.h>
#include <stdlib.h>

static struct outcome outcome;

static void append(char *buffer, size_t capacity, const char *text, size_t size)
{
    size_t used = strlen(buffer);
    snprintf(buffer + used, capacity - used, "%.*s", (int)size, text);
}

static void keep_output(void *user, const char *text, size_t size)
{
    (void)user;
    append(outcome.printed, sizeof outcome.printed, text, size);
}

static const struct outcome *finish(tcemu_context *context)
{
    for (size_t i = 0; i < tcemu_finding_count(context); i++) {
        char *text = tcemu_finding_text(tcemu_get_finding(context, i), false);
        append(outcome.findings, sizeof outcome.findings, text, strlen(text));
        free(text);
    }
    tcemu_destroy(context);
    return &outcome;
}

const struct outcome *load(const char *ptx, size_t size)
{
    tcemu_context *context = tcemu_create();
    tcemu_module *module;
    outcome.findings[0] = '\0';
    outcome.status = tcemu_load_ptx(context, "test.ptx", ptx, size, &module);
    return finish(context);
}

const struct outcome *run(struct program program)
{
    memset(&outcome, 0, sizeof outcome);
    struct text ptx = {0};
    text_printf(
        &ptx,
        ".version 8.8\n.target %s\n.address_size 64\n"
        "%s .visible .entry k(.param .u64 pointer) { .reg .pred p, q; .reg .b32 t, b, i, x, y, z, r; .reg .b64 out, u, v;\n"
        "ld.param.u64 out, [pointer]; mov.u32 t, %%tid.x; mov.u32 b, %%ctaid.x; mov.u32 x, %%ntid.x; mad.lo.u32 i, b, x, t; mov.u32 r, 0;\n"
        "%s\nmad.wide.u32 u, i, 4, out; st.global.u32 [u], r; }\n",
        program.target ? program.target : "sm_90a", program.declarations ? program.declarations : "",
        program.body);
    text_printf(&ptx, "// launch %u %u %u %zu 0\n", program.threads ? program.threads : 32,
                MAX(program.blocks, 1U), program.cluster, program.dynamic_shared);
    keep_seed("ptx", ptx.data);

    tcemu_context *context = tcemu_create();
    tcemu_set_output(context, keep_output, NULL);
    if (program.option)
        ck_assert_int_eq(tcemu_set_option(context, program.option, program.value), TCEMU_OK);
    uint64_t out = 0x7000000000;
    ck_assert(tcemu_map(context, out, outcome.out, sizeof outcome.out));
    tcemu_module *module;
    outcome.status = tcemu_load_ptx(context, "test.ptx", ptx.data, ptx.length, &module);
    text_free(&ptx);
    tcemu_launch_config config = {{MAX(program.blocks, 1U), 1, 1},
                                  {program.threads ? program.threads : 32, 1, 1},
                                  program.cluster ? (tcemu_dim){program.cluster, 1, 1} : (tcemu_dim){0},
                                  program.dynamic_shared};
    if (outcome.status == TCEMU_OK)
        outcome.status = tcemu_launch(context, tcemu_find_kernel(module, "k"), &config, (void *[]){&out});
    return finish(context);
}

const struct outcome *run_clean(struct program program)
{
    run(program);
    ck_assert_msg(outcome.status == TCEMU_OK && !outcome.findings[0], "%.1500s", outcome.findings);
    return &outcome;
}
