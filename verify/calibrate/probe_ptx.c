/* The kernel around a probe's rounds. It sets up only what the probe names, since the rest would be timed
 * too. */
#include <ctype.h>
#include <stdlib.h>

#include "verify/calibrate/probes.h"

enum { CHAINS = 8, MBARRIERS = 8 };

static void put_expanded(struct text *ptx, const char *text, unsigned copy)
{
    for (const char *at = text ? text : ""; *at; at++) {
        if (*at == '#' || *at == '^') {
            text_printf(ptx, "%u", (copy + (*at == '^' ? 3 : 0)) % CHAINS);
        } else if (*at == '~') {
            char *end;
            const unsigned long count = strtoul(at + 1, &end, 10);
            for (unsigned long i = 0; i < count; i++)
                text_printf(ptx, i ? ", a%lu" : "a%lu", i);
            at = end - 1;
        } else {
            text_append(ptx, at, 1);
        }
        if (*at == ';')
            text_puts(ptx, "\n");
    }
}

static bool names(const struct text *code, const char *name)
{
    const size_t length = strlen(name);
    for (const char *start = text_string(code), *at = start; (at = strstr(at, name)) != NULL; at += length)
        if (at > start && strchr(" [{@!", at[-1]) && !isalnum((unsigned char)at[length]) && at[length] != '_')
            return true;
    return false;
}

/* In order, so that each uses only those before it. */
static const struct {
    const char *name, *setup;
} values[] = {
    {"thread", "mov.u32 thread, %tid.x;"},
    {"leader", "elect.sync _|leader, -1;"},
    {"rank", "mov.u32 rank, %cluster_ctarank;"},
    {"leads_first", "setp.eq.and.u32 leads_first, rank, 0, leader;"},
    {"leads_second", "setp.ne.and.u32 leads_second, rank, 0, leader;"},
    {"both", "mov.b16 both, 3;"},
    {"fzero", "mov.b32 fzero, zero;"},
    {"tiles", "mov.u32 tiles, space; add.u32 tiles, tiles, 1024;"},
    {"tile", "mov.u32 tile, tiles;"},
    {"own", "mad.lo.u32 own, thread, 16, tiles;"},
    {"descriptor",
     "shr.u32 tries, tiles, 4; cvt.u64.u32 descriptor, tries; or.b64 descriptor, descriptor, 0x4000004000010000;"},
    {"map", "mov.b64 map, tensor_map; cvta.param.u64 map, map;"},
    {"column", "mov.b32 column, 0;"},
    {"row", "mov.u32 row, %ctaid.x; mul.lo.u32 row, row, height;"},
    {"all_rows", "mov.u32 all_rows, %nctaid.x; mul.lo.u32 all_rows, all_rows, height;"},
    {"offset", "mov.b64 offset, 0;"},
    {"address", "mad.wide.u32 address, thread, 16, data;"},
    {"peers", "xor.b32 peers, rank, 1; mapa.shared::cluster.u32 peers, bars, peers;"},
};

static const struct bank {
    char letter;
    unsigned count;
    const char *type, *setup;
} banks[] = {
    {'r', CHAINS, "b32", "mad.lo.u32 r%u, thread, zero, %u;\n"},
    {'f', CHAINS, "f32", "mad.lo.u32 tries, thread, zero, %2$u; mov.b32 f%1$u, tries;\n"},
    {'d', CHAINS, "f64", "mad.wide.u32 wide, thread, zero, %2$u; mov.b64 d%1$u, wide;\n"},
    {'a', 128, "f32", "mov.b32 a%u, zero; // %u\n"},
};

/* Gives the registers that the rounds use values that the assembler cannot foresee, and a use after them. */
static void put_registers(struct text *setup, struct text *uses, const struct text *round)
{
    for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
        for (unsigned i = 0; i < bank->count; i++) {
            struct text name = {0};
            text_printf(&name, "%c%u", bank->letter, i);
            if (names(round, text_string(&name))) {
                text_printf(setup, bank->setup, i, i);
                text_printf(uses, "st.volatile.global.%s [data], %s;\n", bank->type, text_string(&name));
            }
            text_free(&name);
        }
    }
}

static void put_loop(struct text *code, const struct text *round, const char *label, unsigned rounds)
{
    struct text uses = {0};
    put_registers(code, &uses, round);
    text_printf(code, "mov.b32 next, zero;\n%s: .pragma \"nounroll\";\n", label);
    if (names(round, "parity") || names(round, "other_parity"))
        text_puts(code, "and.b32 parity, next, 1; xor.b32 other_parity, parity, 1;\n");
    text_printf(code, "add.u32 next, next, 1;\n%s\n", text_string(round));
    if (rounds > 1)
        text_printf(code, "setp.lt.u32 p, next, rounds; @p bra.uni %s;\n", label);
    if (strstr(text_string(round), "wgmma"))
        text_puts(code, "wgmma.wait_group.sync.aligned 0;\n");
    text_printf(code, "setp.eq.u32 p, zero, 0; @p bra.uni stop;\n%sbra.uni stop;\n", text_string(&uses));
    code->failed |= uses.failed || round->failed;
    text_free(&uses);
}

static void put_loops(struct text *code, const struct probe *probe)
{
    struct text round = {0}, other = {0};
    put_expanded(&round, probe->before, 0);
    for (unsigned i = 0; i < probe->copies; i++)
        put_expanded(&round, probe->body, i);
    put_expanded(&round, probe->after, 0);
    put_expanded(&other, probe->other, 0);
    if (probe->other)
        text_puts(
            code,
            "shfl.sync.idx.b32 tries, thread, 0, 31, -1; setp.ge.u32 p, tries, 128; @p bra.uni others;\n");
    put_loop(code, &round, "round", probe->rounds);
    if (probe->other) {
        text_puts(code, "others:\n");
        put_loop(code, &other, "other_round", probe->rounds);
    }
    text_free(&round);
    text_free(&other);
}

void probe_put_ptx(struct text *ptx, const struct probe *probe)
{
    const char *meeting =
        probe->flags & PROBE_PAIRED ? "barrier.cluster.arrive.relaxed; barrier.cluster.wait;\n" : "";
    struct text code = {0}, loops = {0};
    put_loops(&loops, probe);
    if (names(&loops, "bars") || names(&loops, "peers")) {
        text_puts(&code, "setp.eq.u32 p, thread, 0;\n");
        for (unsigned i = 0; i < (probe->rounds > 1 ? MBARRIERS : 1); i++)
            text_printf(&code, "@p mbarrier.init.shared::cta.b64 [bars + %u], 1;\n", 8 * i);
        text_printf(&code,
                    "fence.proxy.async.shared::cta; fence.mbarrier_init.release.cluster; bar.sync 0;\n%s",
                    meeting);
    }
    text_puts(&code, text_string(&loops));
    for (size_t i = ARRAY_SIZE(values); i-- > 0;) {
        if (!names(&code, values[i].name))
            continue;
        struct text longer = {.failed = code.failed};
        text_printf(&longer, "%s\n%s", values[i].setup, text_string(&code));
        text_free(&code);
        code = longer;
    }
    text_printf(
        ptx,
        ".version 8.0\n.target sm_90a\n.address_size 64\n"
        ".extern .shared .align 1024 .b8 space[];\n"
        ".visible .entry probe(.param .align 64 .b8 tensor_map[128], .param .u64 given_data,\n"
        "    .param .u32 given_zero, .param .u32 given_rounds, .param .align 64 .b8 spare[%d]) .maxntid %u, 1, 1 .minnctapersm 1\n{\n"
        ".reg .pred p, leader, leads_first, leads_second; .reg .b16 both;\n"
        ".reg .b32 thread, rank, zero, rounds, next, parity, other_parity, tries, bars, peers, tiles, tile, own;\n"
        ".reg .b32 column, row, all_rows, height, r<8>; .reg .f32 fzero, f<8>, a<128>; .reg .f64 d<8>;\n"
        ".reg .b64 data, address, offset, wide, map, descriptor;\n"
        "ld.param.u64 data, [given_data]; cvta.to.global.u64 data, data; ld.param.u32 zero, [given_zero];\n"
        "ld.param.u32 rounds, [given_rounds]; mov.u32 bars, space; mov.u32 height, %u;\n"
        "%sstop:\n%sret;\n}\n",
        PROBE_SPARE_MAPS * TCEMU_TENSOR_MAP_BYTES, probe->threads, probe->box_rows, text_string(&code),
        meeting);
    ptx->failed |= code.failed || loops.failed;
    text_free(&code);
    text_free(&loops);
}
